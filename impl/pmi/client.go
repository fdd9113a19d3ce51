package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync/atomic"
)

const (
	// portableLine is the longest line that every launcher reads whole.
	portableLine = 1024
	// putOverhead is room for the fixed words of a put.
	putOverhead = 48
	// counterRoom is room for a piece count or a piece number, with its separator.
	counterRoom = 12
	// hashedKeyLength is the length of what stands in for a key that is too long.
	hashedKeyLength = 34
	maxAbortReason  = 250
)

// errRefused marks a request that the launcher understood and turned down.
var errRefused = errors.New("the launcher refused")

// wireClient speaks PMI-1.1 over a socket.
//
// A value travels escaped and in pieces. Its key holds "N:" and the first of N
// pieces; "KEY~1" and so on hold the rest. Escape leaves no tilde in a key.
type wireClient struct {
	socket               socket
	replies              *bufio.Reader
	resumable            bool // the socket has stayed open after Close
	closed               atomic.Bool
	job                  Job
	keyLimit, pieceLimit int
}

func newWireClient(s socket) *wireClient {
	return &wireClient{socket: s, replies: bufio.NewReaderSize(s, MaxLine)}
}

func connectInherited(getenv func(string) string) (Client, error) {
	fd, err := environmentNumber(getenv, "PMI_FD")
	if err != nil {
		return nil, err
	}
	s, err := adoptSocket(fd)
	if err != nil {
		return nil, err
	}
	c := newWireClient(s)
	if c.job.Rank, err = environmentNumber(getenv, "PMI_RANK"); err != nil {
		return nil, err
	}
	if c.job.Size, err = environmentNumber(getenv, "PMI_SIZE"); err != nil {
		return nil, err
	}
	holdLifeline(getenv)
	if err := c.greet(getenv); err != nil {
		return nil, err
	}
	return c, nil
}

func connectPort(getenv func(string) string) (Client, error) {
	id, err := environmentNumber(getenv, "PMI_ID")
	if err != nil {
		return nil, err
	}
	s, err := dial(getenv("PMI_PORT"))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the launcher at PMI_PORT=%s: %w", getenv("PMI_PORT"), err)
	}
	c := newWireClient(s)
	if err = c.identify(id); err == nil {
		err = c.greet(getenv)
	}
	if err != nil {
		_ = s.Close() // the first error is the one to tell
		return nil, err
	}
	return c, nil
}

// identify learns the rank and size, which come in the environment only with PMI_FD.
func (c *wireClient) identify(id int) error {
	if _, err := c.call("initack", "initack", "pmiid", strconv.Itoa(id)); err != nil {
		return err
	}
	var settings Message
	for range 3 { // size, rank and debug, a line each
		m, err := c.receive("set")
		if err != nil {
			return err
		}
		settings.Command, settings.Fields = m.Command, append(settings.Fields, m.Fields...)
	}
	var rankErr, sizeErr error
	c.job.Rank, rankErr = settings.Number("rank")
	c.job.Size, sizeErr = settings.Number("size")
	return errors.Join(rankErr, sizeErr)
}

func (c *wireClient) greet(getenv func(string) string) error {
	if c.job.Rank < 0 || c.job.Rank >= c.job.Size {
		return fmt.Errorf("the launcher made this process rank %d of a job of %d", c.job.Rank, c.job.Size)
	}
	if _, err := c.call("init", "response_to_init", "pmi_version", "1", "pmi_subversion", "1"); err != nil {
		return err
	}
	name, err := c.call("get_my_kvsname", "my_kvsname")
	if err != nil {
		return err
	}
	c.job.Name = name.Text("kvsname")
	if err := c.learnLimits(); err != nil {
		return err
	}
	if c.job.AppNum, err = c.askCount("get_appnum", "appnum", "appnum"); err != nil {
		return err
	}
	if c.job.UniverseSize, err = c.askCount("get_universe_size", "universe_size", "size"); err != nil {
		return err
	}
	c.job.LocalSize, err = c.countLocalRanks(getenv)
	return err
}

func (c *wireClient) learnLimits() error {
	maxes, err := c.call("get_maxes", "maxes")
	if err != nil {
		return err
	}
	keyMax, keyErr := maxes.Number("keylen_max")
	valueMax, valueErr := maxes.Number("vallen_max")
	if err := errors.Join(keyErr, valueErr); err != nil {
		return err
	}
	keyRoom := min(keyMax, portableLine/8)
	valueRoom := min(valueMax, portableLine-putOverhead-len(c.job.Name)-keyRoom)
	if keyRoom < hashedKeyLength+counterRoom || valueRoom <= counterRoom {
		return fmt.Errorf("the launcher's keys of %d bytes and values of %d are too short to use", keyMax, valueMax)
	}
	c.keyLimit, c.pieceLimit = keyRoom-counterRoom, valueRoom-counterRoom
	return nil
}

// askCount gives 0 where the launcher says "unknown" with a negative number.
func (c *wireClient) askCount(command, reply, field string) (int, error) {
	m, err := c.call(command, reply)
	if err != nil {
		return 0, err
	}
	n, err := m.Number(field)
	return max(n, 0), err
}

// countLocalRanks takes the whole job to be on this host if nothing says otherwise.
func (c *wireClient) countLocalRanks(getenv func(string) string) (int, error) {
	if n, err := strconv.Atoi(getenv("MPI_LOCALNRANKS")); err == nil && 0 < n && n <= c.job.Size {
		return n, nil
	}
	mapping, err := c.getRaw(MappingKey)
	if errors.Is(err, errRefused) || err == nil && mapping == "" {
		return c.job.Size, nil
	}
	if err != nil {
		return 0, err
	}
	return ranksBeside(mapping, c.job.Rank, c.job.Size)
}

func (c *wireClient) Job() Job { return c.job }

func (c *wireClient) Descriptor() int {
	if c.closed.Load() {
		return -1
	}
	return int(c.socket)
}

func (c *wireClient) pieceKey(key string, piece int) string {
	key = Escape(key)
	if key == "" || len(key) > c.keyLimit {
		hash := fnv.New128a()
		_, _ = hash.Write([]byte(key)) // a hash never fails
		key = fmt.Sprintf("~~%x", hash.Sum(nil))
	}
	if piece > 0 {
		key += "~" + strconv.Itoa(piece)
	}
	return key
}

func (c *wireClient) Put(key, value string) error {
	value = Escape(value)
	pieces := max(1, (len(value)+c.pieceLimit-1)/c.pieceLimit)
	for i := range pieces {
		piece := value[i*c.pieceLimit : min(len(value), (i+1)*c.pieceLimit)]
		if i == 0 {
			piece = strconv.Itoa(pieces) + ":" + piece
		}
		if _, err := c.call("put", "put_result", "kvsname", c.job.Name, "key", c.pieceKey(key, i), "value", piece); err != nil {
			return err
		}
	}
	return nil
}

func (c *wireClient) Fence() error {
	_, err := c.call("barrier_in", "barrier_out")
	return err
}

func (c *wireClient) Get(key string) (string, error) {
	head, err := c.getRaw(c.pieceKey(key, 0))
	if errors.Is(err, errRefused) {
		return "", errNoKey(key)
	}
	if err != nil {
		return "", err
	}
	count, first, _ := strings.Cut(head, ":")
	pieces, err := strconv.Atoi(count)
	if err != nil {
		return "", fmt.Errorf("the value of %q was not published by gompi: every rank must use the same MPI library", key)
	}
	value := []byte(first)
	for i := 1; i < pieces; i++ {
		piece, err := c.getRaw(c.pieceKey(key, i))
		if err != nil {
			return "", err
		}
		value = append(value, piece...)
	}
	return Unescape(string(value)), nil
}

func (c *wireClient) getRaw(key string) (string, error) {
	m, err := c.call("get", "get_result", "kvsname", c.job.Name, "key", key)
	return m.Text("value"), err
}

func (c *wireClient) Abort(code int, reason string) {
	m := NewMessage("abort", "exitcode", strconv.Itoa(code))
	if reason != "" {
		m.Fields = append(m.Fields, Field{"message", Escape(reason[:min(len(reason), maxAbortReason)])})
	}
	_ = c.send(m) // a launcher that misses this still sees the caller exit
}

func (c *wireClient) Close() error {
	if c.closed.Load() {
		return nil
	}
	ack, err := c.call("finalize", "finalize_ack")
	c.closed.Store(true)
	if c.resumable = ack.Text(ResumableField) == "1"; c.resumable {
		return nil
	}
	return errors.Join(err, c.socket.Close())
}

// LostPeerCode is the abort code of a rank that has only found another one
// gone: the value of MPI_ERR_PROC_ABORTED.
const LostPeerCode = 76

// ResumableField is set to 1 in the finalize_ack of a launcher that accepts
// another init on the same socket.
const ResumableField = "resumable"

func (c *wireClient) Rejoin() error {
	if !c.resumable {
		return errors.New("this launcher takes no rank back after MPI_Finalize: " +
			"start a session before MPI_Finalize, or use gompi's mpiexec")
	}
	c.closed.Store(false)
	_, err := c.call("init", "response_to_init", "pmi_version", "1", "pmi_subversion", "1")
	return err
}

func (c *wireClient) call(command, reply string, pairs ...string) (Message, error) {
	if err := c.send(NewMessage(command, pairs...)); err != nil {
		return Message{}, err
	}
	m, err := c.receive(reply)
	if rc := m.Text("rc"); err == nil && rc != "" && rc != "0" {
		return Message{}, fmt.Errorf("%w cmd=%s: rc=%s %s", errRefused, command, rc, m.Text("msg"))
	}
	return m, err
}

func (c *wireClient) send(m Message) error {
	if c.closed.Load() {
		return errors.New("the connection to the launcher is already closed")
	}
	if err := c.socket.writeAll(m.Line()); err != nil {
		return fmt.Errorf("lost the launcher while sending cmd=%s: %w", m.Command, err)
	}
	return nil
}

func (c *wireClient) receive(command string) (Message, error) {
	line, err := c.replies.ReadSlice('\n')
	if err != nil {
		return Message{}, fmt.Errorf("lost the launcher while waiting for cmd=%s: %w", command, err)
	}
	m, err := Parse(string(line))
	if err != nil || m.Command != command {
		return Message{}, fmt.Errorf("the launcher sent %.80q where PMI-1.1 has cmd=%s", line, command)
	}
	return m, nil
}

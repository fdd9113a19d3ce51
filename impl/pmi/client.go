package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"gompi/impl/gate"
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
	// maxPieces bounds a value at tens of megabytes.
	maxPieces = 1 << 16
	// maxSkipped is the longest line that is passed over rather than taken for a broken launcher.
	maxSkipped = 16 << 20
)

// errRefused marks a request that the launcher understood and turned down.
var errRefused = errors.New("the launcher refused")

// errLongLine marks a reply that was skipped for its length. The connection is still good.
var errLongLine = errors.New("the launcher sent too long a line")

// wireClient speaks PMI-1.1 over a socket.
//
// A value travels escaped and in pieces. Its key holds "N:" and the first of N
// pieces; "KEY~1" and so on hold the rest. Escape leaves no tilde in a key.
type wireClient struct {
	socket               socket
	replies              *bufio.Reader
	resumable            bool   // the socket has stayed open after Close
	host                 string // the launcher's HostField
	closed               atomic.Bool
	job                  Job
	keyLimit, pieceLimit int
	secret               func() (gate.Secret, error)
}

func newWireClient(s socket) *wireClient {
	c := &wireClient{socket: s, replies: bufio.NewReaderSize(s, MaxLine)}
	c.secret = sync.OnceValues(c.learnSecret)
	return c
}

func connectInherited(s socket, getenv func(string) string) (_ Client, err error) {
	c := newWireClient(s)
	if c.job.Rank, err = environmentNumber(getenv, "PMI_RANK"); err != nil {
		return nil, err
	}
	if c.job.Size, err = environmentNumber(getenv, "PMI_SIZE"); err != nil {
		return nil, err
	}
	holdLifeline(getenv)
	if err := c.greet(); err != nil {
		return nil, err
	}
	return c, nil
}

func connectPort(getenv func(string) string) (Client, error) {
	c, err := dialPort(getenv)
	if err != nil {
		return nil, err
	}
	if err := c.greet(); err != nil {
		_ = c.socket.Close() // the first error is the one to tell
		return nil, err
	}
	return c, nil
}

func dialPort(getenv func(string) string) (*wireClient, error) {
	id, err := environmentNumber(getenv, "PMI_ID")
	if err != nil {
		return nil, err
	}
	s, err := dial(getenv("PMI_PORT"))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the launcher at PMI_PORT=%s: %w", getenv("PMI_PORT"), err)
	}
	c := newWireClient(s)
	if err := c.identify(id); err != nil {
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

func (c *wireClient) greet() error {
	if err := c.job.Check(); err != nil {
		return err
	}
	if err := c.init(); err != nil {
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
	hosts, err := c.learnHosts()
	c.job.Place(hosts)
	return err
}

func (c *wireClient) init() error {
	m, err := c.call("init", "response_to_init", "pmi_version", "1", "pmi_subversion", "1")
	c.host = m.Text(HostField)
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
	keyRoom := min(max(keyMax, 0), portableLine/8)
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

func (c *wireClient) Secret() (gate.Secret, error) { return c.secret() }

func (c *wireClient) learnSecret() (gate.Secret, error) {
	text, err := c.getRaw(SecretKey)
	if errors.Is(err, errRefused) {
		return ShareSecret(c)
	}
	if err != nil {
		return gate.Secret{}, err
	}
	return gate.ParseSecret(text)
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

func (c *wireClient) GetFrom(_ int, key string) (string, error) {
	head, err := c.getRaw(c.pieceKey(key, 0))
	if errors.Is(err, errRefused) {
		return "", errNoKey(key)
	}
	if err != nil {
		return "", err
	}
	count, first, _ := strings.Cut(head, ":")
	pieces, err := strconv.Atoi(count)
	if err != nil || pieces < 1 || pieces > maxPieces {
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
		return ErrNoRejoin
	}
	c.closed.Store(false)
	return c.init()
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
	for skipped := 0; errors.Is(err, bufio.ErrBufferFull) && skipped < maxSkipped; skipped += MaxLine {
		if _, err = c.replies.ReadSlice('\n'); err == nil {
			return Message{}, fmt.Errorf("%w for cmd=%s", errLongLine, command)
		}
	}
	if err != nil {
		return Message{}, fmt.Errorf("lost the launcher while waiting for cmd=%s: %w", command, err)
	}
	m, err := Parse(string(line))
	if err != nil || m.Command != command {
		return Message{}, fmt.Errorf("the launcher sent %.80q where PMI-1.1 has cmd=%s", line, command)
	}
	return m, nil
}

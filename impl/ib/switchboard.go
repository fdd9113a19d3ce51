package ib

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/ib/verbs"
)

// switchboard makes queue pairs in the background, so that a process answers
// while its program computes, and passes them on as news. The two sides
// introduce their pairs over a TCP connection that has proved the job's secret,
// and close it. If both dial at once, both introductions name the same pairs.
type switchboard struct {
	from     *endpoint // of which it reads only what Open has set
	options  gate.Options
	listener *gate.Listener
	bell     int // an eventfd, readable while there is news
	hasNews  atomic.Bool
	life     context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	lines   map[channel.Peer]*line
	givenUp map[channel.Peer]error // such peers are refused too, so that they turn elsewhere as well
	news    []news
	closed  bool
}

type line struct {
	pair        verbs.Pair
	firstPacket uint32
	ready       bool // to send
	answered    bool // the peer's is too
}

// news is a failure, or a pair: first when it exists, and again when both ends are ready.
type news struct {
	peer    channel.Peer
	pair    verbs.Pair
	host    string
	failure error
	// needsMemory asks the cache to give up its share of the limit on locked memory.
	needsMemory bool
}

const everyPeer = -1

// introduction is what each side tells the other, in little-endian order.
type introduction struct {
	Number, FirstPacket uint32
	LID, MTU            uint16
	GID                 verbs.GID
	Host                [64]byte
}

func openSwitchboard(e *endpoint) (s *switchboard, err error) {
	s = &switchboard{from: e, lines: map[channel.Peer]*line{}, givenUp: map[channel.Peer]error{}, options: gate.Options{
		Secret: e.setup.Secret, Interfaces: e.settings.Interfaces, PortRange: e.settings.PortRange,
		Loopback: e.setup.Neighbours == e.setup.Size, Timeout: e.settings.NetTimeout * 3 / 4,
	}}
	if s.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return nil, os.NewSyscallError("eventfd", err)
	}
	s.life, s.stop = context.WithCancel(context.Background())
	if s.listener, err = gate.Listen(s.options, s.answer); err != nil {
		s.stop()
		return nil, errors.Join(err, unix.Close(s.bell))
	}
	return s, nil
}

func (s *switchboard) answer(conn *os.File, caller uint64) {
	defer func() { _ = conn.Close() }() // all that matters has been answered
	if caller < uint64(s.from.setup.Size) {
		_ = s.introduce(channel.Peer(caller), conn) // the caller hears of it
	}
}

func (s *switchboard) dial(peer channel.Peer, address string) {
	go func() {
		conn, err := gate.Dial(s.life, address, uint64(s.from.setup.Self), s.options)
		if err == nil {
			err = s.introduce(peer, conn)
			_ = conn.Close() // all that matters has been answered
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if l := s.lines[peer]; err != nil && (l == nil || !l.answered) {
			s.givenUp[peer] = err
			s.post(news{peer: peer, failure: err})
		}
	}()
}

// introduce is the same on both sides. Each step ends with a verdict, so that
// the side which needs the connection can say why the other has refused it.
func (s *switchboard) introduce(peer channel.Peer, conn *os.File) error {
	defer context.AfterFunc(s.life, func() { _ = conn.Close() })()
	var theirs introduction
	ours, err := s.makePair(peer)
	for pause := time.Millisecond; errors.Is(err, unix.ENOMEM) && pause < s.options.Timeout/8; pause *= 2 {
		s.tell(news{needsMemory: true})
		time.Sleep(pause)
		ours, err = s.makePair(peer)
	}
	if err = agree(conn, err); err != nil {
		return err
	}
	card, _ := binary.Append(nil, binary.LittleEndian, ours) // it has a fixed size
	if err = errors.Join(gate.Send(conn, card), binary.Read(conn, binary.LittleEndian, &theirs)); err != nil {
		return fmt.Errorf("it hung up: %w", err)
	}
	if err = agree(conn, s.connectPair(peer, theirs)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lines[peer]
	l.answered = true
	s.post(news{peer: peer, pair: l.pair, host: gate.HostOf(unix.ByteSliceToString(theirs.Host[:]))})
	return nil
}

// agree trades the outcomes of a step: a zero, or a one and then the reason up to the end.
func agree(conn io.ReadWriter, ours error) error {
	const longestReason = 1000
	if ours != nil {
		reason := ours.Error()
		if theirs, ok := errors.AsType[refusal](ours); ok {
			reason = string(theirs)
		}
		_ = gate.Send(conn, append([]byte{1}, reason...)) // the peer finds the end in any case
		return ours
	}
	verdict := []byte{0}
	_ = gate.Send(conn, verdict) // reading fails too, unless there is a reason to read
	if _, err := io.ReadFull(conn, verdict); err != nil {
		return fmt.Errorf("it hung up: %w", err)
	}
	if verdict[0] == 0 {
		return nil
	}
	reason, _ := io.ReadAll(io.LimitReader(conn, longestReason)) // a part is better than none
	return refusal(reason)
}

// refusal is a peer's reason against a connection.
type refusal string

func (r refusal) Error() string { return fmt.Sprintf("it says %q", string(r)) }

func (s *switchboard) makePair(peer channel.Peer) (ours introduction, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, l := s.from, s.lines[peer]
	if s.life.Err() != nil {
		return ours, errors.New("the process is leaving the job")
	}
	if err = s.givenUp[peer]; err != nil {
		return ours, err
	}
	if l == nil {
		pair, err := e.domain.NewPair(verbs.PairConfig{Completions: e.queue, Shared: e.shared, SendDepth: sendDepth, Inline: inlineWish})
		if err != nil {
			return ours, Explain("create a queue pair on "+e.adapter.Name, err)
		}
		if err = pair.Init(e.adapter.Number, verbs.RemoteWrite, 0); err != nil {
			return ours, errors.Join(Explain("start a queue pair on "+e.adapter.String(), err), pair.Close())
		}
		l = &line{pair: pair, firstPacket: rand.Uint32() >> 8}
		s.lines[peer] = l
		s.post(news{peer: peer, pair: pair})
	}
	ours = introduction{
		Number: l.pair.Number(), FirstPacket: l.firstPacket,
		LID: e.adapter.State.LID, MTU: uint16(e.adapter.MTU), GID: e.adapter.GID.GID,
	}
	host, _ := os.Hostname() // messages can do without
	copy(ours.Host[:], host)
	return ours, nil
}

func (s *switchboard) connectPair(peer channel.Peer, theirs introduction) error {
	const notReadyTimer = 8 // 160 µs
	const pathTries = 3
	start := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	a, l := s.from.adapter, s.lines[peer]
	if l.ready || s.closed || s.givenUp[peer] != nil {
		return s.givenUp[peer]
	}
	reads := min(1, a.Limits().Reads)
	far := verbs.Peer{
		Path: a.PathTo(theirs.LID, theirs.GID), Number: theirs.Number, FirstPacket: theirs.FirstPacket,
		MTU: min(a.MTU, int(theirs.MTU)), Reads: reads, NotReadyTimer: notReadyTimer,
	}
	err := l.pair.ReadyToReceive(far)
	// On RoCE the kernel gives the peer only a second to answer ARP, so one lost packet must not be the end.
	for tries := 1; errors.Is(err, unix.ETIMEDOUT) && tries < pathTries && time.Since(start) < s.options.Timeout/3; tries++ {
		err = l.pair.ReadyToReceive(far)
	}
	if err != nil {
		return fmt.Errorf("%s finds no path to LID %d, GID %s: %w; check that the two ports are on one fabric "+
			"(GOMPI_IB_DEVICE, GOMPI_IB_GID_INDEX)", a, theirs.LID, theirs.GID, err)
	}
	err = l.pair.ReadyToSend(verbs.Sending{
		FirstPacket: l.firstPacket, Timeout: timeoutCode(s.options.Timeout), Retries: retries, NotReadyRetries: verbs.RetryForever, Reads: reads,
	})
	if err != nil {
		return Explain("start a queue pair on "+a.String(), err)
	}
	l.ready = true
	return nil
}

// retries is one below the most, which Soft-RoCE takes to mean for ever.
const retries = 6

// timeoutCode fits all tries into a time. An adapter may wait up to four times as long as it is told.
func timeoutCode(total time.Duration) uint8 {
	const unit = 4096 * time.Nanosecond
	return uint8(min(max(bits.Len64(uint64(total/(4*(retries+1))/unit))-1, 1), 31))
}

// post needs the lock.
func (s *switchboard) post(n news) {
	if !s.closed {
		s.news = append(s.news, n)
		s.hasNews.Store(true)
		_, _ = unix.Write(s.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // it fails only if it has been rung
	}
}

// report has a failure come as news, for callers that may not call the sink.
func (s *switchboard) report(peer channel.Peer, cause error) {
	s.tell(news{peer: peer, failure: cause})
}

func (s *switchboard) tell(n news) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.post(n)
}

func (s *switchboard) eachNews(hear func(news)) {
	s.mu.Lock()
	_, _ = unix.Read(s.bell, make([]byte, 8)) // it fails only if it has not been rung
	all := s.news
	s.news = nil
	s.hasNews.Store(false)
	s.mu.Unlock()
	for _, n := range all {
		hear(n)
	}
}

func (s *switchboard) stopListening() {
	s.stop()
	s.listener.Close()
}

func (s *switchboard) close() (err error) {
	s.stopListening()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, l := range s.lines {
		err = errors.Join(err, l.pair.Close())
	}
	return errors.Join(err, unix.Close(s.bell))
}

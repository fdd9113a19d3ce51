package tcp

import (
	"encoding/binary"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/posix"
)

func TestConformance(t *testing.T) {
	channeltest.Run(t, func(n int) (channels []channel.Channel) {
		for range n {
			channels = append(channels, New(param.Defaults()))
		}
		return channels
	})
}

// tally is a sink that touches every byte that it is given.
type tally struct {
	t       testing.TB
	bytes   int
	room    [64]byte
	failure error
}

func (s *tally) Deliver(_ channel.Peer, frame mem.Addr, length int) bool {
	if frame%8 != 0 || length < 1 || length > maxFrame {
		s.t.Fatalf("a frame of %d bytes at %x", length, frame)
	}
	s.Fill(0, frame, length)
	return length%2 == 0
}

func (s *tally) Room(channel.Peer) (mem.Addr, int) { return mem.Of(&s.room), len(s.room) }
func (s *tally) Fill(_ channel.Peer, data mem.Addr, n int) {
	s.bytes += copy(make([]byte, n), data.Bytes(n))
}
func (s *tally) Placed(channel.Peer)                { s.t.Error("TCP places nothing") }
func (s *tally) Failed(_ channel.Peer, cause error) { s.failure = cause }

// plugged returns an endpoint, and the far end of its connection to peer 1.
func plugged(t testing.TB) (e *endpoint, sink *tally, far int) {
	settings, sink := param.Defaults(), &tally{t: t}
	settings.NetTimeout = 8 * time.Millisecond // an eighth of it passes before a loss is reported
	e = New(settings).(*endpoint)
	card := func(channel.Peer) (string, error) { return cardPrefix + "far,0,127.0.0.1:1", nil }
	if _, _, err := e.Open(channel.Setup{Size: 2, Neighbours: 2, Sink: sink, Disarm: func() {}, Card: card}); err != nil {
		t.Fatal(err)
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	e.board.line(1).socket = pair[0]
	e.hear(news{peer: 1, socket: pair[0]})
	t.Cleanup(func() { _ = e.Close() })
	return e, sink, pair[1]
}

// feed writes in pieces, closes, and polls until the link has ended.
func feed(t testing.TB, wire []byte, piece int) (*endpoint, *tally) {
	e, sink, far := plugged(t)
	for ; len(wire) > 0 && !e.links[1].ended; e.Poll() {
		n, _ := unix.SendmsgN(far, wire[:min(piece, len(wire))], nil, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
		wire = wire[max(n, 0):]
	}
	for posix.CloseQuietly(far); !e.links[1].ended; {
		e.Poll()
	}
	return e, sink
}

func recordOf(frame, run uint32, following int) []byte {
	head := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(nil, frame), run)
	return append(head, make([]byte, following)...)
}

func fairWire() []byte {
	return append(append(recordOf(3, 201, 8+201), recordOf(16, 0, 16)...), recordOf(9, 0, 16)...)
}

func TestRecordsArriveHoweverTheyAreCut(t *testing.T) {
	for piece := 1; piece < 300; piece += 1 + piece/8 {
		if _, sink := feed(t, append(fairWire(), recordOf(0, 0, 0)...), piece); sink.bytes != 3+201+16+9 {
			t.Errorf("in pieces of %d, %d bytes arrived", piece, sink.bytes)
		}
	}
}

func TestAnEndWithoutGoodbyeIsAFailure(t *testing.T) {
	for want, wire := range map[string][]byte{
		"has ended":           fairWire()[:100],
		"a frame of 99999999": recordOf(99999999, 0, 0),
		"a run of 4294967295": recordOf(8, 1<<32-1, 8),
	} {
		e, sink := feed(t, wire, 1000)
		for sink.failure == nil {
			e.Poll()
		}
		if !strings.Contains(sink.failure.Error(), want) {
			t.Errorf("got %q, want %q in it", sink.failure, want)
		}
	}
}

func FuzzWire(f *testing.F) {
	f.Add(fairWire(), uint8(7))
	f.Add(recordOf(maxFrame+1, 0, 64), uint8(200))
	f.Fuzz(func(t *testing.T, wire []byte, piece uint8) {
		if _, sink := feed(t, wire, int(piece)+1); sink.bytes > len(wire) {
			t.Errorf("%d bytes on the wire became %d", len(wire), sink.bytes)
		}
	})
}

// The program may leave MPI after a poll that has read two frames and delivered one.
func TestFramesLeftInTheBufferRaiseTheAlarm(t *testing.T) {
	e, sink, far := plugged(t)
	defer posix.CloseQuietly(far)
	rung := false
	e.setup.Disarm = func() { rung = true }
	if _, err := unix.Write(far, append(recordOf(7, 0, 8), recordOf(8, 0, 8)...)); err != nil {
		t.Fatal(err)
	}
	if e.Poll(); sink.bytes != 7 || !rung {
		t.Errorf("%d bytes were delivered, and the alarm rang: %v", sink.bytes, rung)
	}
}

func TestLendingToAPeerThatHasGoneRaisesNoSignal(t *testing.T) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGPIPE, unix.SIGUSR1)
	defer signal.Stop(signals)
	e, _, far := plugged(t)
	l, data := e.links[1], make([]byte, 1<<20)
	defer runtime.KeepAlive(data)
	l.Reserve(8)
	l.Begin(8, len(data))
	l.Flush()
	posix.CloseQuietly(far)
	if taken := l.Lend(mem.AddrOf(data), len(data)); taken != 0 || !l.broken {
		t.Errorf("%d bytes were taken, and the link is broken: %v", taken, l.broken)
	}
	if err := unix.Kill(os.Getpid(), unix.SIGUSR1); err != nil {
		t.Fatal(err)
	}
	if first := <-signals; first != unix.SIGUSR1 || len(signals) != 0 {
		t.Error("the program got SIGPIPE")
	}
}

package soft

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

const (
	testDepth = 32
	allAccess = verbs.LocalWrite | remoteAccess | verbs.BindWindows
	// longWait only keeps a broken test from hanging.
	longWait = 30 * time.Second
)

// end is a device with a queue, a pair and a region.
type end struct {
	tb     testing.TB
	device verbs.Device
	domain verbs.Domain
	queue  verbs.CompletionQueue
	pair   verbs.Pair
	memory []byte
	region verbs.Region
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantErrno(tb testing.TB, err error, want unix.Errno) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got %v, want %v", err, want)
	}
}

func kept[T interface{ Close() error }](tb testing.TB, v T) T {
	tb.Cleanup(func() { check(tb, v.Close()) })
	return v
}

func newProvider(faults string) (verbs.Provider, error) {
	settings := param.Defaults()
	settings.IBSoftFaults = faults
	return New(settings)
}

func mapped(tb testing.TB, n, protection int) []byte {
	memory := must(unix.Mmap(-1, 0, n, protection, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
	tb.Cleanup(func() { check(tb, unix.Munmap(memory)) })
	return memory
}

func newEnd(tb testing.TB, faults string, bytes int, datagram bool) *end {
	e := &end{tb: tb, memory: mapped(tb, bytes, unix.PROT_READ|unix.PROT_WRITE)}
	e.device = kept(tb, must(must(newProvider(faults)).Open(deviceName)))
	e.domain = kept(tb, must(e.device.NewDomain()))
	e.queue = kept(tb, must(e.device.NewCompletionQueue(4*testDepth)))
	e.region = kept(tb, must(e.domain.Register(mem.AddrOf(e.memory), bytes, allAccess)))
	e.pair = kept(tb, must(e.domain.NewPair(verbs.PairConfig{
		Datagram: datagram, Completions: e.queue, SendDepth: testDepth, ReceiveDepth: testDepth, Inline: 64,
	})))
	check(tb, e.pair.Init(1, remoteAccess, 5))
	if datagram {
		check(tb, e.pair.ReadyToReceive(verbs.Peer{}))
		check(tb, e.pair.ReadyToSend(verbs.Sending{}))
	}
	return e
}

func (e *end) asPeer() verbs.Peer {
	port := must(e.device.Port(1))
	last := port.GIDs[len(port.GIDs)-1]
	path := verbs.Path{Port: 1, LID: port.LID, Global: port.Ethernet, GID: last.GID, GIDIndex: last.Index}
	return verbs.Peer{Path: path, Number: e.pair.Number(), FirstPacket: 9, MTU: 1024, Reads: 1, NotReadyTimer: 1}
}

func (e *end) connect(peer verbs.Peer, notReadyRetries uint8) {
	check(e.tb, e.pair.ReadyToReceive(peer))
	check(e.tb, e.pair.ReadyToSend(verbs.Sending{FirstPacket: 9, Timeout: 8, Retries: 2, NotReadyRetries: notReadyRetries, Reads: 1}))
}

// connected returns two ends with the same faults.
func connected(tb testing.TB, faults string, bytes int) (a, b *end) {
	a, b = newEnd(tb, faults, bytes, false), newEnd(tb, faults, bytes, false)
	a.connect(b.asPeer(), verbs.RetryForever)
	b.connect(a.asPeer(), verbs.RetryForever)
	return a, b
}

func (e *end) span(offset, n int) verbs.Span {
	local, _ := e.region.Keys()
	return verbs.Span{At: mem.AddrOf(e.memory).Plus(offset), N: n, Key: local}
}

// towards returns signalled work between the same offsets of two ends.
func (e *end) towards(other *end, operation verbs.Operation, offset, n int) verbs.Work {
	_, key := other.region.Keys()
	return verbs.Work{Operation: operation, Signalled: true, Local: e.span(offset, n), Remote: other.span(offset, n).At, RemoteKey: key}
}

func (e *end) post(work ...verbs.Work) { must(e.pair.Post(work)) }

func (e *end) offer(offset, n int) {
	must(e.pair.PostReceives([]verbs.Receive{{ID: uint64(offset), Span: e.span(offset, n)}}))
}

func awaitReadable(tb testing.TB, fd int) {
	tb.Helper()
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(longWait.Milliseconds()))
		if n == 1 {
			return
		}
		if !errors.Is(err, unix.EINTR) {
			tb.Fatal("nothing came:", err)
		}
	}
}

// expect sleeps until the next completion.
func (e *end) expect(status verbs.Status) verbs.Completion {
	e.tb.Helper()
	var got [1]verbs.Completion
	for {
		e.queue.Acknowledge()
		check(e.tb, e.queue.Notify())
		if must(e.queue.Poll(got[:])) == 1 {
			break
		}
		awaitReadable(e.tb, e.queue.Descriptor())
	}
	if got[0].Status != status {
		e.tb.Fatalf("got %q, want %q", got[0].Status, status)
	}
	return got[0]
}

func (e *end) expectEvent(kind verbs.EventKind) {
	e.tb.Helper()
	awaitReadable(e.tb, e.device.Descriptor())
	if event, _ := e.device.NextEvent(); event.Kind != kind {
		e.tb.Fatalf("got event %+v, want kind %d", event, kind)
	}
}

// fill writes no zeros.
func fill(memory []byte, seed int) {
	for i := range memory {
		memory[i] = byte((i+seed)%251 + 1)
	}
}

package verbstest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/netip"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const (
	patience = 10 * time.Second      // for what must happen
	lull     = 30 * time.Millisecond // for what must not

	depth      = 16
	bufferSize = 64 << 10
	remote     = verbs.RemoteWrite | verbs.RemoteRead | verbs.RemoteAtomic
	everything = verbs.LocalWrite | remote
)

// end is an open device with the objects that most checks need. What it makes is closed with the test.
type end struct {
	*testing.T
	other    *end
	provider verbs.Provider
	name     string
	device   verbs.Device
	port     verbs.Port
	path     verbs.Path // to this end
	domain   verbs.Domain
	queue    verbs.CompletionQueue
	memory   buffer
	pair     verbs.Pair

	// A check may change these before it connects.
	config  verbs.PairConfig
	access  verbs.Access
	sending verbs.Sending

	tolerated map[verbs.Status]verbs.Status
	open      []io.Closer
	polled    []verbs.Completion
}

func newEnd(t *testing.T, subject Subject) *end {
	e := &end{T: t, access: remote}
	e.provider = must(subject.Provider())(e)
	names := must(e.provider.List())(e)
	if len(names) == 0 {
		t.Fatal("the provider lists no device")
	}
	e.name = cmp.Or(subject.Device, names[0])
	t.Cleanup(func() {
		for _, object := range slices.Backward(e.open) {
			if err := object.Close(); err != nil {
				t.Errorf("closing a %T: %v", object, err)
			}
		}
	})
	e.device = keep(e.provider.Open(e.name))(e)
	e.findPort()
	e.domain = keep(e.device.NewDomain())(e)
	e.queue = keep(e.device.NewCompletionQueue(1024))(e)
	e.memory = e.register(e.domain, everything)
	e.config = verbs.PairConfig{Completions: e.queue, SendDepth: depth, ReceiveDepth: depth, Inline: 64}
	// The packet numbers soon wrap around.
	e.sending = verbs.Sending{FirstPacket: 1<<24 - 3, Timeout: 17, Retries: 7, NotReadyRetries: verbs.RetryForever, Reads: e.reads()}
	return e
}

func (e *end) reads() int { return min(4, e.device.Limits().Reads) }

func (e *end) findPort() {
	for number := 1; number <= e.device.Limits().Ports; number++ {
		if e.port = must(e.device.Port(number))(e); !e.port.Active || len(e.port.GIDs) == 0 {
			continue
		}
		routable := func(g verbs.GIDEntry) bool { return g.RoCEv2 && netip.AddrFrom16(g.GID).Is4In6() }
		entry := e.port.GIDs[max(0, slices.IndexFunc(e.port.GIDs, routable))]
		e.path = verbs.Path{Port: number, LID: e.port.LID, Global: e.port.Ethernet, GID: entry.GID, GIDIndex: entry.Index}
		return
	}
	e.Fatalf("%s has no active port with a GID", e.name)
}

// must gives the value, or ends the check.
func must[T any](value T, err error) func(*end) T {
	return func(e *end) T {
		e.Helper()
		e.ok(err)
		return value
	}
}

// keep is must for an object to be closed with the test.
func keep[T io.Closer](object T, err error) func(*end) T {
	return func(e *end) T {
		e.Helper()
		e.ok(err)
		e.open = append(e.open, object)
		return object
	}
}

// errorOf drops the value.
func errorOf[T any](_ T, err error) error { return err }

func (e *end) ok(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

// refused wants one of the errnos: there are several where drivers differ.
func (e *end) refused(what string, err error, errnos ...unix.Errno) {
	e.Helper()
	if !slices.ContainsFunc(errnos, func(errno unix.Errno) bool { return errors.Is(err, errno) }) {
		e.Fatalf("%s: got %v, want one of %q", what, err, errnos)
	}
}

func (e *end) close(object io.Closer) {
	e.Helper()
	e.ok(object.Close())
	e.open = slices.DeleteFunc(e.open, func(o io.Closer) bool { return o == object })
}

func (e *end) need(feature string, has bool) {
	if !has {
		e.Skipf("%s has no %s", e.name, feature)
	}
}

// buffer is registered memory, at first all zero.
type buffer struct {
	verbs.Region
	at            mem.Addr
	local, remote uint32
}

type mapping []byte

func (m *mapping) Close() error { return unix.Munmap(*m) }

// allocate leaves a page on each side, so that only the keys stand in the way of an overrun.
func (e *end) allocate() mem.Addr {
	page := unix.Getpagesize()
	pages := mapping(must(unix.Mmap(-1, 0, bufferSize+2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON))(e))
	e.open = append(e.open, &pages)
	return mem.AddrOf(pages).Plus(page)
}

func (e *end) register(domain verbs.Domain, access verbs.Access) buffer {
	e.Helper()
	b := buffer{at: e.allocate()}
	b.Region = keep(domain.Register(b.at, bufferSize, access))(e)
	b.local, b.remote = b.Keys()
	return b
}

func (b buffer) span(offset, n int) verbs.Span {
	return verbs.Span{At: b.at.Plus(offset), N: n, Key: b.local}
}

// pattern has no zero, and a period that no packet size shares.
func pattern(n int) []byte {
	p := make([]byte, n)
	for i := range p {
		p[i] = byte(1 + (i+n)%251)
	}
	return p
}

// filled returns a span that holds pattern(n).
func (b buffer) filled(offset, n int) verbs.Span {
	copy(b.at.Plus(offset).Bytes(n), pattern(n))
	return b.span(offset, n)
}

// holds wants pattern(n) at offset, and zeros everywhere else, just outside the buffer too.
func (e *end) holds(b buffer, offset, n int) {
	e.Helper()
	const margin = 64
	want := make([]byte, bufferSize+2*margin)
	copy(want[margin+offset:], pattern(n))
	if !bytes.Equal(b.at.Plus(-margin).Bytes(len(want)), want) {
		e.Fatalf("the buffer does not hold just the %d bytes that belong at %d", n, offset)
	}
}

func (e *end) untouched(b buffer) {
	e.Helper()
	e.holds(b, 0, 0)
}

func (e *end) newPair() verbs.Pair {
	e.Helper()
	e.pair = keep(e.domain.NewPair(e.config))(e)
	return e.pair
}

func (e *end) pathToOther() verbs.Path {
	path := e.other.path
	path.Port, path.GIDIndex = e.path.Port, e.path.GIDIndex
	return path
}

func (e *end) peer() verbs.Peer {
	return verbs.Peer{
		Path: e.pathToOther(), Number: e.other.pair.Number(), FirstPacket: e.other.sending.FirstPacket,
		MTU: min(e.port.MTU, e.other.port.MTU), Reads: e.reads(), NotReadyTimer: 14,
	}
}

func (e *end) start() {
	e.Helper()
	e.ok(e.pair.Init(e.path.Port, e.access, 0))
	e.ok(e.pair.ReadyToReceive(e.peer()))
	e.ok(e.pair.ReadyToSend(e.sending))
}

// connect gives each end a new reliable pair.
func connect(a, b *end) {
	a.Helper()
	a.newPair()
	b.newPair()
	a.start()
	b.start()
}

func (e *end) post(work ...verbs.Work) {
	e.Helper()
	if n, err := e.pair.Post(work); err != nil || n != len(work) {
		e.Fatalf("posted %d of %d: %v", n, len(work), err)
	}
}

func (e *end) receive(id uint64, span verbs.Span) {
	e.Helper()
	var receiver verbs.Receiver = e.pair
	if e.config.Shared != nil {
		receiver = e.config.Shared
	}
	if n, err := receiver.PostReceives([]verbs.Receive{{ID: id, Span: span}}); err != nil || n != 1 {
		e.Fatalf("posted %d receives of 1: %v", n, err)
	}
}

func send(id uint64, from verbs.Span) verbs.Work {
	return verbs.Work{ID: id, Operation: verbs.Send, Signalled: true, Local: from}
}

// rdma is signalled work on a buffer of the peer.
func rdma(operation verbs.Operation, local verbs.Span, far buffer, offset int) verbs.Work {
	return verbs.Work{ID: 1, Operation: operation, Signalled: true, Local: local, Remote: far.at.Plus(offset), RemoteKey: far.remote}
}

func eventually(limit time.Duration, happened func() bool) bool {
	for deadline := time.Now().Add(limit); !happened(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			return happened()
		}
	}
	return true
}

func (e *end) hasCompletion() bool {
	var into [8]verbs.Completion
	e.polled = append(e.polled, into[:must(e.queue.Poll(into[:]))(e)]...)
	return len(e.polled) > 0
}

// next polls only this end: an adapter works whatever its process does.
func (e *end) next() verbs.Completion {
	e.Helper()
	if len(e.polled) == 0 && !eventually(patience, e.hasCompletion) {
		e.Fatal("no completion came")
	}
	c := e.polled[0]
	e.polled = e.polled[1:]
	return c
}

// expect takes the next completion, which must be of the current pair.
func (e *end) expect(id uint64, status verbs.Status) verbs.Completion {
	e.Helper()
	c := e.next()
	if instead, known := e.tolerated[status]; known && c.Status == instead {
		status = instead
	}
	if c.ID != id || c.Status != status || c.Pair != e.pair.Number() {
		e.Fatalf("work %d of pair %d ended with %q, want work %d of pair %d and %q", c.ID, c.Pair, c.Status, id, e.pair.Number(), status)
	}
	return c
}

func (e *end) received(id uint64, n int) {
	e.Helper()
	if c := e.expect(id, verbs.Success); int(c.Bytes) != n {
		e.Fatalf("received %d bytes, want %d", c.Bytes, n)
	}
}

// do posts work and waits for it.
func (e *end) do(work verbs.Work, status verbs.Status) {
	e.Helper()
	e.post(work)
	e.expect(work.ID, status)
}

func (e *end) idle() {
	e.Helper()
	if eventually(lull, e.hasCompletion) {
		e.Fatalf("a completion that should not be: %+v", e.polled[0])
	}
}

package channeltest

import (
	"bytes"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
)

// dozeOff is long enough for a rank to get past its first, short sleep.
const dozeOff = 20 * time.Millisecond

func sleepersWake(t *trial) {
	a, b := t.pair()
	for i, what := range []string{"a peer's first frame", "a frame"} {
		awake := t.aside(func() { b.sleepUntil(what, func() bool { return b.received[a.id] > i }) })
		t.during(dozeOff, func() {})
		t.until("room in a link", func() bool { a.Poll(); return a.trySend(b, 8) })
		t.until(what, func() bool { a.Poll(); return awake() })
	}

	a.fillLink(b)
	var arrived atomic.Bool
	frames := 2 * a.sent[b.id]
	awake := t.aside(func() {
		a.sleepUntil("room in a full link", func() bool {
			for a.sent[b.id] < frames && a.trySend(b, a.filler(b)) {
			}
			return arrived.Load()
		})
	})
	t.during(dozeOff, func() {})
	t.until("the frames of a sender that sleeps", func() bool { b.Poll(); return b.received[a.id] == frames })
	arrived.Store(true)
	a.alarm.Wake()
	t.until("a sleeper to be woken", awake)
}

func idleDescriptor(t *trial) {
	a, b := t.connectedPair()
	if a.offers.Descriptor <= 0 {
		t.skip("the channel offers no descriptor")
	}
	a.fillLink(b)
	b.expect(a)
	for _, e := range []*end{a, b} {
		a.jointly(b, "the descriptor to stop being readable", func() bool {
			e.Arm()
			e.Poll()
			n, err := unix.Poll([]unix.PollFd{{Fd: int32(e.offers.Descriptor), Events: unix.POLLIN}}, 0)
			return n == 0 && err == nil
		})
	}
}

func nudges(t *trial) {
	a, b := t.pair()
	if b.offers.Nudges == nil {
		t.skip("the channel offers no nudges")
	}
	token := b.offers.Nudges.Arm()
	t.until("room in a link", func() bool { return a.trySend(b, 8) })
	if b.offers.Nudges.Arm() != token {
		t.fatalf("a frame alone woke the progress thread")
	}
	a.link(b).Nudge()
	t.until("the nudge", func() bool { return b.offers.Nudges.Arm() != token })
}

func bulkCopies(t *trial) {
	a, b := t.pair()
	ab, ba := a.link(b).Bulk(), b.link(a).Bulk()
	if ab == nil || ba == nil {
		t.skip("the channel offers no bulk copies")
	}
	const size = 1<<20 + 3
	original, read, written := a.noise.fill(make([]byte, size), 0, 1, 0), make([]byte, size), make([]byte, size)
	if err := ab.Read(mem.AddrOf(read), mem.AddrOf(original), size); err != nil || !bytes.Equal(read, original) {
		t.fatalf("Read gave other bytes: %v", err)
	}
	if err := ab.Write(mem.AddrOf(original), mem.AddrOf(written), size); err != nil || !bytes.Equal(written, original) {
		t.fatalf("Write gave other bytes: %v", err)
	}
	withdrawn := ab.Issue()
	if !ab.Withdraw(withdrawn) || ba.Accept(withdrawn) {
		t.fatalf("a withdrawn ticket must not be accepted")
	}
	accepted := ab.Issue()
	if ba.Accept(withdrawn) || !ba.Accept(accepted) || ab.Withdraw(accepted) {
		t.fatalf("only the latest ticket may be accepted, and then not withdrawn")
	}
}

func (t *trial) streamingPair() (a, b *end, stream channel.Stream) {
	a, b = t.pair()
	if stream = a.link(b).Stream(); stream == nil {
		t.skip("the channel offers no streams")
	}
	return a, b, stream
}

func heldFrames(t *trial) {
	a, b, stream := t.streamingPair()
	for _, frames := range []int{1, 7, 5000} {
		for _, release := range []func(){stream.Flush, func() { a.send(b, 8) }} {
			for i := range frames {
				length := 1 + i%channel.MinFrame
				a.jointly(b, "room among held frames", func() bool { return a.prepare(b, length) })
				stream.Hold(length)
			}
			release()
			b.expect(a)
		}
	}
}

// run is a run of bytes as its receiver expects it.
type run struct {
	after int // the place of the frame that announces it
	data  []byte
	got   int
	room  int // the most that Room offers
}

func (e *end) Room(channel.Peer) (mem.Addr, int) {
	r := e.run
	if r == nil || r.room == 0 || r.got == len(r.data) {
		return 0, 0
	}
	return mem.AddrOf(r.data[r.got:]), min(r.room, len(r.data)-r.got)
}

func (e *end) Fill(from channel.Peer, data mem.Addr, n int) {
	r := e.run
	if r == nil || e.received[from] != r.after+1 || n > len(r.data)-r.got {
		e.t.errorf("%d bytes from rank %d belong to no run", n, from)
		return
	}
	r.got += copy(r.data[r.got:], data.Bytes(n))
	e.t.progress.Add(1)
}

func runs(t *trial) {
	a, b, stream := t.streamingPair()
	sendRuns(t, a, b, stream, stream.Pour)
	sendRuns(t, a, b, stream, stream.Lend)
}

func sendRuns(t *trial, a, b *end, stream channel.Stream, pour func(mem.Addr, int) int) {
	for _, size := range []int{1, 13, 4096, 100_003, 9<<20 + 5} {
		data := a.noise.fill(make([]byte, size), a.id, b.id, size)
		for _, room := range []int{size, 0, size/7 + 1} {
			b.run = &run{after: a.sent[b.id], data: make([]byte, size), room: room}
			a.jointly(b, "room in a link", func() bool { return a.prepare(b, channel.MinFrame) })
			stream.Begin(channel.MinFrame, size)
			poured := 0
			a.jointly(b, "room for a run", func() bool {
				if a.link(b).Reserve(8) != 0 {
					t.fatalf("the link has room for a frame in the middle of a run")
				}
				poured += pour(mem.AddrOf(data[poured:]), size-poured)
				return poured >= size
			})
			a.send(b, 9)
			if b.expect(a); !bytes.Equal(b.run.data, data) {
				t.fatalf("a run of %d bytes arrived with other bytes", size)
			}
		}
	}
}

func placement(t *trial) {
	a, b := t.connectedPair()
	writer, owner := a.link(b).Placement(), b.link(a).Placement()
	if writer == nil || owner == nil {
		t.skip("the channel offers no placement")
	}
	for round, size := range []int{1, 4097, channel.PlacementBytes, 70_001} {
		original, target := a.noise.fill(make([]byte, size), a.id, b.id, round), make([]byte, size+2)
		var key uint32
		refusals := 0 // a channel may refuse now and then, and the device would copy
		b.jointly(a, "room to expose memory", func() bool {
			var err error
			if key, err = owner.Expose(mem.AddrOf(target)+1, size); err != nil && !errors.Is(err, channel.ErrFull) {
				if refusals++; refusals > 2 {
					t.fatalf("%d bytes cannot be exposed: %v", size, err)
				}
			}
			return err == nil
		})
		b.send(a, 8)
		a.expect(b)
		taken := 0
		a.jointly(b, "room to put data", func() bool {
			taken += writer.Put(mem.AddrOf(original).Plus(taken), mem.AddrOf(target).Plus(1+taken), key, size-taken)
			writer.Flush()
			return taken == size
		})
		a.send(b, 8)
		b.expect(a)
		if !bytes.Equal(target[1:size+1], original) || target[0] != 0 || target[size+1] != 0 {
			t.fatalf("%d bytes were put, and others are in place", size)
		}
		owner.Revoke()
		owner.Flush()
		a.jointly(b, "word that the data has left", func() bool { return a.placed == round+1 })
		runtime.KeepAlive(original)
	}
}

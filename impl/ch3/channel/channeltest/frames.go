package channeltest

import (
	"math/rand/v2"
	"time"

	"gompi/impl/ch3/channel"
)

func everyLength(t *trial) {
	a, b := t.pair()
	if longest := a.link(b).MaxFrame(); longest < channel.MinFrame {
		t.fatalf("the longest frame has only %d bytes", longest)
	}
	for length := 1; ; {
		a.send(b, length)
		b.expect(a)
		switch longest := a.link(b).MaxFrame(); {
		case length == longest:
			return
		case length < 300:
			length++
		case length < 64<<10:
			length = min(longest, length+61)
		default:
			length = min(longest, 2*length+1)
		}
	}
}

// exchange has each rank, on a thread of its own, send to every other.
func exchange(t *trial, ranks, frames int) {
	ends := t.open(ranks, 0)
	complete := make([]chan struct{}, ranks)
	for i := range complete {
		complete[i] = make(chan struct{})
	}
	for _, e := range ends {
		t.aside(func() {
			random := rand.New(rand.NewPCG(1, uint64(e.id)))
			t.until("the exchange", func() bool {
				finished := true
				for _, other := range ends {
					if other != e && e.sent[other.id] < frames {
						e.trySend(other, 1+random.IntN(min(600, e.link(other).MaxFrame())))
					}
					finished = finished && (other == e || e.sent[other.id] == frames && e.received[other.id] == frames)
				}
				e.Poll()
				return finished
			})
			close(complete[e.id])
			for _, other := range complete { // which may still need what this rank has to flush
				t.until("the exchange", func() bool { e.Poll(); return isClosed(other) })
			}
		})
	}
	t.others.Wait()
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func orderAmongMany(t *trial) {
	a, b := t.pair() // alone first, where a fault is easiest to describe
	for range 1000 {
		a.send(b, 40)
	}
	b.expect(a)
	exchange(t, 20, 120)
}

func bothDial(t *trial) {
	a, b := t.pair()
	a.link(b)
	b.link(a)
	a.trySend(b, 8)
	b.trySend(a, 8)
	for range 50 {
		a.send(b, 16)
		b.send(a, 24)
	}
	a.expect(b)
	b.expect(a)
	for range 20 {
		t.closeAll()
		exchange(t, 2, 10)
	}
}

func fullLink(t *trial) {
	a, b := t.connectedPair()
	for range 3 {
		a.fillLink(b)
		b.expect(a)
		a.send(b, a.filler(b))
	}
	b.expect(a)
}

func uncommittedFrame(t *trial) {
	ends := t.open(3, 0)
	killed, other, receiver := ends[0], ends[1], ends[2]
	killed.jointly(receiver, "room in a link", func() bool { return killed.prepare(receiver, channel.MinFrame) })
	for range 2000 {
		other.send(receiver, channel.MinFrame)
		receiver.expect(other)
	}
	if receiver.received[killed.id] != 0 {
		t.fatalf("a frame arrived without its commit")
	}
}

// Only a channel in shared memory must stop at once. Another may hand over what it has already read.
func stoppedPoll(t *trial) {
	const frames = 10
	for _, ranks := range []int{2, 20} {
		ends := t.open(ranks, 0)
		a, b := ends[0], ends[1]
		b.stop = true
		t.until("the frames", func() bool {
			for a.sent[b.id] < frames && a.trySend(b, 8) {
			}
			a.Poll()
			before := b.received[a.id]
			moved := b.Poll()
			if got := b.received[a.id] - before; got > 1 && b.offers.Arrivals != nil || got > 0 && !moved {
				t.fatalf("a poll delivered %d frames and returned %v", got, moved)
			}
			return b.received[a.id] == frames
		})
	}
}

func framesOutliveSender(t *trial) {
	for _, full := range []bool{false, true} {
		a, b := t.pair()
		if a.send(b, 8); full {
			b.expect(a)
			a.fillLink(b)
		}
		frames := a.sent[b.id]
		closed := t.aside(a.close)
		t.during(20*time.Millisecond, func() {}) // a close that does not wait is over by then
		t.until("the frames of a rank that has closed", func() bool { b.Poll(); return b.received[a.id] == frames })
		t.until("a close to return", func() bool { b.Poll(); return closed() })
	}
}

func closeTogether(t *trial) {
	a, b := t.connectedPair()
	b.send(a, 8)
	a.expect(b)
	b.fillLink(a)
	for a.trySend(b, a.filler(b)) { // without a poll, which would drain the other link
		if a.sent[b.id] > 1<<20 {
			t.fatalf("the link queues without bound")
		}
	}
	t.until("both closes to return", t.aside(t.closeAll))
}

func sendToClosed(t *trial) {
	a, b := t.connectedPair()
	closed := t.aside(b.close)
	t.until("a close to return", func() bool { a.Poll(); return closed() })
	for range 100 {
		a.trySend(b, 8)
	}
	t.during(20*time.Millisecond, func() { a.Poll() })
	a.outsider = true // its close may say that those frames were lost
}

func wrongSecret(t *trial) {
	ends := t.open(2, 1)
	a, b, outsider := ends[0], ends[1], ends[2]
	if a.offers.Arrivals != nil {
		t.skip("a channel in shared memory gets no secret")
	}
	// Either may know at once that the other is no member.
	outsider.links[a.id], _ = outsider.Connect(a.id)
	b.links[outsider.id], _ = b.Connect(outsider.id)
	t.during(200*time.Millisecond, func() {
		for from, to := range map[*end]*end{outsider: a, b: outsider} {
			if from.links[to.id] != nil && from.sent[to.id] == 0 {
				from.trySend(to, 8)
			}
		}
		for _, e := range ends {
			e.Poll()
		}
	})
	b.send(a, 8)
	a.expect(b)
	b.outsider = true // its close may say that a frame was lost
}

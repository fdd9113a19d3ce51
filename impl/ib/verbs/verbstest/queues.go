package verbstest

import (
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// share makes the end's later pairs use one shared queue.
func (e *end) share(depth int) {
	e.need("shared receive queues", e.device.Limits().SharedDepth > 0)
	e.config.Shared = keep(e.domain.NewSharedQueue(depth))(e)
}

// plenty is more than a driver rounds a queue of depth up to.
const plenty = 16 * depth

// overfilled checks the outcome of posting plenty, and returns how many fitted.
func (e *end) overfilled(posted int, err error) int {
	e.Helper()
	if e.refused("overfilling a queue", err, unix.ENOMEM); posted < depth || posted >= plenty {
		e.Fatalf("a queue of %d took %d", depth, posted)
	}
	return posted
}

func (e *end) overfillReceives(receiver verbs.Receiver) {
	e.Helper()
	posted := e.overfilled(receiver.PostReceives(slices.Repeat([]verbs.Receive{{ID: 1, Span: e.memory.span(0, 8)}}, plenty)))
	for range posted {
		e.other.do(send(2, verbs.Span{}), verbs.Success)
		e.received(1, 0)
	}
	e.other.post(send(2, verbs.Span{}))
	e.idle()
	e.receive(3, verbs.Span{})
	e.received(3, 0)
}

func queueChecks() checks {
	return checks{
		"depth-of-a-send-queue": func(a, b *end) {
			connect(a, b)
			posted := a.overfilled(a.pair.Post(slices.Repeat([]verbs.Work{send(1, verbs.Span{})}, plenty)))
			for range posted {
				b.receive(2, verbs.Span{})
				b.received(2, 0)
				a.expect(1, verbs.Success)
			}
			exchange(a, b)
		},
		"depth-of-a-receive-queue": func(a, b *end) {
			connect(a, b)
			b.overfillReceives(b.pair)
		},
		"depth-of-a-shared-queue": func(a, b *end) {
			b.share(depth)
			connect(a, b)
			b.overfillReceives(b.config.Shared)
		},
		"unsignalled-work-keeps-its-place": func(a, b *end) {
			connect(a, b)
			for range plenty {
				b.receive(1, verbs.Span{})
				if _, err := a.pair.Post([]verbs.Work{{Operation: verbs.Send}}); err != nil {
					a.refused("overfilling a queue", err, unix.ENOMEM)
					return
				}
				b.received(1, 0)
			}
			a.Fatal("places came free though nothing was polled")
		},
		"one-completion-frees-all-earlier-places": func(a, b *end) {
			connect(a, b)
			work := slices.Repeat([]verbs.Work{rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0)}, depth)
			for i := range work {
				work[i].ID, work[i].Signalled = uint64(i), i == depth-1
			}
			for range plenty / depth {
				a.post(work...)
				a.expect(depth-1, verbs.Success)
			}
			a.idle()
		},
		"empty-batches": func(a, b *end) {
			connect(a, b)
			a.do(rdma(verbs.Write, a.memory.span(0, 8), b.memory, 0), verbs.Success)
			if n := must(a.pair.Post(nil))(a) + must(a.pair.PostReceives(nil))(a) + must(a.queue.Poll(nil))(a); n != 0 {
				a.Errorf("they counted %d", n)
			}
		},
		"shared-queue-serves-many-pairs": func(a, b *end) {
			b.share(depth)
			connect(a, b)
			firstA, firstB := a.pair, b.pair
			connect(a, b)
			b.refused("a receive on a pair with a shared queue", errorOf(b.pair.PostReceives([]verbs.Receive{{}})), unix.EINVAL)
			exchange(a, b)
			a.pair, b.pair = firstA, firstB
			exchange(a, b)
		},
		"shared-queue-outlives-a-failed-pair": func(a, b *end) {
			b.share(depth)
			connect(a, b)
			b.receive(1, b.memory.span(0, 8))
			b.ok(b.pair.Fail())
			b.idle()
			connect(a, b)
			a.do(send(2, a.memory.filled(0, 8)), verbs.Success)
			b.received(1, 8)
		},
	}
}

// impatient makes retries run out soon.
func (e *end) impatient() { e.sending.Timeout, e.sending.Retries = 10, 2 }

func failureChecks() checks {
	return checks{
		"not-ready-then-ready": func(a, b *end) {
			connect(a, b)
			a.post(send(1, a.memory.filled(0, 5000)))
			a.idle() // far longer than seven retries
			b.receive(2, b.memory.span(0, 5000))
			a.expect(1, verbs.Success)
			b.received(2, 5000)
			b.holds(b.memory, 0, 5000)
		},
		"not-ready-exhausted": func(a, b *end) {
			for _, a.sending.NotReadyRetries = range []uint8{0, 3} {
				connect(a, b)
				a.post(send(1, verbs.Span{}), send(2, verbs.Span{}))
				a.expect(1, verbs.NotReadyExhausted)
				a.expect(2, verbs.Flushed)
			}
		},
		"retries-to-a-closed-peer": unanswered(func(b *end) { b.close(b.pair) }),
		"retries-to-a-failed-peer": unanswered(func(b *end) { b.ok(b.pair.Fail()) }),
		"retries-with-the-wrong-packet-number": func(a, b *end) {
			a.impatient()
			a.newPair()
			b.newPair()
			b.start()
			a.sending.FirstPacket = 1000
			a.start()
			a.do(rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0), verbs.RetriesExhausted)
			b.untouched(b.memory)
		},
		"message-longer-than-its-buffer": func(a, b *end) {
			connect(a, b)
			b.receive(1, b.memory.span(0, scattered))
			a.post(send(2, a.memory.span(0, scattered+1)))
			b.expect(1, verbs.LocalLength)
			a.expect(2, verbs.RemoteInvalid)
		},
		"flush-on-request": func(a, b *end) {
			connect(a, b)
			a.post(verbs.Work{ID: 1}, send(2, verbs.Span{}))
			a.idle()
			a.ok(a.pair.Fail())
			a.expect(1, verbs.Flushed)
			a.expect(2, verbs.Flushed)
			a.idle()
		},
		"flush-of-receives": func(a, b *end) {
			connect(a, b)
			a.receive(1, a.memory.span(0, 8))
			a.receive(2, a.memory.span(8, 8))
			a.ok(a.pair.Fail())
			a.expect(1, verbs.Flushed)
			a.expect(2, verbs.Flushed)
		},
		"flush-of-a-late-receive": func(a, b *end) {
			connect(a, b)
			a.ok(a.pair.Fail())
			a.idle()
			a.receive(3, a.memory.span(0, 8))
			a.expect(3, verbs.Flushed)
		},
		"flush-after-an-error": func(a, b *end) {
			connect(a, b)
			good := rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0)
			bad, late := good, rdma(verbs.Write, good.Local, b.memory, 100)
			bad.ID, bad.Signalled, bad.RemoteKey = 2, false, bad.RemoteKey^0x55
			late.ID, late.Signalled = 3, false
			a.post(good, bad, late)
			a.expect(1, verbs.Success)
			a.expect(2, verbs.RemoteAccess)
			a.expect(3, verbs.Flushed)
			b.holds(b.memory, 0, 8)
		},
		"flush-of-work-posted-after-an-error": func(a, b *end) {
			connect(a, b)
			a.do(rdma(verbs.Write, a.memory.span(0, 8), b.memory, bufferSize), verbs.RemoteAccess)
			a.idle()
			a.do(rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0), verbs.Flushed)
			b.untouched(b.memory)
		},
	}
}

// unanswered checks that retries run out once silence has done away with the peer.
func unanswered(silence func(b *end)) func(a, b *end) {
	return func(a, b *end) {
		a.impatient()
		connect(a, b)
		silence(b)
		a.post(rdma(verbs.Write, a.memory.filled(0, 8), b.memory, 0), send(2, verbs.Span{}))
		a.expect(1, verbs.RetriesExhausted)
		a.expect(2, verbs.Flushed)
		b.untouched(b.memory)
	}
}

package verbstest

import (
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

func readable(descriptor int, within time.Duration) bool {
	return eventually(within, func() bool {
		n, _ := unix.Poll([]unix.PollFd{{Fd: int32(descriptor), Events: unix.POLLIN}}, 0) // an interruption is a no
		return n == 1
	})
}

func (e *end) notified(want bool, when string) {
	e.Helper()
	if within := map[bool]time.Duration{true: patience, false: lull}[want]; readable(e.queue.Descriptor(), within) != want {
		e.Fatalf("%s, the descriptor's being readable is not %v", when, want)
	}
}

// event waits for an event of a kind, and passes over others.
func (e *end) event(kind verbs.EventKind) verbs.Event {
	e.Helper()
	for readable(e.device.Descriptor(), patience) {
		event, found := e.device.NextEvent()
		if !found || event.Text == "" {
			e.Fatalf("the descriptor is readable, but the event is %+v, %v", event, found)
		}
		if event.Kind == kind {
			return event
		}
	}
	e.Fatal("the event did not come")
	return verbs.Event{}
}

func eventChecks() checks {
	return checks{
		"notify-once": func(a, b *end) {
			connect(a, b)
			b.queue.Acknowledge() // must not wait
			exchange(a, b)
			b.notified(false, "without Notify")
			for range 2 {
				b.ok(b.queue.Notify())
				b.notified(false, "before a completion")
				b.receive(1, verbs.Span{})
				a.do(send(2, verbs.Span{}), verbs.Success)
				b.notified(true, "after a completion")
				b.received(1, 0)
				b.notified(true, "after polling")
				b.queue.Acknowledge()
				exchange(a, b)
				b.notified(false, "after Acknowledge")
			}
		},
		"notify-of-sends-and-errors": func(a, b *end) {
			connect(a, b)
			for _, status := range []verbs.Status{verbs.Success, verbs.RemoteAccess} {
				a.queue.Acknowledge()
				a.ok(a.queue.Notify())
				a.post(rdma(verbs.Write, a.memory.span(0, 8), b.memory, int(status)*bufferSize))
				a.notified(true, "after a completion")
				a.expect(1, status)
			}
			// The last notification is not acknowledged, which must not hold up Close.
		},
		"notify-ignores-writes": func(a, b *end) {
			connect(a, b)
			b.ok(b.queue.Notify())
			a.do(rdma(verbs.Write, a.memory.span(0, 8), b.memory, 0), verbs.Success)
			b.notified(false, "after a peer's write")
		},
		"event-none": func(a, b *end) {
			connect(a, b)
			exchange(a, b)
			if event, found := b.device.NextEvent(); found || readable(b.device.Descriptor(), 0) {
				b.Errorf("got %+v, %v", event, found)
			}
		},
		"event-of-a-peers-bad-key": func(a, b *end) {
			connect(a, b)
			a.do(rdma(verbs.Write, a.memory.span(0, 8), b.memory, bufferSize), verbs.RemoteAccess)
			if event := b.event(verbs.PairFailed); event.Pair != b.pair.Number() {
				b.Errorf("got %+v, want pair %d", event, b.pair.Number())
			}
		},
		"event-of-an-overrun": func(a, b *end) {
			a.config.Completions, a.config.SendDepth = keep(a.device.NewCompletionQueue(1))(a), plenty
			connect(a, b)
			for range plenty {
				if _, err := a.pair.Post([]verbs.Work{rdma(verbs.Write, a.memory.span(0, 8), b.memory, 0)}); err != nil {
					break // the overrun has broken the pair
				}
			}
			a.event(verbs.Fatal)
		},
	}
}

package verbstest

import (
	"encoding/binary"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// eachSize runs on both sides of a packet's end, and clears the ends' memory in between.
func eachSize(a, b *end, run func(n int)) {
	connect(a, b)
	for _, n := range []int{1, 7, a.port.MTU - 1, a.port.MTU, a.port.MTU + 1, bufferSize - 5} {
		run(n)
		clear(a.memory.at.Bytes(bufferSize))
		clear(b.memory.at.Bytes(bufferSize))
	}
}

func transferChecks() checks {
	return checks{
		"send": func(a, b *end) {
			eachSize(a, b, func(n int) {
				b.receive(1<<63|2, b.memory.span(5, bufferSize-5))
				a.do(send(1<<63|3, a.memory.filled(3, n)), verbs.Success)
				b.received(1<<63|2, n)
				b.holds(b.memory, 5, n)
			})
		},
		"write": func(a, b *end) {
			eachSize(a, b, func(n int) {
				a.do(rdma(verbs.Write, a.memory.filled(3, n), b.memory, 5), verbs.Success)
				b.holds(b.memory, 5, n)
			})
			b.idle()
		},
		"read": func(a, b *end) {
			eachSize(a, b, func(n int) {
				b.memory.filled(3, n)
				a.do(rdma(verbs.Read, a.memory.span(5, n), b.memory, 3), verbs.Success)
				a.holds(a.memory, 5, n)
			})
			b.idle()
		},
		"empty-send": func(a, b *end) {
			connect(a, b)
			for _, room := range []verbs.Span{{}, b.memory.span(0, 8)} {
				b.receive(1, room)
				a.do(send(2, verbs.Span{}), verbs.Success)
				b.received(1, 0)
			}
			b.untouched(b.memory)
		},
		"empty-write-needs-no-key": func(a, b *end) {
			connect(a, b)
			a.do(verbs.Work{Operation: verbs.Write, Signalled: true}, verbs.Success)
		},
		"write-lands-before-a-later-send": func(a, b *end) {
			connect(a, b)
			b.receive(1, verbs.Span{})
			a.post(rdma(verbs.Write, a.memory.filled(0, bufferSize), b.memory, 0), send(2, verbs.Span{}))
			b.received(1, 0)
			b.holds(b.memory, 0, bufferSize)
		},
		"atomics": func(a, b *end) {
			a.need("atomics", a.device.Limits().Atomics)
			connect(a, b)
			const big = 1<<40 + 5
			for _, step := range []struct {
				operation               verbs.Operation
				operand, swap, old, now uint64
			}{
				{verbs.FetchAdd, big, 0, 0, big},
				{verbs.FetchAdd, 1<<64 - 1, 0, big, big - 1},
				{verbs.CompareSwap, big, 9, big - 1, big - 1},
				{verbs.CompareSwap, big - 1, 9, big - 1, 9},
			} {
				work := rdma(step.operation, a.memory.span(0, 8), b.memory, 16)
				work.Operand, work.Swap = step.operand, step.swap
				a.do(work, verbs.Success)
				old, now := binary.NativeEndian.Uint64(a.memory.at.Bytes(8)), binary.NativeEndian.Uint64(b.memory.at.Plus(16).Bytes(8))
				if old != step.old || now != step.now {
					a.Fatalf("%+v found %d and left %d", step, old, now)
				}
			}
		},
		"atomic-misaligned": func(a, b *end) {
			a.need("atomics", a.device.Limits().Atomics)
			connect(a, b)
			work := rdma(verbs.FetchAdd, a.memory.span(0, 8), b.memory, 4)
			work.Operand = 1
			a.do(work, verbs.RemoteInvalid)
			b.untouched(b.memory)
		},
		"more-reads-than-may-be-under-way": func(a, b *end) {
			connect(a, b)
			b.memory.filled(0, depth*100)
			for i := range depth {
				a.post(rdma(verbs.Read, a.memory.span(i*100, 100), b.memory, i*100))
			}
			for range depth {
				a.expect(1, verbs.Success)
			}
			a.holds(a.memory, 0, depth*100)
		},
		"inline-is-copied-and-needs-no-key": func(a, b *end) {
			connect(a, b)
			n := a.pair.MaxInline()
			a.need("inline data", n > 0)
			plain := buffer{at: a.allocate()}
			message, write := send(2, plain.filled(0, n)), rdma(verbs.Write, plain.filled(0, n), b.memory, 0)
			message.Inline, write.Inline = true, true
			a.post(message, write) // both wait for the receive
			clear(plain.at.Bytes(n))
			landing := b.register(b.domain, verbs.LocalWrite)
			b.receive(3, landing.span(0, n))
			a.expect(2, verbs.Success)
			a.expect(1, verbs.Success)
			b.received(3, n)
			b.holds(landing, 0, n)
			b.holds(b.memory, 0, n)
		},
		"inline-too-long": func(a, b *end) {
			a.config.Inline = 1 << 20 // a wish that no device grants
			connect(a, b)
			fitting := rdma(verbs.Write, a.memory.filled(0, a.pair.MaxInline()), b.memory, 0)
			fitting.Inline = true
			long := fitting
			long.Local.N++
			n, err := a.pair.Post([]verbs.Work{fitting, long, fitting})
			if a.refused("too much inline data", err, unix.EINVAL, unix.ENOMEM); n != 1 {
				a.Fatalf("%d were posted, want the one before the refusal", n)
			}
			a.expect(1, verbs.Success)
			a.idle()
			b.holds(b.memory, 0, a.pair.MaxInline())
		},
		"on-demand-follows-the-mapping": func(a, b *end) {
			a.need("on-demand paging", a.device.Limits().OnDemand)
			connect(a, b)
			from, to := a.register(a.domain, verbs.OnDemand), b.register(b.domain, verbs.OnDemand|verbs.LocalWrite|verbs.RemoteWrite)
			for _, n := range []int{9000, 5000} {
				a.do(rdma(verbs.Write, from.filled(0, n), to, 0), verbs.Success)
				b.holds(to, 0, n)
				a.ok(unix.Madvise(from.at.Bytes(bufferSize), unix.MADV_DONTNEED))
				b.ok(unix.Madvise(to.at.Bytes(bufferSize), unix.MADV_DONTNEED))
			}
		},
		"a-batch-is-one-call": func(a, b *end) {
			const n = 100
			a.config.SendDepth, b.config.ReceiveDepth = n, n
			connect(a, b)
			once := func(e *end, what string, call func()) {
				before := e.device.Calls()
				if call(); e.device.Calls() != before+1 {
					e.Errorf("%s took %d calls", what, e.device.Calls()-before)
				}
			}
			a.memory.filled(0, n)
			var work []verbs.Work
			var room []verbs.Receive
			for i := range n {
				work = append(work, send(uint64(i), a.memory.span(i, 1)))
				room = append(room, verbs.Receive{ID: uint64(i), Span: b.memory.span(i, 1)})
			}
			once(b, "posting receives", func() { must(b.pair.PostReceives(room))(b) })
			once(a, "posting", func() { a.post(work...) })
			for i := range uint64(n) {
				a.expect(i, verbs.Success)
			}
			into := make([]verbs.Completion, n-1)
			once(b, "polling", func() { b.polled = into[:must(b.queue.Poll(into))(b)] })
			for i := range uint64(n) {
				b.received(i, 1)
			}
			b.holds(b.memory, 0, n)
		},
		"posting-and-polling-allocate-nothing": func(a, b *end) {
			connect(a, b)
			work, room := []verbs.Work{send(1, a.memory.filled(0, 8))}, []verbs.Receive{{Span: b.memory.span(0, 8)}}
			into := make([]verbs.Completion, 1)
			await := func(e *end) {
				polled := func() bool { n, _ := e.queue.Poll(into); return n == 1 }
				if !eventually(patience, polled) || into[0].Status != verbs.Success {
					e.Fatal("the message did not arrive")
				}
			}
			if n := testing.AllocsPerRun(50, func() {
				_, _ = b.pair.PostReceives(room) // await would notice
				_, _ = a.pair.Post(work)
				await(a)
				await(b)
			}); n > 0 {
				a.Errorf("%v allocations a message", n)
			}
		},
		"goroutines-share-a-pair": func(a, b *end) {
			connect(a, b)
			a.memory.filled(0, depth)
			var posters sync.WaitGroup
			for i := range depth {
				posters.Go(func() {
					if _, err := a.pair.Post([]verbs.Work{rdma(verbs.Write, a.memory.span(i, 1), b.memory, i)}); err != nil {
						a.Error(err)
					}
				})
			}
			defer posters.Wait()
			for range depth {
				a.expect(1, verbs.Success)
			}
			b.holds(b.memory, 0, depth)
		},
	}
}

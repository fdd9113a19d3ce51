package coll_test

import (
	"sync/atomic"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/op"
)

// crossing is a call with count ints for each rank or in all, and what it sends between hosts.
type crossing struct {
	name     string
	count    int
	call     func(c *impl.Comm, a, b mem.Addr, count int) error
	messages int // if not zero
	bytes    int
}

// measure returns the messages and bytes that the call sends between hosts. Only
// sends are sure to be counted by the time that a rank's call returns.
func (c crossing) measure(t *testing.T, hosts []int, f form, settings ...string) (messages, bytes int) {
	var sent, sentBytes atomic.Int64
	mpitest.Run(t, len(hosts), mpitest.Options{Hosts: hosts, Env: environment(append(settings, roomy)...)}, func(p *impl.Process) {
		a, b := mpitest.Buffer(t, make([]int32, c.count*len(hosts))), mpitest.Buffer(t, make([]int32, c.count*len(hosts)))
		before := p.BetweenHosts()
		mpitest.Check(t, f.run(p, func() error { return c.call(p.World(), a.Addr, b.Addr, c.count) }))
		after := p.BetweenHosts()
		sent.Add(int64(after.MessagesSent - before.MessagesSent))
		sentBytes.Add(int64(after.BytesSent - before.BytesSent))
	})
	return int(sent.Load()), int(sentBytes.Load())
}

func TestLittleCrossesBetweenHosts(t *testing.T) {
	const ranks, hosts, root, long, block = 9, 3, 4, 24000, 1000
	const others, width = hosts - 1, 4
	barrier := func(c *impl.Comm, _, _ mem.Addr, _ int) error { return c.Barrier() }
	bcast := func(c *impl.Comm, a, _ mem.Addr, n int) error { return c.Bcast(ints(a, n), root) }
	reduce := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Reduce(a, ints(b, n), op.Sum, root) }
	allreduce := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Allreduce(a, ints(b, n), op.Sum) }
	reduceScatter := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.ReduceScatterBlock(a, ints(b, n), op.Sum) }
	allgather := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Allgather(ints(a, n), ints(b, n)) }
	alltoall := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Alltoall(ints(a, n), ints(b, n)) }
	gather := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Gather(ints(a, n), ints(b, n), root) }
	scatter := func(c *impl.Comm, a, b mem.Addr, n int) error { return c.Scatter(ints(a, n), ints(b, n), root) }

	for i, placed := range [][]int{roundRobin(ranks, hosts), inBlocks(ranks, 3), {0, 1, 1, 2, 1, 0, 1, 1, 0}} {
		apart := func(from int) (n int) {
			for _, host := range placed {
				if host != placed[from] {
					n++
				}
			}
			return n
		}
		pairs := 0
		for rank := range ranks {
			pairs += apart(rank)
		}
		for k, c := range []crossing{
			{"barrier", 1, barrier, 2 * hosts, 0},
			{"bcast", 1, bcast, others, others * width},
			{"bcast", long, bcast, 0, others * long * width},
			{"reduce", 1, reduce, others, others * width},
			{"reduce", long, reduce, 0, others * long * width},
			{"allreduce", 1, allreduce, 2 * others, 2 * others * width},
			{"allreduce", long, allreduce, 0, 2 * others * long * width},
			{"reduce_scatter", 1, reduceScatter, 2 * others, 2 * others * ranks * width},
			{"reduce_scatter", block, reduceScatter, others * ranks, others * ranks * block * width},
			{"allgather", 1, allgather, 2 * hosts, others * ranks * width},
			{"allgather", block, allgather, others * ranks, others * ranks * block * width},
			{"gather", 1, gather, others, apart(root) * width},
			{"scatter", 1, scatter, others, apart(root) * width},
			{"alltoall", 1, alltoall, others * ranks, pairs * width},
		} {
			messages, bytes := c.measure(t, placed, form(i+k)%forms)
			if bytes != c.bytes || c.messages != 0 && messages != c.messages {
				t.Errorf("%s of %d on hosts %v: %d messages and %d bytes cross, want %d and %d",
					c.name, c.count, placed, messages, bytes, c.messages, c.bytes)
			}
			if i > 0 {
				continue
			}
			if flatMessages, flatBytes := c.measure(t, placed, blocking, "GOMPI_COLL_HIERARCHY=0"); flatMessages <= messages && flatBytes <= bytes {
				t.Errorf("%s of %d: no more crosses without the hierarchy: %d messages and %d bytes", c.name, c.count, flatMessages, flatBytes)
			}
		}
	}
}

// Runs of consecutive ranks are reduced first, even where they are not whole hosts.
func TestOrderedReductionCrossesOnceForEachRun(t *testing.T) {
	c := crossing{count: 2, call: func(c *impl.Comm, a, b mem.Addr, _ int) error {
		return c.Reduce(a, datatype.Buffer{Addr: b, Count: 1, Type: mpitest.TypeOf[uint64]()}, userOp(compose, false, plain, 0), 0)
	}}
	if messages, _ := c.measure(t, []int{0, 0, 0, 1, 1, 1, 0, 0, 1, 1, 1}, blocking); messages != 2 {
		t.Errorf("%d messages cross, want 2", messages)
	}
}

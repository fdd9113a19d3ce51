package rounds

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"gompi/impl"
	"gompi/impl/ch3"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
)

// operand is word i of a rank's send buffer.
func operand(rank, i int) int { return rank + i<<12 }

// sumOf is the sum of word i over the first so many ranks.
func sumOf(ranks, i int) int { return ranks*(ranks-1)/2 + ranks*i<<12 }

// result returns how many words a rank receives, and each of them.
func (t trial) result(a *arguments) (length int, word func(i int) int) {
	n, rank := a.recv.Count, a.rank
	atRoot := 0
	if rank == root {
		atRoot = 1
	}
	gathered := func(i int) int { return operand(i/n, i%n) }
	summed := func(i int) int { return sumOf(t.ranks, i) }
	switch t.name {
	case "bcast":
		return n, func(i int) int { return operand(root, i) }
	case "gather":
		return atRoot * n * t.ranks, gathered
	case "scatter":
		return n, func(i int) int { return operand(root, rank*n+i) }
	case "allgather":
		return n * t.ranks, gathered
	case "allgatherv":
		return a.displs[t.ranks-1] + a.counts[t.ranks-1], func(i int) int {
			next, _ := slices.BinarySearch(a.displs, i+1)
			return operand(next-1, i-a.displs[next-1])
		}
	case "alltoall":
		return n * t.ranks, func(i int) int { return operand(i/n, rank*n+i%n) }
	case "reduce":
		return atRoot * n, summed
	case "allreduce":
		return n, summed
	case "reduce_scatter_block":
		return n, func(i int) int { return summed(rank*n + i) }
	case "reduce_scatter":
		return a.counts[rank], func(i int) int { return summed(a.displs[rank] + i) }
	case "scan":
		return n, func(i int) int { return sumOf(rank+1, i) }
	}
	return 0, nil
}

// room is the bytes of a rank's longer buffer.
func (t trial) room() int {
	if t.perRank() {
		return t.bytes * t.ranks
	}
	return t.bytes
}

// expectation is a trial with what each rank sends in it, by its schedule.
type expectation struct {
	trial
	players []player
}

// limits say which trials are really run.
type limits struct {
	room  int
	links int // each takes a ring of 16 KiB
}

// expect returns the trials that fit, with each collective's nth algorithm, or with auto for -1.
func expect(t *testing.T, s shape, nth int, most limits) (trials []expectation, env []string) {
	for i := range collectives {
		if all := collectives[i].algorithms(); nth >= 0 && nth < len(all) {
			env = append(env, collectives[i].setting+"="+all[nth])
		}
	}
	c := counter{env: env}
	for i := range collectives {
		try := trial{shape: s, collective: &collectives[i], algorithm: auto}
		if all := try.algorithms(); nth >= len(all) {
			continue
		} else if nth >= 0 {
			try.algorithm = all[nth]
		}
		for _, try.bytes = range try.sizes {
			if try.room() > most.room || !*full && try.bytes > wordBytes && try.room() < most.room {
				continue
			}
			n, err := c.count(try)
			if err != nil {
				t.Fatal(err)
			}
			if c.links() > most.links {
				t.Logf("%v has too many links to run", try)
				continue
			}
			if trials = append(trials, expectation{try, slices.Clone(c.players)}); n.rounds > 500 {
				break // a million messages are slow at any size
			}
		}
	}
	return trials, env
}

// links returns how many ordered pairs of ranks the last count had messages for.
func (c *counter) links() (n int) {
	for _, q := range c.queues {
		if q.last != 0 {
			n++
		}
	}
	return n
}

// since returns what was sent between then and now, and moves then on.
func since(then *ch3.Traffic, now ch3.Traffic) traffic {
	sent := traffic{now.MessagesSent - then.MessagesSent, now.BytesSent - then.BytesSent}
	*then = now
	return sent
}

// runForReal checks the results, and that the devices count what the schedules
// say. Only sends are sure to be counted by the time that a call returns.
func runForReal(t *testing.T, s shape, nth int, most limits) {
	trials, env := expect(t, s, nth, most)
	if len(trials) == 0 {
		t.Fatal("no trial fits")
	}
	t.Logf("%d trials", len(trials))
	env = append(env, "GOMPI_WAIT=sleep", "GOMPI_HOST_CORES=1024")
	mpitest.Run(t, s.ranks, mpitest.Options{Hosts: s.hosts(), Env: env, Timeout: 10 * time.Minute}, func(p *impl.Process) {
		rank, send, recv := p.World().Rank(), make([]int, most.room/wordBytes), make([]int, most.room/wordBytes)
		defer runtime.KeepAlive(send)
		for i := range send {
			send[i] = operand(rank, i)
		}
		all, crossing := p.Counters().Traffic, p.BetweenHosts()
		for _, e := range trials {
			a := newArguments(s.ranks, e.bytes, mem.AddrOf(send), mem.AddrOf(recv))
			a.rank = rank
			length, word := e.result(&a)
			if clear(recv[:length]); e.name == "bcast" && rank == root {
				copy(recv, send)
			}
			mpitest.Check(t, e.call(p.World(), &a))
			sent, outward := since(&all, p.Counters().Traffic), since(&crossing, p.BetweenHosts())
			if want := e.players[rank]; sent != want.sent || outward != want.outward {
				t.Fatalf("%v: rank %d sent %v, of which %v crossed; counted %v and %v", e.trial, rank, sent, outward, want.sent, want.outward)
			}
			for i, got := range recv[:length] {
				if got != word(i) {
					t.Fatalf("%v: word %d on rank %d is %d, want %d", e.trial, i, rank, got, word(i))
				}
			}
		}
	})
}

func TestRealRunsMatchCounts(t *testing.T) {
	if !*full {
		runForReal(t, shape{1024, 32}, -1, limits{room: 8 << 10, links: 20_000})
		return
	}
	// The job of 100 is for long data, and for every rank talking to every other.
	for _, s := range append([]shape{{100, 32}}, shapes...) {
		most, forced := limits{room: 32 << 10, links: 70_000}, len(named("allgather").algorithms())
		if s.ranks == 100 {
			most.room = 2 << 20
		} else if s != (shape{1024, 32}) && s != (shape{1000, 1000}) {
			forced = 0 // a forced algorithm takes no notice of hosts
		}
		for nth := -1; nth < forced; nth++ {
			t.Run(fmt.Sprintf("%v/%d", s, nth), func(t *testing.T) { runForReal(t, s, nth, most) })
		}
	}
}

package coll_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mpitest"
	"gompi/impl/op"
)

// everyJob returns options for everySetting on one host, and for several hosts.
func everyJob(ranks int) []mpitest.Options {
	var jobs []mpitest.Options
	for _, settings := range everySetting() {
		jobs = append(jobs, mpitest.Options{Env: environment(settings...)})
	}
	return append(jobs,
		mpitest.Options{Env: environment(crowded), Hosts: roundRobin(ranks, 2)},
		mpitest.Options{Env: environment(roomy), Hosts: inBlocks(ranks, 2)})
}

// everySetting returns the automatic choices and every forced one.
func everySetting() [][]string { return append(forcings(), []string{crowded}, []string{roomy}) }

func TestBarrierHoldsEveryRank(t *testing.T) {
	for i, settings := range [][]string{{crowded}, {roomy}, {crowded}, {roomy}} {
		for _, ranks := range []int{2, 7, 18} {
			for _, inter := range []bool{false, true} {
				var arrivals atomic.Int64
				mpitest.Run(t, ranks, mpitest.Options{Seed: uint64(i), Delays: true, Env: environment(settings...), Hosts: roundRobin(ranks, 1+i/2*i)}, func(p *impl.Process) {
					c := p.World()
					if side := c.Rank() % 2; inter {
						c = must(must(c.Split(side, 0)).IntercommCreate(0, c, 1-side, 1))
					}
					for round := 1; round <= 5; round++ {
						arrivals.Add(1)
						mpitest.Check(t, c.Barrier())
						if got := int(arrivals.Load()); got < round*ranks {
							t.Errorf("%v: left barrier %d of %d ranks after %d arrivals", settings, round, ranks, got)
						}
					}
				})
			}
		}
	}
}

func TestAllreduceGivesTheSameBitsEverywhere(t *testing.T) {
	const ranks, count = 7, 50
	onRails := mpitest.Options{Env: environment(roomy, "GOMPI_COLL_SEGMENT=64"), Hosts: inBlocks(ranks, 3)}
	for _, options := range append(everyJob(ranks), onRails) {
		var results [2 * ranks][]uint64
		for run := range 2 {
			options.Seed, options.Delays = uint64(run), true
			mpitest.Run(t, ranks, options, func(p *impl.Process) {
				rank := p.World().Rank()
				r, bits := rand.New(rand.NewPCG(1, uint64(rank))), make([]uint64, count)
				for i := range bits {
					bits[i] = math.Float64bits(math.Ldexp(r.NormFloat64(), r.IntN(20)))
				}
				mpitest.Check(t, p.World().Allreduce(impl.InPlace, mpitest.Typed(t, bits, count, datatype.Double), op.Sum))
				results[run*ranks+rank] = bits
			})
		}
		for i, bits := range results {
			if !slices.Equal(bits, results[0]) {
				t.Errorf("%v: rank %d in run %d differs from rank 0 in run 0", options, i%ranks, i/ranks)
			}
		}
	}
}

// An operation that is not associative reveals how the operands were grouped.
func TestSettingsDecideTheShape(t *testing.T) {
	f := func(a, b uint64) uint64 { return 10*a + b }
	oneByOne, inPairs := f(f(f(1, 2), 3), 4), f(f(1, 2), f(3, 4))
	for _, c := range []struct {
		settings []string
		want     uint64
	}{
		{[]string{crowded}, oneByOne},
		{[]string{roomy}, inPairs},
		{[]string{crowded, "GOMPI_ALLREDUCE=doubling"}, inPairs},
		{[]string{roomy, "GOMPI_ALLREDUCE=flat"}, oneByOne},
		{[]string{roomy, "GOMPI_ALLREDUCE=ring"}, inPairs}, // a ring needs an operation that commutes
	} {
		mpitest.Run(t, 4, mpitest.Options{Env: environment(c.settings...)}, func(p *impl.Process) {
			value := []uint64{uint64(p.World().Rank() + 1)}
			mpitest.Check(t, p.World().Allreduce(impl.InPlace, mpitest.Buffer(t, value), userOp(f, false, plain, 0)))
			if value[0] != c.want {
				t.Errorf("%v: got %d, want %d", c.settings, value[0], c.want)
			}
		})
	}
}

// One rank has room for half the data. No rank may hang, write past its buffer,
// or report success without the right result.
func TestTruncationIsReportedAndHangsNobody(t *testing.T) {
	const ranks, count, victim = 6, 16, 2
	type call func(c *impl.Comm, send, recv datatype.Buffer) error
	cases := []struct {
		name string
		call call
		want int32 // the first element, where a rank receives one
	}{
		{"bcast", func(c *impl.Comm, send, recv datatype.Buffer) error {
			if c.Rank() == 0 {
				datatype.Copy(recv, send)
			}
			return c.Bcast(recv, 0)
		}, 1},
		{"scatter", func(c *impl.Comm, send, recv datatype.Buffer) error { return c.Scatter(send, recv, 0) }, 1},
		{"allgather", (*impl.Comm).Allgather, 1},
		{"alltoall", (*impl.Comm).Alltoall, 1},
		{"allreduce", func(c *impl.Comm, send, recv datatype.Buffer) error { return c.Allreduce(send.Addr, recv, op.Sum) }, ranks},
	}
	for _, options := range everyJob(ranks) {
		mpitest.Run(t, ranks, options, func(p *impl.Process) {
			c := p.World()
			for i, test := range slices.Repeat(cases, int(forms)) {
				got, room := make([]int32, ranks*count), count
				if c.Rank() == victim {
					room /= 2
				}
				send := mpitest.Typed(t, slices.Repeat([]int32{1}, ranks*count), count, datatype.Int)
				err := form(i/len(cases)).run(p, func() error { return test.call(c, send, mpitest.Typed(t, got, room, datatype.Int)) })
				switch {
				case c.Rank() == victim && err == nil:
					t.Errorf("%v: %s hid the truncation", options, test.name)
				case c.Rank() == victim && slices.Max(got[ranks*room:]) != 0:
					t.Errorf("%v: %s wrote past the buffer", options, test.name)
				case err == nil && !slices.Equal(got[:count], slices.Repeat([]int32{test.want}, count)):
					t.Errorf("%v: %s gave rank %d %v without an error", options, test.name, c.Rank(), got)
				}
			}
			mpitest.Check(t, c.Barrier())
		})
	}
}

func TestMismatchClasses(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		c, values := p.World(), []int32{5, 6, 7, 8}
		a, rank := mpitest.Buffer(t, values).Addr, p.World().Rank()
		mpitest.WantClass(t, c.Bcast(ints(a, 2-rank), 0), []errs.Class{errs.Success, errs.Truncate}[rank])
		mpitest.WantClass(t, c.Bcast(ints(a, 1+rank), 0), []errs.Class{errs.Success, errs.Other}[rank])

		// Programs often offer MPI_Scatterv more room than they need.
		got := make([]int32, 3)
		mpitest.Check(t, c.Scatterv(a, []int{1, 1}, []int{2, 3}, datatype.Int, mpitest.Buffer(t, got), 0))
		if !slices.Equal(got, []int32{values[2+rank], 0, 0}) {
			t.Errorf("rank %d received %v", rank, got)
		}
	})
}

// Rank 1's type spans more than any address space, so its scratch cannot be had.
// Its own operand has left by then, and only rank 3 needs more from it.
func TestLackOfScratchHangsNobody(t *testing.T) {
	mpitest.Run(t, 4, mpitest.Options{Env: environment("GOMPI_ALLREDUCE=doubling")}, func(p *impl.Process) {
		c, l, sum := p.World(), plain, []uint64{1}
		if c.Rank() == 1 {
			l.extent = 1 << 57
		}
		for f := range forms {
			sum[0] = 1
			err := f.run(p, func() error {
				return c.Allreduce(impl.InPlace, mpitest.Typed(t, sum, 1, l.datatype(0)), userOp(add, true, l, 0))
			})
			mpitest.WantClass(t, err, []errs.Class{errs.Success, errs.NoMem, errs.Success, errs.Other}[c.Rank()])
			if err == nil && sum[0] != 4 {
				t.Errorf("rank %d has %d without an error", c.Rank(), sum[0])
			}
		}
	})
}

func TestSmallCollectivesDoNotAllocate(t *testing.T) {
	const ranks, runs = 5, 20
	for _, options := range everyJob(ranks) {
		mpitest.Run(t, ranks, options, func(p *impl.Process) {
			c := p.World()
			a, b := mpitest.Buffer(t, make([]int32, ranks)).Addr, mpitest.Buffer(t, make([]int32, ranks)).Addr
			ones, displs := slices.Repeat([]int{1}, ranks), span(0, ranks)
			allreduce := func() error { return c.Allreduce(a, ints(b, 2), op.Sum) }
			kept := must(c.Persistent(allreduce))
			round := func() {
				mpitest.Check(t, cmp.Or(
					c.Barrier(), c.Bcast(ints(a, 1), 1),
					c.Gather(ints(a, 1), ints(b, 1), 1), c.Gatherv(ints(a, 1), b, ones, displs, datatype.Int, 1),
					c.Scatter(ints(a, 1), ints(b, 1), 1), c.Scatterv(a, ones, displs, datatype.Int, ints(b, 1), 1),
					c.Allgather(ints(a, 1), ints(b, 1)), c.Alltoall(ints(a, 1), ints(b, 1)),
					c.Alltoallv(impl.InPlace, nil, nil, nil, b, ones, displs, datatype.Int),
					c.Reduce(a, ints(b, 1), op.Sum, 1), c.Allreduce(a, ints(b, 2), op.Sum),
					c.ReduceScatter(a, b, ones, datatype.Int, op.Sum),
					c.Scan(a, ints(b, 1), op.Sum), c.Exscan(a, ints(b, 1), op.Sum),
				))
				started := must(c.Nonblocking(allreduce))
				must(p.Wait(&started))
				mpitest.Check(t, p.Start(kept))
				must(p.Wait(&kept))
			}
			// The count covers the whole process, so all ranks are measured.
			if c.Rank() != 0 {
				for range runs + 1 {
					round()
				}
			} else if n := testing.AllocsPerRun(runs, round); n != 0 {
				t.Errorf("%v: %v allocations in a round", options, n)
			}
		})
	}
}

package coll_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mpitest"
	"gompi/impl/op"
	"gompi/impl/request"
)

type form int

const (
	blocking form = iota
	nonblocking
	persistent
	forms
)

// begin returns a request for call, which is inactive if it is persistent.
func (f form) begin(c *impl.Comm, call func() error) (request.ID, error) {
	if f == persistent {
		return c.Persistent(call)
	}
	return c.Nonblocking(call)
}

// run completes call in this form.
func (f form) run(p *impl.Process, call func() error) error {
	if f == blocking {
		return call()
	}
	id := must(f.begin(p.World(), call))
	if f == persistent {
		if err := p.Start(id); err != nil {
			return err
		}
		defer func() { must(0, p.RequestFree(&id)) }()
	}
	_, err := p.Wait(&id)
	return err
}

// overlap has all the trials under way at once. Persistent ones run twice, and
// each rank starts them in an order of its own.
func (f form) overlap(p *impl.Process, trials []*trial, order *rand.Rand) {
	ids, initial := make([]request.ID, len(trials)), map[*store][]uint64{}
	for i, c := range trials {
		ids[i] = must(f.begin(c.comm, func() error { return c.call(c) }))
	}
	finish := func() {
		for _, i := range order.Perm(len(trials)) {
			_, err := p.Wait(&ids[i])
			trials[i].check(err)
		}
	}
	if f == nonblocking {
		finish()
		return
	}
	for range 2 {
		for _, i := range order.Perm(len(trials)) {
			for _, s := range trials[i].stores {
				if initial[s] == nil {
					initial[s] = slices.Clone(s.words)
				}
				copy(s.words, initial[s])
			}
			must(0, p.Start(ids[i]))
		}
		finish()
	}
	for i := range ids {
		must(0, p.RequestFree(&ids[i]))
	}
}

// operand is a value whose sums round differently under each grouping.
func operand(rank, i int) float64 {
	r := rand.New(rand.NewPCG(uint64(i), uint64(rank)))
	return math.Ldexp(r.NormFloat64(), r.IntN(8))
}

// fixedSum is the grouping that docs/collectives.md promises.
func fixedSum(ranks, i int) float64 {
	var terms []float64
	for rank := range ranks {
		terms = append(terms, operand(rank, i))
	}
	for at := 0; len(terms)&(len(terms)-1) != 0; at++ {
		terms = slices.Replace(terms, at, at+2, terms[at]+terms[at+1])
	}
	for ; len(terms) > 1; terms = terms[:len(terms)/2] {
		for at := range len(terms) / 2 {
			terms[at] = terms[2*at] + terms[2*at+1]
		}
	}
	return terms[0]
}

// fixedScan is that of a scan over ranks first to last: the upper operands form
// a group of the largest power of two that leaves some below.
func fixedScan(first, last, i int) float64 {
	if first == last {
		return operand(first, i)
	}
	upper := 1
	for 2*upper <= last-first {
		upper *= 2
	}
	return fixedScan(first, last-upper, i) + fixedScan(last-upper+1, last, i)
}

func TestReproducibleReductionsHaveOneGrouping(t *testing.T) {
	const period = 31 // of the operands
	for i, settings := range everySetting() {
		for _, ranks := range []int{3, 6, 7} {
			counts, env := []int{1, 40}, append([]string{"GOMPI_REPRODUCIBLE=1"}, settings...)
			if len(settings) > 1 {
				env = append(env, "GOMPI_COLL_SEGMENT=101")
			} else if ranks == 3 {
				counts = append(counts, 6000) // long enough for the ring and for halving
			}
			mpitest.Run(t, ranks, mpitest.Options{Env: environment(env...), Hosts: someHosts(ranks, i)}, func(p *impl.Process) {
				c, rank := p.World(), p.World().Rank()
				for round, each := range counts {
					in, out := make([]float64, each*ranks), make([]float64, each*ranks)
					for k := range min(period, len(in)) {
						in[k] = operand(rank, k)
					}
					for k := period; k < len(in); k++ {
						in[k] = in[k-period]
					}
					send, all := mpitest.Buffer(t, in).Addr, mpitest.Buffer(t, out)
					try := func(name string, first, n int, model func(k int) float64, call func() error) {
						mpitest.Check(t, (form(i+round)%forms).run(p, call))
						var want [period]float64
						for k := 0; n > 0 && k < period; k++ {
							want[k] = model(k)
						}
						for k, got := range out[:n] {
							if got != want[(first+k)%period] {
								t.Errorf("%v: %s of %d on rank %d of %d is wrong at %d", env, name, len(in), rank, ranks, k)
								break
							}
						}
						clear(out)
					}
					sum := func(k int) float64 { return fixedSum(ranks, k) }
					try("allreduce", 0, len(out), sum, func() error { return c.Allreduce(send, all, op.Sum) })
					try("reduce", 0, len(out)*(rank/(ranks-1)), sum, func() error { return c.Reduce(send, all, op.Sum, ranks-1) })
					try("reduce_scatter", rank*each, each, sum, func() error {
						return c.ReduceScatterBlock(send, datatype.Buffer{Addr: all.Addr, Count: each, Type: all.Type}, op.Sum)
					})
					try("scan", 0, len(out), func(k int) float64 { return fixedScan(0, rank, k) },
						func() error { return c.Scan(send, all, op.Sum) })
					try("exscan", 0, len(out)*min(rank, 1), func(k int) float64 { return fixedScan(0, rank-1, k) },
						func() error { return c.Exscan(send, all, op.Sum) })
				}
			})
		}
	}
}

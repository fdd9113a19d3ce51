package coll_test

import (
	"testing"

	"gompi/impl"
	"gompi/impl/mpitest"
	"gompi/impl/op"
)

// Jobs of over 16 ranks with cores of their own have choices of their own. The
// long scales pass their thresholds.
func TestLargeJobsMatchModel(t *testing.T) {
	settings, only := []string{roomy, "GOMPI_EAGER_LIMIT=0"}, []string{"bcast", "reduce", "scan", "exscan"}
	job{ranks: 19, scales: []int{2000}, settings: settings, seed: 2, only: only}.run(t)
	only = []string{"reduce", "allreduce"}
	job{ranks: 18, scales: []int{4000, 4000}, settings: settings, hosts: someHosts(18, 2), seed: 4, only: only}.run(t)

	settings = append(settings, "GOMPI_COLL_SEGMENT=301", "GOMPI_REDUCE=halving")
	only = []string{"reduce", "reduce_scatter", "reduce_scatter_block"}
	for i, ranks := range []int{18, 23, 32} {
		job{ranks: ranks, scales: []int{4, 20}, settings: settings, hosts: someHosts(ranks, 1+i), seed: uint64(2 * i), only: only}.run(t)
	}
}

// One rank's share comes from more members than fit in a window of transfers.
func TestHalvingDeliversToOneRank(t *testing.T) {
	const ranks, count, owner = 130, 300, 77
	mpitest.Run(t, ranks, mpitest.Options{Env: environment(roomy, "GOMPI_EAGER_LIMIT=0")}, func(p *impl.Process) {
		c, counts := p.World(), make([]int, ranks)
		counts[owner] = count
		values := span(0, count)
		buf := mpitest.Buffer(t, values)
		mpitest.Check(t, c.ReduceScatter(impl.InPlace, buf.Addr, counts, buf.Type, op.Sum))
		for i, sum := range values[:counts[c.Rank()]] {
			if sum != i*ranks {
				t.Fatalf("element %d is %d, want %d", i, sum, i*ranks)
			}
		}
	})
}

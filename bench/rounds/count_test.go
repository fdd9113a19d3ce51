package rounds

import (
	"flag"
	"math"
	"slices"
	"testing"
)

var full = flag.Bool("full", false, "leave out no trial that fits in memory; takes minutes")

func named(name string) *collective {
	return &collectives[slices.IndexFunc(collectives, func(k collective) bool { return k.name == name })]
}

func TestCountsMatchFormulas(t *testing.T) {
	const n, shmRound, netRound = 1000, 0.5, 2.1
	var c counter
	for _, test := range []struct {
		trial
		want counts
	}{
		{trial{shape{1024, 1024}, named("barrier"), 0, "dissemination"}, counts{10, traffic{10, 0}, traffic{}, 0, 10 * shmRound}},
		{trial{shape{1024, 1}, named("bcast"), 8, "binomial"}, counts{10, traffic{10, 80}, traffic{10, 80}, 0, 10 * (netRound + 8/12.5e3)}},
		{trial{shape{128, 128}, named("allgather"), n, "ring"}, counts{127, traffic{127, 127 * n}, traffic{}, 0, 127*shmRound + 128*n/10e3}},
		{trial{shape{1024, 1024}, named("allreduce"), n, "doubling"}, counts{10, traffic{10, 10 * n}, traffic{}, n, 10 * (shmRound + 2*n/10e3)}},
		// The two hosts' links are what limits this one.
		{trial{shape{32, 16}, named("alltoall"), 100 * n, "pairwise"}, counts{1, traffic{31, 3100 * n}, traffic{256, 25600 * n}, 0, 25600 * n / 12.5e3}},
	} {
		got, err := c.count(test.trial)
		if math.Abs(got.cost-test.want.cost) < 1e-6 {
			got.cost = test.want.cost
		}
		if err != nil || got != test.want {
			t.Errorf("%v: got %+v (%v), want %+v", test.trial, got, err, test.want)
		}
	}
}

func TestSchedulesThatDisagreeAreRefused(t *testing.T) {
	for _, count := range []int{0, 2} { // rank 1 leaves a message unreceived, or expects a longer one
		k := &collective{name: "bcast", setting: "GOMPI_BCAST", call: func(c communicator, a *arguments) error {
			return c.Bcast(words(a.recv.Addr, []int{1, count}[a.rank]), root)
		}}
		if _, err := new(counter).count(trial{shape{2, 2}, k, 8, auto}); err == nil {
			t.Errorf("a count of %d against 1 was counted", count)
		}
	}
}

// tolerance is how much dearer than the cheapest algorithm a choice may be.
const tolerance = 1.75

func TestChoicesAreNearTheCheapest(t *testing.T) {
	var c counter
	for j := range collectives {
		k := &collectives[j]
		for n, bytes := range k.sizes {
			for i, s := range shapes {
				chosen := trial{s, k, bytes, auto}
				// The jobs take turns, and fewer go where every rank has a step for every other.
				turns := 3
				if k.perRank() && k.name != "gather" && k.name != "scatter" || bytes > 2<<20 {
					turns = len(shapes)
				}
				if *full || !k.varying() && (j+n)%turns == i%turns {
					c.compare(t, chosen)
				}
			}
		}
	}
}

func (c *counter) compare(t *testing.T, chosen trial) {
	want, err := c.count(chosen)
	if err != nil {
		t.Fatal(err)
	}
	const mostScratch = 16 << 20
	if want.scratch > mostScratch {
		t.Errorf("%v takes %s of scratch", chosen, inUnits(want.scratch))
	}
	other := chosen
	for _, other.algorithm = range chosen.algorithms() {
		bound, err := c.atLeast(other)
		if err != nil {
			t.Fatal(err)
		}
		if bound*tolerance >= want.cost {
			continue
		}
		switch got, err := c.count(other); {
		case err != nil:
			t.Fatal(err)
		case got.cost*(1+1e-9) < bound:
			t.Errorf("%v costs %.1f µs, below its bound of %.1f", other, got.cost, bound)
		case got.cost*tolerance < want.cost:
			t.Errorf("%v costs %.1f µs, but %s only %.1f", chosen, want.cost, other.algorithm, got.cost)
		}
	}
}

package coll_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mpitest"
	"gompi/impl/param"
	"gompi/impl/request"
)

const (
	crowded = "GOMPI_HOST_CORES=1"
	roomy   = "GOMPI_HOST_CORES=1024"
)

// environment returns the given settings, with waiting that suits ranks which
// believe they have cores but do not.
func environment(settings ...string) []string {
	return append([]string{"GOMPI_WAIT=sleep"}, settings...)
}

// forcings returns sets of settings which between them force every algorithm.
func forcings() [][]string {
	var sets [][]string
	for field := range reflect.TypeFor[param.Collectives]().Fields() {
		for i, value := range strings.Split(field.Tag.Get("values"), ",")[1:] {
			if i == len(sets) {
				sets = append(sets, nil)
			}
			sets[i] = append(sets[i], field.Tag.Get("env")+"="+value)
		}
	}
	return sets
}

// trial is one rank's view of one random collective call.
type trial struct {
	t           *testing.T
	comm        *impl.Comm
	shared, own *rand.Rand // all ranks draw the same from shared
	name        string
	call        func(*trial) error
	rank        int
	// The members of this rank's group, and those its ranks address, by world rank.
	local, others []int
	inter         bool
	inPlace       bool
	scale         int // the most words in a block
	salt          uint64
	stores        []*store
}

func (c *trial) me() int { return c.local[c.rank] }

// data returns the words that one process has for another.
func (c *trial) data(from, to, n int) []uint64 {
	r := rand.NewPCG(c.salt, uint64(from)<<32|uint64(to))
	words := make([]uint64, n)
	for i := range words {
		words[i] = r.Uint64() | 1<<32 // an odd factor for compose
	}
	return words
}

// length returns a block size on which all ranks agree for the same key.
func (c *trial) length(key ...int) int {
	seed := uint64(len(key))
	for _, k := range key {
		seed = seed<<16 | uint64(k)
	}
	r := rand.New(rand.NewPCG(c.salt, seed))
	if r.IntN(10) == 0 {
		return 0
	}
	return 2 + 2*r.IntN(c.scale/2)
}

func (c *trial) store(l layout, n int) *store {
	s := newStore(l, n)
	c.stores = append(c.stores, s)
	return s
}

// anyStore returns a store of a layout that other ranks need not share.
func (c *trial) anyStore(n int) *store {
	s := c.store(pick(c.own, allLayouts), n)
	if c.own.IntN(8) == 0 {
		s.atBottom()
	}
	return s
}

// rooted is a choice of root.
type rooted struct {
	argument   int
	process    int
	root, leaf bool
}

func (c *trial) pickRoot() rooted {
	total := len(c.local)
	if c.inter {
		total += len(c.others)
	}
	process := c.shared.IntN(total)
	r := rooted{argument: slices.Index(c.others, process), process: process, root: process == c.me()}
	r.leaf = r.argument >= 0
	if !r.leaf {
		r.argument = request.ProcNull
		if r.root {
			r.argument = request.Root
		}
	}
	return r
}

// ignored stands for arguments that are not significant.
func ignored() datatype.Buffer { return datatype.Buffer{Addr: 8, Count: -1} }

func inPlace() datatype.Buffer { return datatype.Buffer{Addr: impl.InPlace, Count: -1} }

func (c *trial) check(err error) {
	if err != nil {
		c.t.Errorf("%s: %v", c.name, err)
	}
	for n, s := range c.stores {
		if i := s.firstWrong(); i >= 0 {
			c.t.Errorf("%s: buffer %d with layout %v has %#x at word %d, want %#x",
				c.name, n, s.layout, s.words[i], i-s.origin, s.want[i])
		}
	}
}

var collectives = []struct {
	name string
	call func(*trial) error
}{
	{"barrier", func(c *trial) error { return c.comm.Barrier() }},
	{"bcast", tryBcast},
	{"gather", func(c *trial) error { return tryGather(c, false) }},
	{"gatherv", func(c *trial) error { return tryGather(c, true) }},
	{"scatter", func(c *trial) error { return tryScatter(c, false) }},
	{"scatterv", func(c *trial) error { return tryScatter(c, true) }},
	{"allgather", func(c *trial) error { return tryAllgather(c, false) }},
	{"allgatherv", func(c *trial) error { return tryAllgather(c, true) }},
	{"alltoall", func(c *trial) error { return tryAlltoall(c, false) }},
	{"alltoallv", func(c *trial) error { return tryAlltoall(c, true) }},
	{"alltoallw", tryAlltoallw},
	{"reduce", tryReduce},
	{"allreduce", tryAllreduce},
	{"reduce_scatter_block", func(c *trial) error { return tryReduceScatter(c, false) }},
	{"reduce_scatter", func(c *trial) error { return tryReduceScatter(c, true) }},
	{"scan", func(c *trial) error { return tryScan(c, false) }},
	{"exscan", func(c *trial) error { return tryScan(c, true) }},
}

// job is a run of every collective, once for each scale and form.
type job struct {
	ranks    int
	first    int // if not zero, the size of the first group of an intercommunicator
	scales   []int
	settings []string
	seed     uint64
	hosts    []int
	only     []string // the collectives to try, if not all
	shuffled bool     // the communicator has the ranks in another order than the world
}

func span(first, end int) (ranks []int) {
	for rank := first; rank < end; rank++ {
		ranks = append(ranks, rank)
	}
	return ranks
}

// takes reports whether a round includes a form. Larger jobs take turns, to save time.
func (j job) takes(f form, round int) bool {
	switch {
	case j.ranks <= 5 && j.scales[round] <= 100:
		return true
	case j.ranks > 32:
		return f != persistent
	}
	return f == form(j.seed+uint64(round)+uint64(j.ranks/3))%forms
}

func (j job) run(t *testing.T) {
	options := mpitest.Options{Seed: j.seed, Delays: j.seed%2 == 1, Env: environment(j.settings...), Hosts: j.hosts}
	mpitest.Run(t, j.ranks, options, func(p *impl.Process) {
		world := p.World()
		if j.shuffled {
			world = must(world.Split(0, rand.New(rand.NewPCG(j.seed, 1)).Perm(j.ranks)[world.Rank()]))
		}
		me := world.Rank()
		base := trial{
			t: t, comm: world, local: span(0, j.ranks), others: span(0, j.ranks), inter: j.first > 0,
			shared: rand.New(rand.NewPCG(j.seed, 0)), own: rand.New(rand.NewPCG(j.seed, uint64(me+1))),
		}
		if base.inter {
			base.local, base.others = span(0, j.first), span(j.first, j.ranks)
			if me >= j.first {
				base.local, base.others = base.others, base.local
			}
			half := must(world.Split(base.local[0], me))
			base.comm = must(half.IntercommCreate(0, world, base.others[0], 1))
		}
		base.rank = base.comm.Rank()
		for round, scale := range j.scales {
			for f := range forms {
				if !j.takes(f, round) {
					continue
				}
				var trials []*trial
				for _, collective := range collectives {
					if base.inter && strings.HasSuffix(collective.name, "scan") {
						continue // there is no such call
					}
					if j.only != nil && !slices.Contains(j.only, collective.name) {
						continue
					}
					c := base
					c.call, c.scale, c.salt, c.inPlace = collective.call, scale, c.shared.Uint64(), c.shared.IntN(2) == 0 && !c.inter
					c.name = fmt.Sprintf("%+v: %s in form %d, round %d on rank %d (in place: %t)", j, collective.name, f, round, me, c.inPlace)
					if f == blocking {
						c.check(c.call(&c))
					} else {
						trials = append(trials, &c)
					}
				}
				f.overlap(p, trials, base.own)
			}
		}
	})
	if t.Failed() {
		t.FailNow()
	}
}

func TestChosenAlgorithmsMatchModel(t *testing.T) {
	for ranks := 1; ranks <= 17; ranks++ {
		for i, cores := range []string{crowded, roomy} {
			job{ranks: ranks, scales: []int{2, 20}, settings: []string{cores}, seed: uint64(3*ranks + i)}.run(t)
		}
	}
}

// A tiny segment that is no multiple of a word cuts even these short messages
// several times, and cuts packed bytes in the middle of an element.
func TestForcedAlgorithmsMatchModel(t *testing.T) {
	for i, forced := range forcings() {
		for ranks := 1; ranks <= 17; ranks++ {
			cores := []string{crowded, roomy}[(ranks/2+i)%2]
			settings := append([]string{cores, "GOMPI_COLL_SEGMENT=101"}, forced...)
			scales := []int{max(8, 160/ranks)}
			if ranks <= 6 {
				scales = []int{2, 10, 40, 100}
			}
			job{ranks: ranks, scales: scales, settings: settings, seed: uint64(1000*i + ranks)}.run(t)
		}
	}
}

func TestIntercommunicatorsMatchModel(t *testing.T) {
	sets := append(forcings(), nil)
	for i, sizes := range [][2]int{{1, 1}, {1, 2}, {3, 1}, {2, 2}, {2, 5}, {4, 3}, {6, 6}, {1, 16}, {9, 8}, {5, 2}} {
		settings := append([]string{[]string{crowded, roomy}[i%2], "GOMPI_COLL_SEGMENT=101"}, sets[i%len(sets)]...)
		job{ranks: sizes[0] + sizes[1], first: sizes[0], scales: []int{2, 10, 40}, settings: settings, seed: uint64(i)}.run(t)
	}
}

func TestReproducibleAlgorithmsMatchModel(t *testing.T) {
	for i, forced := range forcings() {
		settings := append([]string{"GOMPI_REPRODUCIBLE=1", "GOMPI_COLL_SEGMENT=101"}, forced...)
		job{ranks: 3 + i, scales: []int{20}, settings: settings, seed: uint64(i)}.run(t)
		job{ranks: 4 + i, first: 3, scales: []int{20}, settings: settings, seed: uint64(i)}.run(t)
	}
}

// These are past the eager limit, where a send waits for its receive.
func TestLongMessagesMatchModel(t *testing.T) {
	for ranks := 2; ranks <= 4; ranks++ {
		job{ranks: ranks, scales: []int{30000}, settings: []string{roomy}, seed: uint64(2 * ranks)}.run(t)
	}
	for i, forced := range append(forcings(), nil) {
		settings := append([]string{crowded, "GOMPI_EAGER_LIMIT=0"}, forced...)
		job{ranks: 6, scales: []int{100}, settings: settings, seed: uint64(i)}.run(t)
		job{ranks: 5, first: 2, scales: []int{100}, settings: settings, seed: uint64(i)}.run(t)
	}
}

// These have more peers than fit in one window, and choose the algorithms for
// many ranks.
func TestManyRanksMatchModel(t *testing.T) {
	job{ranks: 67, scales: []int{4}, settings: []string{crowded}, seed: 2}.run(t)
	job{ranks: 35, scales: []int{4}, settings: []string{roomy}, seed: 4}.run(t)
	job{ranks: 37, first: 3, scales: []int{4}, settings: []string{crowded}, seed: 6}.run(t)
}

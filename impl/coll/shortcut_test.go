package coll_test

import (
	"slices"
	"testing"

	"gompi/impl"
	"gompi/impl/coll"
	"gompi/impl/mpitest"
)

// directSteps returns the steps of a rank that sends straight to all others, or receives from them.
func directSteps(m coll.Direct, rank, size int) (steps []coll.Step) {
	add := func(action coll.Action, direction int) {
		for i := 1; i < size; i++ {
			steps = append(steps, coll.Step{Action: action, Rank: int32((rank + size + direction*i) % size)})
		}
	}
	switch m {
	case coll.DirectAlltoall:
		add(coll.SendBlock, 1)
		add(coll.ReceiveBlock, -1)
	case coll.DirectAllgather:
		add(coll.SendValue, 1)
		add(coll.ReceiveBlock, -1)
	case coll.DirectBcast:
		add(coll.SendValue, -1)
	default:
		add(coll.CombineAbove, 1)
	}
	return steps
}

// A trace for a size at which other ranks run another algorithm would hang the job.
func TestDirectTracesHoldOnlyWhereBlocksGoStraight(t *testing.T) {
	for name, c := range map[string]struct {
		ranks    int
		settings []string
		hosts    []int
		least    [coll.DirectKinds]int32 // of alltoall, allgather, bcast and reduce; 0 for no trace
	}{
		"alone":          {1, nil, nil, [...]int32{0, 0, 0, 0}},
		"four":           {4, []string{roomy}, nil, [...]int32{1, 1, 1, 1}},
		"trees":          {5, []string{roomy}, nil, [...]int32{1, 1, 0, 0}},
		"bruck":          {9, []string{roomy}, nil, [...]int32{257, 2049, 0, 0}},
		"crowded":        {17, []string{crowded}, nil, [...]int32{1, 2049, 1, 1}},
		"two levels":     {18, []string{crowded}, nil, [...]int32{1, 2049, 0, 0}},
		"too many steps": {26, []string{crowded}, nil, [...]int32{0, 0, 0, 0}},
		"two hosts":      {2, nil, []int{0, 1}, [...]int32{0, 0, 0, 0}},
		"reproducible":   {3, []string{"GOMPI_REPRODUCIBLE=1"}, nil, [...]int32{1, 1, 1, 0}},
		"short segments": {3, []string{"GOMPI_COLL_SEGMENT=301"}, nil, [...]int32{1, 1, 1, 0}},
		"forced": {
			2, []string{"GOMPI_ALLTOALL=bruck", "GOMPI_ALLGATHER=ring", "GOMPI_BCAST=scatter_allgather", "GOMPI_REDUCE=halving"},
			nil, [...]int32{0, 0, 0, 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := make([]coll.Shortcut, c.ranks)
			mpitest.Run(t, c.ranks, mpitest.Options{Env: environment(c.settings...), Hosts: c.hosts}, func(p *impl.Process) {
				team, rank := p.World().Team(), p.World().Rank()
				team.Share(&s[rank])
				for m := range coll.DirectKinds {
					team.ShareDirect(&s[rank], m)
					trace, want := &s[rank].Direct[m], directSteps(m, rank, c.ranks)
					if c.least[m] == 0 {
						want = nil
					}
					if got := trace.Steps[:trace.Len]; !slices.Equal(got, want) || want != nil && trace.Least != c.least[m] {
						t.Errorf("rank %d, operation %d: %v from %d bytes on, want %v from %d", rank, m, got, trace.Least, want, c.least[m])
					}
					most := int32(coll.MaxDirectBlock)
					if m == coll.DirectReduce {
						most = coll.MaxShortcutBlock
					}
					if want != nil && trace.Most != most {
						t.Errorf("rank %d, operation %d: up to %d bytes, want %d", rank, m, trace.Most, most)
					}
				}
			})
		})
	}
}

func TestAllreduceTraceEndsWhereTheAlgorithmChanges(t *testing.T) {
	for name, c := range map[string]struct {
		ranks    int
		settings []string
		most     int32
	}{
		"default":        {3, nil, coll.MaxShortcutBlock},
		"short segments": {3, []string{"GOMPI_COLL_SEGMENT=301"}, 301},
		"large":          {40, []string{roomy}, 2048},
		"forced":         {3, []string{"GOMPI_ALLREDUCE=halving"}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := make([]coll.Shortcut, c.ranks)
			mpitest.Run(t, len(s), mpitest.Options{Env: environment(c.settings...)}, func(p *impl.Process) {
				mine := &s[p.World().Rank()]
				p.World().Team().Share(mine)
				if trace := mine.Allreduce; trace.Most != c.most || (trace.Len == 0) != (c.most == 0) {
					t.Errorf("%d steps for up to %d bytes, want a trace for up to %d", trace.Len, trace.Most, c.most)
				}
			})
		})
	}
}

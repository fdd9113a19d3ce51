package group

import (
	"fmt"

	"gompi/impl/errs"
)

// Incl is MPI_Group_incl.
func (g *Group) Incl(ranks []int) (*Group, error) {
	if _, err := g.markRanks(ranks); err != nil {
		return nil, err
	}
	procs := make([]Proc, len(ranks))
	for i, rank := range ranks {
		procs[i] = g.Proc(rank)
	}
	return Of(procs), nil
}

// Excl is MPI_Group_excl.
func (g *Group) Excl(ranks []int) (*Group, error) {
	marked, err := g.markRanks(ranks)
	if err != nil {
		return nil, err
	}
	return g.without(marked), nil
}

// RangeIncl is MPI_Group_range_incl. A range is {first, last, stride}.
func (g *Group) RangeIncl(ranges [][3]int) (*Group, error) {
	if len(ranges) == 1 && g.procs == nil {
		first, stride, count, err := g.checkRange(ranges, 0)
		if err != nil {
			return nil, err
		}
		return strided(g.Proc(first), g.stride*Proc(stride), count), nil
	}
	var procs []Proc
	if _, err := g.markRanges(ranges, func(rank int) { procs = append(procs, g.Proc(rank)) }); err != nil {
		return nil, err
	}
	return Of(procs), nil
}

// RangeExcl is MPI_Group_range_excl.
func (g *Group) RangeExcl(ranges [][3]int) (*Group, error) {
	marked, err := g.markRanges(ranges, func(int) {})
	if err != nil {
		return nil, err
	}
	return g.without(marked), nil
}

// rankSet has one bit for each rank of a group.
type rankSet []uint64

func (g *Group) newRankSet() rankSet { return make(rankSet, (g.size+63)/64) }
func (s rankSet) add(rank int)       { s[rank/64] |= 1 << (rank % 64) }
func (s rankSet) has(rank int) bool  { return s[rank/64]&(1<<(rank%64)) != 0 }

func (g *Group) without(marked rankSet) *Group {
	var procs []Proc
	for rank := range g.size {
		if !marked.has(rank) {
			procs = append(procs, g.Proc(rank))
		}
	}
	return Of(procs)
}

// markRanks checks that ranks are distinct ranks of g.
func (g *Group) markRanks(ranks []int) (rankSet, error) {
	if len(ranks) > g.size {
		return nil, errs.Invalid(errs.Arg, "n", len(ranks), "must be at most the size of the group, %d", g.size)
	}
	marked := g.newRankSet()
	for i, rank := range ranks {
		if rank < 0 || rank >= g.size {
			return nil, errs.Invalid(errs.Rank, element("ranks", i), rank, "must be from 0 to %d", g.size-1)
		}
		if marked.has(rank) {
			return nil, errs.Invalid(errs.Rank, element("ranks", i), rank, "each rank may be listed only once")
		}
		marked.add(rank)
	}
	return marked, nil
}

// markRanges checks that ranges name distinct ranks of g, and visits them in order.
func (g *Group) markRanges(ranges [][3]int, visit func(rank int)) (rankSet, error) {
	marked := g.newRankSet()
	for i := range ranges {
		first, stride, count, err := g.checkRange(ranges, i)
		if err != nil {
			return nil, err
		}
		for step := range count {
			rank := first + step*stride
			if marked.has(rank) {
				return nil, errs.Invalid(errs.Arg, element("ranges", i), ranges[i],
					"names rank %d, which an earlier range names too", rank)
			}
			marked.add(rank)
			visit(rank)
		}
	}
	return marked, nil
}

// checkRange allows last to lie outside the group if the stride steps over it.
func (g *Group) checkRange(ranges [][3]int, i int) (first, stride, count int, err error) {
	first, last, stride := ranges[i][0], ranges[i][1], ranges[i][2]
	invalid := func(rule string, args ...any) (int, int, int, error) {
		return 0, 0, 0, errs.Invalid(errs.Arg, element("ranges", i), ranges[i], rule, args...)
	}
	if stride == 0 {
		return invalid("the stride must not be zero")
	}
	if (stride > 0 && first > last) || (stride < 0 && first < last) {
		return invalid("the stride must lead from the first rank towards the last")
	}
	count = (last-first)/stride + 1
	for _, rank := range [...]int{first, first + (count-1)*stride} {
		if rank < 0 || rank >= g.size {
			return invalid("names rank %d, but the group has %d members", rank, g.size)
		}
	}
	return first, stride, count, nil
}

func element(array string, i int) string { return fmt.Sprintf("%s[%d]", array, i) }

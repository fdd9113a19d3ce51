package group

import (
	"slices"

	"gompi/impl/errs"
	"gompi/impl/request"
)

// Relation is the result of comparing two groups or two communicators. The
// values are those of the standard's constants in MPICH.
type Relation int

// The relations, closest first.
const (
	Ident     Relation = iota // the same members in the same order, or the same communicator
	Congruent                 // different communicators with identical groups
	Similar                   // the same members in another order
	Unequal
)

// Compare is MPI_Group_compare.
func (g *Group) Compare(other *Group) Relation {
	switch {
	case g.size != other.size:
		return Unequal
	case g == other, g.first == other.first && g.stride == other.stride && slices.Equal(g.procs, other.procs):
		return Ident
	case g.SubsetOf(other):
		return Similar
	}
	return Unequal
}

// SubsetOf reports whether every member of g is in other.
func (g *Group) SubsetOf(other *Group) bool {
	if g == other {
		return true
	}
	for rank := range g.size {
		if !other.Contains(g.Proc(rank)) {
			return false
		}
	}
	return true
}

// Union is MPI_Group_union: g's members, then the rest of other's.
func (g *Group) Union(other *Group) *Group {
	return Of(other.appendFiltered(g.Procs(), g, false))
}

// Intersection is MPI_Group_intersection. It keeps g's order.
func (g *Group) Intersection(other *Group) *Group {
	return Of(g.appendFiltered(nil, other, true))
}

// Difference is MPI_Group_difference. It keeps g's order.
func (g *Group) Difference(other *Group) *Group {
	return Of(g.appendFiltered(nil, other, false))
}

// appendFiltered appends the members of g that are inside, or outside, filter.
func (g *Group) appendFiltered(procs []Proc, filter *Group, inside bool) []Proc {
	for rank := range g.size {
		if p := g.Proc(rank); filter.Contains(p) == inside {
			procs = append(procs, p)
		}
	}
	return procs
}

// TranslateRanks is MPI_Group_translate_ranks.
func (g *Group) TranslateRanks(ranks []int, other *Group) ([]int, error) {
	translated := make([]int, len(ranks))
	for i, rank := range ranks {
		switch {
		case rank == request.ProcNull:
			translated[i] = request.ProcNull
		case rank < 0 || rank >= g.size:
			return nil, errs.Invalid(errs.Rank, element("ranks1", i), rank,
				"must be MPI_PROC_NULL or a rank of group1, which has %d members", g.size)
		default:
			translated[i] = other.Rank(g.Proc(rank))
		}
	}
	return translated, nil
}

// Package group holds MPI's ordered sets of processes.
package group

import (
	"cmp"
	"slices"

	"gompi/impl/request"
)

// Proc is a process's index in the device's peer table. For the launched job
// it is the rank in MPI_COMM_WORLD.
type Proc int32

// Group is an immutable ordered set of processes. Evenly spaced members are
// kept as a range, so that such a group takes the same room at any size.
type Group struct {
	size   int
	first  Proc
	stride Proc    // never zero in a range
	procs  []Proc  // nil in a range
	sorted []int32 // the ranks, in the order of their procs; nil in a range
}

// Empty returns a group without members.
func Empty() *Group { return Range(0, 0) }

// Range returns the group of size consecutive processes from first on.
func Range(first Proc, size int) *Group { return strided(first, 1, size) }

// strided gives equal ranges equal fields, whatever stride a short one came with.
func strided(first, stride Proc, size int) *Group {
	switch size {
	case 0:
		return &Group{stride: 1}
	case 1:
		stride = 1
	}
	return &Group{size: size, first: first, stride: stride}
}

// Of returns the group of procs, which must be distinct. It may keep the slice.
func Of(procs []Proc) *Group {
	switch len(procs) {
	case 0:
		return Empty()
	case 1:
		return Range(procs[0], 1)
	}
	if evenlySpaced(procs) {
		return strided(procs[0], procs[1]-procs[0], len(procs))
	}
	sorted := make([]int32, len(procs))
	for rank := range sorted {
		sorted[rank] = int32(rank)
	}
	slices.SortFunc(sorted, func(a, b int32) int { return cmp.Compare(procs[a], procs[b]) })
	return &Group{size: len(procs), procs: procs, sorted: sorted}
}

func evenlySpaced(procs []Proc) bool {
	stride := procs[1] - procs[0]
	for i := 2; i < len(procs); i++ {
		if procs[i]-procs[i-1] != stride {
			return false
		}
	}
	return stride != 0
}

// Size returns the number of members.
func (g *Group) Size() int { return g.size }

// Proc returns the member with the given rank, which must be in the group.
func (g *Group) Proc(rank int) Proc {
	if g.procs != nil {
		return g.procs[rank]
	}
	return g.first + Proc(rank)*g.stride
}

// Rank returns p's rank, or request.Undefined if p is not a member.
func (g *Group) Rank(p Proc) int {
	if g.procs != nil {
		i, found := slices.BinarySearchFunc(g.sorted, p, func(rank int32, p Proc) int {
			return cmp.Compare(g.procs[rank], p)
		})
		if !found {
			return request.Undefined
		}
		return int(g.sorted[i])
	}
	distance := p - g.first
	rank := int(distance / g.stride)
	if distance%g.stride != 0 || rank < 0 || rank >= g.size {
		return request.Undefined
	}
	return rank
}

// Contains reports whether p is a member.
func (g *Group) Contains(p Proc) bool { return g.Rank(p) != request.Undefined }

// Strided reports whether rank r is process first+r*stride for every r.
func (g *Group) Strided() (first Proc, stride int, ok bool) {
	return g.first, int(g.stride), g.procs == nil
}

// Procs returns a new slice of the members in rank order.
func (g *Group) Procs() []Proc {
	procs := make([]Proc, g.size)
	for rank := range procs {
		procs[rank] = g.Proc(rank)
	}
	return procs
}

// Prefix returns the group of the first n members.
func (g *Group) Prefix(n int) *Group {
	switch {
	case n == g.size:
		return g
	case g.procs == nil:
		return strided(g.first, g.stride, n)
	}
	return Of(g.procs[:n:n])
}

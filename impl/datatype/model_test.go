package datatype

import (
	"math/rand/v2"
	"slices"
)

// A model is a type beside its naive description: every scalar, in order.
type model struct {
	t       *Type
	scalars []scalarAt
	lb, ub  int
	align   int
	bounded bool
}

type scalarAt struct{ disp, size int }

func must(t *Type, err error) *Type {
	if err != nil {
		panic(err)
	}
	return t
}

func (m *model) extent() int { return m.ub - m.lb }

// place appends n successive elements of old.
func (m *model) place(old *model, disp, n int) {
	for i := range n {
		at := disp + i*old.extent()
		for _, s := range old.scalars {
			m.scalars = append(m.scalars, scalarAt{at + s.disp, s.size})
		}
		if !m.bounded {
			m.lb, m.ub, m.bounded = at+old.lb, at+old.ub, true
		}
		m.lb, m.ub, m.align = min(m.lb, at+old.lb), max(m.ub, at+old.ub), max(m.align, old.align)
	}
}

// offsets returns where each packed byte of count elements lies.
func (m *model) offsets(count int) []int {
	var all []int
	for i := range count {
		for _, s := range m.scalars {
			for b := range s.size {
				all = append(all, i*m.extent()+s.disp+b)
			}
		}
	}
	return all
}

type generator struct{ *rand.Rand }

func newGenerator(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func (g generator) between(lo, hi int) int { return lo + g.IntN(hi-lo+1) }

// count is mostly small, sometimes zero, and sometimes past what is unrolled.
func (g generator) count() int { return []int{0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 19}[g.IntN(12)] }

func list(n int, next func() int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

// displacements are scattered, evenly spaced, or rising by uneven steps.
func (g generator) displacements(n, unit int) []int {
	at, stride, style := g.between(-3, 3)*unit, g.between(-2, 6)*unit, g.IntN(3)
	return list(n, func() int {
		at += []int{g.between(-40, 40), stride, g.between(1, 6) * unit}[style]
		return at
	})
}

func (g generator) leaf() *model {
	leaves := []model{
		{t: Char, scalars: []scalarAt{{0, 1}}, ub: 1, align: 1},
		{t: Short, scalars: []scalarAt{{0, 2}}, ub: 2, align: 2},
		{t: Int, scalars: []scalarAt{{0, 4}}, ub: 4, align: 4},
		{t: Double, scalars: []scalarAt{{0, 8}}, ub: 8, align: 8},
		{t: DoubleComplex, scalars: []scalarAt{{0, 16}}, ub: 16, align: 8},
		{t: LongDouble, scalars: []scalarAt{{0, 16}}, ub: 16, align: 16},
		{t: ShortInt, scalars: []scalarAt{{0, 2}, {4, 4}}, ub: 8, align: 4},
		{t: DoubleInt, scalars: []scalarAt{{0, 8}, {8, 4}}, ub: 16, align: 8},
	}
	return &leaves[g.IntN(len(leaves))]
}

// model returns a random type nested depth deep, small enough to enumerate.
func (g generator) model(depth int) *model {
	if depth == 0 {
		return g.leaf()
	}
	for {
		old, m := g.model(depth-1), &model{}
		kinds := []func(m, old *model){g.vector, g.vector, g.indexed, g.indexed, g.structure, g.structure, g.resized, g.subarray, g.darray}
		kinds[g.IntN(len(kinds))](m, old)
		_, span := m.t.TrueExtent()
		if len(m.scalars) <= 300 && max(span, m.extent(), -m.extent()) <= 1<<15 {
			return m
		}
	}
}

func (g generator) vector(m, old *model) {
	count, length, stride := g.count(), g.count(), g.between(-4, 9)
	switch g.IntN(3) {
	case 0:
		m.t, count = must(Contiguous(length, old.t)), 1
	case 1:
		m.t = must(Vector(count, length, stride, old.t))
		stride *= old.extent()
	default:
		stride = g.between(-60, 200)
		m.t = must(Hvector(count, length, stride, old.t))
	}
	for i := 0; i < count && len(old.scalars) > 0; i++ {
		m.place(old, i*stride, length)
	}
}

func (g generator) indexed(m, old *model) {
	count, length, inBytes := g.count(), g.count(), g.IntN(2) == 0
	unit, scale := 1, old.extent()
	if inBytes {
		unit, scale = scale, unit
	}
	lengths, disps := list(count, g.count), g.displacements(count, unit)
	switch sameLength := g.IntN(2) == 0; {
	case sameLength && inBytes:
		m.t, lengths = must(HindexedBlock(length, disps, old.t)), slices.Repeat([]int{length}, count)
	case sameLength:
		m.t, lengths = must(IndexedBlock(length, disps, old.t)), slices.Repeat([]int{length}, count)
	case inBytes:
		m.t = must(Hindexed(lengths, disps, old.t))
	default:
		m.t = must(Indexed(lengths, disps, old.t))
	}
	for i := 0; i < count && len(old.scalars) > 0; i++ {
		m.place(old, disps[i]*scale, lengths[i])
	}
}

func (g generator) structure(m, old *model) {
	count := g.count()
	lengths, disps := list(count, g.count), g.displacements(count, 24)
	var types []*Type
	for i := range count {
		field := old
		if g.IntN(3) > 0 {
			field = g.leaf()
		}
		types = append(types, field.t)
		m.place(field, disps[i], lengths[i])
	}
	if mixed := len(slices.Compact(slices.Clone(types))) > 1; len(m.scalars) == 0 {
		*m = model{}
	} else if mixed && m.align > 0 && m.extent()%m.align != 0 {
		m.ub += m.align - m.extent()%m.align
	}
	if g.IntN(6) == 0 {
		m.lb = g.between(-20, 20)
		lengths, disps, types = append(lengths, 1), append(disps, m.lb), append(types, LB)
	}
	if g.IntN(6) == 0 {
		m.ub = g.between(-20, 200)
		lengths, disps, types = append(lengths, 1), append(disps, m.ub), append(types, UB)
	}
	m.t = must(Struct(lengths, disps, types))
}

func (g generator) resized(m, old *model) {
	m.place(old, 0, 1)
	if g.IntN(4) == 0 {
		m.t = Dup(old.t)
		return
	}
	m.lb = g.between(-9, 9)
	m.ub = m.lb + []int{g.between(-30, 90), old.t.Size(), 2 * old.extent()}[g.IntN(3)]
	m.t = must(Resized(old.t, m.lb, m.extent()))
}

// placeArray appends, in memory order, the elements whose every index is taken.
func (m *model) placeArray(old *model, sizes []int, order int, taken func(dim, index int) bool) {
	total := 1
	for _, size := range sizes {
		total *= size
	}
	for flat := range total {
		rest, wanted := flat, true
		for i := range sizes {
			dim := i
			if order == OrderC {
				dim = len(sizes) - 1 - i
			}
			wanted = wanted && taken(dim, rest%sizes[dim])
			rest /= sizes[dim]
		}
		if wanted && len(old.scalars) > 0 {
			m.place(old, flat*old.extent(), 1)
		}
	}
	m.lb, m.ub = 0, total*old.extent()
}

func (g generator) shape() (sizes []int, order int) {
	return list(g.between(1, 3), func() int { return g.between(1, 8) }), g.between(OrderC, OrderFortran)
}

func (g generator) subarray(m, old *model) {
	sizes, order := g.shape()
	var subsizes, starts []int
	for i, size := range sizes {
		subsizes = append(subsizes, g.between(1, size))
		starts = append(starts, g.between(0, size-subsizes[i]))
	}
	m.t = must(Subarray(sizes, subsizes, starts, order, old.t))
	m.placeArray(old, sizes, order, func(dim, i int) bool { return i >= starts[dim] && i < starts[dim]+subsizes[dim] })
}

func (g generator) darray(m, old *model) {
	sizes, order := g.shape()
	var distribs, dargs, psizes, coords, lengths []int
	size, rank := 1, 0
	for _, n := range sizes {
		distrib, darg, psize, length := g.between(DistributeBlock, DistributeNone), DistributeDefaultArg, g.between(1, 3), 1
		if distrib == DistributeNone {
			psize = 1
		}
		if distrib != DistributeCyclic {
			length = (n + psize - 1) / psize
		}
		if g.IntN(2) == 0 {
			length += g.IntN(3)
			darg = length
		}
		coord := g.IntN(psize)
		size, rank = size*psize, rank*psize+coord
		distribs, dargs, psizes = append(distribs, distrib), append(dargs, darg), append(psizes, psize)
		coords, lengths = append(coords, coord), append(lengths, length)
	}
	m.t = must(Darray(size, rank, sizes, distribs, dargs, psizes, order, old.t))
	m.placeArray(old, sizes, order, func(dim, i int) bool { return i/lengths[dim]%psizes[dim] == coords[dim] })
}

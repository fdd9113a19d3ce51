package datatype

import (
	"slices"
	"sort"
)

// What files need of a datatype: where its bytes lie, and its shape under
// another data representation.

// EachPiece visits the runs that hold the n packed bytes from offset on, until
// visit returns false. Displacements count from Addr, and runs may touch.
func (b Buffer) EachPiece(offset, n int, visit func(disp, size int) bool) {
	if n > 0 {
		layout := b.Type.block(b.Count)
		layout.eachPiece(int(b.Addr), offset, n, visit)
	}
}

func (s *step) eachPiece(base, offset, n int, visit func(disp, size int) bool) bool {
	at := base + s.disp + offset/s.size*s.stride
	for offset %= s.size; n > 0; at, offset = at+s.stride, 0 {
		part := min(n, s.size-offset)
		if s.body == nil && !visit(at+offset, part) || s.body != nil && !s.body.eachPiece(at, offset, part, visit) {
			return false
		}
		n -= part
	}
	return true
}

func (p *program) eachPiece(base, offset, n int, visit func(disp, size int) bool) bool {
	if runs := p.runs; runs != nil {
		for i := sort.Search(len(runs), func(i int) bool { return runs[i].start > offset }) - 1; n > 0; i++ {
			part := min(n, runs[i+1].start-offset)
			if !visit(base+runs[i].disp+offset-runs[i].start, part) {
				return false
			}
			offset, n = offset+part, n-part
		}
		return true
	}
	next, _ := slices.BinarySearch(p.starts, offset+1)
	for i := next - 1; n > 0; i++ {
		skip := offset - p.starts[i]
		part := min(n, p.steps[i].bytes()-skip)
		if !p.steps[i].eachPiece(base, skip, part, visit) {
			return false
		}
		offset, n = offset+part, n-part
	}
	return true
}

// Pieces returns how many runs one element has at most, whether each lies
// wholly after the one before, and whether any even starts before that one.
func (t *Type) Pieces() (count int, ascending, backwards bool) {
	if t.size == 0 {
		return 0, true, false
	}
	o := t.one.outline()
	return o.pieces, !o.tangled, o.backwards
}

// outline sums up a layout. Its first run starts at first, and its last spans last to end.
type outline struct {
	first, last, end, pieces int
	tangled, backwards       bool
}

func (o *outline) extend(next outline) {
	if o.pieces == 0 {
		*o = next
		return
	}
	*o = outline{o.first, next.last, next.end, o.pieces + next.pieces,
		o.tangled || next.tangled || next.first < o.end, o.backwards || next.backwards || next.first < o.last}
}

func (s *step) outline() outline {
	var o outline
	if s.body == nil {
		o = outline{end: s.size, pieces: 1}
	} else {
		for i := range s.body.steps {
			o.extend(s.body.steps[i].outline())
		}
		for i, runs := 1, s.body.runs; i < len(runs); i++ {
			r := runs[i-1]
			o.extend(outline{first: r.disp, last: r.disp, end: r.disp + runs[i].start - r.start, pieces: 1})
		}
	}
	final := s.disp + (s.count-1)*s.stride
	return outline{s.disp + o.first, final + o.last, final + o.end, s.count * o.pieces,
		o.tangled || s.count > 1 && s.stride < o.end-o.first, o.backwards || s.count > 1 && s.stride < o.last-o.first}
}

// Widths gives the bytes that each scalar type takes in a file.
type Widths func(scalar *Type) int

// External32Width is the Widths of external32.
func External32Width(scalar *Type) int { return scalar.externalSize }

// SizeOf returns the bytes of data in one element of t.
func (w Widths) SizeOf(t *Type) (size int) {
	if t.members == nil && t.size > 0 {
		return w(t)
	}
	for _, m := range t.members {
		size += m.count * w.SizeOf(m.of)
	}
	return size
}

// NativeBytes returns the size in memory of the whole scalars among the first
// stored bytes of elements of t.
func (w Widths) NativeBytes(t *Type, stored int) int {
	native, _ := t.convert(stored, w.SizeOf, (*Type).Size)
	return native
}

// Shape returns the layout of t in a file: t built anew from scalars of these
// widths, without padding. Displacements that were given in bytes stay as they are.
func (w Widths) Shape(t *Type) (*Type, error) {
	switch {
	case t == LB || t == UB:
		return t, nil
	case t.predefined:
		return Contiguous(w.SizeOf(t), Byte)
	}
	types := make([]*Type, len(t.recipe.types))
	for i, old := range t.recipe.types {
		var err error
		if i > 0 && old == t.recipe.types[i-1] {
			types[i] = types[i-1]
		} else if types[i], err = w.Shape(old); err != nil {
			return nil, err
		}
	}
	var values []int
	for _, a := range t.recipe.arguments {
		values = append(values, a.values...)
	}
	return rebuild(t.recipe.combiner, values, types)
}

// rebuild calls a constructor with its numbers, v, in the order of its arguments.
func rebuild(combiner Combiner, v []int, types []*Type) (*Type, error) {
	// list returns the i-th of the arrays that follow their length at v[at].
	list := func(at, i int) []int { return v[at+1+i*v[at]:][:v[at]] }
	switch combiner {
	case CombinerContiguous:
		return Contiguous(v[0], types[0])
	case CombinerVector:
		return Vector(v[0], v[1], v[2], types[0])
	case CombinerHvector:
		return Hvector(v[0], v[1], v[2], types[0])
	case CombinerIndexed:
		return Indexed(list(0, 0), list(0, 1), types[0])
	case CombinerHindexed:
		return Hindexed(list(0, 0), list(0, 1), types[0])
	case CombinerIndexedBlock:
		return IndexedBlock(v[1], v[2:], types[0])
	case CombinerHindexedBlock:
		return HindexedBlock(v[1], v[2:], types[0])
	case CombinerStruct:
		return Struct(list(0, 0), list(0, 1), types)
	case CombinerSubarray:
		return Subarray(list(0, 0), list(0, 1), list(0, 2), v[len(v)-1], types[0])
	case CombinerDarray:
		return Darray(v[0], v[1], list(2, 0), list(2, 1), list(2, 2), list(2, 3), v[len(v)-1], types[0])
	case CombinerResized:
		return Resized(types[0], v[0], v[1])
	}
	return types[0], nil // a duplicate
}

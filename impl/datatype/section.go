package datatype

import "gompi/impl/mem"

// Section is a Fortran array section with gaps. A count and a datatype apply to
// it as if its elements lay side by side; an offset here is one into that image.
type Section struct {
	Addr mem.Addr // of the first element
	Run  int      // the bytes between two gaps
	Axes []Axis   // at least one; the first varies fastest
}

// Axis repeats a run, or all the axes before it, Count times at Stride bytes.
type Axis struct{ Count, Stride int }

// slab returns the data in one step along an axis.
func (s *Section) slab(axis int) int {
	bytes := s.Run
	for _, a := range s.Axes[:axis] {
		bytes *= a.Count
	}
	return bytes
}

// Bytes returns the size of the image.
func (s *Section) Bytes() int { return s.slab(len(s.Axes)) }

// Reach returns the offsets that b's data lies between, where b.Addr is an
// offset too. It is not ok if they are outside the image.
func (s *Section) Reach(b Buffer) (low, high int, ok bool) {
	var c checked
	across := c.mul(b.Count-1, b.Type.extent)
	low = c.sum(int(b.Addr), c.sum(b.Type.trueLB, min(across, 0)))
	high = c.sum(int(b.Addr), c.sum(b.Type.trueUB, max(across, 0)))
	c.mul(b.Count, b.Type.size)
	return low, high, !c.overflowed && low >= 0 && high <= s.Bytes()
}

// locate returns the distance from Addr to the byte at offset, and how much of its run is left.
func (s *Section) locate(offset int) (disp, room int) {
	disp = offset % s.Run
	room = s.Run - disp
	index := offset / s.Run
	for _, a := range s.Axes {
		disp += index % a.Count * a.Stride
		index /= a.Count
	}
	return disp, room
}

// Shift returns how far the elements move whenever the offset grows by step. It
// is not ok if that depends on the offset.
func (s *Section) Shift(step int) (disp int, ok bool) {
	last := len(s.Axes) - 1
	return step / s.slab(last) * s.Axes[last].Stride, step%s.slab(last) == 0
}

// Read copies b's data from the section into the image at image. b.Addr is an offset.
func (s *Section) Read(image mem.Addr, b Buffer) { s.transfer(image, b, Stripe.Pack) }

// Write is the reverse of Read. It leaves all other elements alone.
func (s *Section) Write(image mem.Addr, b Buffer) { s.transfer(image, b, Stripe.Unpack) }

func (s *Section) transfer(image mem.Addr, b Buffer, move func(Stripe, mem.Addr)) {
	first := s.Axes[0]
	b.EachPiece(0, b.Size(), func(offset, n int) bool {
		for n > 0 {
			disp, room := s.locate(offset)
			stripe := Stripe{Addr: s.Addr.Plus(disp), Count: 1, Stride: first.Stride, Size: min(n, room)}
			if stripe.Size == s.Run {
				stripe.Count = min(n/s.Run, first.Count-offset/s.Run%first.Count)
			}
			move(stripe, image.Plus(offset))
			offset, n = offset+stripe.Bytes(), n-stripe.Bytes()
		}
		return true
	})
}

// Describe returns a committed type, one of which at Addr has the signature of
// count elements of t and covers their bytes. Those must be within the image.
// It returns nil if a gap divides a value of a predefined type.
func (s *Section) Describe(count int, t *Type) *Type {
	d := description{section: s}
	if t.extent > 0 && s.Run%t.extent == 0 && t.trueLB >= 0 && t.trueUB <= t.extent {
		return d.result(d.span(0, count, t))
	}
	b, done := Buffer{Count: count, Type: t}, 0
	return d.result(t.eachStretch(count, func(unit *Type, bytes int) bool {
		ok := d.pieces(b, done, bytes, unit)
		done += bytes
		return ok
	}))
}

// DescribeBytes is Describe with a signature of MPI_BYTE, which no gap divides.
func (s *Section) DescribeBytes(count int, t *Type) *Type {
	d, b := description{section: s}, Buffer{Count: count, Type: t}
	return d.result(d.pieces(b, 0, b.Size(), Byte))
}

// eachStretch visits the signature of count elements, in stretches of one predefined type.
func (t *Type) eachStretch(count int, visit func(unit *Type, bytes int) bool) bool {
	if t.basic != nil && t.basic.dense {
		return visit(t.basic, count*t.size)
	}
	for left := count * t.size; left > 0; {
		for _, m := range t.members {
			if !m.of.eachStretch(m.count, visit) {
				return false
			}
			left -= m.count * m.of.size
		}
	}
	return true
}

// description builds the type that Describe returns.
type description struct {
	builder
	section *Section
	slabs   map[slabKey]*Type
}

type slabKey struct {
	unit *Type
	axis int
}

func (d *description) result(ok bool) *Type {
	if !ok {
		return nil
	}
	// Only a profiler can ask for the recipe. It is told of bytes, as many as there are.
	t, err := d.finish(newRecipe(CombinerContiguous, Byte, counts(d.size)))
	if err != nil {
		return nil
	}
	t.Commit()
	return t
}

// pieces adds the n packed bytes of b from offset on, which are values of unit.
func (d *description) pieces(b Buffer, offset, n int, unit *Type) bool {
	ok := true
	b.EachPiece(offset, n, func(at, bytes int) bool {
		ok = d.span(at, bytes/unit.size, unit)
		return ok
	})
	return ok
}

// span adds count consecutive units from offset on, in the largest slabs that fit.
func (d *description) span(offset, count int, unit *Type) bool {
	s := d.section
	for left := count * unit.extent; left > 0; {
		disp, room := s.locate(offset)
		taken := min(left, room) / unit.extent * unit.extent
		switch taken {
		case 0:
			return false
		case s.Run:
			axis := len(s.Axes) - 1
			for offset%s.slab(axis) != 0 || left < s.slab(axis) {
				axis--
			}
			slab, a := s.slab(axis), s.Axes[axis]
			steps := min(left/slab, a.Count-offset/slab%a.Count)
			d.add(disp, steps, a.Stride, 1, d.slabType(unit, axis))
			taken = steps * slab
		default:
			d.add(disp, 1, 0, taken/unit.extent, unit)
		}
		offset, left = offset+taken, left-taken
	}
	return true
}

// slabType returns the type of one step along an axis.
func (d *description) slabType(unit *Type, axis int) *Type {
	key := slabKey{unit, axis}
	if t := d.slabs[key]; t != nil {
		return t
	}
	var b builder
	if axis == 0 {
		b.add(0, 1, 0, d.section.Run/unit.extent, unit)
	} else {
		inner := d.section.Axes[axis-1]
		b.add(0, inner.Count, inner.Stride, 1, d.slabType(unit, axis-1))
	}
	t, _ := b.finish(recipe{}) // it lies within an array, so it cannot be too large
	if d.slabs == nil {
		d.slabs = map[slabKey]*Type{}
	}
	d.slabs[key] = t
	return t
}

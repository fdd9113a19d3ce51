package datatype

import (
	"slices"
	"sort"
	"unsafe"

	"gompi/impl/mem"
)

// direction says which way bytes move between a layout and packed data.
type direction bool

const (
	packing   direction = false
	unpacking direction = true
)

// tileBytes is how much packed data of a short program moves run by run
// before going on, so that each pass finds the memory still in the cache.
const tileBytes = 2048

// move transfers the n > 0 bytes that start at offset in the step's packed
// form. The packed side is a pointer because it may be on a stack that moves.
func (s *step) move(dir direction, base mem.Addr, packed unsafe.Pointer, offset, n int) {
	at := base.Plus(s.disp)
	if s.count == 1 {
		s.movePart(dir, at, packed, offset, n)
		return
	}
	done := 0
	if offset > 0 {
		at = at.Plus(offset / s.size * s.stride)
		if skip := offset % s.size; skip > 0 {
			done = min(n, s.size-skip)
			s.movePart(dir, at, packed, skip, done)
			at = at.Plus(s.stride)
		}
	}
	if whole := (n - done) / s.size; whole > 0 {
		s.moveBlocks(dir, at, unsafe.Add(packed, done), whole)
		at = at.Plus(whole * s.stride)
		done += whole * s.size
	}
	if done < n {
		s.movePart(dir, at, unsafe.Add(packed, done), 0, n-done)
	}
}

// movePart transfers bytes of the single block at the given address.
func (s *step) movePart(dir direction, at mem.Addr, packed unsafe.Pointer, offset, n int) {
	switch {
	case s.body == nil:
		moveRun(dir, at.Plus(offset), packed, n)
	case s.body.runs != nil:
		s.body.moveRuns(dir, at, packed, offset, n)
	default:
		s.body.moveSteps(dir, at, packed, offset, n)
	}
}

// moveBlocks transfers count whole blocks.
func (s *step) moveBlocks(dir direction, at mem.Addr, packed unsafe.Pointer, count int) {
	switch {
	case s.body == nil:
		moveStrided(dir, at, s.stride, packed, s.size, s.size, count)
	case s.body.runs != nil && s.size <= tileBytes/8 && count >= 4:
		// Small structs go a field at a time, which makes each field a tight loop.
		runs, tile := s.body.runs, tileBytes/s.size
		for first := 0; first < count; first += tile {
			n := min(tile, count-first)
			for i, r := range runs[:len(runs)-1] {
				moveStrided(dir, at.Plus(first*s.stride+r.disp), s.stride,
					unsafe.Add(packed, first*s.size+r.start), s.size, runs[i+1].start-r.start, n)
			}
		}
	default:
		for i := range count {
			s.movePart(dir, at.Plus(i*s.stride), unsafe.Add(packed, i*s.size), 0, s.size)
		}
	}
}

func (p *program) moveSteps(dir direction, base mem.Addr, packed unsafe.Pointer, offset, n int) {
	i := 0
	if offset > 0 {
		next, _ := slices.BinarySearch(p.starts, offset+1)
		i = next - 1
		offset -= p.starts[i]
	}
	for done := 0; done < n; i++ {
		s := &p.steps[i]
		part := min(n-done, s.count*s.size-offset)
		s.move(dir, base, unsafe.Add(packed, done), offset, part)
		done += part
		offset = 0
	}
}

func (p *program) moveRuns(dir direction, base mem.Addr, packed unsafe.Pointer, offset, n int) {
	runs, done := p.runs, 0
	if offset > 0 {
		i := sort.Search(len(runs), func(i int) bool { return runs[i].start > offset }) - 1
		done = min(n, runs[i+1].start-offset)
		moveRun(dir, base.Plus(runs[i].disp+offset-runs[i].start), packed, done)
		runs = runs[i+1:]
	}
	if size := p.runSize; size > 0 && n-done >= 4*size {
		whole := (n - done) / size
		if moveListed(dir, base, runs[:whole], unsafe.Add(packed, done), size) {
			runs = runs[whole:]
			done += whole * size
		}
	}
	for i := 0; done < n; i++ {
		part := min(n-done, runs[i+1].start-runs[i].start)
		moveRun(dir, base.Plus(runs[i].disp), unsafe.Add(packed, done), part)
		done += part
	}
}

package datatype

import "gompi/impl/mem"

// Runs yields the address and length of each run of the buffer's bytes, in the order of the packed data.
func (b Buffer) Runs(yield func(mem.Addr, int) bool) {
	if b.Size() == 0 {
		return
	}
	if at, contiguous := b.Contiguous(); contiguous {
		yield(at, b.Size())
		return
	}
	layout := b.Type.block(b.Count)
	layout.eachRun(b.Addr, yield)
}

func (s *step) eachRun(base mem.Addr, yield func(mem.Addr, int) bool) bool {
	for i := range s.count {
		at := base.Plus(s.disp + i*s.stride)
		if s.body == nil && !yield(at, s.size) || s.body != nil && !s.body.eachRun(at, yield) {
			return false
		}
	}
	return true
}

func (p *program) eachRun(base mem.Addr, yield func(mem.Addr, int) bool) bool {
	for i := range p.steps {
		if !p.steps[i].eachRun(base, yield) {
			return false
		}
	}
	for i := 1; i < len(p.runs); i++ {
		if !yield(base.Plus(p.runs[i-1].disp), p.runs[i].start-p.runs[i-1].start) {
			return false
		}
	}
	return true
}

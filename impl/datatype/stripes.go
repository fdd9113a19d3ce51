package datatype

import "gompi/impl/mem"

// Stripe is Count runs of Size bytes, the first at Addr and each Stride bytes
// after the one before.
type Stripe struct {
	Addr                mem.Addr
	Count, Stride, Size int
}

// Bytes returns how much data the stripe holds.
func (s Stripe) Bytes() int { return s.Count * s.Size }

// Pack copies the stripe's data to packed.
func (s Stripe) Pack(packed mem.Addr) { s.move(packing, packed) }

// Unpack fills the stripe from packed.
func (s Stripe) Unpack(packed mem.Addr) { s.move(unpacking, packed) }

func (s Stripe) move(dir direction, packed mem.Addr) {
	loop := step{count: s.Count, stride: s.Stride, size: s.Size}
	loop.move(dir, s.Addr, packed.Pointer(), 0, s.Bytes())
}

// Stripes visits the buffer's memory in type-map order, until visit returns
// false. It reads none of it, so the addresses may be another process's.
func (b Buffer) Stripes(visit func(Stripe) bool) {
	if b.Size() == 0 {
		return
	}
	layout := b.Type.block(b.Count)
	layout.stripes(b.Addr, visit)
}

func (s *step) stripes(base mem.Addr, visit func(Stripe) bool) bool {
	at := base.Plus(s.disp)
	if s.body == nil {
		return visit(Stripe{at, s.count, s.stride, s.size})
	}
	for range s.count {
		for i := range s.body.steps {
			if !s.body.steps[i].stripes(at, visit) {
				return false
			}
		}
		for i, runs := 1, s.body.runs; i < len(runs); i++ {
			if !visit(Stripe{at.Plus(runs[i-1].disp), 1, 0, runs[i].start - runs[i-1].start}) {
				return false
			}
		}
		at = at.Plus(s.stride)
	}
	return true
}

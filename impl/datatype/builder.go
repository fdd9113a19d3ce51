package datatype

// interval is the hull of the ranges added to it. Its ends are kept apart, so
// hi is below lo for a type with a negative extent.
type interval struct {
	lo, hi int
	set    bool
}

func (v *interval) include(lo, hi int) {
	if v.set {
		lo, hi = min(lo, v.lo), max(hi, v.hi)
	}
	*v = interval{lo, hi, true}
}

// A builder gathers blocks of older types into a new one.
//
// Bounds follow MPICH 5: they are the hull of the blocks' bounds, whether or
// not those were set by resizing, and only a struct is padded.
type builder struct {
	checked
	bounds, data   interval
	size, elements int
	externalSize   int
	align          int
	members        []member
	layout         sequence
}

// add appends count blocks of blocklength elements each, the first at disp and
// the others stride bytes apart.
func (b *builder) add(disp, count, stride, blocklength int, old *Type) {
	if count == 0 || blocklength == 0 {
		return
	}
	across, within := b.mul(count-1, stride), b.mul(blocklength-1, old.extent)
	low := b.sum(disp, b.sum(min(across, 0), min(within, 0)))
	high := b.sum(disp, b.sum(max(across, 0), max(within, 0)))
	b.bounds.include(b.sum(low, old.lb), b.sum(high, old.lb+old.extent))
	b.align = max(b.align, old.align)
	if old.size == 0 {
		return
	}
	b.data.include(b.sum(low, old.trueLB), b.sum(high, old.trueUB))
	n := b.mul(count, blocklength)
	b.size = b.sum(b.size, b.mul(n, old.size))
	if b.overflowed {
		return
	}
	b.elements += n * old.elements
	b.externalSize += n * old.externalSize
	if last := len(b.members) - 1; last >= 0 && b.members[last].of == old {
		b.members[last].count += n
	} else {
		b.members = append(b.members, member{n, old})
	}
	b.layout.add(old.block(blocklength).repeated(count, stride).shifted(disp))
}

// pad rounds the extent up to the strictest alignment among the blocks.
func (b *builder) pad() {
	if b.align == 0 {
		return
	}
	if excess := b.sub(b.bounds.hi, b.bounds.lo) % b.align; excess != 0 {
		b.bounds.hi = b.sum(b.bounds.hi, b.align-excess)
	}
}

func (b *builder) resize(lb, extent int) {
	b.bounds = interval{lb, b.sum(lb, extent), true}
}

func (b *builder) finish(r recipe) (*Type, error) {
	t := &Type{
		size: b.size, externalSize: b.externalSize, elements: b.elements, members: b.members, align: b.align, recipe: r,
		lb: b.bounds.lo, extent: b.sub(b.bounds.hi, b.bounds.lo), trueLB: b.data.lo, trueUB: b.data.hi,
	}
	b.sub(b.data.hi, b.data.lo) // the true extent must fit too
	if b.overflowed {
		return nil, tooLarge()
	}
	for i, m := range b.members {
		if i > 0 && m.of.basic != t.basic {
			t.basic = nil
			break
		}
		t.basic = m.of.basic
	}
	t.setLayout(b.layout.step())
	b.layout.release()
	return t, nil
}

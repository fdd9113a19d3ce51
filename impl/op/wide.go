package op

import (
	"math/bits"

	"gompi/impl/mem"
)

// wide is a 128-bit integer, laid out as in memory.
type wide struct{ lo, hi uint64 }

func bit(n int) wide { return wide{lo: 1}.shiftLeft(n) }

func (a wide) isZero() bool     { return a.lo|a.hi == 0 }
func (a wide) has(n int) bool   { return a.shiftRight(n).lo&1 != 0 }
func (a wide) less(b wide) bool { return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo }
func (a wide) and(b wide) wide  { return wide{a.lo & b.lo, a.hi & b.hi} }
func (a wide) or(b wide) wide   { return wide{a.lo | b.lo, a.hi | b.hi} }
func (a wide) xor(b wide) wide  { return wide{a.lo ^ b.lo, a.hi ^ b.hi} }

func (a wide) lessSigned(b wide) bool {
	return int64(a.hi) < int64(b.hi) || a.hi == b.hi && a.lo < b.lo
}

// low returns the n lowest bits.
func (a wide) low(n int) wide { return a.and(bit(n).sub(wide{lo: 1})) }

func (a wide) add(b wide) wide {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	return wide{lo, a.hi + b.hi + carry}
}

func (a wide) sub(b wide) wide {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return wide{lo, a.hi - b.hi - borrow}
}

func (a wide) mul(b wide) wide {
	hi, lo := bits.Mul64(a.lo, b.lo)
	return wide{lo, hi + a.lo*b.hi + a.hi*b.lo}
}

// mulSticky returns the high half of the product, with its lowest bit set if
// the low half is not zero.
func (a wide) mulSticky(b wide) wide {
	p00, p01, p10 := widen(a.lo, b.lo), widen(a.lo, b.hi), widen(a.hi, b.lo)
	middle := wide{lo: p00.hi}.add(wide{lo: p01.lo}).add(wide{lo: p10.lo})
	high := widen(a.hi, b.hi).add(wide{lo: p01.hi}).add(wide{lo: p10.hi}).add(wide{lo: middle.hi})
	high.lo |= truth[uint64](p00.lo|middle.lo != 0)
	return high
}

func widen(a, b uint64) wide {
	hi, lo := bits.Mul64(a, b)
	return wide{lo, hi}
}

func (a wide) shiftLeft(n int) wide {
	if n >= 64 {
		return wide{hi: a.lo << uint(n-64)}
	}
	return wide{a.lo << uint(n), a.hi<<uint(n) | a.lo>>uint(64-n)}
}

func (a wide) shiftRight(n int) wide {
	if n >= 64 {
		return wide{lo: a.hi >> uint(n-64)}
	}
	return wide{a.lo>>uint(n) | a.hi<<uint(64-n), a.hi >> uint(n)}
}

// shiftSticky shifts right, and sets the lowest bit if a set bit was lost.
func (a wide) shiftSticky(n int) wide {
	shifted := a.shiftRight(n)
	shifted.lo |= truth[uint64](shifted.shiftLeft(n) != a)
	return shifted
}

// length returns the number of significant bits.
func (a wide) length() int {
	if a.hi != 0 {
		return 64 + bits.Len64(a.hi)
	}
	return bits.Len64(a.lo)
}

func wideKernel(f func(left, right wide) wide) kernel {
	return func(left, right, out mem.Addr, n int) {
		l, r, o := operands[wide](left, right, out, n)
		for i := range o {
			o[i] = f(l[i], r[i])
		}
	}
}

func int128Kernels() kernels {
	return kernels{
		codeMax: wideKernel(func(l, r wide) wide {
			if l.lessSigned(r) {
				return r
			}
			return l
		}),
		codeMin: wideKernel(func(l, r wide) wide {
			if r.lessSigned(l) {
				return r
			}
			return l
		}),
		codeSum:  wideKernel(wide.add),
		codeProd: wideKernel(wide.mul),
		codeLand: wideKernel(func(l, r wide) wide { return wide{lo: truth[uint64](!l.isZero() && !r.isZero())} }),
		codeLor:  wideKernel(func(l, r wide) wide { return wide{lo: truth[uint64](!l.or(r).isZero())} }),
		codeLxor: wideKernel(func(l, r wide) wide { return wide{lo: truth[uint64](l.isZero() != r.isZero())} }),
		codeBand: wideKernel(wide.and),
		codeBor:  wideKernel(wide.or),
		codeBxor: wideKernel(wide.xor),
	}
}

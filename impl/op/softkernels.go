package op

import "gompi/impl/mem"

func (e *encoding) realKernels() kernels {
	return kernels{codeMax: e.extreme(true), codeMin: e.extreme(false), codeSum: e.sum, codeProd: e.product}
}

func (e *encoding) complexKernels() kernels {
	return kernels{codeSum: e.complexSum, codeProd: e.complexProduct}
}

// fortranComplexKernels serves the complex types that C lacks.
func (e *encoding) fortranComplexKernels() kernels {
	return kernels{codeSum: e.complexSum, codeProd: e.plainComplexProduct}
}

func (e *encoding) pairKernels() kernels {
	return kernels{codeMaxloc: e.location(true), codeMinloc: e.location(false)}
}

func (e *encoding) sum(left, right, out mem.Addr, n int) {
	for at := 0; at < n*e.bytes; at += e.bytes {
		e.write(out.Plus(at), e.read(left.Plus(at)).plus(e.read(right.Plus(at))))
	}
}

func (e *encoding) product(left, right, out mem.Addr, n int) {
	for at := 0; at < n*e.bytes; at += e.bytes {
		e.write(out.Plus(at), e.read(left.Plus(at)).times(e.read(right.Plus(at))))
	}
}

// beats reports whether v is above w, or with highest false, below it.
func (v value) beats(w value, highest bool) bool {
	if highest {
		return w.less(v)
	}
	return v.less(w)
}

func (e *encoding) extreme(highest bool) kernel {
	return func(left, right, out mem.Addr, n int) {
		for at := 0; at < n*e.bytes; at += e.bytes {
			best, r := e.load(left.Plus(at)), e.load(right.Plus(at))
			if e.decode(r).beats(e.decode(best), highest) {
				best = r
			}
			e.store(out.Plus(at), best)
		}
	}
}

// location works on pairs of a 16-byte value and an int, 32 bytes apart.
func (e *encoding) location(highest bool) kernel {
	type pair = located[wide, int32]
	return func(left, right, out mem.Addr, n int) {
		for at := 0; at < n*32; at += 32 {
			l, r, o := mem.At[pair](left.Plus(at)), mem.At[pair](right.Plus(at)), mem.At[pair](out.Plus(at))
			best, index := r.value, r.index
			if v, w := e.decode(l.value), e.decode(r.value); v.beats(w, highest) {
				best, index = l.value, l.index
			} else if v.ordered(w) && !w.beats(v, highest) {
				index = min(index, l.index)
			}
			o.value, o.index = best, index
		}
	}
}

func (e *encoding) complexSum(left, right, out mem.Addr, n int) { e.sum(left, right, out, 2*n) }

func (e *encoding) complexProduct(left, right, out mem.Addr, n int) {
	for re, im := 0, e.bytes; n > 0; re, im, n = re+2*e.bytes, im+2*e.bytes, n-1 {
		x, y := e.multiply(e.read(right.Plus(re)), e.read(right.Plus(im)), e.read(left.Plus(re)), e.read(left.Plus(im)))
		e.write(out.Plus(re), x)
		e.write(out.Plus(im), y)
	}
}

// plainComplexProduct is the usual formula, whatever it gives for infinities.
func (e *encoding) plainComplexProduct(left, right, out mem.Addr, n int) {
	working := e
	if e == binary16 {
		working = binary32 // C evaluates _Float16 expressions in float
	}
	for re, im := 0, e.bytes; n > 0; re, im, n = re+2*e.bytes, im+2*e.bytes, n-1 {
		x, y, _ := working.crossMultiply(e.read(right.Plus(re)), e.read(right.Plus(im)), e.read(left.Plus(re)), e.read(left.Plus(im)))
		e.write(out.Plus(re), x)
		e.write(out.Plus(im), y)
	}
}

// multiply returns (a+bi)(c+di) as C does: where the usual formula gives two
// NaNs, Annex G of the C standard recovers a product that is really infinite.
func (e *encoding) multiply(a, b, c, d value) (re, im value) {
	re, im, overflowed := e.crossMultiply(a, b, c, d)
	if re.class != notANumber || im.class != notANumber {
		return re, im
	}
	first, second := a.class == infinite || b.class == infinite, c.class == infinite || d.class == infinite
	if !first && !second && !overflowed {
		return re, im
	}
	re, im, _ = e.crossMultiply(a.tamed(first), b.tamed(first), c.tamed(second), d.tamed(second))
	return re.times(value{class: infinite}), im.times(value{class: infinite})
}

func (e *encoding) crossMultiply(a, b, c, d value) (re, im value, overflowed bool) {
	ac, bd, ad, bc := e.round(a.times(c)), e.round(b.times(d)), e.round(a.times(d)), e.round(b.times(c))
	overflowed = ac.class == infinite || bd.class == infinite || ad.class == infinite || bc.class == infinite
	return e.round(ac.plus(bd.negated())), e.round(ad.plus(bc)), overflowed
}

// tamed makes one part of a complex number finite, keeping its sign. Of an
// infinite number only the direction remains.
func (v value) tamed(ofInfinite bool) value {
	switch {
	case v.class == infinite:
		return value{class: finite, negative: v.negative, sig: bit(lead)}
	case v.class == notANumber, ofInfinite:
		return value{negative: v.negative}
	}
	return v
}

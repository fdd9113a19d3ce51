package op

import (
	"runtime"

	"gompi/impl/mem"
)

// An encoding is a binary floating-point format, computed with in software
// and rounded to nearest even, as the hardware and C's library do.
type encoding struct {
	bytes     int // in memory, with padding
	expBits   int
	precision int  // significand bits, counting the leading one
	explicit  bool // whether the leading one is stored
}

var (
	binary16  = &encoding{bytes: 2, expBits: 5, precision: 11}
	bfloat16  = &encoding{bytes: 2, expBits: 8, precision: 8}
	binary32  = &encoding{bytes: 4, expBits: 8, precision: 24}
	binary64  = &encoding{bytes: 8, expBits: 11, precision: 53}
	binary128 = &encoding{bytes: 16, expBits: 15, precision: 113}
	x87       = &encoding{bytes: 16, expBits: 15, precision: 64, explicit: true}
)

// longDouble returns the encoding of C's long double.
func longDouble() *encoding {
	if runtime.GOARCH == "amd64" {
		return x87
	}
	return binary128
}

// class orders the kinds of value, by magnitude as far as infinite.
type class uint8

const (
	zero class = iota
	finite
	infinite
	notANumber
)

// lead is the position of a significand's leading one. It leaves a bit above
// for a carry and at least 14 below for rounding.
const lead = 126

// A value is a decoded number: sig × 2^(exp−lead) if finite. A NaN keeps its
// payload in sig.
type value struct {
	sig      wide
	exp      int32
	class    class
	negative bool
}

// invalid is the NaN that an operation such as 0 × ∞ gives on this processor.
func invalid() value {
	return value{class: notANumber, negative: runtime.GOARCH == "amd64", sig: bit(lead - 1)}
}

func (e *encoding) bias() int { return 1<<(e.expBits-1) - 1 }

func (e *encoding) fractionBits() int {
	if e.explicit {
		return e.precision
	}
	return e.precision - 1
}

func (e *encoding) load(at mem.Addr) wide {
	switch e.bytes {
	case 2:
		return wide{lo: uint64(*mem.At[uint16](at))}
	case 4:
		return wide{lo: uint64(*mem.At[uint32](at))}
	case 8:
		return wide{lo: *mem.At[uint64](at)}
	}
	return *mem.At[wide](at)
}

func (e *encoding) store(at mem.Addr, raw wide) {
	switch e.bytes {
	case 2:
		*mem.At[uint16](at) = uint16(raw.lo)
	case 4:
		*mem.At[uint32](at) = uint32(raw.lo)
	case 8:
		*mem.At[uint64](at) = raw.lo
	default:
		*mem.At[wide](at) = raw
	}
}

func (e *encoding) read(at mem.Addr) value     { return e.decode(e.load(at)) }
func (e *encoding) write(at mem.Addr, v value) { e.store(at, e.encode(v)) }

// round returns the nearest value that the encoding can hold.
func (e *encoding) round(v value) value { return e.decode(e.encode(v)) }

func (e *encoding) decode(raw wide) value {
	top, allOnes := int(raw.shiftRight(e.fractionBits()).lo), 1<<e.expBits-1
	field := top & allOnes
	v := value{negative: top>>e.expBits&1 != 0, sig: raw.low(e.fractionBits()).shiftLeft(lead + 1 - e.precision)}
	switch {
	case e.explicit && field != 0 && !v.sig.has(lead):
		return invalid() // x87 rejects a number without its leading one
	case field == allOnes:
		v.class, v.sig = notANumber, v.sig.low(lead)
		if v.sig.isZero() {
			v.class = infinite
		}
		return v
	case field != 0:
		v.sig = v.sig.or(bit(lead))
	}
	v.exp = int32(max(field, 1) - e.bias())
	return v.normalized()
}

// encode rounds v, and makes a NaN quiet.
func (e *encoding) encode(v value) wide {
	spare, allOnes := lead+1-e.precision, 1<<e.expBits-1
	field, sig := 0, wide{}
	switch v.class {
	case zero:
	case infinite:
		field = allOnes
	case notANumber:
		field, sig = allOnes, v.sig.or(bit(lead-1)).shiftRight(spare)
	case finite:
		field = int(v.exp) + e.bias()
		// Keep two bits more than fit: the half, and whether anything is below it.
		sig = v.sig.shiftSticky(spare - 2 + max(1-field, 0))
		sig = sig.add(wide{lo: 1 + sig.lo>>2&1}).shiftRight(2)
		// The leading one is where rounding left it: a place higher, or absent.
		field = max(field, 1) - 1 + int(sig.shiftRight(e.precision-1).lo)
		sig = sig.low(e.precision - 1)
		if field >= allOnes {
			field, sig = allOnes, wide{}
		}
	}
	if e.explicit && field != 0 {
		sig = sig.or(bit(e.precision - 1))
	}
	top := uint64(field) | truth[uint64](v.negative)<<e.expBits
	return sig.or(wide{lo: top}.shiftLeft(e.fractionBits()))
}

// normalized moves the leading one to its place.
func (v value) normalized() value {
	if v.sig.isZero() {
		return value{negative: v.negative}
	}
	excess := v.sig.length() - 1 - lead
	if excess > 0 {
		v.sig = v.sig.shiftSticky(excess)
	} else {
		v.sig = v.sig.shiftLeft(-excess)
	}
	v.class, v.exp = finite, v.exp+int32(excess)
	return v
}

// negated leaves a NaN as it is, as a subtraction does.
func (v value) negated() value {
	v.negative = v.negative != (v.class != notANumber)
	return v
}

// smaller compares the magnitudes of two numbers.
func (v value) smaller(w value) bool {
	switch {
	case v.class != finite || w.class != finite:
		return v.class < w.class
	case v.exp != w.exp:
		return v.exp < w.exp
	}
	return v.sig.less(w.sig)
}

func (v value) ordered(w value) bool { return v.class != notANumber && w.class != notANumber }

// less is C's < operator.
func (v value) less(w value) bool {
	switch {
	case !v.ordered(w), v.class == zero && w.class == zero:
		return false
	case v.negative != w.negative:
		return v.negative
	case v.negative:
		return w.smaller(v)
	}
	return v.smaller(w)
}

// survivor returns the NaN among two operands. Of two it is the one with the
// larger payload, as on x87, so the order of the operands does not matter.
func survivor(v, w value) value {
	if v.class != notANumber || w.class == notANumber && (v.sig.less(w.sig) || v.sig == w.sig && v.negative) {
		return w
	}
	return v
}

// plus returns a sum that is exact enough for encode to round correctly.
func (v value) plus(w value) value {
	if !v.ordered(w) {
		return survivor(v, w)
	}
	if v.smaller(w) {
		v, w = w, v
	}
	switch {
	case w.class == infinite && v.negative != w.negative:
		return invalid()
	case v.class == zero:
		return value{negative: v.negative && w.negative}
	case v.class == infinite, w.class == zero:
		return v
	}
	aligned := w.sig.shiftSticky(int(v.exp - w.exp))
	if v.negative == w.negative {
		v.sig = v.sig.add(aligned)
	} else if v.sig = v.sig.sub(aligned); v.sig.isZero() {
		return value{}
	}
	return v.normalized()
}

// times returns a product that is exact enough for encode to round correctly.
func (v value) times(w value) value {
	negative := v.negative != w.negative
	switch least, most := min(v.class, w.class), max(v.class, w.class); {
	case most == notANumber:
		return survivor(v, w)
	case most == infinite && least == zero:
		return invalid()
	case most == infinite:
		return value{class: infinite, negative: negative}
	}
	return value{negative: negative, exp: v.exp + w.exp + 128 - lead, sig: v.sig.mulSticky(w.sig)}.normalized()
}

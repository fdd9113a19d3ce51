package op

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// random returns a valid number's bits. Exponents gather at the ends and the
// middle of the range, and fractions have long runs, so that results overflow,
// underflow, cancel and tie.
func (e *encoding) random(r *rand.Rand) wide {
	top := 1<<e.expBits - 1
	near := r.IntN(min(e.precision+4, top))
	field := []int{0, top, near, top - near, e.bias() - r.IntN(3), e.bias() - near%e.bias(), r.IntN(top)}[r.IntN(7)]
	noise, run := wide{r.Uint64(), r.Uint64()}, bit(r.IntN(e.precision)).sub(bit(r.IntN(e.precision)))
	fraction := []wide{{}, noise, noise, run, noise.and(run)}[r.IntN(5)].low(e.precision - 1)
	if e.explicit && field != 0 {
		fraction = fraction.or(bit(e.precision - 1))
	}
	return fraction.or(wide{lo: uint64(field | r.IntN(2)<<e.expBits)}.shiftLeft(e.fractionBits()))
}

func TestSoftwareMatchesHardware(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	same := func(v value, want float64) bool {
		got := math.Float64frombits(binary64.encode(v).lo)
		return math.Float64bits(got) == math.Float64bits(want) || math.IsNaN(got) && math.IsNaN(want)
	}
	for range 50000 {
		a, b := binary64.random(r), binary64.random(r)
		v, w, x, y := binary64.decode(a), binary64.decode(b), math.Float64frombits(a.lo), math.Float64frombits(b.lo)
		if !same(v.plus(w), x+y) || !same(v.times(w), x*y) || v.less(w) != (x < y) {
			t.Fatalf("%x and %x", x, y)
		}
	}
}

// exact returns the number that raw encodes, or nil for a NaN.
func (e *encoding) exact(raw wide) *big.Float {
	top := int(raw.shiftRight(e.fractionBits()).lo)
	field, sig := top&(1<<e.expBits-1), raw.low(e.fractionBits())
	if field != 0 && !e.explicit {
		sig = sig.or(bit(e.precision - 1))
	}
	whole := new(big.Int).Lsh(new(big.Int).SetUint64(sig.hi), 64)
	x := new(big.Float).SetInt(whole.Or(whole, new(big.Int).SetUint64(sig.lo)))
	x.SetMantExp(x, max(field, 1)-e.bias()-e.precision+1)
	if field == 1<<e.expBits-1 {
		if sig != bit(e.precision-1) {
			return nil
		}
		x.SetInf(false)
	}
	if top>>e.expBits != 0 {
		x.Neg(x)
	}
	return x
}

// nearest rounds x to the encoding.
func (e *encoding) nearest(x *big.Float) *big.Float {
	rounded := new(big.Float).SetPrec(uint(e.precision))
	if x.MantExp(nil) > 1-e.bias() {
		if rounded.Set(x).MantExp(nil) > e.bias()+1 {
			rounded.SetInf(x.Signbit())
		}
		return rounded
	}
	// Subnormal numbers are spaced like those just above the least normal one.
	least := new(big.Float).SetMantExp(big.NewFloat(float64(x.Sign())), 1-e.bias())
	return rounded.Sub(rounded.Add(x, least), least)
}

func TestSoftwareRoundsCorrectly(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 1))
	for _, e := range []*encoding{binary16, bfloat16, x87, binary128} {
		for range 8000 {
			a, b := e.random(r), e.random(r)
			x, y, v, w := e.exact(a), e.exact(b), e.decode(a), e.decode(b)
			if x == nil || y == nil || x.IsInf() || y.IsInf() {
				continue
			}
			sum, product := new(big.Float).SetPrec(1<<16).Add(x, y), new(big.Float).SetPrec(256).Mul(x, y)
			if e.exact(e.encode(v.plus(w))).Cmp(e.nearest(sum)) != 0 ||
				e.exact(e.encode(v.times(w))).Cmp(e.nearest(product)) != 0 || v.less(w) != (x.Cmp(y) < 0) {
				t.Fatalf("precision %d: %x and %x", e.precision, a, b)
			}
		}
	}
}

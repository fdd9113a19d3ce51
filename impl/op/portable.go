package op

import (
	"unsafe"

	"gompi/impl/mem"
)

// A kernel computes out[i] = left[i] op right[i] for i below n. The addresses
// need no alignment, and out may equal either operand.
type kernel func(left, right, out mem.Addr, n int)

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

type float interface{ float32 | float64 }

type number interface{ integer | float }

func operands[T any](left, right, out mem.Addr, n int) (l, r, o []T) {
	return unsafe.Slice((*T)(left.Pointer()), n), unsafe.Slice((*T)(right.Pointer()), n), unsafe.Slice((*T)(out.Pointer()), n)
}

// maximum keeps the left operand when the two are equal or unordered, as MPICH
// and the vector instructions do. So does minimum.
func maximum[T number](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i, v := range l {
		if r[i] > v {
			v = r[i]
		}
		o[i] = v
	}
}

func minimum[T number](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i, v := range l {
		if r[i] < v {
			v = r[i]
		}
		o[i] = v
	}
}

func isNaN[T number](v T) bool { return v != v }

// unlessNaN returns a, or b if b is a NaN. Given two NaNs the processor keeps
// the first, and the compiler may order them either way; this settles it.
func unlessNaN[T number](a, b T) T {
	if isNaN(b) {
		return b
	}
	return a
}

func sum[T number](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = unlessNaN(l[i], r[i]) + r[i]
	}
}

func product[T number](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = unlessNaN(l[i], r[i]) * r[i]
	}
}

func complexSum[T float](left, right, out mem.Addr, n int) { sum[T](left, right, out, 2*n) }

// complexProduct rounds each product by a conversion, which forbids the
// compiler to fuse it with the addition. C has more rules for a NaN result,
// which the software arithmetic knows.
func complexProduct[T float](left, right, out mem.Addr, n int) {
	l, r, o := operands[struct{ re, im T }](left, right, out, n)
	for i, a := range l {
		b := r[i]
		re, im := T(b.re*a.re)-T(b.im*a.im), T(b.re*a.im)+T(b.im*a.re) //nolint:unconvert // see above
		switch at := i * int(unsafe.Sizeof(a)); {
		case !isNaN(re) || !isNaN(im):
			o[i].re, o[i].im = re, im
		case unsafe.Sizeof(re) == 4:
			binary32.complexProduct(left.Plus(at), right.Plus(at), out.Plus(at), 1)
		default:
			binary64.complexProduct(left.Plus(at), right.Plus(at), out.Plus(at), 1)
		}
	}
}

// truth returns 1 or 0, which is how C and gfortran write true and false.
func truth[T integer](b bool) T {
	if b {
		return 1
	}
	return 0
}

func logicalAnd[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = truth[T](l[i] != 0) & truth[T](r[i] != 0)
	}
}

func logicalOr[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = truth[T](l[i]|r[i] != 0)
	}
}

func logicalXor[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = truth[T](l[i] != 0) ^ truth[T](r[i] != 0)
	}
}

func bitAnd[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = l[i] & r[i]
	}
}

func bitOr[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = l[i] | r[i]
	}
}

func bitXor[T integer](left, right, out mem.Addr, n int) {
	l, r, o := operands[T](left, right, out, n)
	for i := range o {
		o[i] = l[i] ^ r[i]
	}
}

// located is a pair type. Kernels touch it field by field, because a buffer
// may end before the last pair's padding.
type located[V, I any] struct {
	value V
	index I
}

func maxLocation[V, I number](left, right, out mem.Addr, n int) {
	l, r, o := operands[located[V, I]](left, right, out, n)
	for i := range o {
		value, index := r[i].value, r[i].index
		if l[i].value > value {
			value, index = l[i].value, l[i].index
		} else if l[i].value == value {
			index = lowerIndex(l[i].index, index)
		}
		o[i].value, o[i].index = value, index
	}
}

func minLocation[V, I number](left, right, out mem.Addr, n int) {
	l, r, o := operands[located[V, I]](left, right, out, n)
	for i := range o {
		value, index := r[i].value, r[i].index
		if l[i].value < value {
			value, index = l[i].value, l[i].index
		} else if l[i].value == value {
			index = lowerIndex(l[i].index, index)
		}
		o[i].value, o[i].index = value, index
	}
}

func lowerIndex[I number](left, right I) I {
	if right < left {
		return right
	}
	return left
}

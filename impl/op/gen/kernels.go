package main

import (
	"slices"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A kernel is one operation on one kind of lane: a format such as "Int8", a
// width such as "32" if the sign does not matter, or "" for any integer.
type kernel struct {
	code, lanes string
	prepare     func() combiner // sets up constants before the loop
}

// A combiner emits right = left op right.
type combiner func(left operand.Mem, right reg.VecVirtual)

type instruction = func(...operand.Op)

// formats returns the datatype formats that the kernel serves.
func (k kernel) formats() []string {
	switch {
	case k.lanes == "":
		return []string{"Int8", "Int16", "Int32", "Int64", "Int128", "Uint8", "Uint16", "Uint32", "Uint64"}
	case k.lanes[0] <= '9':
		return []string{"Int" + k.lanes, "Uint" + k.lanes}
	case strings.HasPrefix(k.lanes, "Float") && k.code == "Sum":
		return []string{k.lanes, "Complex" + k.lanes}
	}
	return []string{k.lanes}
}

// single is a kernel of one instruction. Left is its second source, which is
// the operand that MAX and MIN yield for equal or unordered values.
func single(code, lanes string, emit instruction) kernel {
	return kernel{code, lanes, func() combiner {
		return func(left operand.Mem, right reg.VecVirtual) { emit(left, right, right) }
	}}
}

// ternary adapts an instruction that has no masked form.
func ternary(emit func(a, b, c operand.Op)) instruction {
	return func(ops ...operand.Op) { emit(ops[0], ops[1], ops[2]) }
}

// commonKernels are those with the same instruction at both widths.
func commonKernels() []kernel {
	return []kernel{
		single("Sum", "8", build.VPADDB), single("Sum", "16", build.VPADDW),
		single("Sum", "32", build.VPADDD), single("Sum", "64", build.VPADDQ),
		single("Sum", "Float32", build.VADDPS), single("Sum", "Float64", build.VADDPD),
		single("Prod", "16", build.VPMULLW), single("Prod", "32", build.VPMULLD),
		single("Prod", "Float32", build.VMULPS), single("Prod", "Float64", build.VMULPD),
		single("Max", "Int8", build.VPMAXSB), single("Max", "Uint8", build.VPMAXUB),
		single("Max", "Int16", build.VPMAXSW), single("Max", "Uint16", build.VPMAXUW),
		single("Max", "Int32", build.VPMAXSD), single("Max", "Uint32", build.VPMAXUD),
		single("Max", "Float32", build.VMAXPS), single("Max", "Float64", build.VMAXPD),
		single("Min", "Int8", build.VPMINSB), single("Min", "Uint8", build.VPMINUB),
		single("Min", "Int16", build.VPMINSW), single("Min", "Uint16", build.VPMINUW),
		single("Min", "Int32", build.VPMINSD), single("Min", "Uint32", build.VPMINUD),
		single("Min", "Float32", build.VMINPS), single("Min", "Float64", build.VMINPD),
		single("Band", "", build.VANDPS), single("Bor", "", build.VORPS), single("Bxor", "", build.VXORPS),
	}
}

// avx512Kernels leaves what takes several instructions to AVX2.
func avx512Kernels() []kernel {
	return append(commonKernels(),
		single("Prod", "64", build.VPMULLQ),
		single("Max", "Int64", build.VPMAXSQ), single("Max", "Uint64", build.VPMAXUQ),
		single("Min", "Int64", build.VPMINSQ), single("Min", "Uint64", build.VPMINUQ),
	)
}

func avx2Kernels() []kernel {
	return slices.Concat(commonKernels(),
		[]kernel{
			{"Prod", "8", byteProduct},
			extreme64("Max", "Int64"), extreme64("Max", "Uint64"),
			extreme64("Min", "Int64"), extreme64("Min", "Uint64"),
		},
		logical("8", 0x0101010101010101, build.VPCMPEQB),
		logical("16", 0x0001000100010001, build.VPCMPEQW),
		logical("32", 0x0000000100000001, build.VPCMPEQD),
		logical("64", 1, build.VPCMPEQQ),
	)
}

// constant returns a register with the pattern in each 64-bit lane.
func constant(pattern uint64) reg.VecVirtual {
	scalar, vector := build.GP64(), build.YMM()
	build.MOVQ(operand.U64(pattern), scalar)
	build.VMOVQ(scalar, vector.AsX())
	build.VPBROADCASTQ(vector.AsX(), vector)
	return vector
}

// byteProduct multiplies the even and the odd bytes apart, in 16-bit lanes.
func byteProduct() combiner {
	lowBytes := constant(0x00ff00ff00ff00ff)
	return func(left operand.Mem, right reg.VecVirtual) {
		even, odd := build.YMM(), build.YMM()
		build.VPMULLW(left, right, even)
		build.VPAND(lowBytes, even, even)
		build.VPANDN(left, lowBytes, odd)
		build.VPSRLW(operand.U8(8), right, right)
		build.VPMULLW(odd, right, right)
		build.VPOR(even, right, right)
	}
}

// extreme64 compares and blends. The comparison is signed, so unsigned lanes
// have their top bit flipped first.
func extreme64(code, lanes string) kernel {
	return kernel{code, lanes, func() combiner {
		var flip reg.VecVirtual
		if lanes == "Uint64" {
			flip = constant(1 << 63)
		}
		return func(left operand.Mem, right reg.VecVirtual) {
			l, leftWins := build.YMM(), build.YMM()
			build.VMOVUPS(left, l)
			a, b := l, right
			if flip != nil {
				a, b = build.YMM(), build.YMM()
				build.VPXOR(flip, l, a)
				build.VPXOR(flip, right, b)
			}
			if code == "Min" {
				a, b = b, a
			}
			build.VPCMPGTQ(b, a, leftWins)
			build.VBLENDVPD(leftWins, l, right, right)
		}
	}}
}

// logical returns the three logical kernels for one width. Each marks the
// lanes that are false, merges the marks, and turns the result into 0 or 1.
func logical(lanes string, ones uint64, equal instruction) []kernel {
	of := func(code string, merge, finish instruction) kernel {
		return kernel{code, lanes, func() combiner {
			zero, one := constant(0), constant(ones)
			return func(left operand.Mem, right reg.VecVirtual) {
				leftFalse := build.YMM()
				equal(left, zero, leftFalse)
				equal(right, zero, right)
				merge(leftFalse, right, right)
				finish(one, right, right)
			}
		}}
	}
	return []kernel{
		of("Land", ternary(build.VPOR), ternary(build.VPANDN)),
		of("Lor", ternary(build.VPAND), ternary(build.VPANDN)),
		of("Lxor", ternary(build.VPXOR), ternary(build.VPAND)),
	}
}

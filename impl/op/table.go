package op

import "gompi/impl/datatype"

// portable holds the Go kernel for each format and operation.
var portable = [datatype.NumFormats]kernels{
	datatype.FormatInt8:            integerKernels[int8](),
	datatype.FormatInt16:           integerKernels[int16](),
	datatype.FormatInt32:           integerKernels[int32](),
	datatype.FormatInt64:           integerKernels[int64](),
	datatype.FormatUint8:           integerKernels[uint8](),
	datatype.FormatUint16:          integerKernels[uint16](),
	datatype.FormatUint32:          integerKernels[uint32](),
	datatype.FormatUint64:          integerKernels[uint64](),
	datatype.FormatInt128:          int128Kernels(),
	datatype.FormatFloat16:         binary16.realKernels(),
	datatype.FormatBfloat16:        bfloat16.realKernels(),
	datatype.FormatFloat128:        binary128.realKernels(),
	datatype.FormatExtended:        longDouble().realKernels(),
	datatype.FormatComplexFloat16:  binary16.fortranComplexKernels(),
	datatype.FormatComplexFloat128: binary128.fortranComplexKernels(),
	datatype.FormatComplexExtended: longDouble().complexKernels(),
	datatype.FormatPairExtended:    longDouble().pairKernels(),
	datatype.FormatFloat32:         floatKernels[float32](),
	datatype.FormatFloat64:         floatKernels[float64](),
	datatype.FormatComplexFloat32:  complexKernels[float32](),
	datatype.FormatComplexFloat64:  complexKernels[float64](),
	datatype.FormatPairInt16:       pairKernels[int16, int32](),
	datatype.FormatPairInt32:       pairKernels[int32, int32](),
	datatype.FormatPairInt64:       pairKernels[int64, int32](),
	datatype.FormatPairFloat32:     pairKernels[float32, int32](),
	datatype.FormatPairFloat64:     pairKernels[float64, int32](),
	datatype.FormatTwoFloat32:      pairKernels[float32, float32](),
	datatype.FormatTwoFloat64:      pairKernels[float64, float64](),
}

// kernels holds one format's kernel for each operation defined on it.
type kernels [numKernelCodes]kernel

func integerKernels[T integer]() kernels {
	return kernels{
		codeMax: maximum[T], codeMin: minimum[T], codeSum: sum[T], codeProd: product[T],
		codeLand: logicalAnd[T], codeLor: logicalOr[T], codeLxor: logicalXor[T],
		codeBand: bitAnd[T], codeBor: bitOr[T], codeBxor: bitXor[T],
	}
}

func floatKernels[T float]() kernels {
	return kernels{codeMax: maximum[T], codeMin: minimum[T], codeSum: sum[T], codeProd: product[T]}
}

func complexKernels[T float]() kernels {
	return kernels{codeSum: complexSum[T], codeProd: complexProduct[T]}
}

func pairKernels[V, I number]() kernels {
	return kernels{codeMinloc: minLocation[V, I], codeMaxloc: maxLocation[V, I]}
}

//go:generate go run -C gen . -pkg op -out ../avx_amd64.s -stubs ../avx_amd64.go -tables ../avxtable_amd64.go

// vectorBlock is the number of bytes whose multiples a vector kernel takes.
const vectorBlock = 64

package datatype

// Format is the encoding of a predefined type's values.
type Format uint8

// The formats. Extended is C's long double: x87's 80 bits in 16 bytes on
// amd64, and binary128 on arm64. A pair is a value followed by an index.
const (
	FormatNone Format = iota
	FormatInt8
	FormatInt16
	FormatInt32
	FormatInt64
	FormatInt128
	FormatUint8
	FormatUint16
	FormatUint32
	FormatUint64
	FormatFloat16
	FormatBfloat16
	FormatFloat32
	FormatFloat64
	FormatFloat128
	FormatExtended
	FormatComplexFloat16
	FormatComplexFloat32
	FormatComplexFloat64
	FormatComplexFloat128
	FormatComplexExtended
	FormatPairInt16
	FormatPairInt32
	FormatPairInt64
	FormatPairFloat32
	FormatPairFloat64
	FormatPairExtended
	FormatTwoFloat32
	FormatTwoFloat64

	// NumFormats is one more than the last format.
	NumFormats
)

// Family is one of the groups by which the standard says which reductions
// apply to which types. Families are bits, so they combine into sets.
type Family uint8

// The families. A type that no arithmetic applies to has none.
const (
	FamilyCInteger Family = 1 << iota
	FamilyFortranInteger
	FamilyFloat
	FamilyLogical
	FamilyComplex
	FamilyByte
	FamilyMultiLanguage
	FamilyPair
)

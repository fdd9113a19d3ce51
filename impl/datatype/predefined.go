package datatype

// C's types.
var (
	Char               = scalar("MPI_CHAR", 1, charFormat, FamilyCInteger)
	SignedChar         = scalar("MPI_SIGNED_CHAR", 1, FormatInt8, FamilyCInteger)
	UnsignedChar       = scalar("MPI_UNSIGNED_CHAR", 1, FormatUint8, FamilyCInteger)
	Short              = scalar("MPI_SHORT", 2, FormatInt16, FamilyCInteger)
	UnsignedShort      = scalar("MPI_UNSIGNED_SHORT", 2, FormatUint16, FamilyCInteger)
	Int                = scalar("MPI_INT", 4, FormatInt32, FamilyCInteger)
	Unsigned           = scalar("MPI_UNSIGNED", 4, FormatUint32, FamilyCInteger)
	Long               = scalar("MPI_LONG", 8, FormatInt64, FamilyCInteger).narrowedTo(4)
	UnsignedLong       = scalar("MPI_UNSIGNED_LONG", 8, FormatUint64, FamilyCInteger).narrowedTo(4)
	LongLong           = scalar("MPI_LONG_LONG_INT", 8, FormatInt64, FamilyCInteger)
	UnsignedLongLong   = scalar("MPI_UNSIGNED_LONG_LONG", 8, FormatUint64, FamilyCInteger)
	Int8               = scalar("MPI_INT8_T", 1, FormatInt8, FamilyCInteger)
	Int16              = scalar("MPI_INT16_T", 2, FormatInt16, FamilyCInteger)
	Int32              = scalar("MPI_INT32_T", 4, FormatInt32, FamilyCInteger)
	Int64              = scalar("MPI_INT64_T", 8, FormatInt64, FamilyCInteger)
	Uint8              = scalar("MPI_UINT8_T", 1, FormatUint8, FamilyCInteger)
	Uint16             = scalar("MPI_UINT16_T", 2, FormatUint16, FamilyCInteger)
	Uint32             = scalar("MPI_UINT32_T", 4, FormatUint32, FamilyCInteger)
	Uint64             = scalar("MPI_UINT64_T", 8, FormatUint64, FamilyCInteger)
	Float              = scalar("MPI_FLOAT", 4, FormatFloat32, FamilyFloat)
	Double             = scalar("MPI_DOUBLE", 8, FormatFloat64, FamilyFloat)
	LongDouble         = scalar("MPI_LONG_DOUBLE", 16, FormatExtended, FamilyFloat)
	CFloat16           = scalar("MPIX_C_FLOAT16", 2, FormatFloat16, FamilyFloat)
	Bfloat16           = scalar("MPIX_BFLOAT16", 2, FormatBfloat16, FamilyFloat)
	Wchar              = scalar("MPI_WCHAR", 4, FormatNone, 0).narrowedTo(2)
	CBool              = scalar("MPI_C_BOOL", 1, FormatInt8, FamilyLogical)
	CFloatComplex      = scalar("MPI_C_COMPLEX", 8, FormatComplexFloat32, FamilyComplex)
	CDoubleComplex     = scalar("MPI_C_DOUBLE_COMPLEX", 16, FormatComplexFloat64, FamilyComplex)
	CLongDoubleComplex = scalar("MPI_C_LONG_DOUBLE_COMPLEX", 32, FormatComplexExtended, FamilyComplex)
)

// C++'s types.
var (
	CxxBool              = scalar("MPI_CXX_BOOL", 1, FormatInt8, FamilyLogical)
	CxxFloatComplex      = scalar("MPI_CXX_FLOAT_COMPLEX", 8, FormatComplexFloat32, FamilyComplex)
	CxxDoubleComplex     = scalar("MPI_CXX_DOUBLE_COMPLEX", 16, FormatComplexFloat64, FamilyComplex)
	CxxLongDoubleComplex = scalar("MPI_CXX_LONG_DOUBLE_COMPLEX", 32, FormatComplexExtended, FamilyComplex)
)

// Fortran's types.
var (
	Character       = scalar("MPI_CHARACTER", 1, FormatNone, 0)
	Integer         = scalar("MPI_INTEGER", 4, FormatInt32, FamilyFortranInteger)
	Integer1        = scalar("MPI_INTEGER1", 1, FormatInt8, FamilyFortranInteger)
	Integer2        = scalar("MPI_INTEGER2", 2, FormatInt16, FamilyFortranInteger)
	Integer4        = scalar("MPI_INTEGER4", 4, FormatInt32, FamilyFortranInteger)
	Integer8        = scalar("MPI_INTEGER8", 8, FormatInt64, FamilyFortranInteger)
	Integer16       = scalar("MPI_INTEGER16", 16, FormatInt128, FamilyFortranInteger)
	Real            = scalar("MPI_REAL", 4, FormatFloat32, FamilyFloat)
	DoublePrecision = scalar("MPI_DOUBLE_PRECISION", 8, FormatFloat64, FamilyFloat)
	Real2           = scalar("MPI_REAL2", 2, FormatFloat16, FamilyFloat)
	Real4           = scalar("MPI_REAL4", 4, FormatFloat32, FamilyFloat)
	Real8           = scalar("MPI_REAL8", 8, FormatFloat64, FamilyFloat)
	Real16          = scalar("MPI_REAL16", 16, FormatFloat128, FamilyFloat)
	Complex         = scalar("MPI_COMPLEX", 8, FormatComplexFloat32, FamilyComplex)
	DoubleComplex   = scalar("MPI_DOUBLE_COMPLEX", 16, FormatComplexFloat64, FamilyComplex)
	Complex4        = scalar("MPI_COMPLEX4", 4, FormatComplexFloat16, FamilyComplex)
	Complex8        = scalar("MPI_COMPLEX8", 8, FormatComplexFloat32, FamilyComplex)
	Complex16       = scalar("MPI_COMPLEX16", 16, FormatComplexFloat64, FamilyComplex)
	Complex32       = scalar("MPI_COMPLEX32", 32, FormatComplexFloat128, FamilyComplex)
	Logical         = scalar("MPI_LOGICAL", 4, FormatInt32, FamilyLogical)
	Logical1        = scalar("MPI_LOGICAL1", 1, FormatInt8, FamilyLogical)
	Logical2        = scalar("MPI_LOGICAL2", 2, FormatInt16, FamilyLogical)
	Logical4        = scalar("MPI_LOGICAL4", 4, FormatInt32, FamilyLogical)
	Logical8        = scalar("MPI_LOGICAL8", 8, FormatInt64, FamilyLogical)
	Logical16       = scalar("MPI_LOGICAL16", 16, FormatInt128, FamilyLogical)
)

// Types of every language. LB and UB hold no data: they set a struct's bounds.
var (
	Byte   = scalar("MPI_BYTE", 1, FormatUint8, FamilyByte)
	Packed = scalar("MPI_PACKED", 1, FormatNone, 0)
	Aint   = scalar("MPI_AINT", 8, FormatInt64, FamilyMultiLanguage)
	Offset = scalar("MPI_OFFSET", 8, FormatInt64, FamilyMultiLanguage)
	Count  = scalar("MPI_COUNT", 8, FormatInt64, FamilyMultiLanguage)
	LB     = scalar("MPI_LB", 0, FormatNone, 0)
	UB     = scalar("MPI_UB", 0, FormatNone, 0)
)

// Pairs of a value and an index, for MPI_MINLOC and MPI_MAXLOC.
var (
	FloatInt           = pair("MPI_FLOAT_INT", Float, Int, FormatPairFloat32)
	DoubleInt          = pair("MPI_DOUBLE_INT", Double, Int, FormatPairFloat64)
	LongInt            = pair("MPI_LONG_INT", Long, Int, FormatPairInt64)
	ShortInt           = pair("MPI_SHORT_INT", Short, Int, FormatPairInt16)
	LongDoubleInt      = pair("MPI_LONG_DOUBLE_INT", LongDouble, Int, FormatPairExtended)
	TwoInt             = pair("MPI_2INT", Int, Int, FormatPairInt32)
	TwoInteger         = pair("MPI_2INTEGER", Integer, Integer, FormatPairInt32)
	TwoReal            = pair("MPI_2REAL", Real, Real, FormatTwoFloat32)
	TwoDoublePrecision = pair("MPI_2DOUBLE_PRECISION", DoublePrecision, DoublePrecision, FormatTwoFloat64)
)

// Predefined returns every named type.
func Predefined() []*Type {
	return []*Type{
		Char, SignedChar, UnsignedChar, Short, UnsignedShort, Int, Unsigned, Long, UnsignedLong, LongLong,
		UnsignedLongLong, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32, Uint64, Float, Double,
		LongDouble, CFloat16, Bfloat16, Wchar, CBool, CFloatComplex, CDoubleComplex, CLongDoubleComplex,
		CxxBool, CxxFloatComplex, CxxDoubleComplex, CxxLongDoubleComplex, Character, Integer, Integer1,
		Integer2, Integer4, Integer8, Integer16, Real, DoublePrecision, Real2, Real4, Real8, Real16,
		Complex, DoubleComplex, Complex4, Complex8, Complex16, Complex32, Logical, Logical1, Logical2,
		Logical4, Logical8, Logical16, Byte, Packed, Aint, Offset, Count, LB, UB, FloatInt, DoubleInt,
		LongInt, ShortInt, LongDoubleInt, TwoInt, TwoInteger, TwoReal, TwoDoublePrecision,
	}
}

func scalar(name string, size int, format Format, family Family) *Type {
	t := &Type{
		name: name, committed: true, predefined: true, format: format, family: family,
		size: size, externalSize: size, extent: size, trueUB: size, align: size,
		recipe: recipe{combiner: CombinerNamed},
	}
	if family == FamilyComplex {
		t.align = size / 2
	}
	if size > 0 {
		t.elements, t.basic = 1, t
	}
	t.setLayout(runOf(size))
	return t
}

// narrowedTo sets the size of a scalar that is smaller in external32.
func (t *Type) narrowedTo(size int) *Type {
	t.externalSize = size
	return t
}

// PairOf is MPI_Type_get_value_index. It returns nil unless a named pair has
// that value and that integer index.
func PairOf(value, index *Type) *Type {
	for _, t := range []*Type{FloatInt, DoubleInt, LongInt, ShortInt, LongDoubleInt, TwoInt, TwoInteger} {
		if t.members[0].of == value && t.members[1].of == index {
			return t
		}
	}
	return nil
}

// pair lays a value and an index out as a C struct would.
func pair(name string, value, index *Type, format Format) *Type {
	indexAt := max(value.size, index.size)
	t := &Type{
		name: name, committed: true, predefined: true, format: format, family: FamilyPair,
		size: value.size + index.size, extent: 2 * indexAt, trueUB: indexAt + index.size, align: indexAt,
		externalSize: value.externalSize + index.externalSize,
		elements:     2, members: []member{{1, value}, {1, index}},
		recipe: recipe{combiner: CombinerNamed},
	}
	t.basic = t
	var layout sequence
	layout.add(value.one)
	layout.add(index.one.shifted(indexAt))
	t.setLayout(layout.step())
	return t
}

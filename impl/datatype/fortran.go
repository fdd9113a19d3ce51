package datatype

import "gompi/impl/errs"

// The type classes of MatchSize, numbered as in mpi.h.
const (
	ClassReal    = 1
	ClassInteger = 2
	ClassComplex = 3
)

// MatchSize is MPI_Type_match_size.
func MatchSize(typeclass, size int) (*Type, error) {
	var candidates []*Type
	switch typeclass {
	case ClassReal:
		candidates = []*Type{Real2, Real4, Real8, Real16}
	case ClassInteger:
		candidates = []*Type{Integer1, Integer2, Integer4, Integer8, Integer16}
	case ClassComplex:
		candidates = []*Type{Complex4, Complex8, Complex16, Complex32}
	default:
		return nil, errs.Invalid(errs.Arg, "typeclass", typeclass,
			"must be MPI_TYPECLASS_REAL, MPI_TYPECLASS_INTEGER or MPI_TYPECLASS_COMPLEX")
	}
	for _, t := range candidates {
		if t.size == size {
			return t, nil
		}
	}
	return nil, errs.Invalid(errs.Arg, "size", size, "must be a power of two from %d to %d for this type class",
		candidates[0].size, candidates[len(candidates)-1].size)
}

// F90Integer is MPI_Type_create_f90_integer: the type of gfortran's
// selected_int_kind(r). Each call of an F90 constructor makes a new Type that
// is never freed, so the caller should keep one per set of arguments.
func F90Integer(r int) (*Type, error) {
	for _, kind := range []struct {
		digits int
		of     *Type
	}{{2, Integer1}, {4, Integer2}, {9, Integer4}, {18, Integer8}, {38, Integer16}} {
		if r <= kind.digits {
			return unnamed(kind.of, CombinerF90Integer, r), nil
		}
	}
	return nil, errs.Invalid(errs.Arg, "r", r, "no integer kind has a range above 38")
}

// F90Real is MPI_Type_create_f90_real: the type of gfortran's
// selected_real_kind(p, r). Either argument may be Undefined.
func F90Real(p, r int) (*Type, error) {
	return f90Float(p, r, CombinerF90Real, [...]*Type{Real4, Real8, LongDouble, Real16})
}

// F90Complex is MPI_Type_create_f90_complex, with the arguments of F90Real.
func F90Complex(p, r int) (*Type, error) {
	return f90Float(p, r, CombinerF90Complex, [...]*Type{Complex8, Complex16, CLongDoubleComplex, Complex32})
}

func f90Float(p, r int, combiner Combiner, kinds [4]*Type) (*Type, error) {
	if p == Undefined && r == Undefined {
		return nil, errs.New(errs.Arg, "arguments p and r are both MPI_UNDEFINED: give at least one")
	}
	for i, model := range [...]struct{ p, r int }{{6, 37}, {15, 307}, {18, 4931}, {33, 4931}} {
		if p <= model.p && r <= model.r {
			return unnamed(kinds[i], combiner, p, r), nil
		}
	}
	return nil, errs.New(errs.Arg, "arguments p and r are %d and %d: no real kind has a precision above 33 or a range above 4931", p, r)
}

func unnamed(like *Type, combiner Combiner, arguments ...int) *Type {
	t := *like
	t.Handle, t.name, t.recipe = 0, "", newRecipe(combiner, nil, integers(arguments...))
	return &t
}

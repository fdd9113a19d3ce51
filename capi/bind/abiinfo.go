package bind

import (
	"strconv"
	"strings"

	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// The MPI_Abi_ calls. Fortran's types are gfortran's, fixed when gompi is built.

func abiInfo() (*impl.Info, error) { return sizeInfo(datatype.Aint, datatype.Count, datatype.Offset) }

func sizeInfo(types ...*datatype.Type) (*impl.Info, error) {
	info := impl.NewInfo()
	for _, t := range types {
		if err := info.Set(strings.ToLower(t.Name())+"_size", strconv.Itoa(t.Size())); err != nil {
			return nil, err
		}
	}
	return info, nil
}

func abiFortranInfo() (*impl.Info, error) {
	info, err := sizeInfo(datatype.Logical, datatype.Integer, datatype.Real, datatype.DoublePrecision)
	if err != nil {
		return nil, err
	}
	for _, optional := range []*datatype.Type{
		datatype.Logical1, datatype.Logical2, datatype.Logical4, datatype.Logical8, datatype.Logical16,
		datatype.Integer1, datatype.Integer2, datatype.Integer4, datatype.Integer8, datatype.Integer16,
		datatype.Real2, datatype.Real4, datatype.Real8, datatype.Real16,
		datatype.Complex4, datatype.Complex8, datatype.Complex16, datatype.Complex32, datatype.DoubleComplex,
	} {
		if err := info.Set(strings.ToLower(optional.Name())+"_supported", "true"); err != nil {
			return nil, err
		}
	}
	return info, nil
}

func storeFortranBooleans(size int, isTrue, isFalse mem.Addr) error {
	switch {
	case size != datatype.Logical.Size():
		return errs.Invalid(errs.ABI, "logical_size", size, "must be %d, the size of MPI_LOGICAL", datatype.Logical.Size())
	case isTrue == 0:
		return badPointer("logical_true", 0)
	case isFalse == 0:
		return badPointer("logical_false", 0)
	}
	*mem.At[int32](isTrue), *mem.At[int32](isFalse) = 1, 0
	return nil
}

func fortranAlreadySet(getter string) error {
	return errs.New(errs.ABI, "Fortran's types are already set, to gfortran's; %s describes them", getter)
}

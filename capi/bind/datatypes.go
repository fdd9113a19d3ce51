package bind

import (
	"gompi/impl/datatype"
	"gompi/impl/errs"
)

// made finishes a constructor's result.
func (c *call) made(t *datatype.Type, err error) (*datatype.Type, error) {
	if err == nil && c.large() {
		t.MarkLarge()
	}
	return t, err
}

type f90Key struct {
	combiner datatype.Combiner
	p, r     int
}

// f90Types keeps the parameterized Fortran types, which are never freed.
var f90Types = map[f90Key]*datatype.Type{}

func f90Type(combiner datatype.Combiner, p, r int) (t *datatype.Type, err error) {
	key := f90Key{combiner, p, r}
	if t = f90Types[key]; t != nil {
		return t, nil
	}
	switch combiner {
	case datatype.CombinerF90Real:
		t, err = datatype.F90Real(p, r)
	case datatype.CombinerF90Complex:
		t, err = datatype.F90Complex(p, r)
	default:
		t, err = datatype.F90Integer(r)
	}
	if err == nil {
		f90Types[key] = t
	}
	return t, err
}

func (c *call) envelope(t *datatype.Type) (datatype.Envelope, error) {
	e := t.Envelope()
	if e.LargeCounts > 0 && !c.large() {
		return e, errs.Invalid(errs.Type, "datatype", handleText(t.Handle), "a large-count constructor made it, so call %s_c", c.name())
	}
	return e, nil
}

// contents checks that the arrays have the room that MPI_Type_get_envelope asks for.
func (c *call) contents(t *datatype.Type, integers, addresses, largeCounts, types int) (datatype.Contents, error) {
	e, err := c.envelope(t)
	if err != nil {
		return datatype.Contents{}, err
	}
	for _, room := range []struct {
		name       string
		have, need int
	}{
		{"max_integers", integers, e.Integers},
		{"max_addresses", addresses, e.Addresses},
		{"max_large_counts", largeCounts, e.LargeCounts},
		{"max_datatypes", types, e.Types},
	} {
		if room.have < room.need {
			return datatype.Contents{}, errs.Invalid(errs.Arg, room.name, room.have, "must be at least %d", room.need)
		}
	}
	return t.Contents()
}

func (s *cStatus) setElements(t *datatype.Type, elements int) error {
	bytes, err := t.BytesOf(elements)
	if err == nil {
		s.setCount(bytes, s.cancelled())
	}
	return err
}

package datatype

import (
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// PackSize is MPI_Pack_size: the bytes that Pack writes for incount elements.
func PackSize(incount int, t *Type) (int, error) { return packedSize("incount", incount, t) }

// Pack is MPI_Pack. It appends in's data at position in the outsize bytes at
// outbuf, and returns the next position.
func Pack(in Buffer, outbuf mem.Addr, outsize, position int) (int, error) {
	n, err := packedSize("incount", in.Count, in.Type)
	if err == nil {
		err = checkRoom("out", outbuf, outsize, position, n)
	}
	if err != nil {
		return position, err
	}
	in.Pack(outbuf.Plus(position).Bytes(n), 0)
	return position + n, nil
}

// Unpack is MPI_Unpack. It fills out from position in the insize bytes at
// inbuf, and returns the next position.
func Unpack(inbuf mem.Addr, insize, position int, out Buffer) (int, error) {
	n, err := packedSize("outcount", out.Count, out.Type)
	if err == nil {
		err = checkRoom("in", inbuf, insize, position, n)
	}
	if err != nil {
		return position, err
	}
	out.Unpack(inbuf.Plus(position).Bytes(n), 0)
	return position + n, nil
}

func packedSize(argument string, count int, t *Type) (int, error) {
	if count < 0 {
		return 0, negative(errs.Count, argument, count)
	}
	var c checked
	n := c.mul(count, t.size)
	if c.overflowed {
		return 0, errs.Invalid(errs.Count, argument, count,
			"that many elements of %d bytes do not fit in a 64-bit size", t.size)
	}
	return n, nil
}

// checkRoom checks the packed side of a call, whose arguments' names start with side.
func checkRoom(side string, buf mem.Addr, size, position, n int) error {
	switch {
	case size < 0:
		return negative(errs.Count, side+"size", size)
	case position < 0 || position > size:
		return errs.Invalid(errs.Arg, "position", position, "must be from 0 to %s, which is %d", side+"size", size)
	case n > size-position:
		return errs.Invalid(errs.Arg, side+"size", size,
			"the data takes %d bytes, but only %d follow position %d", n, size-position, position)
	case buf == 0 && n > 0:
		return errs.Invalid(errs.Arg, side+"buf", "NULL", "must be a valid address")
	}
	return nil
}

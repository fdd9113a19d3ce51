package mpiio

import (
	"cmp"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// Conversion converts the first scalars of a buffer to or from their form in the file.
type Conversion func(buf datatype.Buffer, scalars int, stored mem.Addr) error

// Representation is a way to store data other than as it is in memory. Its
// functions may let go of the engine's lock.
type Representation struct {
	// Read and Write are nil where bytes are copied as they are.
	Read, Write Conversion
	Extent      func(scalar *datatype.Type) (int, error)
}

// External32 returns the standard's portable representation.
func External32() *Representation {
	const name = "external32"
	return &Representation{
		Extent: func(scalar *datatype.Type) (int, error) { return datatype.External32Width(scalar), nil },
		Write: func(buf datatype.Buffer, _ int, stored mem.Addr) error {
			_, err := datatype.PackExternal(name, buf, stored, buf.Size(), 0)
			return err
		},
		Read: func(buf datatype.Buffer, scalars int, stored mem.Addr) error {
			n, err := buf.Type.BytesOf(scalars)
			if err != nil {
				return err
			}
			// Whole elements are converted, so what the file lacks of the last is put back.
			buf.Count = (n + buf.Type.Size() - 1) / buf.Type.Size()
			unread := make([]byte, buf.Size()-n)
			buf.Pack(unread, n)
			_, err = datatype.UnpackExternal(name, stored, buf.Size(), 0, buf)
			buf.Unpack(unread, n)
			return err
		},
	}
}

// widths asks once for each scalar, and leaves the first failure at failed.
func (r *Representation) widths(failed *error) datatype.Widths {
	known := map[*datatype.Type]int{}
	return func(scalar *datatype.Type) int {
		if known[scalar] == 0 {
			n, err := r.Extent(scalar)
			if err == nil && (n <= 0 || n > maxBuffer) {
				err = errs.New(errs.Conversion, "the extent function gave %d for %v: it must give the bytes that one takes in the file", n, scalar)
			}
			if known[scalar] = n; err != nil {
				known[scalar], *failed = 1, cmp.Or(*failed, err)
			}
		}
		return known[scalar]
	}
}

// Shape returns how a type lies in a file. A nil Representation is the native one.
func (r *Representation) Shape(t *datatype.Type) (*datatype.Type, error) {
	if r == nil {
		return t, nil
	}
	var failed error
	shape, err := r.widths(&failed).Shape(t)
	return shape, cmp.Or(failed, err)
}

// Staged is a buffer together with its form in the file.
type Staged struct {
	Stored datatype.Buffer

	buf    datatype.Buffer
	writes bool
	rep    *Representation // nil if Stored is buf
	widths datatype.Widths
	pool   *mem.Pool
}

// Stage prepares an access. Unless it fails, Finish must follow.
func (r *Representation) Stage(buf datatype.Buffer, writes bool, pool *mem.Pool) (Staged, error) {
	if r == nil || buf.Size() == 0 {
		return Staged{Stored: buf}, nil
	}
	var failed error
	s := Staged{buf: buf, writes: writes, rep: r, widths: r.widths(&failed), pool: pool}
	each := s.widths.SizeOf(buf.Type)
	switch {
	case failed != nil:
		return Staged{}, failed
	case each > maxOffset/buf.Count:
		return Staged{}, errs.Invalid(errs.Count, "count", buf.Count, "the size in the file must fit in 62 bits")
	case each != buf.Type.Size() && (writes && r.Write == nil || !writes && r.Read == nil):
		return Staged{}, errs.New(errs.Conversion, "the representation has MPI_CONVERSION_FN_NULL, but its extents differ from those in memory")
	}
	n := each * buf.Count
	at, err := pool.Get(n)
	if err != nil {
		return Staged{}, err
	}
	s.Stored = datatype.Bytes(at, n)
	if writes && r.Write == nil {
		buf.Pack(at.Bytes(n), 0)
	} else if writes {
		if err := r.Write(buf, buf.Type.ElementsOf(buf.Size()), at); err != nil {
			pool.Put(at, n)
			return Staged{}, err
		}
	}
	return s, nil
}

// Finish takes the bytes moved in the file, and returns how many they are in memory.
func (s *Staged) Finish(moved int) (n int, err error) {
	if s.rep == nil {
		return moved, nil
	}
	defer s.pool.Put(s.Stored.Addr, s.Stored.Count)
	switch n = s.widths.NativeBytes(s.buf.Type, moved); {
	case s.writes || n == 0:
	case s.rep.Read == nil:
		s.buf.Unpack(s.Stored.Addr.Bytes(n), 0)
	default:
		err = s.rep.Read(s.buf, s.buf.Type.ElementsOf(n), s.Stored.Addr)
	}
	return n, err
}

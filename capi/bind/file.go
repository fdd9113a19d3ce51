package bind

import (
	"math"
	"strings"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpiio"
)

// MPI_File is a pointer that programs never follow. It holds an integer handle,
// sign-extended, which is also Fortran's. MPI_FILE_NULL is 0.
type fileValue = *impl.File

const fileKind = 4 << 26

var files = table[impl.File]{null: fileKind, noun: "file", class: errs.File}

// file makes the file's error handler the one that applies.
func (c *call) file(handle int32, name string) *impl.File {
	if handle == 0 {
		c.fail(errs.Invalid(errs.File, name, "MPI_FILE_NULL", "must be an open file"))
	}
	return c.fileOrNull(handle, name)
}

func (c *call) fileOrNull(handle int32, name string) *impl.File {
	if handle == 0 {
		return nil
	}
	f := files.check(c, handle, name)
	if f != nil {
		c.blamed = f.Comm()
	}
	return f
}

func fileHandle(f *impl.File) int32 {
	if f == nil {
		return 0
	}
	return files.share(f, &f.Comm().Handle)
}

func closeFile(a mem.Addr, f *impl.File) error {
	err := f.Close()
	files.release(f.Comm().Handle)
	*mem.At[mem.Addr](a) = 0
	return err
}

func newFileErrhandler(function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	return newErrhandlerFor(impl.FileObject, "file_errhandler_fn", function, how, state, destructor)
}

func getFileErrhandler(f *impl.File) *errhandler {
	h := proc.FileErrhandler(f)
	h.Retain()
	return errhandlers.get(h.Handle)
}

// blamesNullFile reports whether the call is about files but has none.
func (c *call) blamesNullFile() bool {
	switch name := c.function.name; {
	case !proc.Active() || strings.Contains(name, "File_create_errhandler"):
		return false
	case name == "MPI_File_open" || name == "MPI_Register_datarep":
		return true
	default:
		return c.blamed == nil && strings.HasPrefix(name, "MPI_File_")
	}
}

// forFile adapts the call of a file's error handler, which gets an MPI_File.
func (r *reaction) forFile() {
	r.action += callFileHandler - callHandler
	if r.comm == abi.MPI_COMM_NULL { // the file has been closed
		r.comm = 0
	}
}

// datarep is the program's functions for a data representation.
type datarep struct {
	state          mem.Addr
	large, fortran bool
}

func newDatarep(state mem.Addr, large bool, language impl.Language) datarep {
	return datarep{state, large, language != impl.C}
}

func (d datarep) register(name string, read, write, extent mem.Addr) error {
	if extent == 0 {
		return badPointer("dtype_file_extent_fn", 0)
	}
	return proc.RegisterDatarep(name, &mpiio.Representation{
		Read: d.conversion(read), Write: d.conversion(write),
		Extent: func(scalar *datatype.Type) (int, error) { return d.extent(extent, scalar) },
	})
}

// run calls a function whose last arguments are the extra state and, in Fortran, ierror.
func (d datarep) run(f *frame, what string, function mem.Addr, arguments ...int) error {
	ierror := f.ref(0)
	arguments = append(arguments, int(d.state), ierror)
	if d.fortran {
		arguments[len(arguments)-2] = f.ref(int(d.state))
	}
	code := f.call(function, arguments...)
	if d.fortran {
		code = f.narrow(ierror)
	}
	if code != abi.MPI_SUCCESS {
		return errs.New(errs.Conversion, "the data representation's %s function returned %d", what, code)
	}
	return nil
}

// pass gives a number as the language takes it.
func (d datarep) pass(f *frame, value int) int {
	if d.fortran {
		return f.ref(value)
	}
	return value
}

func (d datarep) extent(function mem.Addr, scalar *datatype.Type) (int, error) {
	f := newFrame()
	defer f.release()
	extent := f.ref(0)
	err := d.run(f, "extent", function, d.pass(f, int(datatypeHandle(scalar))), extent)
	return f.wide(extent), err
}

func (d datarep) conversion(function mem.Addr) mpiio.Conversion {
	if function == 0 {
		return nil
	}
	return func(buf datatype.Buffer, scalars int, stored mem.Addr) error {
		if scalars > math.MaxInt32 && !d.large {
			return errs.New(errs.Conversion, "%d values are too many for the conversion function: use MPI_Register_datarep_c", scalars)
		}
		f := newFrame()
		defer f.release()
		// The program may have freed the datatype of a nonblocking call.
		handle := datatypeHandle(buf.Type)
		err := d.run(f, "conversion", function, int(buf.Addr), d.pass(f, int(handle)), d.pass(f, scalars), int(stored), d.pass(f, 0))
		if !buf.Type.IsPredefined() && datatypes.release(handle) {
			fastLane.RemoveDatatype(handle)
		}
		return err
	}
}

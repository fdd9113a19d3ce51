package bind

import (
	"math"
	"strings"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// call is one MPI call in progress. Its methods read arguments by position.
// A bad argument yields a zero value and sets err; the first such error stays.
type call struct {
	function   *function
	twin       int // 1 in the large-count twin, else 0
	words      mem.Addr
	err        error
	blamed     *impl.Comm    // whose error handler applies
	within     *impl.Session // that the arguments derive from
	given      *errhandler   // among the arguments
	finalizing bool
	window     *impl.Win // whose error handler applies, before any other
	scratch    scratch
	next       *call
}

func (c *call) reset() {
	c.err, c.blamed, c.finalizing = nil, nil, false
	c.within, c.given = nil, nil
	c.window = nil
	if c.scratch.used {
		c.scratch.reset()
	}
}

func (c *call) large() bool { return c.twin != 0 }

func (c *call) name() string {
	if c.large() {
		return c.function.name + "_c"
	}
	return c.function.name
}

// countWidth is the size of an integer that widens in the large-count twin.
func (c *call) countWidth() int { return 4 << (c.twin & 1) }

func (c *call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *call) int(i int) int { return *mem.At[int](c.words.Plus(8 * i)) }

func (c *call) addr(i int) mem.Addr { return mem.Addr(c.int(i)) }

// pointer checks an address that the call will read or write through.
func (c *call) pointer(i int, name string) mem.Addr {
	a := c.addr(i)
	if a == 0 {
		c.failNull(name)
	}
	return a
}

func (c *call) failNull(name string) { c.fail(badPointer(name, 0)) }

func badPointer(name string, a mem.Addr) error {
	if a == 0 {
		return errs.Invalid(errs.Arg, name, "NULL", "must be a valid address")
	}
	return errs.Invalid(errs.Arg, name, "MPI_STATUS_IGNORE", "must be the address of a status")
}

func (c *call) intAt(i, width int, name string) int {
	switch a := c.pointer(i, name); {
	case a == 0:
		return 0
	case width == 4:
		return int(*mem.At[int32](a))
	default:
		return *mem.At[int](a)
	}
}

// storeInt writes an output. As the standard asks, a value that is too large
// for it becomes MPI_UNDEFINED.
func (c *call) storeInt(i, width, value int) {
	if width == 4 {
		*mem.At[int32](c.addr(i)) = narrow(value)
	} else {
		*mem.At[int](c.addr(i)) = value
	}
}

func narrow(value int) int32 {
	if value > math.MaxInt32 || value < math.MinInt32 {
		return abi.MPI_UNDEFINED
	}
	return int32(value)
}

func truth(b bool) int {
	if b {
		return 1
	}
	return 0
}

// length checks the number of elements of an array.
func (c *call) length(i int, name string) {
	if n := c.int(i); n < 0 {
		class := errs.Arg
		if strings.HasSuffix(name, "count") {
			class = errs.Count
		}
		c.fail(errs.Invalid(class, name, n, "must not be negative"))
	}
}

func (c *call) string(i int, name string) string {
	a := c.pointer(i, name)
	if a == 0 {
		return ""
	}
	return stringAt(a)
}

func stringAt(a mem.Addr) string {
	n := 0
	for *mem.At[byte](a.Plus(n)) != 0 {
		n++
	}
	return string(a.Bytes(n))
}

// storeString writes as much of s as fits in size bytes, with the final NUL.
// Inlined with a constant s, it crashes the compiler of Go 1.26.
//
//go:noinline
func storeString(a mem.Addr, size int, s string) {
	if size > 0 {
		n := min(len(s), size-1)
		copy(a.Bytes(n), s)
		*mem.At[byte](a.Plus(n)) = 0
	}
}

// uncheckedBuffer reads an address, a count and a datatype that may mean
// nothing on this rank. See uncheckedDatatype.
func (c *call) uncheckedBuffer(addr, count, handle int) datatype.Buffer {
	return datatype.Buffer{Addr: c.addr(addr), Count: c.int(count), Type: uncheckedDatatype(int32(c.int(handle)))}
}

// buffer reads an address, a count and a datatype through which data will move.
func (c *call) buffer(addr, count, handle int, addrName, countName, typeName string) datatype.Buffer {
	b := datatype.Buffer{Addr: c.addr(addr), Count: c.int(count), Type: lookUpDatatype(int32(c.int(handle)))}
	// One comparison catches NULL and MPI_IN_PLACE; small counts cannot overflow.
	if b.Type == nil || !b.Type.Committed() || b.Addr+1 <= 1 || uint(b.Count|b.Type.Size()) > math.MaxInt32 {
		// MPICH accepts a null or uncommitted datatype for an empty message.
		if b.Count == 0 && (b.Type != nil || c.int(handle) == abi.MPI_DATATYPE_NULL) {
			return datatype.Bytes(b.Addr, 0)
		}
		c.fail(checkBuffer(b, int32(c.int(handle)), addrName, countName, typeName))
	}
	return b
}

func checkBuffer(b datatype.Buffer, handle int32, addrName, countName, typeName string) error {
	switch {
	case b.Count < 0:
		return errs.Invalid(errs.Count, countName, b.Count, "must not be negative")
	case b.Type == nil:
		return datatypes.invalid(handle, typeName)
	case !b.Type.Committed():
		return errs.Invalid(errs.Type, typeName, handleText(handle), "must be committed with MPI_Type_commit first")
	case b.Type.Size() == 0:
		return nil
	case b.Count > math.MaxInt/b.Type.Size():
		return errs.Invalid(errs.Count, countName, b.Count, "the size in bytes must fit in 63 bits")
	case b.Addr == ^mem.Addr(0):
		return errs.Invalid(errs.Buffer, addrName, "MPI_IN_PLACE", "only collective operations accept that")
	}
	// MPI_BOTTOM is NULL too, but it goes with a datatype of absolute addresses.
	if lb, _ := b.Type.TrueExtent(); b.Addr == 0 && lb == 0 {
		return errs.Invalid(errs.Buffer, addrName, "NULL", "must be a valid address, since %s is %d", countName, b.Count)
	}
	return nil
}

package bind

import (
	"fmt"

	"gompi/capi/abi"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// arena hands out slices that last until its reset.
type arena[T any] struct{ taken []T }

// arenaKeeps is the most elements that an arena keeps between calls.
const arenaKeeps = 1 << 16

func (a *arena[T]) take(n int) []T {
	start := len(a.taken)
	if start+n > cap(a.taken) || a.taken == nil {
		a.taken, start = make([]T, 0, max(2*cap(a.taken), n)), 0
	}
	a.taken = a.taken[:start+n]
	return a.taken[start : start+n : start+n]
}

func (a *arena[T]) reset() {
	if cap(a.taken) > arenaKeeps {
		a.taken = nil
	}
	clear(a.taken)
	a.taken = a.taken[:0]
}

// scratch holds the arrays of calls that must not allocate.
type scratch struct {
	used     bool
	ints     arena[int]
	types    arena[*datatype.Type]
	requests arena[request.ID]
	statuses arena[request.Status]
}

func (s *scratch) reset() {
	s.used = false
	s.ints.reset()
	s.types.reset()
	s.requests.reset()
	s.statuses.reset()
}

// array is a C array argument whose elements take width bytes.
type array struct {
	c     *call
	at    mem.Addr
	width int
	name  string
}

func (c *call) array(i, width int, name string) array { return array{c, c.addr(i), width, name} }

func (a array) scratch() *scratch {
	a.c.scratch.used = true
	return &a.c.scratch
}

// holds checks that there is an array, and reports whether there are n > 0 elements to read.
func (a array) holds(n int) bool {
	if n > 0 && a.at == 0 {
		a.c.failNull(a.name)
	}
	return n > 0 && a.c.err == nil
}

func (a array) element(i int) string { return fmt.Sprintf("%s[%d]", a.name, i) }

func (a array) read(into []int) []int {
	if a.width == 8 {
		copy(into, mem.Slice[int](a.at, len(into)))
		return into
	}
	for i, v := range mem.Slice[int32](a.at, len(into)) {
		into[i] = int(v)
	}
	return into
}

// ints, bools, ranges and datatypes return new slices, which impl may keep.
func (a array) ints(n int) []int {
	if !a.holds(n) {
		return nil
	}
	return a.read(make([]int, n))
}

func (a array) bools(n int) []bool {
	values := a.ints(n)
	bools := make([]bool, len(values))
	for i, v := range values {
		bools[i] = v != 0
	}
	return bools
}

func (a array) ranges(n int) [][3]int {
	values := a.ints(3 * n)
	ranges := make([][3]int, len(values)/3)
	for i := range ranges {
		ranges[i] = [3]int(values[3*i:])
	}
	return ranges
}

func (a array) datatypes(n int) []*datatype.Type {
	values := a.ints(n)
	types := make([]*datatype.Type, len(values))
	for i, handle := range values {
		if types[i] = lookUpDatatype(int32(handle)); types[i] == nil {
			a.c.fail(datatypes.invalid(int32(handle), a.element(i)))
		}
	}
	return types
}

// uncheckedInts and uncheckedDatatypes serve collectives, which keep no slice
// and check for themselves: a null array becomes nil.
func (a array) uncheckedInts(n int) []int {
	if a.at == 0 || n == 0 {
		return nil
	}
	return a.read(a.scratch().ints.take(n))
}

func (a array) uncheckedDatatypes(n int) []*datatype.Type {
	if a.at == 0 || n == 0 {
		return nil
	}
	types := a.scratch().types.take(n)
	for i, handle := range mem.Slice[int32](a.at, n) {
		types[i] = uncheckedDatatype(handle)
	}
	return types
}

func (a array) requests(n int) []request.ID {
	if !a.holds(n) {
		return nil
	}
	ids := a.scratch().requests.take(n)
	for i, handle := range mem.Slice[int32](a.at, n) {
		var ok bool
		if ids[i], ok = lookUpRequest(handle); !ok {
			a.c.fail(invalidRequest(handle, a.element(i)))
		}
	}
	return ids
}

// statuses returns room for n statuses, or nil if the caller ignores them.
func (a array) statuses(n int) []request.Status {
	if a.at == abi.MPI_STATUSES_IGNORE || !a.holds(n) {
		return nil
	}
	return a.scratch().statuses.take(n)
}

// indices returns room for n indices.
func (a array) indices(n int) []int {
	if !a.holds(n) {
		return nil
	}
	return a.scratch().ints.take(n)
}

// first returns at most n elements; n may be MPI_UNDEFINED.
func first[T any](s []T, n int) []T { return s[:max(0, min(n, len(s)))] }

func (a array) storeInts(values []int) {
	if a.width == 8 {
		copy(mem.Slice[int](a.at, len(values)), values)
		return
	}
	storeEach(a, values, narrow)
}

func (a array) storeBools(values []bool) {
	storeEach(a, values, func(b bool) int32 { return int32(truth(b)) })
}

func (a array) storeDatatypes(types []*datatype.Type) { storeEach(a, types, datatypeHandle) }

func (a array) storeRequests(ids []request.ID) {
	out := mem.Slice[int32](a.at, len(ids))
	for i, id := range ids {
		out[i] = requestHandle(id)
	}
}

func storeEach[T any](a array, values []T, convert func(T) int32) {
	out := mem.Slice[int32](a.at, len(values))
	for i, v := range values {
		out[i] = convert(v)
	}
}

package bind

import (
	"fmt"

	"gompi/capi/abi"
	"gompi/impl/errs"
)

// A handle is laid out as in MPICH: two bits say whether it is null, predefined
// or made at run time, four give the kind of object, and the rest is an index.
const (
	indexMask     = 1<<26 - 1
	kindMask      = 0xf << 26
	predefinedBit = 1 << 30
	runTimeBit    = -1 << 31
)

// table maps the handles of one kind to objects.
type table[T any] struct {
	null     int32 // the null handle, which is just the kind bits
	nullName string
	noun     string
	class    errs.Class

	predefined [256]*T // by the handle's low byte
	known      [256]int32
	slots      []slot[T]
	freed      []int32 // a stack of indices
}

type slot[T any] struct {
	object *T
	uses   int // how many times the program was given the handle
}

// define gives an object a handle that mpi.h fixes.
func (t *table[T]) define(handle int32, object *T) {
	if handle&predefinedBit != 0 {
		t.predefined[byte(handle)], t.known[byte(handle)] = object, handle
		return
	}
	// The pair datatypes look like the first handles made at run time.
	for int(handle&indexMask) >= len(t.slots) {
		t.slots = append(t.slots, slot[T]{})
	}
	t.slots[handle&indexMask].object = object
}

// get returns nil unless the handle is live and of this kind.
func (t *table[T]) get(handle int32) *T {
	if t.known[byte(handle)] == handle {
		return t.predefined[byte(handle)]
	}
	if i := uint32(handle ^ t.null ^ runTimeBit); i < uint32(len(t.slots)) {
		return t.slots[i].object
	}
	return nil
}

// add returns a new handle for the object. Like MPICH, it reuses the one freed
// last; there are programs that keep a copy of a handle and depend on that.
func (t *table[T]) add(object *T) int32 {
	index := int32(len(t.slots))
	if last := len(t.freed) - 1; last >= 0 {
		index, t.freed = t.freed[last], t.freed[:last]
	} else if index > indexMask {
		panic(fmt.Sprintf("the program holds %d %s handles; free some", index, t.noun))
	} else {
		t.slots = append(t.slots, slot[T]{})
	}
	t.slots[index] = slot[T]{object, 1}
	return runTimeBit | t.null | index
}

// share gives the program an object whose last handle is at *handle, reusing that if it is live.
func (t *table[T]) share(object *T, handle *int32) int32 {
	if t.get(*handle) != object {
		*handle = t.add(object)
	} else if uses := t.uses(*handle); uses > 0 {
		t.slots[*handle&indexMask].uses++
	}
	return *handle
}

// uses is zero for a predefined handle.
func (t *table[T]) uses(handle int32) int {
	if handle&predefinedBit != 0 {
		return 0
	}
	return t.slots[handle&indexMask].uses
}

// release undoes one add or share, and reports whether it was the last.
func (t *table[T]) release(handle int32) bool {
	if t.uses(handle) == 0 {
		return false
	}
	s := &t.slots[handle&indexMask]
	if s.uses--; s.uses > 0 {
		return false
	}
	s.object = nil
	t.freed = append(t.freed, handle&indexMask)
	return true
}

// invalid explains why get has returned nil.
func (t *table[T]) invalid(handle int32, argument string) error {
	switch {
	case handle == t.null:
		return errs.Invalid(t.class, argument, t.nullName, "must be a valid %s", t.noun)
	case t.class == errs.Comm && (handle == abi.MPI_COMM_WORLD || handle == abi.MPI_COMM_SELF):
		return errs.Invalid(t.class, argument, "MPI_COMM_WORLD or MPI_COMM_SELF",
			"those exist only between MPI_Init and MPI_Finalize; in a session, use MPI_Comm_create_from_group")
	case handle&^indexMask == runTimeBit|t.null&kindMask && int(handle&indexMask) < len(t.slots):
		return errs.Invalid(t.class, argument, handleText(handle), "that %s has been freed", t.noun)
	}
	return errs.Invalid(t.class, argument, handleText(handle), "that is no %s handle", t.noun)
}

// check is get for an argument.
func (t *table[T]) check(c *call, handle int32, argument string) *T {
	object := t.get(handle)
	if object == nil {
		c.fail(t.invalid(handle, argument))
	}
	return object
}

func handleText(handle int32) string { return fmt.Sprintf("%#x", uint32(handle)) }

//go:build cgo && ibverbs

package ibverbs

// #include "library.h"
import "C"

import (
	"math"
	"sync/atomic"
)

// object keeps what libibverbs has freed from being used. The library itself
// would close a device that is in use, or a domain with address handles.
type object struct {
	parent   *object
	children atomic.Int32
	closed   atomic.Bool
}

// create runs a verb that makes child.
func (o *object) create(child *object, verb string, call func() C.int) error {
	o.children.Add(1)
	errno := C.int(C.EINVAL)
	if !o.closed.Load() {
		errno = call()
	}
	if child.parent = o; errno != 0 {
		o.children.Add(-1)
	}
	return failure(verb, errno)
}

// use runs a verb on o.
func (o *object) use(verb string, call func() C.int) error {
	if o.closed.Load() {
		return failure(verb, C.EINVAL)
	}
	return failure(verb, call())
}

// close runs the verb that frees o.
func (o *object) close(verb string, call func() C.int) error {
	if o.children.Load() > 0 {
		return failure(verb, C.EBUSY)
	}
	if o.closed.Swap(true) {
		return failure(verb, C.EINVAL)
	}
	if errno := call(); errno != 0 {
		o.closed.Store(false)
		return failure(verb, errno)
	}
	if o.parent != nil {
		o.parent.children.Add(-1)
	}
	return nil
}

// fits tells whether n can be a count or a length: 2 GiB less one is the most for both.
func fits(n int) bool { return uint(n) <= math.MaxInt32 }

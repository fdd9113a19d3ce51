// Package mem is the one place that turns addresses into Go values. It covers
// the user's buffers and the regions outside the Go heap that C code shares.
package mem

import "unsafe"

// Addr is an address that the garbage collector ignores. MPI passes small
// integers and displaced bases as pointers, which Go pointers may not hold.
type Addr uintptr

// Plus returns the address n bytes on; n may be negative.
func (a Addr) Plus(n int) Addr { return a + Addr(n) }

// Pointer returns a as a pointer. It must name real memory.
func (a Addr) Pointer() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&a)) }

// Bytes returns the n bytes at a.
func (a Addr) Bytes(n int) []byte { return Slice[byte](a, n) }

// At returns the T stored at a.
//
//go:nocheckptr
func At[T any](a Addr) *T { return (*T)(a.Pointer()) }

// Slice returns the n values at a. With n zero, a may be anything.
//
//go:nocheckptr
func Slice[T any](a Addr, n int) []T {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*T)(a.Pointer()), n)
}

// AddrOf returns the address of s's first element. It forces s onto the heap,
// where it stays put; the caller keeps s alive while the address is in use.
func AddrOf[T any](s []T) Addr { return Of(unsafe.SliceData(s)) }

// Of is AddrOf for a single value.
func Of[T any](p *T) Addr {
	if escape.never {
		escape.to = unsafe.Pointer(p)
	}
	return Addr(unsafe.Pointer(p))
}

// escape is never written. It only tells escape analysis that a pointer leaks.
var escape struct {
	never bool
	to    unsafe.Pointer
}

package mpitest

import (
	"runtime"
	"testing"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// Element is a Go type with a predefined datatype.
type Element interface {
	byte | int32 | int64 | int | uint64 | float32 | float64
}

// TypeOf returns the predefined datatype of T.
func TypeOf[T Element]() *datatype.Type {
	switch any(T(0)).(type) {
	case byte:
		return datatype.Byte
	case int32:
		return datatype.Int
	case int64, int:
		return datatype.Int64
	case uint64:
		return datatype.Uint64
	case float32:
		return datatype.Float
	}
	return datatype.Double
}

// Buffer describes all of values, and keeps them alive until the test ends: a
// datatype.Buffer alone does not hold the garbage collector off.
func Buffer[T Element](t testing.TB, values []T) datatype.Buffer {
	return Typed(t, values, len(values), TypeOf[T]())
}

// Typed is Buffer for count items of any datatype, laid over values.
func Typed[T any](t testing.TB, values []T, count int, layout *datatype.Type) datatype.Buffer {
	t.Cleanup(func() { runtime.KeepAlive(values) })
	return datatype.Buffer{Addr: mem.AddrOf(values), Count: count, Type: layout}
}

// Check ends the calling rank and fails the test if err is not nil.
func Check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatalf("unexpected %v: %v", errs.ClassOf(err), err)
	}
}

// WantClass fails the test unless err has the given class.
func WantClass(t testing.TB, err error, class errs.Class) {
	if got := errs.ClassOf(err); got != class {
		t.Helper()
		t.Errorf("got %v (%v), want %v", got, err, class)
	}
}

// Command capi is built with -buildmode=c-shared into libgompi.so; lib.mk has
// the recipe. MPI's C functions are in native/, and the Go behind them in bind/.
package main

//go:generate go run ./gen -root ..

/*
#include <stdio.h>
extern char **environ;
extern int *const MPI_UNWEIGHTED, *const MPI_WEIGHTS_EMPTY;
extern int MPII_standard_abi;

static void *standard_abi(void) { return &MPII_standard_abi; }
static void *unweighted(void) { return MPI_UNWEIGHTED; }
static void *weights_empty(void) { return MPI_WEIGHTS_EMPTY; }
static char **current_environ(void) { return environ; }
static void unbuffer_stdout(void) { fflush(stdout); setvbuf(stdout, NULL, _IONBF, 0); }
*/
import "C"

import (
	"unsafe"

	"gompi/capi/bind"
	"gompi/impl/mem"
)

func init() {
	bind.Start(bind.Host{
		Lane:           laneState(),
		Unweighted:     mem.Addr(uintptr(C.unweighted())),
		WeightsEmpty:   mem.Addr(uintptr(C.weights_empty())),
		StandardABI:    mem.Addr(uintptr(C.standard_abi())),
		CallUser:       callUser,
		Environ:        environ,
		Joined:         joined,
		Leaving:        leaving,
		WorldChanged:   worldChanged,
		WatchExit:      watchExit,
		Checkpoints:    checkpointHost,
		StartDetached:  startDetached,
		CallStack:      callStack,
		Resolve:        resolve,
		Backtraces:     backtraces{},
		UnbufferStdout: func() { C.unbuffer_stdout() },
	})
}

// environ reads C's environment. The runtime has only the one that
// native/runtime.c makes up for it.
func environ() []string {
	var all []string
	for p := C.current_environ(); p != nil && *p != nil; p = (**C.char)(unsafe.Add(unsafe.Pointer(p), unsafe.Sizeof(*p))) {
		all = append(all, C.GoString(*p))
	}
	return all
}

func main() {}

// Package guest is the Go side of keeping the runtime out of the program's
// way. The C side is native/runtime.c.
//
// Its assembly also holds the library's entry point, which lib.mk puts in place
// of the runtime's. It starts nothing: it only fills in struct gompi_runtime.
package guest

import "runtime"

// spareProcs are for the collector and for gompi's own goroutines.
// native/runtime.c starts the runtime with enough for one thread.
const spareProcs = 4

// Admit readies the runtime for the calling thread, which is one of threads
// living ones that call Go. Calls must not overlap.
func Admit(threads int) {
	growStack()
	// A thread keeps its P while it computes or sleeps, since the runtime's
	// monitor hardly runs. Each change stops the world, so leave room.
	if runtime.GOMAXPROCS(0) < threads+spareProcs {
		runtime.GOMAXPROCS(threads + threads/2 + spareProcs)
	}
}

// growStack makes the goroutine's stack as large as a C thread's, without
// touching it, because the program's signal handlers run on it.
func growStack()

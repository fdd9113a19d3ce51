package main

/*
#include <stdlib.h>
#include "native/crash.h"
#include "native/report.h"
#include "native/resolver.h"
#include "native/stack.h"
#include "native/traceback.h"

static void *traceback_hook(void) { return gompi_go_traceback; }
static void *context_hook(void) { return gompi_go_context; }
static void *symbolizer_hook(void) { return gompi_go_symbolizer; }
*/
import "C"

import (
	"runtime"
	"time"
	"unsafe"

	"gompi/impl/callstack"
	"gompi/impl/param"
)

// callStackDepth bounds the time that callStack takes. It is ample for gompi's own frames, a profiler's and the caller's.
const callStackDepth = 10

func callStack() callstack.Stack {
	stack := make(callstack.Stack, callStackDepth)
	return stack[:C.gompi_call_stack((*C.uintptr_t)(unsafe.Pointer(&stack[0])), callStackDepth)]
}

func resolve(gompi, option, request string, room int, timeout time.Duration) string {
	room += C.GOMPI_REPLY_BYTES
	cGompi, cOption, cRequest, reply := C.CString(gompi), C.CString(option), C.CString(request), (*C.char)(C.malloc(C.size_t(room)))
	defer func() {
		for _, p := range []*C.char{cGompi, cOption, cRequest, reply} {
			C.free(unsafe.Pointer(p))
		}
	}()
	n := C.gompi_resolve(cGompi, cOption, cRequest, C.size_t(len(request)), reply, C.size_t(room), C.int(timeout.Milliseconds()))
	return C.GoStringN(reply, C.int(n))
}

// backtraces implements bind.Backtraces.
type backtraces struct{}

func (backtraces) Enable(resolver, prefix, job string, rank int, settings param.Backtraces) {
	C.gompi_enable_reports(C.CString(resolver), C.CString(prefix), C.CString(job), C.int(rank), C.int(settings.BacktraceTimeout.Milliseconds()))
	C.gompi_watch_crashes()
	var context unsafe.Pointer
	if settings.BacktraceInGo { // with this hook the runtime does more in every crossing
		context = C.context_hook()
	}
	runtime.SetCgoTraceback(0, C.traceback_hook(), context, C.symbolizer_hook())
}

func (backtraces) Report(reason string, status int32) bool {
	text := C.CString(reason)
	defer C.free(unsafe.Pointer(text))
	return bool(C.gompi_report(text, C.int(status), C.GOMPI_FROM_CALL, nil))
}

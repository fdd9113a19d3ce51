package main

/*
#include "native/crossing.h"
#include "native/exit.h"
#include "native/refusal.h"
#include "native/runtime.h"
*/
import "C"

import (
	"gompi/capi/bind"
	"gompi/capi/guest"
	"gompi/impl/mem"
)

// Naming the variable here lets package guest's assembly link against it.
var _ = &C.gompi_runtime

// gompi_enter_go carries every MPI call into Go.
//
//export gompi_enter_go
func gompi_enter_go(function C.int, words, reaction C.uintptr_t) C.int {
	if bind.Dispatch(int(function), mem.Addr(words), mem.Addr(reaction)) {
		return 1
	}
	return 0
}

// gompi_admit_to_go precedes a thread's first gompi_enter_go.
//
//export gompi_admit_to_go
func gompi_admit_to_go(threads C.int) { guest.Admit(int(threads)) }

// callUser is the only way from Go into the program's code.
func callUser(function, words mem.Addr) int32 {
	return int32(C.gompi_call_user(C.uintptr_t(function), C.uintptr_t(words)))
}

func joined(rank, launcher int) { C.gompi_note_joined(C.int(rank), C.int(launcher)) }

func leaving() { C.gompi_note_leaving() }

func worldChanged(initialized, finalized bool) {
	C.gompi_note_world(C.bool(initialized), C.bool(finalized))
}

func watchExit() { C.gompi_watch_exit() }

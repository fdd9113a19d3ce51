package main

// #include "native/crossing.h"
import "C"

import (
	"gompi/capi/bind"
	"gompi/impl/mem"
)

// gompi_enter_go is the only Go function that C calls.
//
//export gompi_enter_go
func gompi_enter_go(function C.int, words, reaction C.uintptr_t) C.int {
	if bind.Dispatch(int(function), mem.Addr(words), mem.Addr(reaction)) {
		return 1
	}
	return 0
}

// callUser is the only way from Go into the program's code.
func callUser(function, words mem.Addr) int32 {
	return int32(C.gompi_call_user(C.uintptr_t(function), C.uintptr_t(words)))
}

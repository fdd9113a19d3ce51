package main

/*
#include <stdlib.h>
#include "native/detach.h"
*/
import "C"

import (
	"syscall"
	"unsafe"
)

func startDetached(file, argument string, fd, fdThere int) error {
	cFile, cArgument := C.CString(file), C.CString(argument)
	defer C.free(unsafe.Pointer(cFile))
	defer C.free(unsafe.Pointer(cArgument))
	if errno := C.gompi_start_detached(cFile, cArgument, C.int(fd), C.int(fdThere)); errno != 0 {
		return syscall.Errno(errno)
	}
	return nil
}

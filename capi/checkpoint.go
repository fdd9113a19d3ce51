package main

/*
#include <stdio.h>
#include "native/checkpoint_signals.h"
*/
import "C"

import (
	"time"

	"gompi/impl/protocol/ckpt"
)

func checkpointHost(grace time.Duration) ckpt.Host {
	C.gompi_take_checkpoint_signals(C.int64_t(grace))
	return ckpt.Host{
		Flush:    func() { C.fflush(nil) },
		Asked:    func() bool { return bool(C.gompi_checkpoint_asked()) },
		Stopping: func() bool { return bool(C.gompi_stop_asked()) },
		Stop:     func() { C.gompi_stop() },
		Release:  func() { C.gompi_release_checkpoint_signals() },
	}
}

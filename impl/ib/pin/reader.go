package pin

/*
#cgo CFLAGS: -Wall -Werror
#cgo LDFLAGS: -pthread
#include <sys/auxv.h>
#include "reader.h"
*/
import "C"

import (
	"fmt"
	"sync/atomic"

	"gompi/impl/mem"
)

// reader is the Go end of the thread in reader.c.
type reader struct {
	shared *C.struct_pin_reader
	taken  uint32
}

func startReader(faults int) (*reader, error) {
	shared, err := C.pin_start_reader(C.int(faults))
	if shared == nil {
		return nil, fmt.Errorf("its thread cannot start (%w)", err)
	}
	return &reader{shared: shared}, nil
}

func (r *reader) stop() { C.pin_stop_reader(r.shared) }

// turn is odd while events may have been read that next does not have yet.
func (r *reader) turn() uint32 { return atomic.LoadUint32((*uint32)(&r.shared.turn)) }

func (r *reader) added() uint32 { return atomic.LoadUint32((*uint32)(&r.shared.added)) }

// next takes the oldest event. If that was overwritten, it says that everything was unmapped.
func (r *reader) next() (gone span, unmapped, found bool) {
	if r.taken == r.added() {
		return span{}, false, false
	}
	event := &r.shared.ring[r.taken%C.PIN_EVENTS]
	gone = span{mem.Addr(atomic.LoadUint64((*uint64)(&event.start))), mem.Addr(atomic.LoadUint64((*uint64)(&event.end)))}
	unmapped = atomic.LoadUint64((*uint64)(&event.unmapped)) != 0
	if added := r.added(); added-r.taken >= C.PIN_EVENTS {
		r.taken = added
		return everything, true, true
	}
	r.taken++
	return gone, unmapped, true
}

// programHeaders asks the C library, since the runtime in libgompi gets only a part of the auxiliary vector.
func programHeaders() (at mem.Addr, count int) {
	return mem.Addr(C.getauxval(C.AT_PHDR)), int(C.getauxval(C.AT_PHNUM))
}

//go:build cgo && ibverbs

package ibverbs

/*
#cgo noescape ibverbs_poll
#cgo nocallback ibverbs_poll
#cgo noescape ibverbs_post_receives
#cgo nocallback ibverbs_post_receives
#include "library.h"
*/
import "C"

import (
	"math"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// C reads receives and writes completions in place. These compile only while the layouts agree.
var (
	_ [unsafe.Sizeof(verbs.Receive{})]byte            = [C.sizeof_struct_ibverbs_receive]byte{}
	_ [unsafe.Sizeof(verbs.Completion{})]byte         = [C.sizeof_struct_ibverbs_completion]byte{}
	_ [unsafe.Offsetof(verbs.Span{}.N) + 8]byte       = [unsafe.Offsetof(C.struct_ibverbs_receive{}.length)]byte{}
	_ [unsafe.Offsetof(verbs.Span{}.Key) + 8]byte     = [unsafe.Offsetof(C.struct_ibverbs_receive{}.key)]byte{}
	_ [unsafe.Offsetof(verbs.Completion{}.Pair)]byte  = [unsafe.Offsetof(C.struct_ibverbs_completion{}.pair)]byte{}
	_ [unsafe.Offsetof(verbs.Completion{}.Bytes)]byte = [unsafe.Offsetof(C.struct_ibverbs_completion{}.bytes)]byte{}
)

// outcome returns a bare errno, since a full queue is no reason to allocate.
func outcome(batch C.struct_ibverbs_batch) (int, error) {
	if batch.error != 0 {
		return int(batch.count), unix.Errno(batch.error)
	}
	return int(batch.count), nil
}

type completionQueue struct {
	object
	device     *device
	handle     *C.struct_ibv_cq
	channel    *C.struct_ibv_comp_channel
	descriptor int
}

func (d *device) NewCompletionQueue(depth int) (verbs.CompletionQueue, error) {
	q := &completionQueue{device: d}
	if err := d.create(&q.object, "ibv_create_cq", func() C.int { return q.open(depth) }); err != nil {
		return nil, err
	}
	return q, nil
}

func (q *completionQueue) open(depth int) (errno C.int) {
	if !fits(depth) {
		return C.EINVAL
	}
	var channel *C.struct_ibv_comp_channel
	if errno = C.ibverbs_new_channel(q.device.cross(), q.device.context, &channel); errno != 0 {
		return errno
	}
	var handle *C.struct_ibv_cq
	if unix.SetNonblock(int(channel.fd), true) != nil {
		errno = C.EBADF
	} else {
		errno = C.ibverbs_new_queue(q.device.cross(), channel, C.int(depth), &handle)
	}
	if errno != 0 {
		C.ibverbs_close_channel(q.device.cross(), channel)
		return errno
	}
	q.handle, q.channel, q.descriptor = handle, channel, int(channel.fd)
	return 0
}

func (q *completionQueue) Poll(into []verbs.Completion) (int, error) {
	if q.closed.Load() {
		return 0, unix.EINVAL
	}
	q.device.cross()
	first := (*C.struct_ibverbs_completion)(unsafe.Pointer(unsafe.SliceData(into)))
	return outcome(C.ibverbs_poll(q.handle, first, C.int(min(len(into), math.MaxInt32))))
}

func (q *completionQueue) Notify() error {
	return q.use("ibv_req_notify_cq", func() C.int {
		q.device.cross()
		return C.ibverbs_notify(q.handle)
	})
}

func (q *completionQueue) Descriptor() int { return q.descriptor }

func (q *completionQueue) Acknowledge() {
	if !q.closed.Load() {
		C.ibverbs_acknowledge(q.device.cross(), q.channel)
	}
}

func (q *completionQueue) Close() error {
	return q.close("ibv_destroy_cq", func() C.int {
		errno := C.ibverbs_close_queue(q.device.cross(), q.handle)
		if errno == 0 {
			C.ibverbs_close_channel(q.device.cross(), q.channel) // fails only while a queue uses it
		}
		return errno
	})
}

type sharedQueue struct {
	object
	device *device
	handle *C.struct_ibv_srq
}

func (d *domain) NewSharedQueue(depth int) (verbs.SharedQueue, error) {
	var handle *C.struct_ibv_srq
	s := &sharedQueue{device: d.device}
	if err := d.create(&s.object, "ibv_create_srq", func() C.int {
		if !fits(depth) {
			return C.EINVAL
		}
		shape := C.struct_ibv_srq_init_attr{attr: C.struct_ibv_srq_attr{max_wr: C.uint32_t(depth), max_sge: 1}}
		return C.ibverbs_new_shared(d.device.cross(), d.handle, &shape, &handle)
	}); err != nil {
		return nil, err
	}
	s.handle = handle
	return s, nil
}

func (s *sharedQueue) PostReceives(buffers []verbs.Receive) (int, error) {
	if s.closed.Load() {
		return 0, unix.EINVAL
	}
	return s.device.postReceives(nil, s.handle, buffers)
}

func (s *sharedQueue) Close() error {
	return s.close("ibv_destroy_srq", func() C.int { return C.ibverbs_close_shared(s.device.cross(), s.handle) })
}

func (d *device) postReceives(pair *C.struct_ibv_qp, shared *C.struct_ibv_srq, buffers []verbs.Receive) (int, error) {
	valid := slices.IndexFunc(buffers, func(b verbs.Receive) bool { return !fits(b.Span.N) })
	if valid < 0 {
		valid = len(buffers)
	}
	d.cross()
	first := (*C.struct_ibverbs_receive)(unsafe.Pointer(unsafe.SliceData(buffers)))
	posted, err := outcome(C.ibverbs_post_receives(pair, shared, first, C.int(min(valid, math.MaxInt32))))
	if err == nil && posted < len(buffers) {
		err = unix.EINVAL
	}
	return posted, err
}

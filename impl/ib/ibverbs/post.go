//go:build cgo && ibverbs

package ibverbs

/*
#cgo noescape ibverbs_post
#cgo nocallback ibverbs_post
#include "library.h"
*/
import "C"

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// reserveBatch makes room to post a whole send queue in one call.
func (d *device) reserveBatch(depth int) {
	d.posting.Lock()
	defer d.posting.Unlock()
	if depth >= len(d.batch) {
		d.batch = make([]C.struct_ibverbs_work, depth+1)
	}
}

func (p *pair) PostReceives(buffers []verbs.Receive) (int, error) {
	if p.closed.Load() || p.shared || p.state.Load() == C.IBV_QPS_RESET {
		return 0, unix.EINVAL
	}
	return p.device.postReceives(p.handle, nil, buffers)
}

func (p *pair) Post(work []verbs.Work) (posted int, err error) {
	if state := p.state.Load(); p.closed.Load() || state != C.IBV_QPS_RTS && state != C.IBV_QPS_ERR {
		return 0, unix.EINVAL
	}
	d := p.device
	d.posting.Lock()
	defer d.posting.Unlock()
	for posted < len(work) && err == nil {
		n := 0
		for n < len(d.batch) && posted+n < len(work) && p.flatten(&work[posted+n], &d.batch[n]) {
			n++
		}
		if n == 0 {
			return posted, unix.EINVAL
		}
		d.cross()
		n, err = outcome(C.ibverbs_post(p.handle, &d.batch[0], C.int(n)))
		posted += n
	}
	return posted, err
}

// flatten refuses work that a driver would crash on, or take for something else.
func (p *pair) flatten(w *verbs.Work, flat *C.struct_ibverbs_work) (valid bool) {
	*flat = C.struct_ibverbs_work{
		id: C.uint64_t(w.ID), at: C.uint64_t(w.Local.At), length: C.uint64_t(w.Local.N), key: C.uint32_t(w.Local.Key),
		remote: C.uint64_t(w.Remote), remote_key: C.uint32_t(w.RemoteKey), operand: C.uint64_t(w.Operand), swap: C.uint64_t(w.Swap),
	}
	if w.Signalled {
		flat.flags |= C.IBV_SEND_SIGNALED
	}
	if w.Inline {
		if w.Operation != verbs.Send && w.Operation != verbs.Write || w.Local.N > p.maxInline {
			return false
		}
		flat.flags |= C.IBV_SEND_INLINE
	}
	if !fits(w.Local.N) || p.datagram && w.Operation != verbs.Send {
		return false
	}
	switch w.Operation {
	case verbs.Send:
		if flat.opcode = C.IBV_WR_SEND; p.datagram {
			to, ours := w.To.(*addressHandle)
			if !ours || to.closed.Load() {
				return false
			}
			flat.address, flat.number, flat.queue_key = address(to.handle), C.uint32_t(w.Number), C.uint32_t(w.QueueKey)
		}
	case verbs.Write:
		flat.opcode = C.IBV_WR_RDMA_WRITE
	case verbs.Read:
		flat.opcode = C.IBV_WR_RDMA_READ
	case verbs.FetchAdd:
		flat.opcode = C.IBV_WR_ATOMIC_FETCH_AND_ADD
	case verbs.CompareSwap:
		flat.opcode = C.IBV_WR_ATOMIC_CMP_AND_SWP
	case verbs.Bind:
		window, ourWindow := w.Window.(*window)
		region, ourRegion := w.Region.(*region)
		if !ourWindow || !ourRegion || window.closed.Load() || region.closed.Load() {
			return false
		}
		flat.opcode, flat.window, flat.region, flat.access = C.IBV_WR_BIND_MW, address(window.handle), address(region.handle), C.uint32_t(w.Access)
	case verbs.Invalidate:
		flat.opcode = C.IBV_WR_LOCAL_INV
	default:
		return false
	}
	return true
}

func address[T any](handle *T) C.uintptr_t { return C.uintptr_t(uintptr(unsafe.Pointer(handle))) }

//go:build cgo && ibverbs

package ibverbs

// #include "library.h"
import "C"

import (
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"gompi/impl/ib/verbs"
)

type pair struct {
	object
	device           *device
	handle           *C.struct_ibv_qp
	number           uint32
	maxInline        int
	datagram, shared bool
	// state is the last one asked for. Drivers post without looking at it, and
	// what the adapter then does with work that came too early is not defined.
	state atomic.Uint32
}

func (d *domain) NewPair(config verbs.PairConfig) (verbs.Pair, error) {
	p := &pair{device: d.device, datagram: config.Datagram, shared: config.Shared != nil}
	if err := d.create(&p.object, "ibv_create_qp", func() C.int { return p.open(d, config) }); err != nil {
		return nil, err
	}
	d.device.reserveBatch(config.SendDepth)
	return p, nil
}

func (p *pair) open(d *domain, config verbs.PairConfig) C.int {
	queue, ours := config.Completions.(*completionQueue)
	if !ours || queue.device != p.device || queue.closed.Load() || !fits(config.SendDepth) || !fits(config.ReceiveDepth) || !fits(config.Inline) {
		return C.EINVAL
	}
	shape := C.struct_ibv_qp_init_attr{send_cq: queue.handle, recv_cq: queue.handle, qp_type: C.IBV_QPT_RC}
	shape.cap.max_send_wr, shape.cap.max_send_sge = C.uint32_t(config.SendDepth), 1
	if p.datagram {
		shape.qp_type = C.IBV_QPT_UD
	}
	if p.shared {
		shared, ours := config.Shared.(*sharedQueue)
		if !ours || shared.device != p.device || shared.closed.Load() {
			return C.EINVAL
		}
		shape.srq = shared.handle
	} else {
		shape.cap.max_recv_wr, shape.cap.max_recv_sge = C.uint32_t(config.ReceiveDepth), 1
	}
	// No verb tells how much may be inline, and drivers refuse too much with various errors.
	for inline := config.Inline; ; inline = lessInline(inline) {
		var handle *C.struct_ibv_qp
		trial := shape
		trial.cap.max_inline_data = C.uint32_t(inline)
		errno := C.ibverbs_new_pair(p.device.cross(), d.handle, &trial, &handle)
		if errno == 0 {
			p.handle, p.number, p.maxInline = handle, uint32(handle.qp_num), min(config.Inline, int(trial.cap.max_inline_data))
		}
		if errno == 0 || inline == 0 {
			return errno
		}
	}
}

// lessInline returns the next size to try, a quarter less. No adapter takes more than 1 KiB.
func lessInline(n int) int {
	if n <= 16 {
		return 0
	}
	return min(n*3/4&^7, 1024)
}

func (p *pair) Number() uint32 { return p.number }
func (p *pair) MaxInline() int { return p.maxInline }

// modify moves the pair to a.qp_state, and sets the fields of mask.
func (p *pair) modify(a *C.struct_ibv_qp_attr, mask C.int, valid bool) error {
	return p.use("ibv_modify_qp", func() C.int {
		if !valid {
			return C.EINVAL
		}
		errno := C.ibverbs_modify(p.device.cross(), p.handle, a, mask|C.IBV_QP_STATE)
		if errno == 0 {
			p.state.Store(a.qp_state)
		}
		return errno
	})
}

// Init uses the first partition key, which is the fabric's default one.
func (p *pair) Init(port int, access verbs.Access, queueKey uint32) error {
	a := C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_INIT, port_num: C.uint8_t(port), qkey: C.uint32_t(queueKey)}
	a.qp_access_flags = C.uint(access & (verbs.RemoteWrite | verbs.RemoteRead | verbs.RemoteAtomic))
	mask := C.int(C.IBV_QP_ACCESS_FLAGS)
	if p.datagram {
		mask = C.IBV_QP_QKEY
	}
	return p.modify(&a, mask|C.IBV_QP_PKEY_INDEX|C.IBV_QP_PORT, port >= 1 && port <= p.device.limits.Ports)
}

const packetNumbers = 1<<24 - 1

func (p *pair) ReadyToReceive(peer verbs.Peer) error {
	a := C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_RTR}
	if p.datagram {
		return p.modify(&a, 0, true)
	}
	var err error
	if a.ah_attr, err = p.device.route(peer.Path); err != nil {
		return err
	}
	a.path_mtu = uint32(bits.Len(uint(peer.MTU)) - 8) // IBV_MTU_256 is 1
	a.dest_qp_num, a.rq_psn = C.uint32_t(peer.Number), C.uint32_t(peer.FirstPacket&packetNumbers)
	a.max_dest_rd_atomic, a.min_rnr_timer = C.uint8_t(peer.Reads), C.uint8_t(peer.NotReadyTimer)
	const mask = C.IBV_QP_AV | C.IBV_QP_PATH_MTU | C.IBV_QP_DEST_QPN | C.IBV_QP_RQ_PSN | C.IBV_QP_MAX_DEST_RD_ATOMIC | C.IBV_QP_MIN_RNR_TIMER
	validMTU := peer.MTU >= 256 && peer.MTU <= 4096 && peer.MTU&(peer.MTU-1) == 0
	return p.modify(&a, mask, validMTU && uint(peer.Reads) <= math.MaxUint8 && peer.NotReadyTimer < 32)
}

func (p *pair) ReadyToSend(s verbs.Sending) error {
	a := C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_RTS, sq_psn: C.uint32_t(s.FirstPacket & packetNumbers)}
	if p.datagram {
		return p.modify(&a, C.IBV_QP_SQ_PSN, true)
	}
	a.timeout, a.retry_cnt, a.rnr_retry = C.uint8_t(s.Timeout), C.uint8_t(s.Retries), C.uint8_t(s.NotReadyRetries)
	a.max_rd_atomic = C.uint8_t(s.Reads)
	const mask = C.IBV_QP_SQ_PSN | C.IBV_QP_TIMEOUT | C.IBV_QP_RETRY_CNT | C.IBV_QP_RNR_RETRY | C.IBV_QP_MAX_QP_RD_ATOMIC
	return p.modify(&a, mask, s.Timeout < 32 && s.Retries <= 7 && s.NotReadyRetries <= 7 && uint(s.Reads) <= math.MaxUint8)
}

func (p *pair) Fail() error { return p.modify(&C.struct_ibv_qp_attr{qp_state: C.IBV_QPS_ERR}, 0, true) }

func (p *pair) Attach(group verbs.GID, lid uint16) error {
	return p.use("ibv_attach_mcast", func() C.int {
		return C.ibverbs_attach(p.device.cross(), p.handle, (*C.union_ibv_gid)(unsafe.Pointer(&group)), C.uint16_t(lid))
	})
}

func (p *pair) Detach(group verbs.GID, lid uint16) error {
	return p.use("ibv_detach_mcast", func() C.int {
		return C.ibverbs_detach(p.device.cross(), p.handle, (*C.union_ibv_gid)(unsafe.Pointer(&group)), C.uint16_t(lid))
	})
}

func (p *pair) Close() error {
	return p.close("ibv_destroy_qp", func() C.int { return C.ibverbs_close_pair(p.device.cross(), p.handle) })
}

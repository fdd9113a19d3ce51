//go:build cgo && ibverbs

package ibverbs

// #include "library.h"
import "C"

import (
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

type device struct {
	object
	library    *C.ibverbs_library
	context    *C.struct_ibv_context
	descriptor int
	folder     string // in sysfs
	limits     verbs.Limits
	calls      atomic.Int64

	// One batch serves all pairs, so that memory does not grow with their number.
	posting sync.Mutex
	batch   []C.struct_ibverbs_work
}

func open(library *C.ibverbs_library, found *C.struct_ibv_device) (verbs.Device, error) {
	var context *C.struct_ibv_context
	if errno := C.ibverbs_open(library, found, &context); errno != 0 {
		return nil, failure("ibv_open_device", errno)
	}
	d := &device{library: library, context: context, descriptor: int(context.async_fd), folder: C.GoString(&found.ibdev_path[0])}
	err := unix.SetNonblock(d.descriptor, true)
	if err == nil {
		err = d.queryLimits()
	}
	if err != nil {
		_ = d.Close() // the first error says more
		return nil, err
	}
	return d, nil
}

// cross counts a call into C, and returns the library to call.
func (d *device) cross() *C.ibverbs_library {
	d.calls.Add(1)
	return d.library
}

func (d *device) queryLimits() error {
	var a C.struct_ibv_device_attr
	var paging C.struct_ibv_odp_caps
	if errno := C.ibverbs_query_device(d.cross(), d.context, &a, &paging); errno != 0 {
		return failure("ibv_query_device", errno)
	}
	const pagedWork = C.IBV_ODP_SUPPORT_SEND | C.IBV_ODP_SUPPORT_WRITE
	d.limits = verbs.Limits{
		Emulated:    d.isEmulated(uint32(a.vendor_id)),
		ForkUnsafe:  C.ibverbs_fork_is_safe(d.cross()) == 0,
		Ports:       int(a.phys_port_cnt),
		Pairs:       int(a.max_qp),
		QueueDepth:  int(a.max_qp_wr),
		Completions: int(a.max_cqe),
		RegionBytes: uint64(a.max_mr_size),
		Reads:       int(min(a.max_qp_rd_atom, a.max_qp_init_rd_atom, math.MaxUint8)),
		Windows:     a.device_cap_flags&(C.IBV_DEVICE_MEM_WINDOW_TYPE_2A|C.IBV_DEVICE_MEM_WINDOW_TYPE_2B) != 0 && d.context.ops.alloc_mw != nil,
		OnDemand:    paging.general_caps&C.IBV_ODP_SUPPORT != 0 && paging.per_transport_caps.rc_odp_caps&pagedWork == pagedWork,
		Atomics:     a.atomic_cap != C.IBV_ATOMIC_NONE,
	}
	if a.max_srq > 0 {
		d.limits.SharedDepth = int(a.max_srq_wr)
	}
	if a.max_mcast_grp > 0 {
		d.limits.MulticastPairs = int(a.max_mcast_qp_attach)
	}
	return nil
}

// isEmulated does not go by the name, which is the administrator's choice. Older
// kernels give rxe no vendor, but it has always had the attribute "parent".
func (d *device) isEmulated(vendor uint32) bool {
	const rxe, siw = 0xffffff, 0x626d74
	return vendor == rxe || vendor == siw || d.attribute("parent") != ""
}

// attribute reads a file of the device in sysfs. One that cannot be read is empty.
func (d *device) attribute(name string) string {
	text, _ := os.ReadFile(d.folder + "/" + name)
	return strings.TrimSpace(string(text))
}

func (d *device) Limits() verbs.Limits { return d.limits }
func (d *device) Descriptor() int      { return d.descriptor }
func (d *device) Calls() int           { return int(d.calls.Load()) }

func (d *device) Close() error {
	return d.close("ibv_close_device", func() C.int { return C.ibverbs_close(d.cross(), d.context) })
}

func (d *device) queryPort(number int) (a C.struct_ibv_port_attr, err error) {
	if number < 1 || number > d.limits.Ports || d.closed.Load() {
		return a, failure("ibv_query_port", C.EINVAL)
	}
	err = failure("ibv_query_port", C.ibverbs_query_port(d.cross(), d.context, C.uint8_t(number), &a))
	return a, err
}

func (d *device) Port(number int) (verbs.Port, error) {
	a, err := d.queryPort(number)
	if err != nil {
		return verbs.Port{}, err
	}
	port := verbs.Port{
		Active:   a.state == C.IBV_PORT_ACTIVE || a.state == C.IBV_PORT_ACTIVE_DEFER,
		State:    stateName(int(a.state)),
		Ethernet: a.link_layer == C.IBV_LINK_LAYER_ETHERNET,
		LID:      uint16(a.lid),
		MTU:      128 << a.active_mtu,
		Gigabits: gigabits(uint8(a.active_width), uint8(a.active_speed)),
	}
	// A path names its source in 8 bits, so later entries are of no use.
	for index := range min(int(a.gid_tbl_len), math.MaxUint8+1) {
		var entry C.struct_ibverbs_gid
		// Entries that are empty, or of another network namespace, fail in several ways.
		if C.ibverbs_query_gid(d.cross(), d.context, C.uint8_t(number), C.int(index), &entry) != 0 {
			continue
		}
		gid, v2 := verbs.GID(entry.gid), entry._type == C.IBVERBS_GID_ROCE_V2
		if gid == (verbs.GID{}) || gid == (verbs.GID{0xfe, 0x80}) || !port.Ethernet && [8]byte(gid[8:]) == [8]byte{} {
			continue
		}
		if d.library.query_gid_ex == nil {
			v2 = d.attribute(fmt.Sprintf("ports/%d/gid_attrs/types/%d", number, index)) == "RoCE v2"
		}
		port.GIDs = append(port.GIDs, verbs.GIDEntry{Index: index, GID: gid, RoCEv2: v2})
	}
	return port, nil
}

func stateName(state int) string {
	switch state {
	case C.IBV_PORT_DOWN:
		return "down"
	case C.IBV_PORT_INIT:
		return "initializing"
	case C.IBV_PORT_ARMED:
		return "armed"
	case C.IBV_PORT_ACTIVE, C.IBV_PORT_ACTIVE_DEFER:
		return "active"
	}
	return fmt.Sprint("in state ", state)
}

// gigabits decodes a link's width and the speed of a lane, from SDR to NDR.
func gigabits(width, speed uint8) float64 {
	return map[uint8]float64{1: 1, 2: 4, 4: 8, 8: 12, 16: 2}[width] *
		map[uint8]float64{1: 2.5, 2: 5, 4: 10, 8: 10, 16: 14, 32: 25, 64: 50, 128: 100}[speed]
}

// hopLimit becomes the time to live of RoCE v2 packets, which routers count down.
const hopLimit = 64

func (d *device) route(path verbs.Path) (a C.struct_ibv_ah_attr, err error) {
	if path.Port < 1 || path.Port > d.limits.Ports || uint(path.GIDIndex) > math.MaxUint8 || path.ServiceLevel > 15 {
		return a, fmt.Errorf("a path from port %d with GID index %d and service level %d: %w", path.Port, path.GIDIndex, path.ServiceLevel, unix.EINVAL)
	}
	if !path.Global && path.GID != (verbs.GID{}) {
		// A virtual function may share its LID, and then needs the GID even on InfiniBand.
		port, err := d.queryPort(path.Port)
		if err != nil {
			return a, err
		}
		path.Global = port.link_layer != C.IBV_LINK_LAYER_ETHERNET && port.flags&C.IBV_QPF_GRH_REQUIRED != 0
	}
	a.port_num, a.dlid, a.sl = C.uint8_t(path.Port), C.uint16_t(path.LID), C.uint8_t(path.ServiceLevel)
	if path.Global {
		a.is_global = 1
		*(*verbs.GID)(unsafe.Pointer(&a.grh.dgid)) = path.GID
		a.grh.sgid_index, a.grh.hop_limit, a.grh.traffic_class = C.uint8_t(path.GIDIndex), hopLimit, C.uint8_t(path.TrafficClass)
	}
	return a, nil
}

func (d *device) NextEvent() (verbs.Event, bool) {
	var e C.struct_ibverbs_event
	if d.closed.Load() || C.ibverbs_next_event(d.cross(), d.context, &e) != 0 {
		return verbs.Event{}, false
	}
	event := verbs.Event{Port: int(e.port), Pair: uint32(e.pair), Text: C.GoString(e.text)}
	switch e.kind {
	case C.IBV_EVENT_PORT_ERR:
		event.Kind = verbs.PortDown
	case C.IBV_EVENT_PORT_ACTIVE:
		event.Kind = verbs.PortUp
	case C.IBV_EVENT_QP_FATAL, C.IBV_EVENT_QP_REQ_ERR, C.IBV_EVENT_QP_ACCESS_ERR:
		event.Kind = verbs.PairFailed
	case C.IBV_EVENT_DEVICE_FATAL, C.IBV_EVENT_CQ_ERR, C.IBV_EVENT_SRQ_ERR:
		event.Kind = verbs.Fatal
	}
	return event, true
}

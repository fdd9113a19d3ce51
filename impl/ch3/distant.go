package ch3

import (
	"unsafe"

	"gompi/impl/ch3/ring"
	"gompi/impl/cores"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/request"
)

// largeRing returns the polled ring to a peer, or nil.
func (p *peer) largeRing() *ring.Outlet {
	if p.link == nil {
		return nil
	}
	return mem.At[ring.Outlet](p.link.Outlet())
}

const intelRingLimit = 16 << 10

// ringLimit is low on Intel's processors, where moving a line from one core's cache to
// another's is so dear that the single copy wins early. In a crowded job it never does.
func ringLimit(settings *param.Settings, crowded bool) int {
	switch {
	case settings.RingLimit != 0:
		return int(settings.RingLimit)
	case settings.SingleCopy && !crowded && cores.Intel():
		return intelRingLimit
	}
	return int(settings.EagerLimit)
}

// prefersSingleCopy reports whether a send that may be eager is faster as a rendezvous.
func (d *Device) prefersSingleCopy(p *peer, r *request.Request) bool {
	return r.Total > d.engine.RingLimit && r.Extra == 0 && p.largeRing() != nil && d.bulkTo(p) != nil
}

// LongUncached is the size from which a message by way of memory goes in the longest parts.
const LongUncached = 48 << 10

// uncachedPartBytes is more than partBytes, since each part ends with a fence.
func uncachedPartBytes(total int) int {
	if total < LongUncached {
		return 2 * WholeLimit
	}
	return 4 * WholeLimit
}

// emitUncached is emitPart by way of memory; see ring.Outlet.
func (d *Device) emitUncached(p *peer, outlet *ring.Outlet, r *request.Request, head *Packet) bool {
	most := partBytes(r.Total)
	if r.Extra == 0 {
		most = uncachedPartBytes(r.Total)
	}
	n := min(r.Total-r.Moved, most, p.link.MaxFrame()-packetBytes)
	if p.link.Reserve(packetBytes+n+ring.LineBytes) == 0 {
		return false
	}
	headBytes := (*[packetBytes]byte)(unsafe.Pointer(head))
	if r.Extra == 0 {
		outlet.SendUncached(headBytes, r.Addr.Plus(r.Moved).Bytes(n))
		r.Moved += n
		return true
	}
	packed, err := d.scratch.Get(n)
	d.must(err)
	d.load(r, packed, n)
	outlet.SendUncached(headBytes, packed.Bytes(n))
	d.scratch.Put(packed, n)
	return true
}

package ch3

import (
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

// ringLimit is low on Intel's processors, where moving a line from one core's cache to
// another's is so dear that the single copy wins early. In a crowded job it never does.
func ringLimit(settings *param.Settings, crowded bool) int {
	switch {
	case settings.RingLimit != 0:
		return int(settings.RingLimit)
	case settings.SingleCopy && !crowded && cores.Intel():
		return 16 << 10
	}
	return int(settings.EagerLimit)
}

// prefersSingleCopy reports whether a send that may be eager is faster as a rendezvous.
func (d *Device) prefersSingleCopy(p *peer, r *request.Request) bool {
	return r.Total > d.engine.RingLimit && r.Extra == 0 && p.largeRing() != nil && d.bulkTo(p) != nil
}

// bypassesCache reports whether n bytes for a peer should go by way of memory; see ring.Outlet.
func (p *peer) bypassesCache(n int) bool {
	if n < ring.UncachedFrom {
		return false
	}
	outlet := p.largeRing()
	return outlet != nil && outlet.Distant
}

// loadPart is load into a frame for a peer.
func (d *Device) loadPart(p *peer, r *request.Request, frame mem.Addr, n int) {
	switch {
	case !p.bypassesCache(n):
		d.load(r, frame, n)
	case r.Extra == 0:
		mem.CopyUncached(frame.Bytes(n), r.Addr.Plus(r.Moved).Bytes(n))
		r.Moved += n
	default:
		packed, err := d.scratch.Get(n)
		d.must(err)
		d.load(r, packed, n)
		mem.CopyUncached(frame.Bytes(n), packed.Bytes(n))
		d.scratch.Put(packed, n)
	}
}

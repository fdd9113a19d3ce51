package shm

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/ring"
	"gompi/impl/mem"
)

// A sender moves to a large ring once it would fill its small one this far.
const (
	busyBytes = 16 << 10
	// With few neighbours there are large rings for all. Filling one with pages takes
	// milliseconds, so peers that only meet at the job's end do without.
	greetingBytes = 4 * ring.LineBytes
)

type link struct {
	from    *endpoint
	to      *neighbour
	outlet  *ring.Outlet
	slot    *slot
	bellBit uint64 // 0 once on a large ring
	moveAt  uint64 // the position at which to try for one
	full    bool
}

func (e *endpoint) Connect(peer channel.Peer) (channel.Link, error) {
	to, err := e.neighbour(peer)
	if err != nil {
		return nil, err
	}
	n := to.header.slots.Add(1) - 1
	if n >= maxSenders {
		return nil, fmt.Errorf("more than %d processes of this host send to it", maxSenders)
	}
	base, err := e.mapFrom(to.card, slotOffset(n), slotBytes, 0)
	if err != nil {
		return nil, err
	}
	outlet, err := e.outlets.Get(int(unsafe.Sizeof(ring.Outlet{})))
	if err != nil {
		return nil, err
	}
	l := &link{from: e, to: to, outlet: mem.At[ring.Outlet](outlet), slot: mem.At[slot](base), bellBit: 1 << (n % 64)}
	*l.outlet = ring.Outlet{Writer: ring.NewWriter(base+slotRingOffset, smallShape), Arrival: mem.Of(&to.header.arrival)}
	l.slot.sender = e.setup.Self
	if l.moveAt = greetingBytes; e.setup.Neighbours-1 > to.header.rings.count() {
		l.moveAt = busyBytes
	}
	return l, nil
}

// moveToLargeRing has no error: a link that cannot move stays where it is.
func (l *link) moveToLargeRing() {
	w := &l.outlet.Writer
	if w.Reserve(0) == 0 {
		return
	}
	// Rings in its peers' segments count against a process's memory too.
	rings := l.to.header.rings
	if l.moveAt = ^uint64(0); l.from.largeOutlets >= rings.count() {
		return
	}
	n := l.to.header.larges.Add(1) - 1
	if int(n) >= rings.count() {
		return
	}
	// Page faults would double the latency of the first lap. Crowded ranks hardly
	// notice them, and each would take the others' core to fill all its rings.
	flags := unix.MAP_POPULATE
	if l.from.setup.Crowded {
		flags = 0
	}
	base, err := l.from.mapFrom(l.to.card, rings.offset(n), rings.stride(), flags)
	if err != nil {
		return
	}
	l.slot.large = n
	l.from.largeOutlets++
	l.Commit(0)
	*w, l.bellBit = ring.NewWriter(base, rings.shape()), 0
	if stores := l.from.ringStores; stores != "auto" {
		l.outlet.Distant, l.outlet.GaugeAt = stores == "uncached", ^uint64(0)
	}
}

func (l *link) MaxFrame() int { return l.outlet.Writer.MaxFrame }

func (l *link) Reserve(length int) mem.Addr {
	if l.outlet.Writer.Tail+uint64(length) >= l.moveAt {
		l.moveToLargeRing()
	}
	if l.outlet.Writer.Tail >= l.outlet.GaugeAt && l.bellBit == 0 {
		l.outlet.Gauge()
	}
	frame := l.outlet.Writer.Reserve(length)
	if (frame == 0) != l.full {
		l.noteFull(frame == 0)
	}
	return frame
}

func (l *link) noteFull(full bool) {
	if l.full = full; full {
		l.from.full = append(l.from.full, l)
	} else {
		l.from.full = slices.DeleteFunc(l.from.full, func(other *link) bool { return other == l })
	}
}

func (l *link) Commit(length int) {
	l.outlet.Writer.Commit(length)
	if l.bellBit != 0 {
		l.to.header.bell.Or(l.bellBit)
	}
	l.to.header.arrival.Signal()
}

func (l *link) Nudge() {
	if !l.outlet.Writer.Drained() {
		l.to.header.nudges.Signal()
	}
}

func (l *link) Stream() channel.Stream       { return nil }
func (l *link) Placement() channel.Placement { return nil }

func (l *link) Outlet() mem.Addr {
	if l.bellBit != 0 {
		return 0
	}
	return mem.Of(l.outlet)
}

package ch3

import (
	"fmt"
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// A datagram only ever overtakes a message with the same data. The message is
// sent and matched all the same, so no result depends on a datagram, and ranks
// need not agree on who sends or hears them.

// Broadcast names one broadcast among all of a job's, and heads its datagram.
type Broadcast struct {
	Context uint64
	Serial  uint64 // never wraps, so an old datagram fits no later call
	Root    int    // its rank in the job: groups that share no process may share a context
}

const (
	broadcastBytes = int(unsafe.Sizeof(Broadcast{}))
	// keptDatagrams is how many of the latest wait for their calls.
	keptDatagrams = 64
)

type multicast struct {
	channel.Multicast
	route     *route
	names     [keptDatagrams]Broadcast
	data      [keptDatagrams][]byte
	arrivals  uint
	completed int // broadcasts for which the datagram came first
}

func (d *Device) useMulticast(r *route, offer channel.Multicast) {
	m, report := &multicast{Multicast: offer, route: r}, r.report
	d.multicast = m
	offer.Listen(d.overhear)
	if report != nil {
		r.report = func() string { return fmt.Sprintf("%s broadcasts-by-datagram=%d", report(), m.completed) }
	}
}

func (d *Device) overhear(datagram mem.Addr, length int) {
	if length <= broadcastBytes || mem.At[Broadcast](datagram).Root == int(d.self) {
		return
	}
	m := d.multicast
	slot := m.arrivals % keptDatagrams
	m.names[slot] = *mem.At[Broadcast](datagram)
	m.data[slot] = append(m.data[slot][:0], datagram.Bytes(length)[broadcastBytes:]...)
	m.arrivals++
	d.wakeWaiters()
}

// Multicasts reports whether a datagram can hold so many bytes, and could beat a message.
func (d *Device) Multicasts(bytes int, spansHosts bool) bool {
	m := d.multicast
	return m != nil && bytes > 0 && bytes <= m.MaxDatagram()-broadcastBytes && (spansHosts || m.route == d.routes[0])
}

// Multicast tries to send a broadcast's data to the whole job. It never waits.
func (d *Device) Multicast(b Broadcast, buf datatype.Buffer) {
	m, size := d.multicast, buf.Size()
	datagram := m.Reserve()
	if datagram == 0 {
		d.pollRoutes(true) // a root may have had no other reason to
		if datagram = m.Reserve(); datagram == 0 {
			return
		}
	}
	*mem.At[Broadcast](datagram) = b
	buf.Pack(datagram.Plus(broadcastBytes).Bytes(size), 0)
	m.Commit(broadcastBytes + size)
}

// RecvBroadcast is Recv, but takes the data from b's datagram if that comes
// first and has the size of buf. The message is then received into nothing.
func (d *Device) RecvBroadcast(b Broadcast, c *Context, buf datatype.Buffer, source, tag int) request.Status {
	var w Waiter
	m, id := d.multicast, d.Irecv(c, buf, source, tag)
	for r, seen := d.Request(id), uint(0); r.State == request.Posted; d.Advance(&w) {
		for seen = max(seen, m.arrivals-min(m.arrivals, keptDatagrams)); seen < m.arrivals; seen++ {
			if slot := seen % keptDatagrams; m.names[slot] == b && len(m.data[slot]) == buf.Size() {
				buf.Unpack(m.data[slot], 0)
				m.completed++
				d.forsake(id, r)
				return request.Status{Source: source, Tag: tag, Bytes: buf.Size()}
			}
		}
	}
	return d.Wait(id)
}

// forsake takes a posted receive's buffer away, and frees it once it has matched.
func (d *Device) forsake(id request.ID, r *request.Request) {
	if r.Extra != 0 {
		d.layouts.Remove(r.Extra)
	}
	r.Addr, r.Size, r.Extra, r.Failure = 0, 0, 0, errs.Truncate
	d.burst.goesOn = false
	d.Release(id)
}

// forsaken tells such a receive from one that the program has freed, which cannot fail before it matches.
func forsaken(r *request.Request) bool {
	return r.State == request.Posted && r.Failure == errs.Truncate
}

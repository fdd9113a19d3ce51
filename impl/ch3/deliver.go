package ch3

import (
	"fmt"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// sink is the device as its channel sees it.
type sink Device

func (s *sink) Failed(id channel.Peer, cause error) {
	d := (*Device)(s)
	d.fail(d.peer(id), cause)
}

func (s *sink) Deliver(id channel.Peer, frame mem.Addr, length int) bool {
	d := (*Device)(s)
	from := d.peer(id)
	if header := mem.At[Header](frame); header.Kind == Whole {
		return !d.arriveWhole(from, header, frame.Plus(headerBytes), length-headerBytes) || d.greedy
	}
	// What else a failed peer left behind refers to requests that are gone.
	if from.failure != nil {
		return true
	}
	return !d.arrivePacket(from, mem.At[packet](frame), frame.Plus(packetBytes), length-packetBytes) || d.greedy
}

// The arrive methods report whether a request may have completed.

func (d *Device) arriveWhole(from *peer, header *Header, body mem.Addr, size int) bool {
	from.Received++
	id := d.takePosted(header.Key)
	if id == request.Null {
		_, m := d.keep(from, header.Key, size)
		m.RemoteID = header.Request
		copy(d.makeRoom(m).Bytes(size), body.Bytes(size))
		return false
	}
	r := d.Request(id)
	bind(r, from, header.Key, size)
	d.store(r, body, size)
	d.complete(id, r)
	d.consumed(from, size, header.Request)
	return true
}

func (d *Device) arrivePacket(from *peer, p *packet, body mem.Addr, n int) bool {
	switch p.Kind {
	case first:
		d.arriveFirst(from, p)
		return from.failure != nil || d.arriveMore(from, body, n)
	case more:
		return d.arriveMore(from, body, n)
	case offer:
		return d.arriveOffer(from, p)
	case taken:
		d.arriveTaken(p.Request)
	case clearToSend:
		d.startStream(from, p)
	case data:
		return d.arriveData(p.Request, body, n)
	case help:
		d.lendAHand(from, p)
		return false
	case helped:
		d.arriveHelped(from, p)
	case credit:
		from.Spent -= p.Size
		from.settledOut += p.Size
		return false
	case recall:
		d.arriveRecall(from, p)
	case recalled:
		d.arriveRecalled(p)
	default:
		d.fail(from, fmt.Errorf("it sent a packet of unknown kind %d", p.Kind))
	}
	return true
}

// arriveFirst decides where the parts of an eager message go.
func (d *Device) arriveFirst(from *peer, p *packet) {
	from.Received++
	if from.inbound = d.takePosted(p.Key); from.inbound != request.Null {
		bind(d.Request(from.inbound), from, p.Key, p.Size)
		d.consumed(from, p.Size, p.Request)
		return
	}
	id, m := d.keep(from, p.Key, p.Size)
	m.RemoteID, m.State, from.inbound = p.Request, request.Moving, id
	d.makeRoom(m)
}

func (d *Device) arriveMore(from *peer, body mem.Addr, n int) bool {
	r := d.Request(from.inbound)
	if d.store(r, body, n); r.Moved < r.Total {
		return false
	}
	if r.Kind == request.Message {
		r.State = request.Done
		return false
	}
	d.complete(from.inbound, r)
	return true
}

// arriveTaken ends a send, unless it is an eager one with parts still to go.
func (d *Device) arriveTaken(id request.ID) {
	r := d.Request(id)
	r.Flags &^= request.Unconfirmed
	if r.Flags&request.Offered != 0 || r.Moved == r.Total {
		d.complete(id, r)
	}
}

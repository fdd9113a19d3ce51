package ch3

import (
	"cmp"
	"errors"
	"fmt"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// sink is the device as its channel sees it.
type sink Device

func (s *sink) Failed(id channel.Peer, cause error) {
	d := (*Device)(s)
	p := d.peer(id)
	if rerouted := errors.Is(cause, channel.ErrUnreached) && d.reroute(p, cause); !rerouted && !d.suspect(p, cause) {
		d.lose(p, cause)
	}
}

func (s *sink) Deliver(id channel.Peer, frame mem.Addr, length int) bool {
	d := (*Device)(s)
	from := d.peer(id)
	if header := mem.At[Header](frame); header.Kind == Whole {
		d.helper.trifles++
		return !d.arriveWhole(from, header, frame.Plus(headerBytes), length-headerBytes) || d.greedy
	}
	// What else a failed peer left behind refers to requests that are gone.
	if from.failure != nil {
		return true
	}
	d.helper.served = true
	return !d.arrivePacket(from, mem.At[Packet](frame), frame.Plus(packetBytes), length-packetBytes) || d.greedy
}

// runTarget returns the request that a peer's run belongs to, or Null.
func (p *peer) runTarget() request.ID { return cmp.Or(p.streamed, p.Inbound) }

func (s *sink) Room(id channel.Peer) (mem.Addr, int) {
	d := (*Device)(s)
	if target := d.peer(id).runTarget(); target != request.Null {
		if r := d.Request(target); r.Extra == 0 {
			return r.Addr.Plus(r.Moved), max(wanted(r)-r.Moved, 0)
		}
	}
	return 0, 0
}

func (s *sink) Fill(id channel.Peer, data mem.Addr, n int) {
	d := (*Device)(s)
	d.helper.served = true
	if from := d.peer(id); from.streamed != request.Null {
		d.arriveData(from, from.streamed, data, n)
	} else if from.failure == nil {
		d.arriveMore(from, data, n)
	}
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

func (d *Device) arrivePacket(from *peer, p *Packet, body mem.Addr, n int) bool {
	switch p.Kind {
	case First:
		d.arriveFirst(from, p)
		return from.failure != nil || d.arriveMore(from, body, n)
	case More:
		return d.arriveMore(from, body, n)
	case offer:
		return d.arriveOffer(from, p)
	case taken:
		d.arriveTaken(d.sendNamed(from, p.Request))
	case clearToSend:
		d.startStream(from, p)
	case data:
		return d.arriveData(from, p.Request, body, n)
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
		d.arriveRecalled(d.sendNamed(from, p.Request), p.Size != 0)
	case grant:
		d.arriveGrant(from, p)
	case placed:
		d.arrivePlaced(from)
	case revoke:
		d.arriveRevoke(p.Key.Context)
	default:
		d.lose(from, fmt.Errorf("it sent a packet of unknown kind %d", p.Kind))
	}
	return true
}

// arriveFirst decides where the parts of an eager message go.
func (d *Device) arriveFirst(from *peer, p *Packet) {
	from.Received++
	if from.Inbound = d.takePosted(p.Key); from.Inbound != request.Null {
		bind(d.Request(from.Inbound), from, p.Key, p.Size)
		d.consumed(from, p.Size, p.Request)
		return
	}
	id, m := d.keep(from, p.Key, p.Size)
	m.RemoteID, m.State, from.Inbound = p.Request, request.Moving, id
	d.makeRoom(m)
}

func (d *Device) arriveMore(from *peer, body mem.Addr, n int) bool {
	id := from.Inbound
	r := d.Request(id)
	from.streamed = request.Null
	if d.store(r, body, n); r.Moved < r.Total {
		return false
	}
	if from.Inbound = request.Null; r.Kind == request.Message {
		r.State = request.Done
		return false
	}
	d.complete(id, r)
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

package ch3

import (
	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Mode says when a send may complete.
type Mode uint8

// The send modes that the device tells apart.
const (
	// Standard completes once the buffer may be reused.
	Standard Mode = iota
	// Synchronous also waits for the matching receive.
	Synchronous
)

func (c *Context) key(source, tag int) request.Key {
	return request.Key{Context: c.ID, Source: int32(source), Tag: int32(tag)}
}

// Send sends a message and waits until the buffer may be reused.
func (d *Device) Send(c *Context, buf datatype.Buffer, dest, tag int, mode Mode) error {
	if dest == request.ProcNull {
		return nil
	}
	p, key := d.peer(channel.Peer(c.Peers.Proc(dest))), c.key(c.Rank, tag)
	if mode == Standard && d.sendWhole(p, key, buf, false) {
		return nil
	}
	id, r := d.NewRequest(request.Send, key)
	d.startSend(p, id, r, buf, mode)
	return d.Wait(id).Err
}

// Isend starts a send. It never waits.
func (d *Device) Isend(c *Context, buf datatype.Buffer, dest, tag int, mode Mode) request.ID {
	if mode == Standard && dest != request.ProcNull {
		if id, sent := d.TrySend(c, buf, dest, tag); sent {
			return id
		}
	}
	id, r := d.NewRequest(request.Send, c.key(c.Rank, tag))
	if dest != request.ProcNull {
		d.startSend(d.peer(channel.Peer(c.Peers.Proc(dest))), id, r, buf, mode)
	}
	return id
}

// TrySend is Isend for a message that can leave at once. It does nothing with any other.
func (d *Device) TrySend(c *Context, buf datatype.Buffer, dest, tag int) (id request.ID, sent bool) {
	p, key := d.peer(channel.Peer(c.Peers.Proc(dest))), c.key(c.Rank, tag)
	if !d.sendWhole(p, key, buf, true) {
		return request.Null, false
	}
	id, r := d.NewRequest(request.Send, key)
	r.Peer, r.Sequence = p.id, p.Sent
	return id, true
}

// WholeLimit is the longest message that travels as one frame. Longer ones go
// in parts, so that the receiver copies one while the sender copies the next.
const WholeLimit = 4 << 10

// mayBeEager reports whether a message may be sent before its receive is posted.
func (d *Device) mayBeEager(p *peer, size int) bool {
	return d.shortEnough(p, size) && p.Spent+size <= d.engine.Credit
}

// shortEnough allows more in a large ring, where two cores copying at once beat the kernel's one copy.
func (d *Device) shortEnough(p *peer, size int) bool {
	return size <= d.engine.EagerLimit && (size <= int(d.config.Settings.NarrowEagerLimit) || p.largeRing() != nil)
}

// sendWhole is the short way for a small message with nothing in front of it.
func (d *Device) sendWhole(p *peer, key request.Key, buf datatype.Buffer, mayHold bool) bool {
	size, link := buf.Size(), p.link
	if link == nil || p.envelopes.head != request.Null || d.watchers != nil || !d.mayBeEager(p, size) || !fitsWhole(link, size) {
		return false
	}
	if d.closedBy(key) != errs.Success {
		return false
	}
	frame := link.Reserve(headerBytes + size)
	if frame == 0 {
		return false
	}
	payload := frame.Plus(headerBytes).Bytes(size)
	if addr, contiguous := buf.Contiguous(); contiguous {
		copy(payload, addr.Bytes(size))
	} else {
		buf.Pack(payload, 0)
	}
	*mem.At[Header](frame) = Header{Kind: Whole, Key: key}
	if p.stream != nil && mayHold {
		d.commitOrHold(p, headerBytes+size)
	} else {
		link.Commit(headerBytes + size)
	}
	p.Spent += size
	p.Sent++
	p.openToLane()
	return true
}

// openToLane lets the fast lane send, once no envelope is queued.
func (p *peer) openToLane() {
	if p.Outlet == 0 && p.envelopes.head == request.Null {
		p.Outlet = p.link.Outlet()
	}
}

func fitsWhole(link channel.Link, size int) bool {
	return size <= WholeLimit && headerBytes+size <= link.MaxFrame()
}

func (d *Device) startSend(p *peer, id request.ID, r *request.Request, buf datatype.Buffer, mode Mode) {
	if d.attach(r, buf); d.watchers != nil {
		d.showStart(id, r, int(p.id))
	}
	r.Total = r.Size
	if d.shortEnough(p, r.Total) && !d.mayBeEager(p, r.Total) {
		d.pollRoutes(true) // credit may be waiting unread
	}
	if d.closures.all != nil && d.refuse(id, r) {
		return
	}
	p.Sent++
	r.Peer, r.Sequence, r.State = p.id, p.Sent, request.Queued
	if mode == Synchronous {
		r.Flags |= request.Unconfirmed
	}
	switch {
	case p.id == d.self:
		d.sendToSelf(p, id, r)
	case d.connect(p):
		d.enqueue(p, id)
	case r.State != request.Done:
		d.abandon(id, r)
	}
}

func (d *Device) enqueue(p *peer, id request.ID) {
	p.Outlet = 0
	d.push(&p.envelopes, id)
	d.flush(p)
}

// sendToSelf needs no channel: the message is copied, or waits where it is.
func (d *Device) sendToSelf(self *peer, id request.ID, r *request.Request) {
	self.Received++
	r.State = request.Moving
	if receiveID := d.takePosted(r.Key); receiveID != request.Null {
		receive := d.Request(receiveID)
		bind(receive, self, r.Key, r.Total)
		d.copyFromSelf(receiveID, receive, id)
		return
	}
	_, m := d.keep(self, r.Key, r.Total)
	if r.Flags&request.Unconfirmed != 0 || !d.mayBeEager(self, r.Total) {
		m.Flags, m.RemoteID = request.Offered, id
		return
	}
	self.Spent += r.Total
	d.load(r, d.makeRoom(m), r.Total)
	d.complete(id, r)
}

func (d *Device) copyFromSelf(id request.ID, r *request.Request, sendID request.ID) {
	send := d.Request(sendID)
	datatype.Copy(d.buffer(r), d.buffer(send))
	d.complete(sendID, send)
	d.complete(id, r)
}

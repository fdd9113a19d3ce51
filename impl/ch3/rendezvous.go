package ch3

import (
	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// A rendezvous starts with an offer. Once that matches, the receiver reads the
// data out of the sender's memory if both sides are contiguous and the channel
// can, or has the sender's adapter write it (see placing). Otherwise the sender
// streams it through the link.

// helpFrom is the size from which two cores copy faster than one.
const helpFrom = 32 << 10

// lendFrom is the size from which sparing a stream's sender its copy repays a last round trip.
const lendFrom = 256 << 10

func (d *Device) arriveOffer(from *peer, p *Packet) bool {
	from.Received++
	id := d.takePosted(p.Key)
	if id == request.Null {
		_, m := d.keep(from, p.Key, p.Size)
		m.Flags, m.RemoteID, m.Remote = request.Offered, p.Request, p.Addr
		return false
	}
	r := d.Request(id)
	bind(r, from, p.Key, p.Size)
	d.acceptOffer(id, r, from, p.Request, p.Addr)
	return true
}

// wanted is how much of its message a receive has room for.
func wanted(r *request.Request) int { return min(r.Total, r.Size) }

func (d *Device) acceptOffer(id request.ID, r *request.Request, from *peer, sendID request.ID, remote mem.Addr) {
	r.RemoteID, r.Remote = sendID, remote
	from.settledIn += r.Total
	if !d.connect(from) {
		if r.State != request.Done && r.Kind != request.Unused {
			d.abandon(id, r)
		}
		return
	}
	switch {
	case wanted(r) == 0:
		d.finishPull(from, id, r)
	case remote != 0 && r.Extra == 0 && d.bulkTo(from) != nil:
		// Not at once: MPI_Irecv should return, and the caller's own sends go first.
		d.push(&d.pulls, id)
		d.noteBacklog()
	case remote != 0 && r.Extra == 0 && from.placing != nil && wanted(r) >= placeFrom:
		d.push(&from.placing.receives, id)
		d.flush(from)
	default:
		d.askForStream(from, id, r)
	}
}

func (d *Device) askForStream(from *peer, id request.ID, r *request.Request) {
	r.Flags |= request.Streaming
	question := Packet{Header: Header{Kind: clearToSend, Request: r.RemoteID}, Reply: id, Offset: r.Moved, Size: wanted(r)}
	if from.stream != nil && r.Remote != 0 && wanted(r) >= lendFrom {
		r.Flags, question.Addr = r.Flags|request.Unconfirmed, r.Remote
	}
	d.tell(from, question)
	d.expect(from)
}

func (d *Device) startStream(to *peer, p *Packet) {
	r := d.Request(p.Request)
	r.RemoteID, r.Moved, r.Total, r.Flags = p.Reply, p.Offset, p.Size, r.Flags|request.Streaming
	if r.Flags &^= request.Unconfirmed; p.Addr != 0 {
		r.Flags |= request.Unconfirmed
	}
	d.push(&to.streams, p.Request)
	d.flush(to)
}

func (d *Device) arriveData(from *peer, id request.ID, body mem.Addr, n int) bool {
	r := d.Request(id)
	if d.store(r, body, n); r.Moved < wanted(r) {
		from.streamed = id
		return false
	}
	if from.streamed = request.Null; isLent(r) {
		d.finishPull(from, id, r)
	} else {
		d.complete(id, r)
	}
	return true
}

// pull reads a message. Its sender is invited to write the second half
// meanwhile; if it is busy elsewhere, the invitation is withdrawn.
func (d *Device) pull(id request.ID) {
	r := d.Request(id)
	from, size := d.peers[r.Peer], wanted(r)
	own, ticket := d.askForHelp(from, id, r)
	err := from.bulk.Read(r.Addr, r.Remote, own)
	if own < size {
		if !from.bulk.Withdraw(ticket) {
			if err == nil {
				r.Moved = own
			}
			return
		}
		if err == nil {
			err = from.bulk.Read(r.Addr.Plus(own), r.Remote.Plus(own), size-own)
		}
	}
	if err != nil {
		// The kernel cannot reach some kinds of memory that the sender itself can.
		d.askForStream(from, id, r)
		return
	}
	d.finishPull(from, id, r)
}

// askForHelp returns how many bytes are left for the receiver itself.
func (d *Device) askForHelp(from *peer, id request.ID, r *request.Request) (own int, ticket uint64) {
	size := wanted(r)
	if size < helpFrom || d.patience.crowded || d.isPulling(from) && !d.Borrowed() {
		return size, 0
	}
	own = size / 2
	if d.Borrowed() {
		// This core is computing and the sender's is waiting. What is kept gives it time to accept.
		own = max(size/16, helpFrom/2)
	}
	own, ticket = int((r.Addr.Plus(own)&^4095)-r.Addr), from.bulk.Issue()
	invitation := Packet{Header: Header{Kind: help, Request: r.RemoteID}, Reply: id, Addr: r.Addr, Offset: own, Size: size - own}
	*invitation.ticket() = ticket
	if !put(from, &invitation) {
		from.bulk.Withdraw(ticket)
		return size, 0
	}
	from.flushLink()
	return own, ticket
}

// isPulling guesses whether a peer is busy with a message from this process, as in an exchange.
func (d *Device) isPulling(p *peer) bool {
	if p.lastOffer == request.Null {
		return false
	}
	r := d.Request(p.lastOffer)
	return r.Kind == request.Send && r.Peer == p.id && r.State == request.Moving && r.Flags&request.Offered != 0
}

func (d *Device) lendAHand(to *peer, p *Packet) {
	bulk := d.bulkTo(to)
	if bulk == nil || !bulk.Accept(*p.ticket()) {
		return
	}
	done := Packet{Header: Header{Kind: helped, Request: p.Reply}}
	if bulk.Write(d.Request(p.Request).Addr.Plus(p.Offset), p.Addr.Plus(p.Offset), p.Size) == nil {
		done.Size = p.Size
	}
	d.tell(to, done)
	d.expect(to)
}

func (d *Device) arriveHelped(from *peer, p *Packet) {
	r := d.Request(p.Request)
	if r.Moved+p.Size == wanted(r) {
		d.finishPull(from, p.Request, r)
		return
	}
	r.Moved = 0
	d.askForStream(from, p.Request, r)
}

func (d *Device) finishPull(from *peer, id request.ID, r *request.Request) {
	d.tell(from, Packet{Header: Header{Kind: taken, Request: r.RemoteID}})
	d.complete(id, r)
}

func (d *Device) dropPulls(from channel.Peer) {
	all := d.pulls
	for d.pulls = (queue{}); all.head != request.Null; {
		if id := d.pop(&all); d.Request(id).Peer != from {
			d.push(&d.pulls, id)
		}
	}
}

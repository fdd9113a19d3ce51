package ch3

import "gompi/impl/request"

// A send is cancelled by a recall that follows its message and names it by its
// sequence number. If the message still waits unmatched, the receiver drops it
// and lets the transfer end as if it had matched. The send stays pending until
// the receiver has said which it was.

// Cancel cancels a receive that has not matched, or a send whose message has
// not. Anything else goes on.
func (d *Device) Cancel(id request.ID) {
	r := d.Request(id)
	switch {
	case r.State == request.Posted:
		d.engine.Posted.Remove(&d.engine.Records, uint32(id))
		r.Flags |= request.Cancelled
		d.complete(id, r)
	case r.Kind != request.Send || r.Peer == NoPeer || r.Flags&(request.Recalled|request.Cancelled) != 0:
	case r.Peer == d.self:
		if d.drop(d.peers[d.self], r.Key, r.Sequence) {
			r.Flags |= request.Cancelled
		}
	case d.failure(r.Peer) == nil:
		d.recall(d.peers[r.Peer], id, r)
	}
}

// StandIn returns a finished request through which a send can still be
// cancelled, for a caller that keeps the send itself.
func (d *Device) StandIn(send request.ID) request.ID {
	original := d.Request(send)
	id, r := d.NewRequest(request.Send, original.Key)
	r.Peer, r.Sequence = original.Peer, original.Sequence
	return id
}

func (d *Device) recall(p *peer, id request.ID, r *request.Request) {
	if r.Flags |= request.Recalled; r.State == request.Done {
		r.State, r.Flags = request.Moving, r.Flags|request.Transferred
	}
	recallID, recall := d.NewRequest(request.Recall, r.Key)
	recall.Peer, recall.RemoteID, recall.Sequence = p.id, id, r.Sequence
	d.enqueue(p, recallID)
}

func (d *Device) emitRecall(p *peer, r *request.Request) bool {
	if !put(p, &Packet{Header: Header{recall, d.nameSend(p, r.RemoteID, recalledYet), r.Key}, Offset: int(r.Sequence)}) {
		return false
	}
	d.expect(p)
	d.free(d.pop(&p.envelopes), r)
	return true
}

func (d *Device) arriveRecall(from *peer, p *Packet) {
	answer := Packet{Header: Header{Kind: recalled, Request: p.Request}}
	if d.drop(from, p.Key, uint32(p.Offset)) {
		answer.Size = 1
	}
	d.tell(from, answer)
}

// drop receives a message into nothing, if it is still unexpected.
func (d *Device) drop(from *peer, key request.Key, sequence uint32) bool {
	messageID := d.engine.Unexpected.FindWhere(&d.engine.Records, key, func(index uint32) bool {
		m := d.Request(request.ID(index))
		return m.Peer == from.id && m.Sequence == sequence
	})
	if messageID == 0 {
		return false
	}
	d.engine.Unexpected.Remove(&d.engine.Records, messageID)
	id, r := d.NewRequest(request.Receive, key)
	r.Flags = request.Detached
	d.takeOver(id, r, request.ID(messageID))
	return true
}

func (d *Device) arriveRecalled(id request.ID, dropped bool) {
	r := d.Request(id)
	if r.Flags &^= request.Recalled; dropped {
		r.Flags |= request.Cancelled
	}
	if r.Flags&request.Transferred != 0 {
		d.complete(id, r)
	}
}

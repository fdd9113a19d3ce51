package ch3

import (
	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Recv receives a message.
func (d *Device) Recv(c *Context, buf datatype.Buffer, source, tag int) request.Status {
	return d.Wait(d.Irecv(c, buf, source, tag))
}

// Irecv starts a receive. It never waits.
func (d *Device) Irecv(c *Context, buf datatype.Buffer, source, tag int) request.ID {
	id, r := d.NewRequest(request.Receive, c.key(source, tag))
	if source == request.ProcNull {
		r.Key.Tag = request.AnyTag
		return id
	}
	d.attach(r, buf)
	if messageID := d.findMessage(r.Key); messageID != request.Null {
		d.engine.Unexpected.Remove(&d.engine.Records, uint32(messageID))
		d.takeOver(id, r, messageID)
		return id
	}
	if source != request.AnySource {
		r.Peer = channel.Peer(c.Peers.Proc(source))
		if d.failure(r.Peer) != nil {
			d.abandon(id, r)
			return id
		}
	}
	r.State = request.Posted
	d.must(d.engine.Posted.Add(&d.engine.Records, uint32(id), &d.arena))
	return id
}

func (d *Device) failure(id channel.Peer) error {
	if p := d.peers[id]; p != nil {
		return p.failure
	}
	return nil
}

// Peek looks for a message that a receive would match. It makes no progress.
func (d *Device) Peek(c *Context, source, tag int) (status request.Status, found bool) {
	if source == request.ProcNull {
		return request.NullStatus(), true
	}
	if id := d.findMessage(c.key(source, tag)); id != request.Null {
		m := d.Request(id)
		return request.Status{Source: int(m.Key.Source), Tag: int(m.Key.Tag), Bytes: m.Total}, true
	}
	if source != request.AnySource {
		status.Err = d.failure(channel.Peer(c.Peers.Proc(source)))
	}
	return status, status.Err != nil
}

// Claim is Peek that also takes the message out of matching, for ReceiveClaimed.
// The id is Null where there is no message to take, as from ProcNull.
func (d *Device) Claim(c *Context, source, tag int) (message request.ID, status request.Status, found bool) {
	if status, found = d.Peek(c, source, tag); found && status.Err == nil && source != request.ProcNull {
		message = d.findMessage(c.key(source, tag))
		d.engine.Unexpected.Remove(&d.engine.Records, uint32(message))
	}
	return message, status, found
}

// ReceiveClaimed starts to receive a message from Claim.
func (d *Device) ReceiveClaimed(message request.ID, buf datatype.Buffer) request.ID {
	id, r := d.NewRequest(request.Receive, request.Key{})
	d.attach(r, buf)
	d.takeOver(id, r, message)
	return id
}

func (d *Device) findMessage(key request.Key) request.ID {
	index, err := d.engine.Unexpected.Find(&d.engine.Records, key, &d.arena)
	d.must(err)
	return request.ID(index)
}

func (d *Device) takePosted(key request.Key) request.ID {
	return request.ID(d.engine.Posted.Take(&d.engine.Records, key))
}

// bind ties a receive to the message that it has matched.
func bind(r *request.Request, from *peer, key request.Key, total int) {
	r.Key, r.Total, r.Peer, r.State = key, total, from.id, request.Moving
	if total > r.Size {
		r.Failure = errs.Truncate
	}
}

// keep queues the envelope of a message that no receive wants yet.
func (d *Device) keep(from *peer, key request.Key, total int) (request.ID, *request.Request) {
	id, m := d.NewRequest(request.Message, key)
	m.Total, m.Peer, m.Sequence = total, from.id, from.Received
	d.must(d.engine.Unexpected.Add(&d.engine.Records, uint32(id), &d.arena))
	d.wakeWaiters()
	return id, m
}

// makeRoom returns storage for all the data of an eager message.
func (d *Device) makeRoom(m *request.Request) mem.Addr {
	if m.Total > request.InlineBytes {
		block, err := d.scratch.Get(m.Total)
		d.must(err)
		m.Addr, m.Size = block, m.Total
	}
	return payload(m)
}

func payload(m *request.Request) mem.Addr {
	if m.Total > request.InlineBytes {
		return m.Addr
	}
	return mem.Of(&m.Addr)
}

// takeOver gives a receive an unexpected message. If that is only partly in,
// the receive gets what there is, and the rest lands in its buffer directly.
func (d *Device) takeOver(id request.ID, r *request.Request, messageID request.ID) {
	m := d.Request(messageID)
	from := d.peers[m.Peer]
	bind(r, from, m.Key, m.Total)
	switch {
	case m.Flags&request.Offered == 0:
		d.takeOverEager(id, r, m, from)
	case from.id == d.self:
		d.copyFromSelf(id, r, m.RemoteID)
	default:
		d.acceptOffer(id, r, from, m.RemoteID, m.Remote)
	}
	d.free(messageID, m)
}

func (d *Device) takeOverEager(id request.ID, r, m *request.Request, from *peer) {
	arrived := m.Total
	if m.State == request.Moving {
		arrived = m.Moved
	}
	d.store(r, payload(m), arrived)
	if m.Total > request.InlineBytes {
		d.scratch.Put(m.Addr, m.Total)
	}
	switch {
	case arrived == m.Total:
		d.complete(id, r)
	case from.failure != nil:
		d.abandon(id, r)
	default:
		from.inbound = id
	}
	d.consumed(from, m.Total, m.RemoteID)
}

// consumed settles an eager message that has matched: its sender gets the
// credit back, a quarter of the whole at a time, and hears of it if it asked to.
func (d *Device) consumed(from *peer, size int, sendID request.ID) {
	if from.id == d.self {
		from.Spent -= size
		return
	}
	if sendID != request.Null {
		d.tell(from, packet{Header: Header{Kind: taken, Request: sendID}})
	}
	if from.Owed += size; from.Owed > d.engine.Credit/4 {
		owed := from.Owed
		from.Owed, from.settledIn = 0, from.settledIn+owed
		d.tell(from, packet{Header: Header{Kind: credit}, Size: owed})
	}
}

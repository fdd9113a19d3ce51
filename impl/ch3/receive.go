package ch3

import (
	"math/bits"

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
	if d.attach(r, buf); d.watchers != nil {
		d.showStart(id, r, c.process(source))
	}
	if d.closures.all != nil && d.refuse(id, r) {
		return id
	}
	d.burst.goesOn = true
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

// process returns the process that a source names, or NoPeer.
func (c *Context) process(source int) int {
	if source == request.AnySource {
		return NoPeer
	}
	return int(c.Peers.Proc(source))
}

func (d *Device) failure(id channel.Peer) error {
	if p := d.peers[id]; p != nil {
		return p.failure
	}
	return nil
}

// Peek looks for a message that a receive would match. It makes no progress.
func (d *Device) Peek(c *Context, source, tag int) (status request.Status, found bool) {
	if status, found = d.peek(c, source, tag); d.watchers != nil {
		d.showProbe(c.key(source, tag), status, found)
	}
	return status, found
}

func (d *Device) peek(c *Context, source, tag int) (status request.Status, found bool) {
	if source == request.ProcNull {
		return request.NullStatus(), true
	}
	if status.Err = d.Closed(c, tag); status.Err != nil {
		return status, true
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
	id, r := d.NewRequest(request.Receive, d.Request(message).Key)
	if d.attach(r, buf); d.watchers != nil {
		d.showStart(id, r, int(d.Request(message).Peer))
	}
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
	r.Key, r.Total, r.Peer, r.Sequence, r.State = key, total, from.id, from.Received, request.Moving
	if total > r.Size {
		r.Failure = errs.Truncate
	}
}

// keep queues the envelope of a message that no receive wants yet.
func (d *Device) keep(from *peer, key request.Key, total int) (request.ID, *request.Request) {
	id, m := d.NewRequest(request.Message, key)
	m.Total, m.Peer, m.Sequence = total, from.id, from.Received
	d.must(d.engine.Unexpected.Add(&d.engine.Records, uint32(id), &d.arena))
	if d.closedBy(key) != errs.Success {
		d.sweepSoon()
	}
	d.wakeWaiters()
	return id, m
}

// makeRoom returns storage for all the data of an eager message.
func (d *Device) makeRoom(m *request.Request) mem.Addr {
	if m.Total <= request.InlineBytes {
		return payload(m)
	}
	var err error
	if m.Size = m.Total; m.Total > WholeLimit {
		m.Addr, err = d.scratch.Get(m.Total)
	} else if list := d.engine.spares(m.Total); *list != 0 {
		m.Addr, *list = *list, *mem.At[mem.Addr](*list)
	} else {
		m.Addr, err = d.scratch.Get(1 << bits.Len(uint(m.Total-1)))
	}
	d.must(err)
	return m.Addr
}

func (d *Device) freeRoom(m *request.Request) {
	if m.Total > WholeLimit {
		d.scratch.Put(m.Addr, m.Total)
	} else if m.Total > request.InlineBytes {
		list := d.engine.spares(m.Total)
		*mem.At[mem.Addr](m.Addr), *list = *list, m.Addr
	}
}

func (e *Engine) spares(size int) *mem.Addr { return &e.Spares[bits.Len(uint(size-1))] }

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
	from := d.peer(m.Peer) // the fast lane may have kept its first message
	bind(r, from, m.Key, m.Total)
	r.Sequence = m.Sequence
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
	d.freeRoom(m)
	switch {
	case arrived == m.Total:
		d.complete(id, r)
	case from.failure != nil:
		d.abandon(id, r)
	default:
		from.Inbound = id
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
		d.tell(from, Packet{Header: Header{Kind: taken, Request: sendID}})
	}
	if from.Owed += size; from.Owed > d.creditOf(from)/4 {
		owed := from.Owed
		from.Owed, from.settledIn = 0, from.settledIn+owed
		d.tell(from, Packet{Header: Header{Kind: credit}, Size: owed})
	}
}

// creditOf returns a peer's credit here. That of another job's depends on its size, so the least is assumed.
func (d *Device) creditOf(p *peer) int {
	if p.route.bridge != nil {
		return int(d.config.Settings.EagerBudget) / maxCreditShares
	}
	return d.engine.Credit
}

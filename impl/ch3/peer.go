package ch3

import (
	"gompi/impl/ch3/channel"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Account is the part of a peer's state that the C fast lane shares.
type Account struct {
	Outlet   mem.Addr // the link's ring.Outlet, while no envelope is queued before it
	Spent    int      // eager bytes sent and not yet credited
	Owed     int      // eager bytes consumed and not yet credited
	Sent     uint32   // envelopes so far, which numbers them at no cost on the wire
	Received uint32
}

// peer is another process, or this one, from its first use on.
type peer struct {
	*Account
	id      channel.Peer
	link    channel.Link
	failure error

	bulk       channel.Bulk
	bulkProbed bool

	// What found no room in the link, in the order that it gets room.
	controls     []packet
	controlsSent int
	envelopes    queue
	streams      queue
	backlogged   bool

	expected bool // it is on the list of those to nudge
	// Bytes that are not, or no longer, in Spent and Owed.
	settledOut, settledIn int

	inbound request.ID // the receive or message that the next "more" frame belongs to
}

func (d *Device) peer(id channel.Peer) *peer {
	if p := d.peers[id]; p != nil {
		return p
	}
	return d.newPeer(id)
}

func (d *Device) newPeer(id channel.Peer) *peer {
	d.peers[id] = &peer{Account: mem.At[Account](d.engine.Accounts.At(uint32(id))), id: id}
	return d.peers[id]
}

// connect makes the link on first use, and reports whether the peer can be reached.
func (d *Device) connect(p *peer) bool {
	if p.link == nil && p.failure == nil {
		link, err := d.channel.Connect(p.id)
		if err != nil {
			d.fail(p, err)
			return false
		}
		p.link = link
	}
	return p.link != nil
}

// bulkTo returns the way into a peer's memory, or nil.
func (d *Device) bulkTo(p *peer) channel.Bulk {
	if !p.bulkProbed && d.connect(p) {
		p.bulk, p.bulkProbed = p.link.Bulk(), true
	}
	return p.bulk
}

// fail ends everything that depends on a peer, now and later.
func (d *Device) fail(p *peer, cause error) {
	if p.failure != nil {
		return
	}
	*p = peer{
		Account: p.Account, id: p.id, backlogged: p.backlogged, expected: p.expected,
		settledOut: p.settledOut, settledIn: p.settledIn,
		failure: errs.New(errs.ProcAborted, "rank %d of the job cannot be reached: %v", p.id, cause),
	}
	p.Outlet = 0
	d.engine.Failures++
	d.dropPulls(p.id)
	d.eachRecord(func(id request.ID, r *request.Request) {
		if r.Peer == p.id && r.Kind == request.Recall {
			d.free(id, r)
		}
		if r.Peer != p.id || r.State == request.Done || r.Kind != request.Send && r.Kind != request.Receive {
			return
		}
		if r.State == request.Posted {
			d.engine.Posted.Remove(&d.engine.Records, uint32(id))
		}
		d.abandon(id, r)
	})
}

// abandon completes a request whose peer has failed.
func (d *Device) abandon(id request.ID, r *request.Request) {
	r.Failure, r.Total = errs.ProcAborted, 0
	r.Flags &^= request.Recalled
	d.complete(id, r)
}

package ch3

import (
	"errors"
	"fmt"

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
	Remote   uint32     // its frames do not come through the Inbox
	Inbound  request.ID // the receive or message that the next More frame belongs to
}

// peer is another process, or this one, from its first use on.
type peer struct {
	*Account
	id      channel.Peer
	route   *route // that of link, or the one that it would try first
	link    channel.Link
	batch   channel.Batch
	stream  channel.Stream
	placing *placing // if the link offers Placement
	passed  int      // how many routes have failed to reach it
	failure error

	bulk       channel.Bulk
	bulkProbed bool

	// What found no room in the link, in the order that it gets room.
	controls     []Packet
	controlsSent int
	envelopes    queue
	streams      queue
	backlogged   bool
	unpoured     int  // how much of a run the link has yet to take
	runIsEager   bool // that run is the first envelope's, not the first stream's

	holding bool // its link has frames that wait for a Flush
	inARow  int  // nonblocking sends in the burst
	burstOf uint

	lastOffer request.ID // may have been freed, or be another request by now

	expected bool // it is on the list of those to nudge
	// Bytes that are not, or no longer, in Spent and Owed.
	settledOut, settledIn int

	streamed request.ID // the receive that a run belongs to, if not Inbound
}

func (d *Device) peer(id channel.Peer) *peer {
	if p := d.peers[id]; p != nil {
		return p
	}
	return d.newPeer(id)
}

func (d *Device) newPeer(id channel.Peer) *peer {
	p := &peer{Account: d.account(id), id: id}
	d.peers[id] = p
	p.setRoute(d.firstRoute(id))
	return p
}

func (d *Device) account(id channel.Peer) *Account {
	return mem.At[Account](d.engine.Accounts.At(uint32(id)))
}

func (p *peer) setRoute(r *route) {
	if p.route, p.Remote = r, 1; r.Local {
		p.Remote = 0
	}
}

// connect makes the link on first use, and reports whether the peer can be reached.
func (d *Device) connect(p *peer) bool {
	if p.link == nil && p.failure == nil {
		if err := d.dial(p); err != nil && !d.suspect(p, err) {
			d.fail(p, err)
		}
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
	who := fmt.Sprintf("rank %d of the job", p.id)
	if b := p.route.bridge; b != nil {
		who = b.describe(p.id)
	} else if errors.Is(cause, errDied) {
		d.engine.Deaths++
	} else {
		d.engine.Failures++ // the fast lane never serves a bridge
	}
	*p = peer{
		Account: p.Account, id: p.id, route: p.route, backlogged: p.backlogged, expected: p.expected,
		settledOut: p.settledOut, settledIn: p.settledIn,
		failure: peerFailure(who, cause),
	}
	p.Outlet, p.Inbound = 0, request.Null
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

// lose is fail for a peer that may have missed what it was sent.
func (d *Device) lose(p *peer, cause error) {
	if p.failure == nil {
		if d.fail(p, cause); d.config.Lost != nil && (p.route.bridge == nil || p.route.bridge.Vital) {
			d.config.Lost(p.failure)
		}
	}
}

// abandon completes a request whose peer has failed.
func (d *Device) abandon(id request.ID, r *request.Request) {
	r.Failure, r.Total = errs.ClassOf(d.failure(r.Peer)), 0
	r.Flags &^= request.Recalled
	d.complete(id, r)
}

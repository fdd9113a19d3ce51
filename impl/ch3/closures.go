package ch3

import (
	"slices"

	"gompi/impl/ch3/channel"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// A closure ends the traffic of a context, or the part of it from some tag on.
// New transfers and unmatched receives fail at once. Pending sends are recalled,
// so that no buffer returns to the program while a peer may still read it.
// What has matched runs to its end. The fast lane knows nothing of closures, and
// must be kept from their communicators.

// Break says that an operation cannot finish because a rank has died, and that
// no later one of its context can.
type Break struct {
	Context uint64
	// From is the operation's tag, or request.AnyTag for the whole context. Each
	// half of the tags is a series of its own, which wraps around.
	From int32
}

const seriesMask = request.MaxTag >> 1

type closureKey struct {
	context uint64
	series  int32 // negative for the whole context
}

func seriesOf(context uint64, tag int32) closureKey {
	if tag < 0 {
		return closureKey{context, -1}
	}
	return closureKey{context, tag &^ seriesMask}
}

type closure struct {
	from  int32
	class errs.Class
}

type closures struct {
	all      map[closureKey]closure
	sweeping bool // a sweep is due
}

// closedBy returns the class with which a transfer must fail, or Success.
func (d *Device) closedBy(key request.Key) errs.Class {
	if d.closures.all == nil {
		return errs.Success
	}
	return d.closures.find(key)
}

func (c *closures) find(key request.Key) errs.Class {
	if whole, found := c.all[seriesOf(key.Context, request.AnyTag)]; found {
		return whole.class
	}
	if part, found := c.all[seriesOf(key.Context, key.Tag)]; found && (key.Tag-part.from)&seriesMask <= seriesMask/2 {
		return part.class
	}
	return errs.Success
}

// Closed explains why transfers with a tag fail in a context, or returns nil.
func (d *Device) Closed(c *Context, tag int) error {
	if d.closures.all == nil {
		return nil
	}
	return closureError(d.closures.find(c.key(0, tag)))
}

func closureError(class errs.Class) error {
	switch class {
	case errs.Success:
		return nil
	case errs.Revoked:
		return errs.New(class, "the communicator has been revoked: MPIX_Comm_shrink makes a new one")
	}
	return errs.New(class, "a rank that the operation needs has died: "+
		"MPIX_Comm_get_failed names it, and MPIX_Comm_shrink makes a communicator without it")
}

// Revoke closes contexts on this rank.
func (d *Device) Revoke(contexts ...uint64) {
	for _, context := range contexts {
		d.addClosure(Break{context, request.AnyTag}, errs.Revoked)
	}
	d.sweepClosed()
}

// Break closes part of a context on all ranks, so that none waits for what this one will not send.
func (d *Device) Break(b Break) {
	if d.config.Survival != nil && d.applyBreak(b) {
		d.config.Survival.Spread(b)
	}
}

// HearOfBreak is for any goroutine.
func (d *Device) HearOfBreak(b Break) { d.Post(func() { d.applyBreak(b) }) }

func (d *Device) applyBreak(b Break) (isNew bool) {
	if isNew = d.closedBy(request.Key{Context: b.Context, Tag: b.From}) == errs.Success; isNew {
		d.addClosure(b, errs.ProcFailed)
		d.sweepClosed()
	}
	return isNew
}

func (d *Device) addClosure(b Break, class errs.Class) {
	if d.closures.all == nil {
		d.closures.all = map[closureKey]closure{}
	}
	d.closures.all[seriesOf(b.Context, b.From)] = closure{b.From, class}
}

// refuse ends a transfer that is about to start, if its context is closed.
func (d *Device) refuse(id request.ID, r *request.Request) bool {
	if r.Failure = d.closures.find(r.Key); r.Failure == errs.Success {
		return false
	}
	d.complete(id, r)
	return true
}

// doomed reports whether a closure has yet to act on a record. A message whose
// sender waits for the match is left to that sender's recall.
func (d *Device) doomed(r *request.Request) bool {
	pendingSend := r.Kind == request.Send && r.State != request.Done && r.Failure == errs.Success
	plainMessage := r.Kind == request.Message && r.RemoteID == request.Null
	return (pendingSend || plainMessage || r.Kind == request.Receive && r.State == request.Posted) && d.closedBy(r.Key) != errs.Success
}

func (d *Device) sweepClosed() {
	for _, id := range d.requestsWhere(d.doomed) {
		switch r := d.Request(id); {
		case !d.doomed(r): // ending one may end others
		case r.Kind == request.Message:
			d.drop(d.peer(r.Peer), r.Key, r.Sequence)
		case r.Kind == request.Send:
			r.Failure = d.closedBy(r.Key)
			d.Cancel(id)
		default:
			d.engine.Posted.Remove(&d.engine.Records, uint32(id))
			r.Failure = d.closedBy(r.Key)
			d.complete(id, r)
		}
	}
}

// sweepSoon follows a message for a closed context, whose sender needs its credit back.
func (d *Device) sweepSoon() {
	if !d.closures.sweeping {
		d.closures.sweeping = true
		d.Post(func() {
			d.closures.sweeping = false
			d.sweepClosed()
		})
	}
}

// TellOfRevocation has the other members of g call Config.Revoked.
func (d *Device) TellOfRevocation(g *group.Group, context uint64) {
	for rank := range g.Size() {
		if p := d.peer(channel.Peer(g.Proc(rank))); p.id != d.self {
			d.tell(p, Packet{Header: Header{Kind: revoke, Key: request.Key{Context: context}}})
			d.expect(p)
		}
	}
}

// awaitRevocations lets such packets leave while their peers still listen. No request waits for them.
func (d *Device) awaitRevocations() {
	queued := func(p *peer) bool { return len(p.controls) != 0 }
	for w := (Waiter{}); d.closures.all != nil && slices.ContainsFunc(d.backlogged, queued); {
		d.Advance(&w)
	}
}

// arriveRevoke waits for the channel's Poll to end, since ending transfers takes polls of its own.
func (d *Device) arriveRevoke(context uint64) {
	if revoked := d.config.Revoked; revoked != nil {
		d.Post(func() { revoked(context) })
	}
}

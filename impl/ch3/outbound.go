package ch3

import (
	"gompi/impl/ch3/ring"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// framesPerTurn bounds one peer's streams, so that a long one starves nobody.
const framesPerTurn = 16

// tell sends a control packet. It is never refused and never waits.
func (d *Device) tell(p *peer, control Packet) {
	switch {
	case !d.connect(p):
	case len(p.controls) == 0 && put(p, &control):
		p.flushLink()
	default:
		p.controls = append(p.controls, control)
		d.backlog(p)
	}
}

// commit ends a frame. More may join it until flushLink.
func (p *peer) commit(length int) {
	if p.batch != nil {
		p.batch.Hold(length)
	} else {
		p.link.Commit(length)
	}
}

func (p *peer) flushLink() {
	if p.batch != nil {
		p.batch.Flush()
	}
}

// put sends a packet without payload, if there is room.
func put(p *peer, control *Packet) bool {
	frame := p.link.Reserve(packetBytes)
	if frame == 0 {
		return false
	}
	*mem.At[Packet](frame) = *control
	p.commit(packetBytes)
	return true
}

func (p *peer) hasQueued() bool {
	return len(p.controls) != 0 || p.envelopes.head != request.Null || p.streams.head != request.Null ||
		p.placing != nil && p.placing.hasWork()
}

// flush sends what fits now, and leaves the rest to progress.
func (d *Device) flush(p *peer) {
	if d.pump(p); p.hasQueued() {
		d.backlog(p)
	}
}

func (d *Device) backlog(p *peer) {
	if !p.backlogged {
		p.backlogged = true
		d.backlogged = append(d.backlogged, p)
		d.noteBacklog()
	}
}

func (d *Device) noteBacklog() {
	d.engine.Backlog = 1
	d.wakeWaiters()
}

func (d *Device) pumpBacklog() (moved bool) {
	waiting := d.backlogged[:0]
	for _, p := range d.backlogged {
		moved = d.pump(p) || moved
		if p.backlogged = p.hasQueued(); p.backlogged {
			waiting = append(waiting, p)
		}
	}
	d.backlogged = waiting
	return moved
}

// pump sends a peer's queued frames until its link is full.
func (d *Device) pump(p *peer) bool {
	moved := d.emitQueued(p)
	p.flushLink()
	return moved
}

func (d *Device) emitQueued(p *peer) (moved bool) {
	if p.unpoured != 0 {
		if p.runIsEager {
			moved = d.emitEnvelope(p)
		} else {
			moved = d.emitData(p)
		}
	}
	for ; p.controlsSent < len(p.controls); p.controlsSent++ {
		if !put(p, &p.controls[p.controlsSent]) {
			return moved
		}
		d.expect(p) // any nudge on its account came too early
		moved = true
	}
	p.controls, p.controlsSent = p.controls[:0], 0
	for p.envelopes.head != request.Null {
		if !d.emitEnvelope(p) {
			return moved
		}
		moved = true
	}
	if p.placing != nil {
		moved = d.grantRoom(p) || moved
		moved = d.placeData(p) || moved
	}
	for turn := 0; turn < framesPerTurn && p.streams.head != request.Null && d.emitData(p); turn++ {
		moved = true
	}
	return moved
}

// emitEnvelope sends the next frame of the oldest queued send. An eager message
// stays at the head until its last frame, so its parts need no address.
func (d *Device) emitEnvelope(p *peer) bool {
	id := p.envelopes.head
	r := d.Request(id)
	if r.Kind == request.Recall {
		return d.emitRecall(p, r)
	}
	if r.State == request.Moving {
		if !d.emitPart(p, r, &Packet{Header: Header{Kind: More}}) {
			return false
		}
	} else if !d.mayBeEager(p, r.Total) || d.prefersSingleCopy(p, r) {
		return d.emitOffer(p, id, r)
	} else if !d.beginEager(p, id, r) {
		return false
	}
	if r.Moved == r.Total {
		d.pop(&p.envelopes)
		if p.openToLane(); r.Flags&request.Unconfirmed == 0 {
			d.complete(id, r)
		} else {
			d.expect(p)
		}
	}
	return true
}

func (d *Device) emitOffer(p *peer, id request.ID, r *request.Request) bool {
	if !put(p, &Packet{Header: Header{offer, id, r.Key}, Size: r.Total, Addr: r.Addr}) {
		return false
	}
	r.State, r.Flags = request.Moving, r.Flags|request.Offered
	p.settledOut, p.lastOffer = p.settledOut+r.Total, id
	d.expect(p)
	d.pop(&p.envelopes)
	return true
}

func (d *Device) beginEager(p *peer, id request.ID, r *request.Request) bool {
	header := Header{Kind: First, Key: r.Key}
	if r.Flags&request.Unconfirmed != 0 {
		header.Request = d.nameSend(p, id, matchedYet)
	}
	if fitsWhole(p.link, r.Total) {
		frame := p.link.Reserve(headerBytes + r.Total)
		if frame == 0 {
			return false
		}
		header.Kind = Whole
		*mem.At[Header](frame) = header
		d.load(r, frame.Plus(headerBytes), r.Total)
		p.commit(headerBytes + r.Total)
	} else if !d.emitPart(p, r, &Packet{Header: header, Size: r.Total}) {
		return false
	}
	r.State = request.Moving
	p.Spent += r.Total
	return true
}

func (d *Device) emitData(p *peer) bool {
	id := p.streams.head
	r := d.Request(id)
	if !d.emitPart(p, r, &Packet{Header: Header{Kind: data, Request: r.RemoteID}}) {
		return false
	}
	if r.Moved == r.Total {
		if d.pop(&p.streams); !isLent(r) {
			d.complete(id, r)
		}
	}
	return true
}

func isLent(r *request.Request) bool {
	const both = request.Streaming | request.Unconfirmed
	return r.Flags&both == both
}

// partBytes makes parts small enough that copying in and out overlap, and
// large enough that their cost does not count.
func partBytes(total int) int { return max(WholeLimit, total/8&^4095) }

// runBytes bounds how long other frames wait behind a run.
const runBytes = 4 << 20

// emitRun is emitPart without a copy. The link may take a run in several goes.
func (d *Device) emitRun(p *peer, r *request.Request, head *Packet) (moved bool) {
	if p.unpoured == 0 {
		frame := p.link.Reserve(packetBytes)
		if frame == 0 {
			return false
		}
		*mem.At[Packet](frame) = *head
		p.unpoured, p.runIsEager, moved = min(r.Total-r.Moved, runBytes), head.Kind != data, true
		p.stream.Begin(packetBytes, p.unpoured)
	} else if p.runIsEager != (head.Kind == More) || head.Kind == First {
		return false
	}
	var taken int
	if isLent(r) {
		taken = p.stream.Lend(r.Addr.Plus(r.Moved), p.unpoured)
	} else {
		taken = p.stream.Pour(r.Addr.Plus(r.Moved), p.unpoured)
	}
	r.Moved += taken
	p.unpoured -= taken
	return moved || taken != 0
}

// emitPart sends head, followed by the next part of a send's data.
func (d *Device) emitPart(p *peer, r *request.Request, head *Packet) bool {
	if p.stream != nil && r.Extra == 0 {
		return d.emitRun(p, r, head)
	}
	n := min(r.Total-r.Moved, partBytes(r.Total), p.link.MaxFrame()-packetBytes)
	if outlet := p.largeRing(); outlet != nil && outlet.Distant && n >= ring.UncachedFrom {
		return d.emitUncached(p, outlet, r, head)
	}
	frame := p.link.Reserve(packetBytes + n)
	if frame == 0 {
		return false
	}
	d.load(r, frame.Plus(packetBytes), n)
	*mem.At[Packet](frame) = *head
	p.commit(packetBytes + n)
	return true
}

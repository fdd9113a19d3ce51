package soft

import (
	"math/rand/v2"
	"time"
	"unsafe"

	"gompi/impl/ib/verbs"
)

// scrambleParts is how many parts of a record land one by one, under the fault.
const scrambleParts = 5

// responder is the half of a pair that carries out the peer's requests.
type responder struct {
	in       *wire
	caller   hello
	position int

	buffer  verbs.Receive
	filling bool

	counted   bool          // the send at position has had its chance of an injected fault
	refusals  int           // of that send
	nextOffer time.Duration // when the peer would send it again
	unplaced  []int         // parts of the write at position
}

// postponed is the status of a record that must be looked at again.
const postponed = ^verbs.Status(0)

func (p *pair) respond() {
	w, due := p.in, whenever
	head := min(int(w.head.Load()), p.position+ringBytes)
	for p.position < head {
		r := *w.record(p.position) // a copy, which the peer cannot change after the checks
		size, status := p.measure(&r, head), verbs.Success
		switch {
		case size == 0:
			status = p.reject(verbs.RemoteInvalid)
		case r.operation != skip:
			status = p.execute(&r)
		}
		if status == postponed {
			break
		}
		if status != verbs.Success {
			if p.hangUp(status); status != verbs.NotReadyExhausted {
				p.fail()
			}
			return
		}
		p.position += size
		if due = max(due, r.urgency); r.length == pieceBytes {
			p.acknowledge(due)
			due = whenever
		}
	}
	p.acknowledge(due)
}

func (p *pair) acknowledge(u urgency) {
	if p.in.tail.Load() != int64(p.position) {
		p.in.tail.Store(int64(p.position))
	}
	p.in.station.tell(p.caller.From, u)
}

// measure returns the size of a record, or 0 if it makes no sense.
func (p *pair) measure(r *record, head int) int {
	rest, size := ringBytes-p.position%ringBytes, footprint(int(r.length))
	switch {
	case r.operation == skip:
		size = rest
	case r.operation > verbs.CompareSwap || r.length > pieceBytes || int(r.offset)+int(r.length) > int(r.total):
		return 0
	case isAtomic(r.operation):
		size = footprint(atomicBytes)
	}
	if size > rest || p.position+size > head {
		return 0
	}
	return size
}

// execute returns the status for the requester.
func (p *pair) execute(r *record) verbs.Status {
	total, place := int(r.total), dataOf(p.position)
	// Only a message of several packets shows that the two sides cut them differently.
	if mtu := int(p.caller.MTU); mtu != p.peer.MTU && total > min(mtu, p.peer.MTU) {
		return p.reject(verbs.RemoteInvalid)
	}
	if r.operation == verbs.Send {
		return p.receive(r)
	}
	access := verbs.RemoteAtomic
	switch r.operation {
	case verbs.Write:
		access = verbs.RemoteWrite
	case verbs.Read:
		access = verbs.RemoteRead
	default:
		if total != 8 || r.remote%8 != 0 {
			return p.reject(verbs.RemoteInvalid)
		}
	}
	if p.access&access == 0 || isFetch(r.operation) && p.peer.Reads == 0 {
		return p.reject(verbs.RemoteInvalid)
	}
	done := p.allowsRemote(r.key, r.remote, total, access)
	switch at := r.remote.Plus(int(r.offset)); {
	case !done:
	case r.operation == verbs.Read:
		done = p.in.gather(place, at, int(r.length))
	case r.operation != verbs.Write:
		done = p.update(r)
	case p.device.faults.scramble:
		if done = p.placePart(r); done && len(p.unplaced) != 0 {
			p.device.home.ring(p.number)
			return postponed
		}
	default:
		done = p.in.scatter(place, at, int(r.length))
	}
	if !done {
		return p.reject(verbs.RemoteAccess)
	}
	return verbs.Success
}

// reject reports an error that has no completion on this side.
func (p *pair) reject(status verbs.Status) verbs.Status {
	text := "invalid request local work queue error"
	if status == verbs.RemoteAccess {
		text = "local access violation work queue error"
	}
	p.device.raise(verbs.Event{Kind: verbs.PairFailed, Pair: p.number, Text: text})
	return status
}

// update is atomic among the operations of this device, as on most adapters.
func (p *pair) update(r *record) bool {
	data, place := p.in.atomicData(p.position), dataOf(p.position)
	if !p.in.gather(place+int(unsafe.Offsetof(data.old)), r.remote, 8) {
		return false
	}
	switch {
	case r.operation == verbs.FetchAdd:
		data.next = data.old + data.operand
	case data.old == data.operand:
		data.next = data.swap
	default:
		return true
	}
	return p.in.scatter(place+int(unsafe.Offsetof(data.next)), r.remote, 8)
}

// placePart lands one part of a write, so that whoever polls sees it half done.
func (p *pair) placePart(r *record) bool {
	if len(p.unplaced) == 0 {
		for part := range scrambleParts {
			p.unplaced = append(p.unplaced, part)
		}
	}
	pick, last := rand.IntN(len(p.unplaced)), len(p.unplaced)-1
	part := p.unplaced[pick]
	p.unplaced[pick] = p.unplaced[last]
	p.unplaced = p.unplaced[:last]
	from, to := int(r.length)*part/scrambleParts, int(r.length)*(part+1)/scrambleParts
	return p.in.scatter(dataOf(p.position)+from, r.remote.Plus(int(r.offset)+from), to-from)
}

func (p *pair) receive(r *record) verbs.Status {
	if p.filling != (r.offset != 0) {
		return p.reject(verbs.RemoteInvalid)
	}
	if !p.filling {
		if status := p.findBuffer(); status != verbs.Success {
			return status
		}
	}
	span := p.buffer.Span
	switch {
	case int(r.total) > span.N:
		p.received(verbs.LocalLength, 0)
		return verbs.RemoteInvalid
	case r.total != 0 && !p.receives.domain.allowsLocal(span, verbs.LocalWrite) ||
		!p.in.scatter(dataOf(p.position), span.At.Plus(int(r.offset)), int(r.length)):
		p.received(verbs.LocalProtection, 0)
		return verbs.RemoteOperation
	case r.offset+r.length == r.total:
		p.received(verbs.Success, int(r.total))
	}
	return verbs.Success
}

// findBuffer plays both sides of receiver-not-ready: the send stays in the wire, and its retries are counted here.
func (p *pair) findBuffer() verbs.Status {
	d, forever := p.device, p.caller.NotReadyRetries == verbs.RetryForever
	if p.nextOffer != 0 && !p.isDue(p.nextOffer) {
		return postponed
	}
	injected := !p.counted && strikes(&d.tally.sends, d.faults.notReadyEvery)
	p.counted, p.nextOffer = true, 0
	switch {
	case !injected && p.receives.buffers.n > 0:
		p.counted, p.refusals = false, 0
		p.takeBuffer()
		return verbs.Success
	case !injected && forever:
		p.receives.await(p)
		return postponed
	case !forever && p.refusals >= int(p.caller.NotReadyRetries):
		return verbs.NotReadyExhausted
	}
	p.refusals++
	p.nextOffer = d.now() + notReadyDelay(p.peer.NotReadyTimer)
	p.wakeAt(p.nextOffer)
	return postponed
}

// notReadyDelay decodes min_rnr_timer: 10, 20, 30, 40, 60, 80, 120 µs and so on, with 0 as the longest.
func notReadyDelay(code uint8) time.Duration {
	const unit = 10 * time.Microsecond
	switch {
	case code == 0:
		return unit << 16
	case code == 1:
		return unit
	case code%2 == 0:
		return unit << (code / 2)
	}
	return 3 * unit << (code/2 - 1)
}

func (p *pair) takeBuffer() { p.buffer, p.filling = *p.receives.buffers.pop(), true }

func (p *pair) received(status verbs.Status, bytes int) {
	p.filling = false
	p.completions.add(entry{verbs.Completion{ID: p.buffer.ID, Status: status, Pair: p.number, Bytes: uint32(bytes)}, &p.receives.taken, 1})
}

// hangUp gives the requester a last answer.
func (p *pair) hangUp(verdict verbs.Status) {
	p.acknowledge(whenever)
	p.in.verdict.Store(uint32(verdict))
	p.acknowledge(atOnce)
	p.in.unmap()
	p.device.leave(p.in.station)
	p.in = nil
}

func (p *pair) stopResponding() {
	if p.in != nil {
		p.hangUp(verbs.RetriesExhausted)
	}
}

package soft

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// rewindAfter is how far an empty ring is used before it starts again, so that light traffic touches few pages.
const rewindAfter = 16 << 10

// request is work in a send queue.
type request struct {
	verbs.Work
	data   []byte // room for what is inline
	lost   bool   // by an injected fault
	sent   int    // bytes
	end    int    // the position after its last record
	status verbs.Status
}

// fetch is a record whose answer is still to be taken from the wire.
type fetch struct {
	request        *request
	position       int
	offset, length int
}

// requester is the half of a pair that sends.
type requester struct {
	work       fifo[request]
	issued     int // how much of work has been sent whole
	taken      int // places in the queue
	unreported int // those of them that finished without a completion
	halted     bool

	out        *wire
	target     *station // the peer's, once it has accepted the wire
	head, tail int
	fetches    fifo[fetch]

	dialling   bool
	tries      int
	nextTry    time.Duration
	giveUp     time.Duration // when the retries are exhausted, or 0 while the peer answers
	patrolTail int
}

func (p *pair) Post(work []verbs.Work) (posted int, err error) {
	d := p.device
	d.enter()
	defer d.mu.Unlock()
	for ; posted < len(work); posted++ {
		w := &work[posted]
		if err = p.checkWork(w); err != nil {
			break
		}
		d.tally.work++
		r := p.work.push()
		*r = request{Work: *w, data: r.data, lost: d.faults.cutAfter != 0 && d.tally.work >= d.faults.cutAfter}
		if p.taken++; w.Inline {
			copy(r.data, w.Local.At.Bytes(w.Local.N))
		}
		if d.tally.work == d.faults.fatalAfter {
			d.breakDown()
		}
	}
	if p.state == failed && !p.closed {
		p.fail()
	} else if posted != 0 {
		d.served = true
		d.startPatrol()
		p.request(false)
	}
	return posted, err
}

func isAtomic(o verbs.Operation) bool { return o == verbs.FetchAdd || o == verbs.CompareSwap }
func isFetch(o verbs.Operation) bool  { return o == verbs.Read || isAtomic(o) }

func (p *pair) checkWork(w *verbs.Work) error {
	switch {
	case p.closed:
		return errClosed("queue pair")
	case p.state < readyToSend:
		return refuse(unix.EINVAL, "a queue pair that is %v cannot send", p.state)
	case w.Operation > verbs.Invalidate || p.datagrams != nil && w.Operation != verbs.Send:
		return refuse(unix.EINVAL, "the queue pair has no operation %d", w.Operation)
	case w.Local.N < 0 || w.Local.N > maxMessage && w.Operation != verbs.Bind || isAtomic(w.Operation) && w.Local.N != 8:
		return refuse(unix.EINVAL, "the operation cannot have %d bytes", w.Local.N)
	case w.Inline && (w.Operation > verbs.Write || w.Local.N > p.inline):
		return refuse(unix.EINVAL, "only sends and writes of up to %d bytes can be inline", p.inline)
	case isFetch(w.Operation) && p.sending.Reads == 0 && p.state != failed:
		return refuse(unix.EINVAL, "the queue pair may have no reads under way")
	case w.Operation == verbs.Bind && (w.Window == nil || w.Region == nil):
		return refuse(unix.EINVAL, "a bind needs a window and a region")
	case p.datagrams != nil && !p.domain.owns(w.To):
		return refuse(unix.EINVAL, "a datagram needs an open address handle of the pair's domain")
	case p.taken == len(p.work.items):
		return refuse(unix.ENOMEM, "the send queue is full")
	}
	return nil
}

// request moves the send queue on. Post may not read registered memory: an
// adapter does so later, and a caller that changes it too early is to notice.
func (p *pair) request(mayRead bool) {
	if p.datagrams != nil {
		p.sendDatagrams(mayRead)
		return
	}
	if mayRead {
		p.collect()
	}
	if p.state == readyToSend && p.target == nil {
		p.connect()
	}
	before, issued := p.head, p.issued
	for p.issued < p.work.n && !p.halted {
		r := p.work.at(p.issued)
		if !mayRead && !r.Inline && r.Operation < verbs.Bind && r.Local.N != 0 {
			p.device.home.ring(p.number)
			break
		}
		if !p.issue(r) {
			break
		}
		r.end, p.halted = p.head, r.status != verbs.Success
		p.issued++
	}
	if p.head != before {
		p.publish()
	}
	if p.issued != issued {
		p.retire()
	}
}

func (p *pair) publish() {
	p.out.head.Store(int64(p.head))
	p.target.ring(p.peer.Number)
}

// issue says whether it is done with a request, for better or worse.
func (p *pair) issue(r *request) bool {
	switch {
	case r.Operation == verbs.Bind:
		r.status = p.bind(&r.Work)
		return true
	case r.Operation == verbs.Invalidate:
		r.status = p.invalidate(r.RemoteKey)
		return true
	case !r.Inline && !p.domain.allowsLocal(r.Local, localAccess(r.Operation)):
		r.status = verbs.LocalProtection
		return true
	case r.lost:
		p.noteSilence()
		return false
	}
	for p.target != nil && p.issuePiece(r) {
		if r.sent == r.Local.N || r.status != verbs.Success {
			return true
		}
		p.publish() // the peer copies one piece while this side copies the next
	}
	return false
}

func localAccess(o verbs.Operation) verbs.Access {
	if isFetch(o) {
		return verbs.LocalWrite
	}
	return 0
}

// issuePiece says whether there was room.
func (p *pair) issuePiece(r *request) bool {
	length, fetches := min(r.Local.N-r.sent, pieceBytes), isFetch(r.Operation)
	size := footprint(length)
	if isAtomic(r.Operation) {
		size = footprint(atomicBytes)
	}
	if fetches && p.fetches.items == nil {
		p.fetches = newFifo[fetch](maxReads)
	}
	if fetches && p.fetches.full() || !p.makeRoom(size) {
		return false
	}
	switch place := dataOf(p.head); {
	case fetches:
		if *p.fetches.push() = (fetch{r, p.head, r.sent, length}); isAtomic(r.Operation) {
			*p.out.atomicData(p.head) = atomicData{operand: r.Operand, swap: r.Swap}
		}
	case r.Inline:
		copy(p.out.mapping[place:], r.data[:length])
	case !p.out.gather(place, r.Local.At.Plus(r.sent), length):
		r.status = verbs.LocalProtection
		return true
	}
	piece := record{remote: r.Remote, key: r.RemoteKey, total: uint32(r.Local.N), offset: uint32(r.sent), length: uint32(length), operation: r.Operation}
	switch r.sent += length; {
	case fetches || p.head+size-p.tail > ringBytes/2: // later work may be waiting for the room
		piece.urgency = atOnce
	case r.Signalled && r.sent == r.Local.N:
		piece.urgency = byNextPoll
	}
	*p.out.record(p.head) = piece
	p.head += size
	return true
}

func (p *pair) makeRoom(size int) bool {
	at := p.head % ringBytes
	if rest := ringBytes - at; size > rest || p.head == p.tail && at >= rewindAfter && size <= at/4 {
		if p.head+rest-p.tail > ringBytes {
			return false
		}
		*p.out.record(p.head) = record{operation: skip, urgency: atOnce}
		p.head += rest
	}
	return p.head+size-p.tail <= ringBytes
}

// collect takes the peer's answers.
func (p *pair) collect() {
	verdict := verbs.Status(p.out.verdict.Load())
	p.tail = min(max(int(p.out.tail.Load()), p.tail), p.head)
	for p.fetches.n > 0 && p.fetches.at(0).position < p.tail {
		f := p.fetches.pop()
		r, place := f.request, dataOf(f.position)
		if isAtomic(r.Operation) {
			place += int(unsafe.Offsetof(atomicData{}.old))
		}
		if !p.domain.allowsLocal(r.Local, verbs.LocalWrite) || !p.out.scatter(place, r.Local.At.Plus(f.offset), f.length) {
			r.status = verbs.LocalProtection
		}
	}
	if p.retire(); p.work.n == 0 {
		return
	}
	switch {
	case p.work.at(0).status != verbs.Success && p.issued == 0:
		p.abort(p.work.at(0).status)
	case verdict == verbs.RetriesExhausted:
		p.noteSilence()
	case verdict != verbs.Success:
		p.abort(verdict)
	}
	if p.giveUp != 0 && p.work.n != 0 && p.isDue(p.giveUp) {
		p.abort(verbs.RetriesExhausted)
	}
}

// retire finishes the work that has been acknowledged.
func (p *pair) retire() {
	for p.issued > 0 && p.work.at(0).end <= p.tail {
		if status := p.work.at(0).status; status != verbs.Success {
			p.abort(status)
			return
		}
		p.issued--
		p.finish(verbs.Success)
	}
	if p.halted && p.issued > 0 {
		// The failed work waits for earlier work, whose end may not be announced.
		p.wakeAt(p.device.now() + time.Millisecond)
	}
}

// finish takes the oldest work off the queue.
func (p *pair) finish(status verbs.Status) {
	r := p.work.pop()
	if p.unreported++; r.Signalled || status != verbs.Success {
		p.completions.add(entry{verbs.Completion{ID: r.ID, Status: status, Pair: p.number}, &p.taken, p.unreported})
		p.unreported = 0
	}
}

// abort fails the oldest work, and with it the pair.
func (p *pair) abort(status verbs.Status) {
	p.finish(status)
	p.fail()
}

// timeout is how long one try takes, or 0 for ever.
func (p *pair) timeout() time.Duration {
	if p.sending.Timeout == 0 {
		return 0
	}
	return 4096 * time.Nanosecond << p.sending.Timeout
}

// noteSilence starts the retries, once it is certain that no answer will come.
// A peer that is merely slow to get a core never runs them down.
func (p *pair) noteSilence() {
	if p.giveUp == 0 && p.timeout() != 0 {
		p.giveUp = p.device.now() + p.timeout()*time.Duration(int(p.sending.Retries)+1)
		p.wakeAt(p.giveUp)
	}
}

func (p *pair) stopRequesting() {
	if p.out != nil {
		p.out.discard()
	}
	if p.target != nil {
		p.device.leave(p.target)
	}
	p.out, p.target, p.issued, p.fetches.n = nil, nil, 0, 0
}

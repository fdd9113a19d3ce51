package rma

import (
	"cmp"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

const (
	// An origin waits rather than have more batches than this under way to one target.
	maxInFlight = 64
	maxSpares   = 8
	// A target keeps the records that wait for its lock. After this many bytes of
	// them the origin asks for a reply, which holds up its later batches.
	lockGrace = 8 * batchBytes
)

// batch is records for one target, with what the origin must do to finish them.
type batch struct {
	records  []byte
	fetches  []fetch
	expected int // bytes of the reply, after its first verdict
	reply    []byte
	pending  []request.ID
	finishes []request.ID // the program's requests, which end with this batch
}

// fetch says where the reply to a record goes.
type fetch struct {
	into         datatype.Buffer
	offset, size int
	outside      *bool // of a probe
}

// link is an origin's traffic to one target.
type link struct {
	w    *Window
	rank int

	open              *batch
	flight            []*batch // oldest first
	shipped, finished int
	transfers         int
	requests          int // in the finishes of flight

	grace     int  // what is left of lockGrace
	locked    bool // a lock record has gone before, and no unlock since
	unsettled bool // the target has not been asked to confirm the latest records
	listed    bool // in w.busy
	watching  bool
	failure   error // for the next call that completes operations
}

// linkTo returns the link, with the lock that the epoch needs on its way.
func (w *Window) linkTo(rank int) *link {
	l := w.links[rank]
	if l == nil {
		l = &link{w: w, rank: rank}
		w.links[rank] = l
	}
	if h := w.holdOn(rank); h >= shared && !l.locked {
		if l.locked, l.grace = true, lockGrace; h == shared {
			l.add(record{kind: lockShared}, 0, 0)
		} else {
			l.add(record{kind: lockExclusive}, 0, 0)
		}
	}
	return l
}

func (l *link) idle() bool { return !l.unsettled && len(l.flight) == 0 && l.failure == nil }

// add appends a record, and returns the room for its data. It never waits.
func (l *link) add(r record, carried, expected int) []byte {
	const closing = 2 * recordBytes // settle and reply always fit
	length := recordBytes + roundUp(carried, 8)
	if b := l.open; b != nil && (len(b.records)+length+closing > batchBytes || b.expected+expected >= batchBytes) {
		l.ship(false)
	}
	if l.unsettled = true; !l.listed {
		l.listed, l.w.busy = true, append(l.w.busy, l)
	}
	b := l.opened()
	b.expected += expected
	return b.append(r, length)[:carried]
}

func (l *link) opened() *batch {
	if last := len(l.w.spares) - 1; l.open == nil && last >= 0 {
		l.open, l.w.spares = l.w.spares[last], l.w.spares[:last]
	} else if l.open == nil {
		l.open, _ = l.w.surplus.Get().(*batch)
	}
	return l.open
}

func (b *batch) append(r record, length int) []byte {
	start := len(b.records)
	if start+length > cap(b.records) && start+length > pieceBytes {
		b.records = append(make([]byte, 0, batchBytes), b.records...)
	}
	b.records = slices.Grow(b.records, length)[:start+length] // the caller overwrites all but the padding
	*mem.At[record](mem.AddrOf(b.records[start:])) = r
	return b.records[start+recordBytes:]
}

func bytesOf(data []byte) datatype.Buffer { return datatype.Bytes(mem.AddrOf(data), len(data)) }

// ship sends the open batch. It never waits.
func (l *link) ship(wantsReply bool) {
	w, b := l.w, l.open
	if b == nil {
		return
	}
	if l.grace > 0 {
		l.grace -= len(b.records)
		wantsReply = wantsReply || l.grace <= 0
	}
	if wantsReply || b.expected > 0 {
		b.append(record{kind: reply}, recordBytes)
		b.reply = append(b.reply, make([]byte, 1+b.expected)...)
		b.pending = append(b.pending, w.dev.Irecv(w.ctx, bytesOf(b.reply), l.rank, tagReply))
	}
	b.pending = append(b.pending, w.dev.Ask(w.ctx, bytesOf(b.records), l.rank, tagBatch))
	l.open, l.flight = nil, append(l.flight, b)
	l.shipped++
}

// send turns an access into records.
func (l *link) send(a *access) {
	r := record{kind: a.kind}
	if !a.transfers() {
		r.op, r.basic = uint8(slices.Index(operators, a.op)), uint8(slices.Index(basics, a.basic))
	}
	own := a.operand
	if a.kind == get {
		own = a.result
	}
	a.stripes(func(whole datatype.Stripe, offset int) {
		if a.transfers() && whole.Size > pieceBytes && l.transferRuns(a, own, whole, offset) {
			return
		}
		cut(whole, offset, func(s datatype.Stripe, offset int) {
			r.stripe = s
			if n := s.Bytes(); a.kind.fetches() {
				a.pack(l.add(r, a.kind.carried(n, a.op), 1+n), offset)
				l.open.fetches = append(l.open.fetches, fetch{into: a.result, offset: offset, size: n})
			} else {
				a.pack(l.add(r, n, 0), offset)
			}
			l.pace()
		})
	})
}

// transferRuns moves long runs straight from or to the origin's buffer, if that can be cut to match.
func (l *link) transferRuns(a *access, own datatype.Buffer, s datatype.Stripe, offset int) bool {
	at, contiguous := own.Contiguous()
	if !contiguous && s.Size != a.bytes {
		return false
	}
	for i := range s.Count {
		if contiguous {
			own = datatype.Bytes(at.Plus(offset+i*s.Size), s.Size)
		}
		l.transfer(a.kind, own, datatype.Stripe{Addr: s.Addr.Plus(i * s.Stride), Count: 1, Size: s.Size})
		l.pace()
	}
	return true
}

func (l *link) transfer(k kind, own datatype.Buffer, run datatype.Stripe) {
	w := l.w
	l.transfers = (l.transfers + 1) % ((request.MaxTag - tagTransfers) / 2)
	tag := tagTransfers + 2*l.transfers
	if k == get {
		l.add(record{kind: getTransfer, tag: int32(tag + 1), stripe: run}, 0, 0)
		l.open.pending = append(l.open.pending, w.dev.Irecv(w.ctx, own, l.rank, tag+1))
		l.ship(w.flavor == Dynamic) // only the reply can say that it was refused
		return
	}
	l.add(record{kind: putTransfer, tag: int32(tag), stripe: run}, 0, 0)
	b := l.open
	l.ship(false)
	b.pending = append(b.pending, w.dev.Ask(w.ctx, own, l.rank, tag))
}

// probe asks whether all of an access lies in the target's memory, and waits for the answer.
func (l *link) probe(a *access) bool {
	outside := new(bool)
	a.stripes(func(s datatype.Stripe, _ int) {
		s.Size = reach(s, a.basic)
		l.add(record{kind: probe, stripe: s}, 0, 1)
		l.open.fetches = append(l.open.fetches, fetch{outside: outside})
		l.pace()
	})
	l.ship(false)
	l.await(l.shipped)
	return !*outside
}

func (l *link) unlock() {
	if l.locked {
		l.locked = false
		l.add(record{kind: unlock}, 0, 0)
	}
}

// pace bounds the memory that batches take.
func (l *link) pace() {
	if len(l.flight) > maxSpares { // finished ones are worth reusing
		l.await(l.shipped - maxInFlight)
	}
}

// push sends what there is. If remote is set, it asks the target to confirm it.
func (l *link) push(remote bool) {
	if remote = remote && l.unsettled; remote {
		l.unsettled = false
		l.opened().append(record{kind: settle}, recordBytes)
	}
	l.ship(remote)
}

// drain waits for what has been sent.
func (l *link) drain() error {
	l.await(l.shipped)
	return l.takeFailure()
}

func (l *link) flush(remote bool) error {
	l.push(remote)
	return l.drain()
}

func (l *link) takeFailure() (err error) {
	err, l.failure = l.failure, nil
	return err
}

func (l *link) await(batches int) {
	var waiter ch3.Waiter
	for l.reap(); l.finished < batches; l.reap() {
		l.w.dev.Advance(&waiter)
	}
}

// finishLater completes a request of the program's once all that was issued is complete here.
func (l *link) finishLater(id request.ID) {
	if l.ship(false); len(l.flight) == 0 {
		l.finish(id)
		return
	}
	last := l.flight[len(l.flight)-1]
	last.finishes = append(last.finishes, id)
	l.requests++
	l.watch()
}

func (l *link) finish(id request.ID) {
	status := request.EmptyStatus()
	status.Err = l.takeFailure()
	l.w.dev.Finish(id, status)
}

// Resume is for ch3.Task.
func (l *link) Resume() {
	l.watching = false
	l.watch()
}

func (l *link) watch() {
	if waitsFor := l.reap(); l.requests > 0 && !l.watching {
		l.watching = true
		l.w.dev.Notify(waitsFor, l)
	}
}

// reap finishes batches in order, and returns the request that holds up the next.
func (l *link) reap() request.ID {
	for len(l.flight) > 0 {
		b := l.flight[0]
		for last := len(b.pending) - 1; last >= 0; last-- {
			id := b.pending[last]
			if !l.w.dev.Done(id) {
				return id
			}
			if err := l.w.dev.Status(id).Err; err != nil {
				l.failure, b.reply = cmp.Or(l.failure, err), b.reply[:0]
			}
			l.w.dev.Release(id)
			b.pending = b.pending[:last]
		}
		l.flight = slices.Delete(l.flight, 0, 1)
		l.finished++
		l.conclude(b)
	}
	return request.Null
}

func (l *link) conclude(b *batch) {
	if len(b.reply) > 0 {
		l.deliver(b)
	}
	for _, id := range b.finishes {
		l.requests--
		l.finish(id)
	}
	clear(b.fetches)
	*b = batch{records: b.records[:0], fetches: b.fetches[:0], reply: b.reply[:0], pending: b.pending, finishes: b.finishes[:0]}
	if len(l.w.spares) < maxSpares {
		l.w.spares = append(l.w.spares, b)
	} else {
		l.w.surplus.Put(b)
	}
}

func (l *link) deliver(b *batch) {
	l.w.inTheWay = l.w.inTheWay || b.reply[0]&writerStarves != 0
	if b.reply[0]&refused != 0 && l.failure == nil {
		l.failure = errs.New(errs.RMARange, "rank %d refused an earlier operation, which named memory that is not attached to the window", l.rank)
	}
	rest := b.reply[1:]
	for _, f := range b.fetches {
		if f.outside != nil {
			*f.outside = *f.outside || rest[0] != accepted
		} else if rest[0] == accepted {
			f.into.Unpack(rest[1:1+f.size], f.offset)
		}
		rest = rest[1+f.size:]
	}
}

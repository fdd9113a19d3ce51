package rma

import (
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/request"
)

// server carries out the batches that reach this rank. It runs inside the
// device's progress, on whichever thread makes that, and never waits.
type server struct {
	w        *Window
	inbox    mem.Addr
	standing request.ID
	stopped  bool
	deaf     bool // the context is closed, so standing is done and stays so
	visitors map[int]*visitor

	holders int        // of the lock: how many share it, or heldExclusively
	queue   []*visitor // those who wait for it
	passes  int        // shared locks that have gone ahead of the queue

	sending []sentReply
}

// An exclusive lock starves once more shared ones than this have passed it.
const patientPasses = 16

type sentReply struct {
	id   request.ID
	data []byte
}

// visitor is an origin as its target sees it. Its records take effect in order,
// so one that waits for the lock or for a transfer holds up the rest.
type visitor struct {
	s         *server
	rank      int
	backlog   [][]byte // copies of what is left of its batches
	reply     []byte
	transfers []request.ID
	holds     hold
	wants     hold
	dead      bool // its last batches are dropped, or they might take the lock again
}

func newServer(w *Window) (*server, error) {
	inbox, err := w.dev.Scratch().Get(batchBytes)
	if err != nil {
		return nil, err
	}
	s := &server{w: w, inbox: inbox, visitors: map[int]*visitor{}}
	w.dev.Stand(1)
	s.listen()
	w.dev.Notify(s.standing, s)
	return s, nil
}

func (s *server) listen() {
	s.standing = s.w.dev.Irecv(s.w.ctx, datatype.Bytes(s.inbox, batchBytes), request.AnySource, tagBatch)
}

func (s *server) stop() {
	dev := s.w.dev
	s.stopped = true
	if dev.Cancel(s.standing); !s.deaf {
		dev.Stand(-1)
	}
	dev.Wait(s.standing)
	dev.Scratch().Put(s.inbox, batchBytes)
	for _, sent := range s.sending {
		dev.Wait(sent.id)
	}
	for _, v := range s.visitors {
		for _, id := range v.transfers { // there are some only after a failure
			dev.Cancel(id)
			dev.Wait(id)
		}
	}
}

// Resume is for ch3.Task.
func (s *server) Resume() {
	if s.stopped {
		return
	}
	dev := s.w.dev
	for ; dev.Done(s.standing); s.listen() {
		if s.deaf = dev.Closed(s.w.ctx, tagBatch) != nil; s.deaf {
			dev.Stand(-1)
			return
		}
		if status := dev.Status(s.standing); status.Err == nil {
			s.visitor(status.Source).receive(s.inbox.Bytes(status.Bytes))
		}
		dev.Release(s.standing)
	}
	dev.Notify(s.standing, s)
}

func (s *server) visitor(rank int) *visitor {
	v := s.visitors[rank]
	if v == nil {
		v = &visitor{s: s, rank: rank, reply: []byte{accepted}}
		s.visitors[rank] = v
	}
	return v
}

func (v *visitor) receive(records []byte) {
	if v.dead {
		return
	}
	if len(v.backlog) == 0 {
		records = v.run(records)
	}
	if len(records) > 0 {
		v.backlog = append(v.backlog, slices.Clone(records))
	}
}

// Resume is for ch3.Task.
func (v *visitor) Resume() {
	for ; len(v.backlog) > 0 && !v.s.stopped; v.backlog[0], v.backlog = nil, v.backlog[1:] {
		if v.backlog[0] = v.run(v.backlog[0]); len(v.backlog[0]) > 0 {
			return
		}
	}
}

// run returns the records from the first that must wait, having arranged for Resume.
func (v *visitor) run(records []byte) []byte {
	for len(records) >= recordBytes {
		r, carried := mem.At[record](mem.AddrOf(records)), 0
		switch r.kind {
		case lockShared, lockExclusive:
			if !v.lock(r.kind) {
				return records
			}
		case unlock, settle:
			if busy := v.sweep(); busy != request.Null {
				v.s.w.dev.Notify(busy, v)
				return records
			}
			if r.kind == unlock {
				v.unlock()
			}
		case reply:
			v.answer()
		default:
			var sound bool
			if carried, sound = v.access(r, records[recordBytes:]); !sound {
				v.reply[0] = refused
				v.answer()
				return nil
			}
		}
		records = records[min(recordBytes+roundUp(carried, 8), len(records)):]
	}
	return nil
}

// grant lets a shared lock pass a waiting exclusive one, as control.tryLock does.
func (s *server) grant(v *visitor) bool {
	switch {
	case s.holders == heldExclusively || v.wants == exclusive && s.holders != 0:
		return false
	case v.wants == exclusive:
		s.holders, s.passes = heldExclusively, 0
	default:
		if s.holders++; len(s.queue) > 0 {
			s.passes++
		}
	}
	v.holds = v.wants
	return true
}

func (v *visitor) lock(k kind) bool {
	if v.holds != notHeld { // it was granted from the queue
		return true
	}
	if v.wants = shared; k == lockExclusive {
		v.wants = exclusive
	}
	if v.s.grant(v) {
		return true
	}
	v.s.queue = append(v.s.queue, v)
	return false
}

func (v *visitor) unlock() {
	s := v.s
	switch v.holds {
	case exclusive:
		s.holders = 0
	case shared:
		s.holders--
	}
	v.holds = notHeld
	waiting := s.queue[:0]
	for _, next := range s.queue {
		if s.grant(next) {
			s.w.dev.Soon(next)
		} else {
			waiting = append(waiting, next)
		}
	}
	if s.queue = waiting; len(waiting) == 0 {
		s.passes = 0
	} else if s.passes > patientPasses {
		v.reply[0] |= writerStarves
	}
}

// sweep forgets the oldest transfers as far as they are done, and returns the next.
func (v *visitor) sweep() request.ID {
	dev := v.s.w.dev
	for i, id := range v.transfers {
		if !dev.Done(id) {
			v.transfers = slices.Delete(v.transfers, 0, i)
			return id
		}
		dev.Release(id)
	}
	v.transfers = v.transfers[:0]
	return request.Null
}

func (v *visitor) answer() {
	s, dev := v.s, v.s.w.dev
	s.sending = append(s.sending, sentReply{dev.Answer(s.w.ctx, bytesOf(v.reply), v.rank, tagReply), v.reply})
	var spare []byte
	s.sending = slices.DeleteFunc(s.sending, func(sent sentReply) bool {
		done := dev.Done(sent.id)
		if done {
			dev.Release(sent.id)
			spare = sent.data[:0]
		}
		return done
	})
	v.reply = append(spare, accepted)
}

// decode reports whether a record of an access makes sense, whatever its address.
func (r *record) decode() (o *op.Op, basic *datatype.Type, sound bool) {
	s := r.stripe
	n, fits := product(s.Count, s.Size)
	if !fits || s.Count <= 0 || s.Size <= 0 {
		return nil, nil, false
	}
	switch r.kind {
	case probe:
		return op.NoOp, datatype.Byte, true
	case putTransfer, getTransfer:
		return op.NoOp, datatype.Byte, s.Count == 1 && r.tag >= tagTransfers
	case put, get:
		return op.Replace, datatype.Byte, n <= pieceBytes
	case compareAndSwap:
		return op.Replace, datatype.Byte, s.Count == 1 && n <= pieceBytes
	case accumulate, getAccumulate:
		if int(r.op) >= len(operators) || int(r.basic) >= len(basics) || n > pieceBytes {
			return nil, nil, false
		}
		o, basic = operators[r.op], basics[r.basic]
		whole := s.Size == basic.Size() || basic.Dense() && basic.Size() > 0 && s.Size%basic.Size() == 0
		return o, basic, whole && (o == op.Replace || o == op.NoOp || o.Check(basic) == nil)
	}
	return nil, nil, false
}

// access carries out a record, unless it lies outside the window. It returns how much of data was the record's.
func (v *visitor) access(r *record, data []byte) (carried int, sound bool) {
	w, s := v.s.w, r.stripe
	o, basic, sound := r.decode()
	carried, fetched := r.kind.carried(s.Bytes(), o), r.kind.fetched(s.Bytes())
	if !sound || carried > len(data) || r.kind.fetches() && len(v.reply)+fetched >= batchBytes {
		return 0, false
	}
	verdict := byte(accepted)
	if !w.contains(s, reach(s, basic)) {
		if verdict, s = refused, (datatype.Stripe{}); r.kind != probe {
			v.reply[0] = refused
		}
	}
	if r.kind.fetches() {
		v.reply = append(append(v.reply, verdict), make([]byte, fetched)...)
	}
	s.Addr += w.Base()
	// A refused transfer still takes place, with no data, so that the origin's side of it ends.
	switch {
	case r.kind == putTransfer:
		v.sweep()
		v.transfers = append(v.transfers, w.dev.Irecv(w.ctx, datatype.Bytes(s.Addr, s.Size), v.rank, int(r.tag)))
	case r.kind == getTransfer:
		v.sweep()
		v.transfers = append(v.transfers, w.dev.Answer(w.ctx, datatype.Bytes(s.Addr, s.Size), v.rank, int(r.tag)))
	case r.kind != probe && verdict == accepted:
		w.apply(r.kind, s, o, basic, mem.AddrOf(data), mem.AddrOf(v.reply[len(v.reply)-fetched:]))
	}
	return carried, true
}

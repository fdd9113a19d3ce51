package ch3

import (
	"cmp"
	"slices"

	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// These calls are for a checkpoint. No other thread may be in MPI meanwhile.

// Mark names an envelope of this job by its place in its sender's order.
type Mark struct {
	From, To    int
	Sequence    uint32
	Synchronous bool // its send may still wait for the match
}

// Marks returns the last envelope to each peer, and those of unconfirmed synchronous sends.
func (d *Device) Marks() (marks []Mark) {
	for _, p := range d.peers[:d.size] {
		if p != nil && p.id != d.self {
			marks = append(marks, Mark{From: d.Self(), To: int(p.id), Sequence: p.Sent})
		}
	}
	d.eachRecord(func(_ request.ID, r *request.Request) {
		if r.Kind == request.Send && r.State != request.Done && r.Flags&request.Unconfirmed != 0 && !isLent(r) && int(r.Peer) < d.size {
			marks = append(marks, Mark{d.Self(), int(r.Peer), r.Sequence, true})
		}
	})
	return marks
}

// Drain waits for the envelopes up to the peers' marks, and for the rest of the eager messages among them.
func (d *Device) Drain(marks []Mark) error {
	var w Waiter
	for _, mark := range marks {
		for from := channel.Peer(mark.From); int32(d.account(from).Received-mark.Sequence) < 0; d.Advance(&w) {
			if err := d.failure(from); err != nil {
				return err
			}
		}
	}
	for _, id := range d.waiting(func(uint64) bool { return true }) {
		for m := d.Request(id); m.State == request.Moving; d.Advance(&w) {
			if err := d.failure(m.Peer); err != nil {
				return err
			}
		}
	}
	return nil
}

// Unfinished returns copies of the requests that a program could not do without:
// receives and tasks that it has yet to wait for, and sends that are being cancelled.
func (d *Device) Unfinished() (unfinished []request.Request) {
	d.eachRecord(func(_ request.ID, r *request.Request) {
		discards := r.Flags&request.Detached != 0 && r.Failure == errs.Truncate && r.Size == 0
		if r.Kind == request.Receive && !discards || r.Kind == request.Task || r.Kind == request.Send && r.Flags&request.Recalled != 0 {
			unfinished = append(unfinished, *r)
		}
	})
	return unfinished
}

// Arrival is a message that waits for its receive.
type Arrival struct {
	Key      request.Key
	From     int
	Sequence uint32
	Restored bool   // it comes from Inject
	Data     []byte // nil while its sender has it; good until it is received
}

// waiting returns the unexpected messages of the chosen contexts, oldest first.
func (d *Device) waiting(chosen func(context uint64) bool) (ids []request.ID) {
	for _, index := range d.engine.Unexpected.All(&d.engine.Records) {
		if id := request.ID(index); chosen(d.Request(id).Key.Context) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b request.ID) int { return cmp.Compare(d.Request(a).Order, d.Request(b).Order) })
	return ids
}

// Arrivals lists the unexpected messages of the chosen contexts, oldest first.
func (d *Device) Arrivals(chosen func(context uint64) bool) (all []Arrival) {
	for _, id := range d.waiting(chosen) {
		m := d.Request(id)
		a := Arrival{Key: m.Key, From: int(m.Peer), Sequence: m.Sequence}
		if h := d.holderOf(m); h != nil {
			a.Data, a.Restored = h.Addr.Bytes(m.Total), h.Flags&request.Transferred != 0
		} else if m.Flags&request.Offered == 0 {
			a.Data = payload(m).Bytes(m.Total)
		}
		all = append(all, a)
	}
	return all
}

// A message that was fetched or injected has cost its sender no credit, so it cannot pass
// for an eager one. It looks like an offer from this process, and a holder plays the send.
type holder struct {
	d  *Device
	id request.ID
}

func (d *Device) newHolder(size int) (request.ID, *request.Request, error) {
	block, err := d.scratch.Get(size)
	if err != nil {
		return request.Null, nil, err
	}
	id, h := d.NewRequest(request.Message, request.Key{})
	h.Addr, h.Size, h.State = block, size, request.Moving
	d.Notify(id, holder{d, id})
	d.Stand(1)
	return id, h, nil
}

// Resume frees the data once it has been received.
func (h holder) Resume() {
	r := h.d.Request(h.id)
	h.d.Stand(-1)
	h.d.scratch.Put(r.Addr, r.Size)
	h.d.free(h.id, r)
}

func (d *Device) holderOf(m *request.Request) *request.Request {
	if m.Flags&request.Offered != 0 && m.Peer == d.self && d.Request(m.RemoteID).Kind == request.Message {
		return d.Request(m.RemoteID)
	}
	return nil
}

func (d *Device) hold(m *request.Request, holderID request.ID) {
	m.Flags, m.Peer, m.Sequence, m.RemoteID, m.Remote = request.Offered, d.self, 0, holderID, 0
}

// Fetch brings in the data of the offered messages of the chosen contexts, which
// completes their sends. The messages keep their places.
func (d *Device) Fetch(chosen func(context uint64) bool) (err error) {
	var receives []request.ID
	for _, messageID := range d.waiting(chosen) {
		m := d.Request(messageID)
		if m.Flags&request.Offered == 0 || d.holderOf(m) != nil {
			continue
		}
		holderID, h, full := d.newHolder(m.Total)
		if err = full; err != nil {
			break
		}
		id, r := d.NewRequest(request.Receive, m.Key)
		d.attach(r, datatype.Bytes(h.Addr, h.Size))
		from := d.peer(m.Peer)
		if bind(r, from, m.Key, m.Total); from.id == d.self {
			d.copyFromSelf(id, r, m.RemoteID)
		} else {
			d.acceptOffer(id, r, from, m.RemoteID, m.Remote)
		}
		d.hold(m, holderID)
		receives = append(receives, id)
	}
	for _, id := range receives {
		err = cmp.Or(d.Wait(id).Err, err)
	}
	return err
}

// DropArrivals receives into nothing the unexpected messages that the test chooses. It never waits.
func (d *Device) DropArrivals(chosen func(context uint64, restored bool) bool) {
	for _, messageID := range d.waiting(func(uint64) bool { return true }) {
		m := d.Request(messageID)
		if h := d.holderOf(m); !chosen(m.Key.Context, h != nil && h.Flags&request.Transferred != 0) {
			continue
		}
		d.engine.Unexpected.Remove(&d.engine.Records, uint32(messageID))
		id, r := d.NewRequest(request.Receive, m.Key)
		r.Flags = request.Detached
		d.takeOver(id, r, messageID)
	}
}

// Inject makes copies of messages arrive in a context, ahead of all that wait there.
// Of each it takes the source, the tag and the data. It never waits.
func (d *Device) Inject(context uint64, messages []Arrival) {
	queue, records := &d.engine.Unexpected, &d.engine.Records
	later := d.waiting(func(c uint64) bool { return c == context })
	for _, id := range later {
		queue.Remove(records, uint32(id))
	}
	for _, a := range messages {
		holderID, h, err := d.newHolder(len(a.Data))
		d.must(err)
		h.Flags |= request.Transferred
		mem.Copy(h.Addr.Bytes(h.Size), a.Data)
		a.Key.Context = context
		id, m := d.keep(d.peer(d.self), a.Key, h.Size)
		d.hold(m, holderID)
		if receive := d.takePosted(a.Key); receive != request.Null {
			queue.Remove(records, uint32(id))
			d.takeOver(receive, d.Request(receive), id)
		}
	}
	for _, id := range later {
		d.must(queue.Add(records, uint32(id), &d.arena))
	}
}

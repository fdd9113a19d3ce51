package profile

import (
	"slices"

	"gompi/impl/protocol"
	"gompi/impl/request"
)

const (
	// classBits of a context are 0 in the program's own messages.
	classBits = 3
	// maxArrivals bounds the memory, and the search at the end of each call.
	maxArrivals = 4096
)

// transfer is what is known of a request from its start.
type transfer struct {
	serial uint64 // tells it from others that have had the request; it stays when the transfer ends
	live   bool
	// These describe the call that has started it, if any.
	frame       *Frame
	frameSerial uint64
	thread      int32
	start       int64
}

// owner returns the call that has started the transfer, if that is still running.
func (t *transfer) owner() *Frame {
	if t.frame != nil && t.frame.serial == t.frameSerial {
		return t.frame
	}
	return nil
}

// arrival is a finished receive that no call has handed to the program yet.
type arrival struct {
	transfer
	id    request.ID
	event Event
}

// Protocol returns the recorder's place on the seam.
func (r *Recorder) Protocol() *protocol.Protocol {
	return &protocol.Protocol{
		Name:      "--profile",
		Sending:   func(t protocol.Transfer) any { r.starting(&t, true); return nil },
		Posting:   func(t protocol.Transfer) any { r.starting(&t, false); return nil },
		Completed: func(id request.ID, status request.Status, _ any) { r.completed(id, &status) },
		Probed:    r.probed,
		CommFreed: func(c protocol.Comm) { delete(r.commNames, c.Context) },
	}
}

// side describes a transfer as the program would know it.
func (r *Recorder) side(context uint64, peer, tag, bytes int) Side {
	s := Side{int32(peer), int32(tag), int64(bytes)}
	if peer < 0 {
		s.Peer = Any
	} else if peer >= len(r.ledger.waits) {
		s.Peer = Several
	}
	if tag == request.AnyTag {
		s.Tag = Any
	}
	if context&classBits != 0 {
		s.Peer, s.Tag = Several, Several
	}
	return s
}

// other returns a peer that can be waited for, or Absent.
func (r *Recorder) other(peer int32) int32 {
	if peer < 0 || peer == r.rank {
		return Absent
	}
	return peer
}

func (r *Recorder) starting(t *protocol.Transfer, sends bool) {
	if missing := int(t.Request) + 1 - len(r.transfers); missing > 0 {
		r.transfers = append(r.transfers, make([]transfer, missing)...)
	}
	r.serial++
	f := r.current()
	if f == nil {
		r.transfers[t.Request] = transfer{serial: r.serial, live: true}
		return
	}
	r.transfers[t.Request] = transfer{r.serial, true, f, f.serial, f.Thread, f.Start}
	if f.culprit != Absent {
		r.settle(f, r.clock.Now())
	}
	if !sends || f.In.Peer == Absent {
		f.awaited = r.other(int32(t.Peer))
	}
	s := r.side(t.Key.Context, t.Peer, int(t.Key.Tag), t.Data.Size())
	if sends {
		f.Out.add(s)
	} else {
		f.In.add(s)
	}
	if r.tracing {
		r.noteComm(f, t.Key.Context)
	}
}

func (r *Recorder) completed(id request.ID, status *request.Status) {
	if int(id) >= len(r.transfers) || !r.transfers[id].live {
		return
	}
	t, record := &r.transfers[id], r.process.Request(id)
	if t.live = false; record == nil || status.Cancelled || record.Peer < 0 {
		return
	}
	r.blame(t, record)
	if !r.tracing {
		return
	}
	e := Event{Number: record.Sequence, Comm: record.Key.Context}
	if record.Kind == request.Receive {
		e.Kind, e.In = Received, Side{record.Peer, record.Key.Tag, int64(status.Bytes)}
		r.arrive(arrival{*t, id, e})
	} else if t.frame != nil {
		e.Kind, e.Out, e.Thread, e.Start = Sent, Side{record.Peer, record.Key.Tag, int64(record.Total)}, t.thread, t.start+1
		r.emit(e)
	}
}

// blame notes whose message has ended a wait.
func (r *Recorder) blame(t *transfer, record *request.Request) {
	f, peer := t.owner(), r.other(record.Peer)
	switch {
	case peer == Absent:
	case f == nil: // which call waits for it is not known, but the last such transfer ends the wait
		for _, waiting := range r.open {
			if waiting.style == waits {
				waiting.culprit = peer
			}
		}
	case f.style == synchronous || record.Flags&request.Offered != 0 || record.Order != 0: // a receive has one if it came first
		if f.culprit != Absent {
			r.settle(f, r.clock.Now())
		}
		f.culprit = peer
	}
}

func (r *Recorder) probed(wanted request.Key, status *request.Status) {
	f := r.current()
	if f == nil || status == nil && f.In.Peer != Absent || wanted.Context&classBits != 0 {
		return
	}
	source, tag, bytes := int(wanted.Source), int(wanted.Tag), 0
	if status != nil {
		source, tag, bytes = status.Source, status.Tag, status.Bytes
	}
	if source == request.ProcNull {
		return
	}
	missed, peer := f.In.Peer != Absent, r.process.Member(wanted.Context, source)
	f.In, f.awaited = r.side(wanted.Context, peer, tag, bytes), r.other(int32(peer))
	if missed && f.style == probes {
		f.culprit = f.awaited
	}
	if r.tracing {
		r.noteComm(f, wanted.Context)
	}
}

// arrive holds a message's end back for the call that frees its request, such as MPI_Wait.
func (r *Recorder) arrive(a arrival) {
	if len(r.arrivals) < maxArrivals {
		r.arrivals = append(r.arrivals, a)
	} else if f := r.current(); f != nil {
		a.event.Thread, a.event.Start = f.Thread, r.clock.Now()
		r.emit(a.event)
	}
}

// handOver gives a call that ends the messages whose requests it has freed.
func (r *Recorder) handOver(f *Frame) {
	got := Side{Peer: Absent}
	r.arrivals = slices.DeleteFunc(r.arrivals, func(a arrival) bool {
		record, owner := r.process.Request(a.id), a.owner()
		held := record != nil && record.Kind == request.Receive && r.transfers[a.id].serial == a.serial
		if held || owner != nil && owner != f {
			return false
		}
		e := a.event
		e.Thread, e.Start = f.Thread, f.End-1
		if r.emit(e); owner == f || e.Comm&classBits == 0 {
			got.add(r.side(e.Comm, int(e.In.Peer), int(e.In.Tag), int(e.In.Bytes)))
			r.noteComm(f, e.Comm)
		}
		return true
	})
	if got.Peer != Absent { // in place of the wildcards and the room that were posted
		f.In = got
	}
}

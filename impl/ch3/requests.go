package ch3

import (
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// NoPeer is the Peer of a request that names no single process.
const NoPeer = -1

// Request returns the record of a live request.
func (d *Device) Request(id request.ID) *request.Request {
	return (*request.Request)(d.engine.Records.At(uint32(id)).Pointer())
}

// IsRequest reports whether id names a request that someone may still wait for.
func (d *Device) IsRequest(id request.ID) bool {
	if id == request.Null || uint32(id) >= d.engine.Records.Len {
		return false
	}
	r := d.Request(id)
	return r.Kind != request.Unused && r.Kind != request.Message && r.Kind != request.Recall && r.Flags&request.Detached == 0
}

// NewRequest returns a finished request of the given kind, for the caller to fill in.
func (d *Device) NewRequest(kind request.Kind, key request.Key) (request.ID, *request.Request) {
	index, err := d.engine.Records.Take(&d.arena)
	d.must(err)
	r := d.Request(request.ID(index))
	*r = request.Request{}
	r.Kind, r.Key, r.Peer = kind, key, NoPeer
	return request.ID(index), r
}

func (d *Device) free(id request.ID, r *request.Request) {
	if r.Kind == request.Task {
		d.tasks.outcomes.Remove(r.Outcome)
	}
	r.Kind = request.Unused
	d.engine.Records.Give(uint32(id))
}

// Release frees a request, at once if it is done and otherwise when it is.
func (d *Device) Release(id request.ID) {
	if r := d.Request(id); r.State == request.Done {
		d.free(id, r)
	} else {
		r.Flags |= request.Detached
	}
}

func (d *Device) complete(id request.ID, r *request.Request) {
	if r.Flags&request.Recalled != 0 {
		r.Flags |= request.Transferred
		return
	}
	r.State = request.Done
	if r.Flags&request.Watched != 0 {
		d.tellWatcher(r)
	}
	if r.Extra != 0 {
		d.checkWholeElements(r)
		d.layouts.Remove(r.Extra)
		r.Extra = 0
	}
	if d.watchers != nil {
		d.showCompletion(id, r)
	}
	if r.Flags&request.Detached != 0 {
		d.free(id, r)
	}
	d.wakeWaiters()
}

// checkWholeElements fails a receive that has scattered only part of a number,
// as MPICH does. Like MPICH, it lets a contiguous receive pass.
func (d *Device) checkWholeElements(r *request.Request) {
	short := r.Kind == request.Receive && r.Failure == errs.Success && r.Total < r.Size
	if short && d.layouts.Get(r.Extra).Type.ElementsOf(r.Total) == datatype.Undefined {
		r.Failure = errs.Type
	}
}

// Done reports whether a request has finished. It makes no progress.
func (d *Device) Done(id request.ID) bool { return d.Request(id).State == request.Done }

// Status describes a finished request.
func (d *Device) Status(id request.ID) request.Status {
	r := d.Request(id)
	if r.Kind == request.Task {
		return d.tasks.outcomes.Get(r.Outcome)
	}
	status := request.EmptyStatus()
	if r.Flags&request.Cancelled != 0 {
		status.Cancelled = r.Failure != errs.Revoked && r.Failure != errs.ProcFailed // a closure recalls sends too
	} else if r.Kind == request.Receive {
		status.Source, status.Tag, status.Bytes = int(r.Key.Source), int(r.Key.Tag), min(r.Total, r.Size)
	}
	if r.Failure != errs.Success {
		status.Err = d.explain(r)
	}
	return status
}

func (d *Device) explain(r *request.Request) error {
	switch r.Failure {
	case errs.Type:
		return errs.New(errs.Type,
			"the message from rank %d with tag %d has %d bytes, which end inside an element of the receive's datatype: "+
				"send and receive the same basic types", r.Key.Source, r.Key.Tag, r.Total)
	case errs.Truncate:
		return errs.New(errs.Truncate,
			"the message from rank %d with tag %d has %d bytes, but the receive buffer holds %d: receive with a larger count",
			r.Key.Source, r.Key.Tag, r.Total, r.Size)
	}
	if r.Peer != NoPeer && errs.ClassOf(d.failure(r.Peer)) == r.Failure {
		return d.failure(r.Peer)
	}
	return closureError(r.Failure)
}

func (d *Device) eachRecord(visit func(request.ID, *request.Request)) {
	for id := request.ID(1); uint32(id) < d.engine.Records.Len; id++ {
		if r := d.Request(id); r.Kind != request.Unused {
			visit(id, r)
		}
	}
}

// ContextsInUse returns the contexts of all live requests. It visits every record.
func (d *Device) ContextsInUse() map[uint64]bool {
	contexts := map[uint64]bool{}
	d.eachRecord(func(_ request.ID, r *request.Request) {
		if r.Kind != request.Message {
			contexts[r.Key.Context] = true
		}
	})
	return contexts
}

// attach makes buf the request's data.
func (d *Device) attach(r *request.Request, buf datatype.Buffer) {
	r.Size = buf.Size()
	if addr, contiguous := buf.Contiguous(); contiguous || r.Size == 0 {
		r.Addr = addr
	} else {
		r.Extra = d.layouts.Add(buf)
	}
}

func (d *Device) buffer(r *request.Request) datatype.Buffer {
	if r.Extra != 0 {
		return d.layouts.Get(r.Extra)
	}
	return datatype.Bytes(r.Addr, r.Size)
}

// load copies a send's next n bytes to dst.
func (d *Device) load(r *request.Request, dst mem.Addr, n int) {
	if r.Extra == 0 {
		mem.Copy(dst.Bytes(n), r.Addr.Plus(r.Moved).Bytes(n))
	} else {
		d.layouts.Get(r.Extra).Pack(dst.Bytes(n), r.Moved)
	}
	r.Moved += n
}

// store takes a receive's next n bytes from src, and drops those past its buffer.
func (d *Device) store(r *request.Request, src mem.Addr, n int) {
	if fit := min(n, r.Size-r.Moved); fit > 0 && r.Extra == 0 {
		if at := r.Addr.Plus(r.Moved); at != src {
			mem.CopyForeign(at.Bytes(fit), src.Bytes(fit))
		}
	} else if fit > 0 {
		d.layouts.Get(r.Extra).Unpack(src.Bytes(fit), r.Moved)
	}
	r.Moved += n
}

// queue is a list of requests, oldest first, linked through their records.
type queue struct{ head, tail request.ID }

func (d *Device) push(q *queue, id request.ID) {
	d.Request(id).Links[0].Next = 0
	if q.head == request.Null {
		q.head = id
	} else {
		d.Request(q.tail).Links[0].Next = uint32(id)
	}
	q.tail = id
}

func (d *Device) pop(q *queue) request.ID {
	id := q.head
	q.head = request.ID(d.Request(id).Links[0].Next)
	return id
}

package ch3

import (
	"time"

	"gompi/impl/request"
)

// Settle waits until the chosen contexts have no transfer or collective under way, and
// no request that the program has freed. Nobody may ever match a transfer, so it
// calls overdue once if it has waited for one for longer than patience.
func (d *Device) Settle(chosen func(context uint64) bool, patience time.Duration, overdue func()) {
	unsettled := func(r *request.Request) bool {
		transfer := r.Kind == request.Send || r.Kind == request.Receive
		freed := r.Flags&request.Detached != 0 && (transfer || r.Kind == request.Task)
		collective := r.Kind == request.Task && r.Key.Tag == collectiveTag
		return r.State != request.Done && (freed || collective || transfer && r.State != request.Posted) && chosen(r.Key.Context)
	}
	var w Waiter
	for deadline := d.clock() + patience; ; {
		pending := d.requestsWhere(unsettled)
		if pending == nil {
			return
		}
		for _, id := range pending {
			for unsettled(d.Request(id)) {
				if overdue != nil && !d.IsCollective(id) && !forsaken(d.Request(id)) && d.clock() >= deadline {
					overdue()
					overdue = nil
				}
				d.Advance(&w)
			}
		}
	}
}

// isFreedReceive reports whether r may still fill a buffer although nobody waits for it.
func isFreedReceive(r *request.Request) bool {
	return r.Kind == request.Receive && r.Flags&request.Detached != 0 && r.State != request.Done && r.Size > 0
}

// finishFreedReceives is for when every send has been started. A receive that
// does not match soon after that has no message, and is left.
func (d *Device) finishFreedReceives() {
	deadline := d.clock() + time.Second
	for _, id := range d.requestsWhere(isFreedReceive) {
		for r := d.Request(id); isFreedReceive(r) && (r.State != request.Posted || d.clock() < deadline); r = d.Request(id) {
			d.Poll()
			d.Idle()
		}
	}
}

// Unmatched returns the receives of a context that still wait for a message.
func (d *Device) Unmatched(context uint64) []request.ID {
	return d.requestsWhere(func(r *request.Request) bool { return r.State == request.Posted && r.Key.Context == context })
}

// Composites returns the persistent requests of a context.
func (d *Device) Composites(context uint64) []request.ID {
	return d.requestsWhere(func(r *request.Request) bool { return r.Kind == request.Composite && r.Key.Context == context })
}

func (d *Device) requestsWhere(wanted func(*request.Request) bool) (ids []request.ID) {
	d.eachRecord(func(id request.ID, r *request.Request) {
		if wanted(r) {
			ids = append(ids, id)
		}
	})
	return ids
}

// AllowThreads records that from now on several threads may be in MPI at once.
func (d *Device) AllowThreads() { d.config.Threads = true }

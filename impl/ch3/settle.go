package ch3

import (
	"time"

	"gompi/impl/request"
)

// Settle waits until the chosen contexts have no transfer under way, and no
// request that the program has freed. Nobody may ever match one of those, so it
// calls overdue once if it has waited for longer than patience.
func (d *Device) Settle(chosen func(context uint64) bool, patience time.Duration, overdue func()) {
	unsettled := func(r *request.Request) bool {
		transfer := r.Kind == request.Send || r.Kind == request.Receive
		freed := r.Flags&request.Detached != 0 && (transfer || r.Kind == request.Task)
		return r.State != request.Done && (freed || transfer && r.State != request.Posted) && chosen(r.Key.Context)
	}
	var w Waiter
	for deadline := d.clock() + patience; ; {
		pending := d.requestsWhere(unsettled)
		if pending == nil {
			return
		}
		for _, id := range pending {
			for unsettled(d.Request(id)) {
				if overdue != nil && d.clock() >= deadline {
					overdue()
					overdue = nil
				}
				d.Advance(&w)
			}
		}
	}
}

// Unmatched returns the receives of a context that still wait for a message.
func (d *Device) Unmatched(context uint64) []request.ID {
	return d.requestsWhere(func(r *request.Request) bool { return r.State == request.Posted && r.Key.Context == context })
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

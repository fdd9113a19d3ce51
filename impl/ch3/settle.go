package ch3

import "gompi/impl/request"

// Settle waits until the chosen contexts have no transfer under way, and no
// receive that the program has freed.
func (d *Device) Settle(chosen func(context uint64) bool) {
	unsettled := func(r *request.Request) bool {
		transfer := r.Kind == request.Send || r.Kind == request.Receive
		abandoned := r.State != request.Posted || r.Flags&request.Detached != 0
		return transfer && r.State != request.Done && abandoned && chosen(r.Key.Context)
	}
	var w Waiter
	for {
		var pending []*request.Request
		d.eachRecord(func(_ request.ID, r *request.Request) {
			if unsettled(r) {
				pending = append(pending, r)
			}
		})
		if pending == nil {
			return
		}
		for _, r := range pending {
			for unsettled(r) {
				d.Advance(&w)
			}
		}
	}
}

// AllowThreads records that from now on several threads may be in MPI at once.
func (d *Device) AllowThreads() { d.config.Threads = true }

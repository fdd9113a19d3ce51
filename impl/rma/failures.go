package rma

import (
	"slices"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// A lock in shared memory does not say who holds it. After a death, one that has
// stayed taken for this long counts as the dead rank's.
const orphanTime = time.Second

// vigil is one wait for such a lock.
type vigil struct{ since time.Time }

// expired is called on each turn of the wait.
func (v *vigil) expired(anyDead bool) bool {
	if anyDead && v.since.IsZero() {
		v.since = time.Now()
	}
	return anyDead && time.Since(v.since) > orphanTime
}

func errOrphanedLock() error {
	return errs.New(errs.ProcFailed, "a rank of the window has died, and may hold the lock: "+
		"free the window, and make a new one on a communicator from MPIX_Comm_shrink")
}

// ReleaseLockOf frees this rank's lock from an origin that has died.
func (w *Window) ReleaseLockOf(dead group.Proc) {
	if w.server == nil {
		return
	}
	v := w.server.visitor(w.group.Rank(dead))
	w.server.queue = slices.DeleteFunc(w.server.queue, func(other *visitor) bool { return other == v })
	v.backlog, v.dead = nil, true
	v.unlock()
}

// noteFailure is for a collective step after which this rank serves no more. If a
// death has failed it, others may still be using the window, and must not wait.
func (w *Window) noteFailure(err error) error {
	if errs.ClassOf(err) == errs.ProcFailed {
		w.dev.Break(ch3.Break{Context: w.ctx.ID, From: request.AnyTag})
	}
	return err
}

package rma

import (
	"cmp"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Lock is MPI_Win_lock. It waits for the lock only where loads and stores reach
// the memory. Elsewhere the lock travels with the first operations.
func (w *Window) Lock(lockType, rank, assert int) error {
	if lockType != LockShared && lockType != LockExclusive {
		return errs.Invalid(errs.Locktype, "lock_type", lockType, "must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE")
	}
	if err := checkAssert(assert, NoCheck, "MPI_MODE_NOCHECK"); err != nil || rank == request.ProcNull {
		return err
	}
	if err := w.checkRank("rank", rank); err != nil {
		return err
	}
	if err := w.beginAccess(true); err != nil {
		return err
	}
	if w.holdOn(rank) != notHeld {
		return errs.New(errs.RMASync, "this process has locked rank %d already: call MPI_Win_unlock first", rank)
	}
	if w.holds == nil {
		w.holds = make([]hold, len(w.parts))
		w.hot.Holds = mem.AddrOf(w.holds)
	}
	w.awaitLastLock()
	w.holds[rank] = holdFor(lockType, assert)
	if w.locks++; w.segment == nil && w.holds[rank] != unchecked {
		w.lastLocked = w.linkTo(rank)
	}
	err := w.acquire(rank)
	if err != nil && w.segment != nil {
		w.holds[rank] = notHeld
		w.locks--
	}
	return err
}

// awaitLastLock takes locks in the program's order, which it may have chosen to
// avoid deadlock. Among threads there is no such order, and one must not wait for another's lock.
func (w *Window) awaitLastLock() {
	if l := w.lastLocked; l != nil && l.locked && !w.dev.Threads() {
		l.push(true)
		l.await(l.shipped)
	}
}

func holdFor(lockType, assert int) hold {
	switch {
	case assert&NoCheck != 0:
		return unchecked
	case lockType == LockShared:
		return shared
	}
	return exclusive
}

func (w *Window) acquire(rank int) error {
	switch h := w.holdOn(rank); {
	case h == unchecked:
		w.order()
	case w.segment != nil:
		const patientTurns = 64
		c := w.segment.control(rank)
		var wait vigil
		var waiter ch3.Waiter
		for turn := 0; !c.tryLock(h == exclusive); turn++ {
			if wait.expired(w.dev.Lacks(w.group)) {
				return errOrphanedLock()
			}
			if h == exclusive && turn >= patientTurns {
				c.starved.Store(true)
			}
			w.dev.Linger(&waiter, turn)
		}
	case rank == w.ctx.Rank:
		return w.linkTo(rank).flush(true)
	}
	return nil
}

// LockAll is MPI_Win_lock_all.
func (w *Window) LockAll(assert int) error {
	if err := checkAssert(assert, NoCheck, "MPI_MODE_NOCHECK"); err != nil {
		return err
	}
	if err := w.beginAccess(false); err != nil {
		return err
	}
	if w.hot.LockedAll = holdFor(LockShared, assert); w.segment == nil || w.hot.LockedAll == unchecked {
		return w.acquire(w.ctx.Rank)
	}
	// It holds none while it waits, since the rank in its way may want another of them.
	var wait vigil
	var waiter ch3.Waiter
	for turn := 0; !w.tryLockAll(); turn++ {
		if wait.expired(w.dev.Lacks(w.group)) {
			w.hot.LockedAll = notHeld
			return errOrphanedLock()
		}
		w.dev.Linger(&waiter, turn)
	}
	return nil
}

func (w *Window) tryLockAll() bool {
	for rank := range w.parts {
		if !w.segment.control(rank).tryLock(false) {
			for taken := range rank {
				w.segment.control(taken).unlock(false)
			}
			return false
		}
	}
	return true
}

func (w *Window) requireLock(rank int) error {
	if err := w.checkRank("rank", rank); err != nil {
		return err
	}
	if w.holdOn(rank) == notHeld {
		return errs.New(errs.RMASync, "this process has not locked rank %d: call MPI_Win_lock first", rank)
	}
	return nil
}

// release gives up a rank's lock. Over a link, that is done once it is flushed.
func (w *Window) release(rank int, h hold) {
	switch {
	case h == unchecked:
	case w.segment != nil:
		c := w.segment.control(rank)
		w.inTheWay = w.inTheWay || h == shared && c.starved.Load()
		c.unlock(h == exclusive)
	case w.links[rank] != nil:
		w.links[rank].unlock()
	}
}

// standBack follows an unlock. Shared locks pass a waiting exclusive one, so ranks
// that poll under them could keep it out for ever. Those pause, for longer each
// time and up to some 10 ms. Making them queue instead could deadlock.
func (w *Window) standBack() {
	const mostTurns = 300
	if !w.inTheWay {
		w.courtesy = 0
		return
	}
	w.inTheWay, w.courtesy = false, min(4*w.courtesy+4, mostTurns)
	var waiter ch3.Waiter
	for turn := range w.courtesy {
		w.dev.Linger(&waiter, turn)
	}
}

// Unlock is MPI_Win_unlock.
func (w *Window) Unlock(rank int) error {
	if rank == request.ProcNull {
		return nil
	}
	if err := w.requireLock(rank); err != nil {
		return err
	}
	if w.locks == 0 {
		return errs.New(errs.RMASync, "rank %d was locked by MPI_Win_lock_all: call MPI_Win_unlock_all", rank)
	}
	w.release(rank, w.holds[rank])
	w.holds[rank] = notHeld
	w.locks--
	defer w.standBack()
	return w.flushRank(rank, true)
}

// UnlockAll is MPI_Win_unlock_all.
func (w *Window) UnlockAll() error {
	if w.hot.LockedAll == notHeld {
		return errs.New(errs.RMASync, "there is no epoch to end: call MPI_Win_lock_all first")
	}
	for rank := range w.parts {
		w.release(rank, w.hot.LockedAll)
	}
	w.hot.LockedAll = notHeld
	defer w.breathe()
	defer w.standBack()
	return w.flushBusy(true)
}

// Flush is MPI_Win_flush if remote is set, and otherwise MPI_Win_flush_local.
func (w *Window) Flush(rank int, remote bool) error {
	if rank == request.ProcNull {
		return nil
	}
	if err := w.requireLock(rank); err != nil {
		return err
	}
	if remote && w.segment == nil && w.hot.LockedAll == shared {
		w.linkTo(rank) // programs flush to be sure that they have the lock
	}
	return w.flushRank(rank, remote)
}

// FlushAll is Flush for every rank.
func (w *Window) FlushAll(remote bool) error {
	if w.locks == 0 && w.hot.LockedAll == notHeld {
		return errs.New(errs.RMASync, "this process has locked no rank: call MPI_Win_lock or MPI_Win_lock_all first")
	}
	defer w.breathe()
	return w.flushBusy(remote)
}

// Sync is MPI_Win_sync.
func (w *Window) Sync() {
	w.breathe()
	w.order()
}

func (w *Window) flushRank(rank int, remote bool) error {
	w.order()
	if w.segment == nil && w.links[rank] != nil && !w.links[rank].idle() {
		return w.links[rank].flush(remote)
	}
	w.breathe()
	return nil
}

// flushBusy asks all targets before it waits for any.
func (w *Window) flushBusy(remote bool) (err error) {
	w.order()
	var few [8]*link
	links := append(few[:0], w.busy...) // other threads change the list during a wait
	for _, l := range links {
		l.push(remote)
	}
	for _, l := range links {
		err = cmp.Or(err, l.drain())
	}
	busy := w.busy[:0]
	for _, l := range w.busy {
		if l.listed = !l.idle(); l.listed {
			busy = append(busy, l)
		}
	}
	w.busy = busy
	return err
}

package rma

import (
	"cmp"
	"slices"
	"sync/atomic"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// The assertions and the lock types, numbered as in mpi.h.
const (
	NoCheck   = 1024
	NoStore   = 2048
	NoPut     = 4096
	NoPrecede = 8192
	NoSucceed = 16384

	LockExclusive = 234
	LockShared    = 235
)

// hold is how this rank has locked a target.
type hold uint8

const (
	notHeld   hold = iota
	unchecked      // under MPI_MODE_NOCHECK, so the target's lock is left alone
	shared
	exclusive
)

// epochs, with the WindowShortcut, says what this rank may do with the window, and others with its memory.
type epochs struct {
	started bool
	targets []int // of MPI_Win_start, in order

	posted  bool
	origins []request.ID // their calls of MPI_Win_complete

	holds      []hold // by rank, from the first MPI_Win_lock on
	locks      int
	lastLocked *link
	inTheWay   bool // the shared lock just released has helped to starve an exclusive one
	courtesy   int  // how many turns standBack took last time

	barrier atomic.Uint32
}

func checkAssert(assert, allowed int, names string) error {
	if assert&^allowed != 0 {
		return errs.Invalid(errs.Assert, "assert", assert, "must be 0 or made of %s", names)
	}
	return nil
}

func errUnfenced() error {
	return errs.New(errs.RMASync, "operations since the last MPI_Win_fence are incomplete: call MPI_Win_fence first")
}

// requireNoAccess allows locks on single ranks only if the caller is about to add one.
func (w *Window) requireNoAccess(locking bool) error {
	switch {
	case w.started:
		return errs.New(errs.RMASync, "the epoch of MPI_Win_start is still open: call MPI_Win_complete first")
	case w.hot.LockedAll != notHeld:
		return errs.New(errs.RMASync, "the epoch of MPI_Win_lock_all is still open: call MPI_Win_unlock_all first")
	case w.locks > 0 && !locking:
		return errs.New(errs.RMASync, "an epoch of MPI_Win_lock is still open: call MPI_Win_unlock first")
	case w.closed:
		return errs.New(errs.RMASync, "the window is being freed")
	}
	return nil
}

func (w *Window) requireNoExposure() error {
	if w.posted {
		return errs.New(errs.RMASync, "the epoch of MPI_Win_post is still open: call MPI_Win_wait first")
	}
	return nil
}

func (w *Window) requireNoEpoch() error {
	return cmp.Or(w.requireNoAccess(false), w.requireNoExposure())
}

// beginAccess ends what the last fence may have opened.
func (w *Window) beginAccess(locking bool) error {
	if w.hot.Issued {
		return errUnfenced()
	}
	err := w.requireNoAccess(locking)
	w.hot.Fenced = w.hot.Fenced && err != nil
	return err
}

func (w *Window) holdOn(rank int) hold {
	if w.locks == 0 {
		return w.hot.LockedAll
	}
	return w.holds[rank]
}

func (w *Window) requireAccess(rank int) error {
	if w.hot.Fenced || w.holdOn(rank) != notHeld {
		return nil
	}
	if _, found := slices.BinarySearch(w.targets, rank); found {
		return nil
	}
	return errs.New(errs.RMASync, "no epoch gives access to rank %d: open one with MPI_Win_fence, MPI_Win_start or MPI_Win_lock", rank)
}

// order keeps loads and stores from passing this point. One atomic write does
// that on amd64; arm64 needs a read to follow.
func (w *Window) order() {
	w.barrier.Add(1)
	w.barrier.Load()
}

// Fence is MPI_Win_fence. A rank whose operations failed still meets the others.
func (w *Window) Fence(assert int) error {
	const allowed = NoStore | NoPut | NoPrecede | NoSucceed
	err := checkAssert(assert, allowed, "MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED")
	if err = cmp.Or(err, w.requireNoEpoch()); err != nil {
		return err
	}
	err = w.flushBusy(true)
	w.hot.Fenced, w.hot.Issued = assert&NoSucceed == 0, false
	return cmp.Or(err, w.team.Barrier())
}

func (w *Window) ranksOf(g *group.Group) ([]int, error) {
	ranks := make([]int, g.Size())
	for i := range ranks {
		if ranks[i] = w.group.Rank(g.Proc(i)); ranks[i] == request.Undefined {
			return nil, errs.New(errs.Group, "rank %d of argument group has no part in the window", i)
		}
	}
	slices.Sort(ranks)
	return ranks, nil
}

func nothing() datatype.Buffer { return datatype.Bytes(0, 0) }

// Post is MPI_Win_post.
func (w *Window) Post(g *group.Group, assert int) error {
	ranks, err := w.ranksOf(g)
	err = cmp.Or(err, checkAssert(assert, NoCheck|NoStore|NoPut, "MPI_MODE_NOCHECK, MPI_MODE_NOSTORE and MPI_MODE_NOPUT"))
	if err = cmp.Or(err, w.requireNoExposure()); err != nil {
		return err
	}
	w.posted = true
	for _, rank := range ranks {
		w.origins = append(w.origins, w.dev.Irecv(w.ctx, nothing(), rank, tagComplete))
		w.dev.Release(w.dev.Answer(w.ctx, nothing(), rank, tagPost))
	}
	return nil
}

// Start is MPI_Win_start. It waits until the targets have posted.
func (w *Window) Start(g *group.Group, assert int) error {
	ranks, err := w.ranksOf(g)
	if err = cmp.Or(err, checkAssert(assert, NoCheck, "MPI_MODE_NOCHECK")); err != nil {
		return err
	}
	if err = w.beginAccess(false); err != nil {
		return err
	}
	w.started, w.targets = true, ranks
	for _, rank := range ranks {
		err = cmp.Or(err, w.dev.Recv(w.ctx, nothing(), rank, tagPost).Err)
	}
	return err
}

// Complete is MPI_Win_complete.
func (w *Window) Complete() error {
	if !w.started {
		return errs.New(errs.RMASync, "there is no epoch to complete: call MPI_Win_start first")
	}
	targets := w.targets
	w.started, w.targets = false, nil
	err := w.flushBusy(true)
	for _, rank := range targets {
		w.dev.Release(w.dev.Answer(w.ctx, nothing(), rank, tagComplete))
	}
	return err
}

func errNotPosted() error {
	return errs.New(errs.RMASync, "there is no epoch to wait for: call MPI_Win_post first")
}

// Wait is MPI_Win_wait.
func (w *Window) Wait() (err error) {
	if !w.posted {
		return errNotPosted()
	}
	origins := w.origins
	w.posted, w.origins = false, nil
	for _, id := range origins {
		err = cmp.Or(err, w.dev.Wait(id).Err)
	}
	return err
}

// Test is MPI_Win_test.
func (w *Window) Test() (bool, error) {
	if !w.posted {
		return false, errNotPosted()
	}
	w.dev.Poll()
	if slices.ContainsFunc(w.origins, func(id request.ID) bool { return !w.dev.Done(id) }) {
		w.dev.Idle()
		return false, nil
	}
	return true, w.Wait()
}

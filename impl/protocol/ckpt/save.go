package ckpt

import (
	"cmp"
	"slices"
	"time"

	"gompi/impl/errs"
	"gompi/impl/gate"
)

// lookEvery bounds how often rank 0 troubles the file system for a request.
const lookEvery = 200 * time.Millisecond

// IfDue is MPIX_Checkpoint_if_due.
func (c *Checkpointer) IfDue() (taken bool, err error) {
	if c.Store == "" {
		return false, nil
	}
	err = c.alone(func() error {
		if taken = c.repeatsJump(); taken {
			return nil
		}
		r, err := c.announce(func(w *writer) error {
			w.flag(c.due())
			return nil
		})
		if taken = r.flag(); err != nil || !taken {
			return err
		}
		return c.take()
	})
	return taken && err == nil, err
}

func (c *Checkpointer) due() bool {
	now := time.Now()
	if isSet(c.Host.Asked) || isSet(c.Host.Stopping) || c.Every > 0 && now.Sub(c.latest) >= c.Every {
		return true
	}
	if now.Sub(c.looked) < lookEvery {
		return false
	}
	c.looked = now
	return c.Store.asked()
}

// Take is MPIX_Checkpoint.
func (c *Checkpointer) Take() error {
	if c.Store == "" {
		return errs.New(errs.Other, "this job has no folder for checkpoints: name one with mpiexec --checkpoint-dir DIR, "+
			"or GOMPI_CHECKPOINT_DIR. A spawned job cannot have one")
	}
	return c.alone(func() error {
		if c.repeatsJump() {
			return nil
		}
		return c.take()
	})
}

func (c *Checkpointer) take() error {
	newestFirst := slices.Clone(c.callbacks)
	slices.Reverse(newestFirst)
	objection := callAll(newestFirst, func(all Callbacks) func() error { return all.Checkpoint })
	if c.Host.Flush != nil {
		c.Host.Flush()
	}
	if c.Rank == 0 { // a checkpoint that fails answers a request too, or each call would try again
		c.decide(func(*writer) error {
			isSet(c.Host.Asked)
			c.Store.clearRequest()
			return nil
		})
	}
	if err := c.quiesce(objection); err != nil {
		return c.resume(false, err)
	}
	id, stopping, err := c.begin()
	if err != nil {
		return c.resume(stopping, err)
	}
	written := c.save(id)
	if c.Journal != nil {
		c.Journal.Checkpoint(id.Number, id.Run)
	}
	return c.resume(c.conclude(id.Number, written))
}

func (c *Checkpointer) begin() (id Identity, stopping bool, err error) {
	r, err := c.announce(func(w *writer) error {
		w.flag(isSet(c.Host.Stopping))
		return c.outside(func() error {
			id, err := c.Store.begin(cmp.Or(c.Run, newRun()), c.Ranks)
			w.identity(id)
			return err
		})
	})
	stopping, id = r.flag(), r.identity()
	c.Run = cmp.Or(id.Run, c.Run)
	return id, stopping, err
}

func newRun() uint64 { return max(gate.Unique(), 1) }

// save writes this rank's file. Until all have voted, no rank sends anything of the program's.
func (c *Checkpointer) save(id Identity) error {
	if err := c.Device().Fetch(c.comms.isLive); err != nil {
		return err
	}
	m := &image{setUp: c.comms.setUp, regions: c.extents(), mailboxes: c.comms.mailboxes(c.Device())}
	return c.attempt(func() error { return c.Store.write(id, c.Rank, m) })
}

// conclude follows the writing of this rank's file: the ranks vote, and rank 0 commits the
// checkpoint or removes it. last says that the job has been asked to stop.
func (c *Checkpointer) conclude(number int, written error) (last bool, err error) {
	failure := c.vote(written)
	r, err := c.announce(func(w *writer) error {
		var untidy error
		err := c.outside(func() (err error) {
			if err = failure; err == nil {
				err = c.Store.commit(number)
			}
			if err == nil {
				untidy = c.Store.prune(number, c.damaged)
			} else {
				untidy = c.Store.remove(number)
			}
			return err
		})
		if untidy != nil {
			c.Warn("cannot clear away a checkpoint: " + untidy.Error())
		}
		w.flag(isSet(c.Host.Stopping))
		return err
	})
	if c.Journal != nil {
		c.Journal.Concluded(err == nil)
	}
	return r.flag(), err
}

// resume ends a checkpoint with its outcome: it stops the process, or tells the program that it goes on.
func (c *Checkpointer) resume(last bool, err error) error {
	c.started, c.latest = c.started || err == nil, time.Now()
	if err = reword(err, "no checkpoint was taken"); c.Rank == 0 && err != nil && (last || KindOf(err) == Unsaved) {
		c.Warn(err.Error())
	}
	if last && c.Host.Stop != nil {
		c.Host.Stop()
	}
	return cmp.Or(err, c.goOn(func(all Callbacks) func() error { return all.Continue }))
}

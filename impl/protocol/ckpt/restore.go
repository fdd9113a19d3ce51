package ckpt

import (
	"cmp"
	"fmt"
	"time"

	"gompi/impl/errs"
)

// maxCandidates fits one frame. A run keeps two.
const maxCandidates = 128

// Restore is MPIX_Checkpoint_restore.
func (c *Checkpointer) Restore() (restored bool, err error) {
	if c.Store == "" {
		return false, nil
	}
	err = c.alone(func() error {
		if c.started {
			return errs.New(errs.Other, "the job is past its start: call this once, before any checkpoint")
		}
		// A first run checks too, so that a mistake does not wait for the restart. And a jump must
		// not pass over what the set-up has sent, such as the greeting of a partitioned send.
		if err := c.quiesce(nil); err != nil {
			return reword(err, "the program is not at a safe point")
		}
		c.comms.endSetUp()
		if restored, err = c.jump(); !restored {
			restored, err = c.restore()
		} else {
			defer func() { c.landed = new(c.stateSum()) }()
		}
		if err != nil {
			return err
		}
		if c.started, c.latest = true, time.Now(); !restored {
			return nil
		}
		return c.goOn(func(all Callbacks) func() error { return all.Restart })
	})
	return restored, err
}

func (c *Checkpointer) restore() (restored bool, err error) {
	r, err := c.announce(c.survey)
	if err != nil {
		return false, err
	}
	c.Run = r.word()
	var numbers []int
	for len(r.in) >= wordBytes {
		numbers = append(numbers, r.number())
	}
	var damage error
	for _, number := range numbers {
		// Nothing is filled until every rank has read all of its file.
		err = c.vote(c.attempt(func() error { return c.verify(number) }))
		if KindOf(err) == Damaged {
			c.damaged, damage = append(c.damaged, number), cmp.Or(damage, err)
			if c.Rank == 0 {
				c.Warn(fmt.Sprintf("checkpoint %d is damaged, and is passed over: %v", number, err))
			}
			continue
		}
		if err != nil {
			return false, reword(err, "cannot restart from %s", c.Store.Path(number))
		}
		if err = c.vote(c.load(number)); err != nil {
			return false, fail(Fatal, errs.ClassOf(err), "cannot restart from %s, and the regions are partly filled: %v", c.Store.Path(number), err)
		}
		return true, nil
	}
	if damage != nil {
		return false, fail(Fatal, errs.IO, "no checkpoint in %s is whole (%v): put back a copy of one, "+
			"or leave out --restart to start afresh", c.Store, damage)
	}
	return false, nil
}

// survey writes the job's run, and the checkpoints to try.
func (c *Checkpointer) survey(w *writer) error {
	var entries []Entry
	err := c.outside(func() (err error) {
		if err = c.Store.prepare(); err == nil {
			entries, err = c.Store.List()
		}
		return err
	})
	if err != nil {
		return fail(Fatal, errs.IO, "cannot use the folder for checkpoints: %v; name another with --checkpoint-dir", err)
	}
	if !c.Restart {
		if earlier, _ := candidates(entries, 0); earlier != nil {
			c.Warn(fmt.Sprintf("starting afresh, though %s holds checkpoints of an earlier run; they are kept, and --restart resumes from the newest", c.Store))
		}
		w.word(cmp.Or(c.Run, newRun()))
		return nil
	}
	numbers, run := candidates(entries, c.Run)
	w.word(cmp.Or(run, newRun()))
	w.number(numbers[:min(len(numbers), maxCandidates)]...)
	return nil
}

// open gives use this rank's file of a checkpoint that counts.
func (c *Checkpointer) open(number int, use func(*rankFile) error) error {
	switch e, _ := c.Store.entry(number); {
	case e.Damage != nil:
		return e.Damage
	case e.Unfinished:
		return damaged(c.Store.Path(number), "is unfinished")
	case e.Ranks != c.Ranks:
		return errs.New(errs.Size, "it was taken by %d ranks, and this job has %d: start it with %[1]d", e.Ranks, c.Ranks)
	default:
		return c.Store.read(e.Identity, c.Rank, use)
	}
}

func (c *Checkpointer) verify(number int) error {
	return c.open(number, func(f *rankFile) error { return cmp.Or(f.verify(), c.checkRegions(f.regions)) })
}

func (c *Checkpointer) checkRegions(saved []extent) error {
	names := map[string]bool{}
	for _, region := range saved {
		switch data, protected := c.regions[region.name]; {
		case !protected:
			return errs.New(errs.Size, "it holds a region %q of %d bytes, which is not protected: protect it before the restore", region.name, region.size)
		case len(data) != region.size:
			return errs.New(errs.Size, "region %q has %d bytes there, and %d as it is protected now: protect it with the same size",
				region.name, region.size, len(data))
		}
		names[region.name] = true
	}
	for _, region := range c.extents() {
		if !names[region.name] {
			return errs.New(errs.Size, "it holds no region %q, which is protected with %d bytes: protect that after the restore", region.name, region.size)
		}
	}
	return nil
}

// load fills the regions from this rank's file, and puts the saved messages in the place of those
// that wait on the program's communicators. It waits for no other rank. The file should have been
// verified, since damage shows only once the regions are filled.
func (c *Checkpointer) load(number int) error {
	var saved *rankFile
	err := c.outside(func() error {
		return c.open(number, func(f *rankFile) error {
			saved = f
			return c.fill(f)
		})
	})
	if err != nil {
		return err
	}
	c.Run, c.started = saved.Run, true
	c.Device().DropArrivals(func(context uint64, _ bool) bool { return c.comms.isLive(context) })
	c.comms.expect(c.Device(), saved.image)
	return nil
}

func (c *Checkpointer) fill(f *rankFile) error {
	if err := c.checkRegions(f.regions); err != nil {
		return err
	}
	for i, region := range f.regions {
		f.regions[i].data = c.regions[region.name]
	}
	for _, box := range f.mailboxes {
		for i, size := range box.sizes {
			box.messages[i].Data = make([]byte, size)
		}
	}
	for _, piece := range f.pieces() {
		if err := f.fill(piece); err != nil {
			return err
		}
	}
	return f.finish()
}

package ckpt

import (
	"gompi/impl/errs"
)

// Journal is a message log beneath the checkpoints, by which one rank can go back to a checkpoint alone.
type Journal interface {
	// Decide is called in place of each function whose outcome depends on the
	// clock, a signal or the disk. It may return an earlier outcome instead.
	Decide(outcome func() []byte) []byte
	// EndSetUp may offer load the checkpoints of an earlier life of this rank. If
	// that takes one, the device is as it was at that call of Checkpoint.
	EndSetUp(load func(number int, run uint64) bool) (jumped bool)
	// Checkpoint follows the writing of this rank's file, and Concluded the verdict.
	Checkpoint(number int, run uint64)
	Concluded(whole bool)
	// Returning follows the callbacks after that, and Resuming reports whether the program has not communicated since.
	Returning()
	Resuming() bool
}

// jump takes a rank that has been restarted alone to the end of its newest whole checkpoint, if it has one.
func (c *Checkpointer) jump() (jumped bool, err error) {
	if c.Journal == nil {
		return false, nil
	}
	var number int
	jumped = c.Journal.EndSetUp(func(candidate int, run uint64) bool {
		if e, found := c.Store.entry(candidate); !found || e.Unfinished || e.Damage == nil && e.Run != run {
			return false
		}
		if err := c.verify(candidate); err != nil {
			c.Warn(reword(err, "rank %d passes over checkpoint %d", c.Rank, candidate).Error())
			return false
		}
		number, err = candidate, c.load(candidate)
		return true
	})
	if !jumped {
		return false, nil
	}
	if err != nil {
		return true, fail(Fatal, errs.ClassOf(err), "cannot go back to %s: %v", c.Store.Path(number), err)
	}
	// The verdict is in the streams, so it must be replayed.
	if last, _ := c.conclude(number, nil); last && c.Host.Stop != nil {
		c.Host.Stop()
	}
	return true, nil
}

// goOn runs the callbacks that end a checkpoint or a restore.
func (c *Checkpointer) goOn(which func(Callbacks) func() error) error {
	if c.Journal != nil {
		defer c.Journal.Returning()
	}
	return callAll(c.callbacks, which)
}

func (c *Checkpointer) stateSum() (sum uint32) {
	for _, region := range c.extents() {
		sum = checksum(sum, region.data)
	}
	return sum
}

// repeatsJump reports whether a call is the very one that the rank has jumped to the end of,
// as it is where the safe point stands at the top of a loop. The other ranks do not make it again.
func (c *Checkpointer) repeatsJump() bool {
	landed := c.landed
	c.landed = nil
	return landed != nil && c.Journal.Resuming() && *landed == c.stateSum()
}

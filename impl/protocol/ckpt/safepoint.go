package ckpt

import (
	"cmp"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// The low bits of a context id say what kind of traffic it carries.
const (
	trafficBits = 3
	partitioned = 3
)

// quiesce brings every envelope that was sent to its receiver, and has the ranks agree on
// whether they are at a safe point. It consumes no message, so a refusal loses nothing.
func (c *Checkpointer) quiesce(objection error) error {
	marks, err := c.route(c.Device().Marks())
	if err == nil {
		err = c.Device().Drain(marks)
	}
	return c.vote(cmp.Or(objection, err, c.Obstacle(), c.checkRequests(), c.checkArrivals(marks), c.CheckDelivered()))
}

// checkRequests refuses even what has completed, so that the answer does not depend on timing.
func (c *Checkpointer) checkRequests() error {
	for _, r := range c.Device().Unfinished() {
		switch context := r.Key.Context; {
		case r.Kind == request.Task:
			return errs.New(errs.Pending, "a nonblocking collective, or another operation that is no plain send, is pending: wait for it first")
		case r.Kind == request.Send:
			return errs.New(errs.Pending, "a send with tag %d is being cancelled: wait for it first", r.Key.Tag)
		case c.comms.hidden[context] || context&trafficBits == partitioned: // these stand for as long as their objects
		case r.Key.Tag == request.AnyTag:
			return errs.New(errs.Pending, "a receive is pending: wait for it first, or post it afterwards")
		default:
			return errs.New(errs.Pending, "a receive with tag %d is pending: wait for it first, or post it afterwards", r.Key.Tag)
		}
	}
	return nil
}

func (c *Checkpointer) checkArrivals(marks []ch3.Mark) error {
	synchronous := map[ch3.Mark]bool{}
	for _, m := range marks {
		synchronous[m] = m.Synchronous
	}
	for _, a := range c.Device().Arrivals(func(context uint64) bool { return context != c.Context && !c.comms.hidden[context] }) {
		switch context := a.Key.Context; {
		case synchronous[ch3.Mark{From: a.From, To: c.Rank, Sequence: a.Sequence, Synchronous: true}]:
			return errs.New(errs.Pending, "a synchronous send from rank %d with tag %d has not been matched: receive it first, or use MPI_Isend",
				a.From, a.Key.Tag)
		case context&trafficBits != 0:
			return errs.New(errs.Pending, "rank %d has begun a collective or partitioned operation that this rank has not: "+
				"all ranks must begin it on the same side of this call", a.From)
		case !c.comms.isLive(context):
			return errs.New(errs.Pending, "a message with tag %d waits on a communicator that has been freed, or not yet made: "+
				"receive it before MPI_Comm_free, and make a communicator on all ranks on the same side of this call", a.Key.Tag)
		}
	}
	return nil
}

// CheckDelivered reports saved messages that still wait for their communicator.
func (c *Checkpointer) CheckDelivered() error {
	if len(c.comms.unclaimed) == 0 {
		return nil
	}
	box := c.comms.unclaimed[0]
	return errs.New(errs.Pending, "the communicator of %d saved messages, the first from its rank %d with tag %d, has not been made again: "+
		"after a restart, make the communicators that were alive at the checkpoint, in the same order",
		len(box.messages), box.messages[0].Key.Source, box.messages[0].Key.Tag)
}

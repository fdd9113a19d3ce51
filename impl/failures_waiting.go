package impl

import (
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// The message that a wildcard waits for may have been a dead rank's to send. So
// it waits for none until the program has acknowledged the death.

// unacknowledged returns an error of the given class if a wildcard must not wait.
func (c *Comm) unacknowledged(class errs.Class) error {
	deaths := c.proc.dev.Deaths()[c.failures.acknowledged:]
	i := slices.IndexFunc(deaths, c.ctx.Peers.Contains)
	if i < 0 {
		return nil
	}
	return errs.New(class, "rank %d has died, and may have been the one to match MPI_ANY_SOURCE: "+
		"call MPIX_Comm_failure_ack to wait for the others", c.ctx.Peers.Rank(deaths[i]))
}

// bereaved reports whether any rank of the job has died.
func (p *Process) bereaved() bool { return len(p.dev.Deaths()) != 0 }

// receive is the device's Recv for a source that the program has named.
func (c *Comm) receive(buf datatype.Buffer, source, tag int) request.Status {
	p := c.proc
	if p.failures.link == nil {
		return p.wait(c.startReceive(buf, source, tag))
	}
	id := p.dev.Irecv(&c.ctx, buf, source, tag)
	if p.await(id); p.dev.Done(id) {
		return p.dev.Wait(id)
	}
	p.dev.Cancel(id)
	p.dev.Release(id)
	status := request.EmptyStatus()
	status.Err = c.unacknowledged(errs.ProcFailed)
	return status
}

// peek is the device's Peek for a source that the program has named.
func (c *Comm) peek(source, tag int) (request.Status, bool) {
	status, found := c.proc.dev.Peek(&c.ctx, source, tag)
	if !found && source == request.AnySource && c.proc.bereaved() {
		return c.peekAfterDeath(tag)
	}
	return status, found
}

func (c *Comm) peekAfterDeath(tag int) (status request.Status, found bool) {
	c.proc.dev.Poll()
	if status, found = c.proc.dev.Peek(&c.ctx, request.AnySource, tag); !found {
		status.Err = c.unacknowledged(errs.ProcFailed)
	}
	return status, found || status.Err != nil
}

// stall explains why an active operation, which is not done, must not be waited for. It may be nil.
func (p *Process) stall(operation request.ID) error {
	if e := p.p2p.exchanges[operation]; e != nil {
		operation = e.recv
	}
	r := p.dev.Request(operation)
	if r.State != request.Posted || r.Key.Source != request.AnySource {
		return nil
	}
	if c := p.commOf(r.Key.Context); c != nil {
		return c.unacknowledged(errs.ProcFailedPending)
	}
	return nil
}

// ripe reports whether an active operation is done, or stalled with no message at hand.
func (p *Process) ripe(operation request.ID) bool {
	return p.dev.Done(operation) || p.bereaved() && p.ripeAfterDeath(operation)
}

func (p *Process) ripeAfterDeath(operation request.ID) bool {
	if p.stall(operation) == nil {
		return false
	}
	p.dev.Poll()
	return p.dev.Done(operation) || p.stall(operation) != nil
}

// unfinished is the outcome of an operation that a call leaves pending.
func (p *Process) unfinished(operation request.ID) (request.Status, *CommError) {
	status := request.EmptyStatus()
	if status.Err = p.stall(operation); status.Err == nil {
		status.Err = errs.New(errs.Pending, "the request is still pending")
		return status, nil
	}
	return status, &CommError{p.commOf(p.dev.Request(operation).Key.Context), status.Err}
}

// anyStricken reports whether a death has failed or stalled one of the requests. The
// rest may then depend on what the program does about it, so nobody waits for all.
func (p *Process) anyStricken(ids []request.ID) bool {
	return p.bereaved() && slices.ContainsFunc(ids, func(id request.ID) bool {
		if id = p.active(id); id == request.Null || !p.ripe(id) {
			return false
		}
		return !p.dev.Done(id) || p.dev.Request(id).Kind != request.Unused && errs.ClassOf(p.dev.Status(id).Err) == errs.ProcFailed
	})
}

// awaitAllOrStricken is how MPI_Waitall waits where ranks may die.
func (p *Process) awaitAllOrStricken(ids []request.ID) {
	var w ch3.Waiter
	for rest := ids; len(rest) > 0; {
		if p.settled(rest[0]) {
			rest = rest[1:]
		} else if p.anyStricken(ids) {
			return
		} else {
			p.dev.Advance(&w)
		}
	}
}

// allSettled reports whether no request is pending.
func (p *Process) allSettled(ids []request.ID) bool {
	return !slices.ContainsFunc(ids, func(id request.ID) bool { return !p.settled(id) })
}

// leftPending reports whether the error is that of a request which has not completed.
func leftPending(err error) bool { return err != nil && errs.ClassOf(err) == errs.ProcFailedPending }

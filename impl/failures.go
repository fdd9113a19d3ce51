package impl

import (
	"fmt"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/control"
	"gompi/impl/errs"
	"gompi/impl/group"
)

// failures is what a process knows of ranks that have died, beyond the device's list of them.
type failures struct {
	// link is nil unless ranks outlive each other, which takes gompi's mpiexec.
	link      *control.Client
	decisions map[uint64]control.Decision // that their threads have yet to take
	revoked   map[uint64]bool             // communicators that this process does not have, or not yet
	meetings  uint64                      // of the whole job, so far
	troubled  func(*Comm)                 // may be nil
}

// commFailures is what a communicator keeps about them.
type commFailures struct {
	acknowledged int // so many of the job's deaths
	agreements   uint64
	revoked      bool
	building     *Comm // the private one of a window or file that is being made from it
}

// expectFailures adjusts the device that is about to open.
func (p *Process) expectFailures(config *ch3.Config) (err error) {
	p.failures = failures{meetings: p.failures.meetings, troubled: p.failures.troubled}
	config.Revoked = p.hearOfRevocation
	if !p.settings.KeepSurvivors {
		return nil
	}
	if p.settings.Recover || p.settings.Record != "" {
		return errs.New(errs.UnsupportedOperation,
			"-disable-auto-cleanup cannot be used with --recover or --record, whose logs hold no deaths: leave one of them out")
	}
	if p.failures.link, err = p.controlLink(); p.failures.link == nil {
		return err
	}
	p.failures.decisions = map[uint64]control.Decision{}
	config.Survival = &ch3.Survival{
		Pool:   p.poolAmongLiving,
		Spread: func(b ch3.Break) { p.tellMpiexec(control.Broken, b) },
		Died:   p.mourn,
	}
	return nil
}

// watchFailures follows the opening of the device.
func (p *Process) watchFailures() error {
	link, dev := p.failures.link, p.dev
	if link == nil {
		return nil
	}
	link.Handle(control.Died, func(n control.Note) { dev.HearOfDeath(n.Code) })
	handleNotes(p, control.Broken, dev.HearOfBreak)
	handleNotes(p, control.Revoked, func(context uint64) { dev.Post(func() { p.hearOfRevocation(context) }) })
	handleNotes(p, control.Agree, func(d control.Decision) { dev.Post(func() { p.failures.decisions[d.Agreement] = d }) })
	return nil
}

func handleNotes[T any](p *Process, topic control.Topic, handle func(T)) {
	p.failures.link.Handle(topic, func(n control.Note) {
		if value, err := control.Unpack[T](n); err != nil {
			p.endJob(1, err.Error())
		} else {
			handle(value)
		}
	})
}

// tellMpiexec ends the job if it cannot, since other ranks would wait for ever.
func (p *Process) tellMpiexec(topic control.Topic, value any) {
	if err := p.failures.link.Send(control.Note{Topic: topic, Data: control.Pack(value)}); err != nil {
		p.endJob(1, "the control link to mpiexec is lost: "+err.Error())
	}
}

func (p *Process) mourn(dead group.Proc) {
	for _, c := range p.contexts.comms {
		if !c.hasMember(dead) {
			continue
		}
		if c.bridge != nil && !c.freed { // the other job would never hear of it
			p.endJob(1, fmt.Sprintf("rank %d has died while connected to another job, which no job survives", dead))
		}
		if c.announceTrouble(); c.window != nil {
			c.window.ReleaseLockOf(dead)
		}
	}
}

// WhenTroubled names a function that hears of each live communicator that becomes Troubled.
// It runs with the lock held, perhaps on the progress thread.
func (p *Process) WhenTroubled(hear func(*Comm)) { p.failures.troubled = hear }

func (c *Comm) announceTrouble() {
	if hear := c.proc.failures.troubled; hear != nil && !c.freed {
		hear(c)
	}
}

// isFailure reports whether an error comes from a death or a revocation.
func isFailure(err error) bool {
	class := errs.ClassOf(err)
	return class == errs.ProcFailed || class == errs.ProcFailedPending || class == errs.Revoked
}

func (c *Comm) hasMember(proc group.Proc) bool {
	return c.local.Contains(proc) || c.remote != nil && c.remote.Contains(proc)
}

// membersAmong keeps the order of procs.
func (c *Comm) membersAmong(procs []group.Proc) *group.Group {
	return group.Of(slices.DeleteFunc(slices.Clone(procs), func(proc group.Proc) bool { return !c.hasMember(proc) }))
}

// GetFailed is MPIX_Comm_get_failed. The group is in the order of the deaths.
func (c *Comm) GetFailed() *group.Group {
	c.proc.dev.Poll() // programs call this in a loop
	return c.membersAmong(c.proc.dev.Deaths())
}

// FailureAck is MPIX_Comm_failure_ack.
func (c *Comm) FailureAck() {
	c.proc.dev.Poll()
	c.failures.acknowledged = len(c.proc.dev.Deaths())
}

// FailureGetAcked is MPIX_Comm_failure_get_acked.
func (c *Comm) FailureGetAcked() *group.Group {
	return c.membersAmong(c.proc.dev.Deaths()[:c.failures.acknowledged])
}

// Troubled reports whether the communicator is revoked or has lost a member.
func (c *Comm) Troubled() bool {
	return c.failures.revoked || slices.ContainsFunc(c.proc.dev.Deaths(), c.hasMember)
}

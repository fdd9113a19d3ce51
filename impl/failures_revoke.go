package impl

import (
	"gompi/impl/coll"
	"gompi/impl/control"
	"gompi/impl/request"
)

// Revoke is MPIX_Comm_revoke. Where ranks may die, mpiexec tells the others, so
// that all hear of it or none does.
func (c *Comm) Revoke() {
	if c.failures.revoked {
		return
	}
	p := c.proc
	if c.revokeHere(); c.outlivesMembers() {
		p.tellMpiexec(control.Revoked, c.ctx.ID)
		return
	}
	if p.dev.TellOfRevocation(c.ctx.Peers, c.ctx.ID); c.remote != nil {
		p.dev.TellOfRevocation(p.peersOver(c.bridge, c.local), c.ctx.ID)
	}
}

// outlivesMembers reports whether one mpiexec knows of every death among the members.
func (c *Comm) outlivesMembers() bool { return c.proc.failures.link != nil && c.bridge == nil }

// hearOfRevocation may come before the communicator, since making one needs no messages.
func (p *Process) hearOfRevocation(context uint64) {
	if c := p.commOf(context); c != nil {
		c.revokeHere()
		return
	}
	if p.failures.revoked == nil {
		p.failures.revoked = map[uint64]bool{}
	}
	p.failures.revoked[context] = true
}

// catchUp is for a new communicator.
func (c *Comm) catchUp() {
	if early := c.proc.failures.revoked; early[c.ctx.ID] {
		delete(early, c.ctx.ID)
		c.revokeHere()
	}
}

func (c *Comm) revokeHere() {
	if c.failures.revoked {
		return
	}
	contexts := append(c.team.Contexts(), c.ctx.ID, c.ctx.ID|partitionedTraffic)
	for _, why := range []purpose{forCreateGroup, forIntercommCreate, forDisconnect} {
		contexts = append(contexts, c.sideContext(why).ID)
	}
	for _, id := range c.proc.dev.Composites(c.ctx.ID) {
		if operation := c.proc.persistentOf(id); operation.sending != nil {
			contexts = append(contexts, operation.sending.private.ID)
		} else if operation.receiving != nil {
			contexts = append(contexts, operation.receiving.private.ID)
		}
	}
	c.proc.dev.Revoke(contexts...)
	c.markRevoked()
	c.announceTrouble()
}

// markRevoked also ends the making of a window or file, which some members may never join now.
func (c *Comm) markRevoked() {
	c.failures.revoked = true
	if child := c.failures.building; child != nil {
		c.proc.dev.Revoke(child.team.Contexts()...)
		child.markRevoked()
	}
}

// build ties a private communicator's collectives to c until done is called.
func (c *Comm) build(child *Comm) (done func()) {
	if c.failures.building = child; c.failures.revoked {
		c.markRevoked()
	}
	return func() { c.failures.building = nil }
}

// revokeAlso is for a context that c comes to use, perhaps after its revocation.
func (c *Comm) revokeAlso(context uint64) {
	if c.failures.revoked {
		c.proc.dev.Revoke(context)
	}
}

// checkNotRevoked is for a collective call that sends nothing.
func (c *Comm) checkNotRevoked() error {
	if !c.failures.revoked {
		return nil
	}
	return c.proc.dev.Closed(&c.ctx, request.AnyTag)
}

// giveUpFile follows a failed MPI_File_open on c, the file's own communicator.
// Other ranks may have gone on to its next step, or to the making of its window.
func (c *Comm) giveUpFile(cause error) {
	if isFailure(cause) {
		coll.BreakAll(c.proc.dev, c.ctx.ID)
		coll.BreakAll(c.proc.dev, deriveContext(c.ctx.ID, forChild, 1, 0))
	}
}

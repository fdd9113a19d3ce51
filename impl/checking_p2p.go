package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// startSend is the device's Isend for one of the program's messages.
func (c *Comm) startSend(buf datatype.Buffer, dest, tag int, mode ch3.Mode) request.ID {
	if k := c.checks(); k != nil {
		return k.Isend(buf, dest, tag, mode)
	}
	return c.proc.dev.Isend(&c.ctx, buf, dest, tag, mode)
}

// startReceive is the device's Irecv for one of the program's messages.
func (c *Comm) startReceive(buf datatype.Buffer, source, tag int) request.ID {
	if k := c.checks(); k != nil {
		return k.Receive(buf, source, func() request.ID { return c.proc.dev.Irecv(&c.ctx, buf, source, tag) })
	}
	return c.proc.dev.Irecv(&c.ctx, buf, source, tag)
}

// sendPacked starts to send packed, which holds the data of the program's buf.
func (c *Comm) sendPacked(packed, buf datatype.Buffer, dest, tag int) request.ID {
	if k := c.checks(); k != nil {
		k.Announce(buf, dest, tag)
	}
	return c.proc.dev.Isend(&c.ctx, packed, dest, tag, ch3.Standard)
}

// wait is the device's Wait for a request from startSend or startReceive that the program never gets.
func (p *Process) wait(id request.ID) request.Status {
	if k := p.checking.Checker; k != nil {
		k.Await(id)
		p.dev.Await(id)
		k.Seen(id)
		k.Forget(id)
	}
	return p.dev.Wait(id)
}

// hasRequests does not count the checker's own.
func (c *Comm) hasRequests() bool {
	if k := c.checks(); k != nil {
		return k.HasRequests()
	}
	return c.proc.dev.ContextsInUse()[c.ctx.ID]
}

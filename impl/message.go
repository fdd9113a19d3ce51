package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// Message is a message that a matched probe has set aside for one receive. It
// outlives its communicator. The zero value is MPI_MESSAGE_NO_PROC.
type Message struct {
	comm *Comm
	id   request.ID
}

// Comm returns the message's communicator, or nil for MPI_MESSAGE_NO_PROC.
func (m *Message) Comm() *Comm { return m.comm }

// claim's message is nil if nothing was found or the source has failed.
func (c *Comm) claim(source, tag int) (*Message, request.Status, bool) {
	if source == request.AnySource && c.proc.bereaved() {
		if status, _ := c.peekAfterDeath(tag); status.Err != nil {
			return nil, status, true
		}
	}
	id, status, found := c.proc.dev.Claim(&c.ctx, source, tag)
	switch {
	case !found || status.Err != nil:
		return nil, status, found
	case id == request.Null:
		return &Message{}, status, true
	}
	c.p2p.claimed++
	return &Message{c, id}, status, true
}

// Mprobe is MPI_Mprobe.
func (c *Comm) Mprobe(source, tag int) (*Message, request.Status, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return nil, request.EmptyStatus(), err
	}
	w := ch3.Probing(&c.ctx, source, tag)
	for ; ; c.proc.dev.Advance(&w) {
		if message, status, found := c.claim(source, tag); found {
			return message, status, status.Err
		}
	}
}

// Improbe is MPI_Improbe.
func (c *Comm) Improbe(source, tag int) (found bool, message *Message, status request.Status, err error) {
	if err = c.checkReceive(source, tag, "tag"); err != nil {
		return false, nil, request.EmptyStatus(), err
	}
	c.proc.test(func() bool {
		message, status, found = c.claim(source, tag)
		return found
	})
	return found, message, status, status.Err
}

// Imrecv is MPI_Imrecv. It uses the message up.
func (p *Process) Imrecv(buf datatype.Buffer, m *Message) request.ID {
	if m.comm == nil {
		return p.dev.Irecv(&ch3.Context{}, buf, request.ProcNull, request.AnyTag)
	}
	m.comm.p2p.claimed--
	if checks := m.comm.checks(); checks != nil {
		return checks.Receive(buf, request.AnySource, func() request.ID { return p.dev.ReceiveClaimed(m.id, buf) })
	}
	return p.dev.ReceiveClaimed(m.id, buf)
}

// Mrecv is MPI_Mrecv. It uses the message up.
func (p *Process) Mrecv(buf datatype.Buffer, m *Message) (request.Status, error) {
	status := p.wait(p.Imrecv(buf, m))
	return status, status.Err
}

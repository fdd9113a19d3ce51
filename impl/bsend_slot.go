package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// BufferAutomatic, attached as a buffer, lets buffered sends take what memory they need.
const BufferAutomatic = ^mem.Addr(1)

// bufferSlot is where a communicator, a session or the process keeps its buffer.
type bufferSlot struct{ attached *sendBuffer }

// Buffering holds the calls that attach, flush and detach one object's buffer.
type Buffering struct {
	slot    *bufferSlot
	dev     *ch3.Device
	context uint64 // of the flush requests
}

// Buffering serves MPI_Buffer_attach and its relatives.
func (p *Process) Buffering() Buffering { return Buffering{&p.p2p.buffer, p.dev, noContext} }

// Buffering serves MPI_Comm_attach_buffer and its relatives.
func (c *Comm) Buffering() Buffering { return Buffering{&c.p2p.buffer, c.proc.dev, c.ctx.ID} }

// Buffering serves MPI_Session_attach_buffer and its relatives.
func (s *Session) Buffering() Buffering { return Buffering{&s.buffer, s.proc.dev, noContext} }

// Attach lends memory for buffered sends. BufferAutomatic needs no size.
func (b Buffering) Attach(addr mem.Addr, size int) error {
	switch {
	case b.slot.attached != nil:
		return errs.New(errs.Buffer, "a buffer is attached already: detach it first")
	case addr == BufferAutomatic:
		size = 0
	case size < 0:
		return errs.Invalid(errs.Arg, "size", size, "must not be negative")
	case addr == 0 && size > 0:
		return errs.Invalid(errs.Buffer, "buffer", "NULL", "must be a valid address or MPI_BUFFER_AUTOMATIC, since size is %d", size)
	}
	b.slot.attached = &sendBuffer{dev: b.dev, addr: addr, size: size}
	return nil
}

// Iflush returns a request that is done when the messages buffered so far are sent.
func (b Buffering) Iflush() request.ID {
	id := b.dev.Begin(b.context)
	if b.slot.attached == nil {
		b.dev.Finish(id, request.EmptyStatus())
	} else {
		b.slot.attached.flush(id)
	}
	return id
}

// Flush waits until the messages buffered so far are sent.
func (b Buffering) Flush() error { return b.dev.Wait(b.Iflush()).Err }

// Detach waits until the buffer, if any, is no longer needed, and returns it.
func (b Buffering) Detach() (addr mem.Addr, size int, err error) {
	buffer := b.slot.attached
	if buffer == nil {
		return 0, 0, nil
	}
	flushed := b.Iflush()
	b.slot.attached = nil
	return buffer.addr, buffer.size, b.dev.Wait(flushed).Err
}

// giveUp detaches the buffer of an object that is going away. Only the program's
// own memory is worth waiting for; a lost receiver is no reason to keep the object.
func (b Buffering) giveUp() {
	if buffer := b.slot.attached; buffer != nil && buffer.addr != BufferAutomatic {
		_, _, _ = b.Detach()
	}
	b.slot.attached = nil
}

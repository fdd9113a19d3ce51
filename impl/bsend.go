package impl

import (
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// sendBuffer is the memory that a program lends for buffered sends. Only packed
// data goes there, so MPI_BSEND_OVERHEAD is all to spare.
type sendBuffer struct {
	addr    mem.Addr
	size    int
	pending []parcel // by offset
	spilled []spill
}

// parcel is a message in the buffer whose send has not been seen to finish.
type parcel struct {
	offset, size int
	send         request.ID
}

// spill is a message that the buffer had room for, but not in one piece. The
// standard promises success wherever its circular queue would have fitted it.
type spill struct {
	addr mem.Addr
	size int
	send request.ID
}

// BufferAttach is MPI_Buffer_attach.
func (p *Process) BufferAttach(addr mem.Addr, size int) error {
	if p.p2p.attached != nil {
		return errs.New(errs.Buffer, "a buffer is attached already: call MPI_Buffer_detach first")
	}
	if size < 0 {
		return errs.Invalid(errs.Arg, "size", size, "must not be negative")
	}
	p.p2p.attached = &sendBuffer{addr: addr, size: size}
	return nil
}

// BufferDetach is MPI_Buffer_detach. It waits until the buffer is no longer needed.
func (p *Process) BufferDetach() (addr mem.Addr, size int, err error) {
	b := p.p2p.attached
	if b == nil {
		return 0, 0, nil
	}
	p.p2p.attached = nil
	for _, parcel := range b.pending {
		if status := p.dev.Wait(parcel.send); err == nil {
			err = status.Err
		}
	}
	for _, s := range b.spilled {
		if status := p.dev.Wait(s.send); err == nil {
			err = status.Err
		}
		p.dev.Scratch().Put(s.addr, s.size)
	}
	return b.addr, b.size, err
}

func (c *Comm) sendBuffered(buf datatype.Buffer, dest, tag int) error {
	if dest == request.ProcNull {
		return nil
	}
	dev, b, size := c.proc.dev, c.proc.p2p.attached, buf.Size()
	if b == nil {
		return errs.New(errs.Buffer, "a buffered send needs a buffer: call MPI_Buffer_attach first")
	}
	index, offset, found := b.place(dev, size)
	if !found && size <= b.unused() {
		return c.sendSpilled(b, buf, dest, tag)
	}
	if !found {
		return errs.New(errs.Buffer, "no room for %d bytes in the attached buffer of %d, which holds %d unsent messages: "+
			"attach a larger one", size, b.size, len(b.pending)+len(b.spilled))
	}
	packed := b.addr.Plus(offset)
	buf.Pack(packed.Bytes(size), 0)
	send := dev.Isend(&c.ctx, datatype.Bytes(packed, size), dest, tag, ch3.Standard)
	if dev.Done(send) {
		return dev.Wait(send).Err
	}
	b.pending = slices.Insert(b.pending, index, parcel{offset, size, send})
	return nil
}

func (c *Comm) sendSpilled(b *sendBuffer, buf datatype.Buffer, dest, tag int) error {
	dev, size := c.proc.dev, buf.Size()
	packed, err := dev.Scratch().Get(size)
	if err != nil {
		return err
	}
	buf.Pack(packed.Bytes(size), 0)
	send := dev.Isend(&c.ctx, datatype.Bytes(packed, size), dest, tag, ch3.Standard)
	b.spilled = append(b.spilled, spill{packed, size, send})
	return nil
}

// unused returns the buffer's size less that of all unsent messages.
func (b *sendBuffer) unused() int {
	room := b.size
	for _, p := range b.pending {
		room -= p.size
	}
	for _, s := range b.spilled {
		room -= s.size
	}
	return room
}

// place finds room for a message: after the last one if possible, and else in
// the first gap that finished sends have left.
func (b *sendBuffer) place(dev *ch3.Device, size int) (index, offset int, found bool) {
	if n := len(b.pending); n > 0 && !dev.Done(b.pending[n-1].send) {
		if end := b.pending[n-1].offset + b.pending[n-1].size; b.size-end >= size {
			return n, end, true
		}
	}
	// A reply that frees a parcel may be behind any number of other frames.
	for moved := true; ; moved = dev.Poll() {
		b.reclaim(dev)
		if index, offset, found = b.firstGap(size); found || !moved {
			return index, offset, found
		}
	}
}

func (b *sendBuffer) reclaim(dev *ch3.Device) {
	b.pending = slices.DeleteFunc(b.pending, func(p parcel) bool {
		done := dev.Done(p.send)
		if done {
			dev.Release(p.send)
		}
		return done
	})
	b.spilled = slices.DeleteFunc(b.spilled, func(s spill) bool {
		done := dev.Done(s.send)
		if done {
			dev.Release(s.send)
			dev.Scratch().Put(s.addr, s.size)
		}
		return done
	})
}

func (b *sendBuffer) firstGap(size int) (index, offset int, found bool) {
	for i, p := range b.pending {
		if p.offset-offset >= size {
			return i, offset, true
		}
		offset = p.offset + p.size
	}
	return len(b.pending), offset, b.size-offset >= size
}

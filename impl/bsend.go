package impl

import (
	"cmp"
	"container/list"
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
	dev  *ch3.Device
	addr mem.Addr
	size int

	placed list.List     // of the parcels in the buffer, by offset
	cursor *list.Element // the next parcel goes after this one if it can

	unsent, unsentBytes int
	serial              int // of the last parcel
	flushes             []*flush
	failure             error // of a send, until a flush reports it
}

// parcel is a message whose send has not finished.
type parcel struct {
	buffer       *sendBuffer
	offset, size int
	place        *list.Element
	// spill holds the message instead, if the buffer is automatic, or has room but not
	// in one piece: the standard promises success wherever its own queue would fit it.
	spill  block
	serial int
	send   request.ID
}

// flush waits for the parcels up to a serial number.
type flush struct {
	serial, unsent int
	id             request.ID
}

// sendBuffer returns the buffer that serves the communicator, or nil.
func (c *Comm) sendBuffer() *sendBuffer {
	var ofSession *sendBuffer
	if c.session != nil {
		ofSession = c.session.buffer.attached
	}
	return cmp.Or(c.p2p.buffer.attached, ofSession, c.proc.p2p.buffer.attached)
}

// sendBuffered returns a finished request, through which the send can be cancelled.
func (c *Comm) sendBuffered(buf datatype.Buffer, dest, tag int) (request.ID, error) {
	dev, b := c.proc.dev, c.sendBuffer()
	if dest == request.ProcNull {
		return dev.Isend(&c.ctx, buf, dest, tag, ch3.Standard), nil
	}
	if b == nil {
		return request.Null, errs.New(errs.Buffer, "a buffered send needs a buffer: call MPI_Buffer_attach first")
	}
	size := buf.Size()
	if err := b.awaitRoom(size); err != nil {
		return request.Null, err
	}
	if id, sent := dev.TrySend(&c.ctx, buf, dest, tag); sent {
		return id, nil
	}
	p, packed, err := b.admit(size)
	if err != nil {
		return request.Null, err
	}
	buf.Pack(packed.Bytes(size), 0)
	p.send = c.sendPacked(datatype.Bytes(packed, size), buf, dest, tag)
	standIn := dev.StandIn(p.send)
	if dev.Done(p.send) {
		p.Resume()
	} else {
		dev.Notify(p.send, p)
	}
	return standIn, nil
}

// awaitRoom makes all the progress it can before it gives up, since the reply
// that frees a parcel may be behind any number of other frames.
func (b *sendBuffer) awaitRoom(size int) error {
	if b.addr == BufferAutomatic {
		if b.unsent > 0 {
			b.dev.Poll() // or a program that only sends would never get memory back
		}
		return nil
	}
	for size > b.size-b.unsentBytes {
		if !b.dev.Poll() && size > b.size-b.unsentBytes {
			return errs.New(errs.Buffer, "no room for %d bytes in the attached buffer of %d, which holds %d unsent messages: "+
				"attach a larger one, or MPI_BUFFER_AUTOMATIC", size, b.size, b.unsent)
		}
	}
	return nil
}

// admit makes a parcel, and returns where its data goes.
func (b *sendBuffer) admit(size int) (p *parcel, data mem.Addr, err error) {
	p = &parcel{buffer: b, size: size}
	if b.addr != BufferAutomatic && (b.placeAfter(b.cursor, p) || b.placeAfter(nil, p)) {
		data = b.addr.Plus(p.offset)
	} else {
		if p.spill, err = takeBlock(b.dev, size); err != nil {
			return nil, 0, err
		}
		data = p.spill.addr
	}
	b.serial++
	b.unsent++
	b.unsentBytes += size
	p.serial = b.serial
	return p, data, nil
}

// placeAfter puts p in the gap that follows a parcel, or at the start for nil, if it fits.
func (b *sendBuffer) placeAfter(previous *list.Element, p *parcel) bool {
	start, end, next := 0, b.size, b.placed.Front()
	if previous != nil {
		before := previous.Value.(*parcel)
		start, next = before.offset+before.size, previous.Next()
	}
	if next != nil {
		end = next.Value.(*parcel).offset
	}
	switch {
	case end-start < p.size:
		return false
	case previous == nil:
		p.place = b.placed.PushFront(p)
	default:
		p.place = b.placed.InsertAfter(p, previous)
	}
	p.offset, b.cursor = start, p.place
	return true
}

// Resume gives the room back once the parcel is sent.
func (p *parcel) Resume() {
	b := p.buffer
	b.failure = cmp.Or(b.failure, b.dev.Wait(p.send).Err)
	b.unsent--
	b.unsentBytes -= p.size
	if p.spill.release(b.dev); p.place != nil {
		if b.cursor == p.place {
			b.cursor = p.place.Prev()
		}
		b.placed.Remove(p.place)
	}
	b.flushes = slices.DeleteFunc(b.flushes, func(f *flush) bool {
		if p.serial <= f.serial {
			f.unsent--
		}
		return b.settle(f)
	})
}

// flush finishes a request from Begin once the messages buffered so far are sent.
func (b *sendBuffer) flush(id request.ID) {
	if f := (&flush{b.serial, b.unsent, id}); !b.settle(f) {
		b.flushes = append(b.flushes, f)
	}
}

func (b *sendBuffer) settle(f *flush) bool {
	if f.unsent > 0 {
		return false
	}
	status := request.EmptyStatus()
	status.Err, b.failure = b.failure, nil
	b.dev.Finish(f.id, status)
	return true
}

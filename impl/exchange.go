package impl

import (
	"cmp"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// block is memory from the device's pool. The zero value is none.
type block struct {
	addr mem.Addr
	size int
}

func takeBlock(dev *ch3.Device, size int) (block, error) {
	addr, err := dev.Scratch().Get(size)
	return block{addr, size}, err
}

func (b *block) buffer() datatype.Buffer { return datatype.Bytes(b.addr, b.size) }

func (b *block) bytes() []byte { return b.addr.Bytes(b.size) }

func (b *block) release(dev *ch3.Device) {
	if b.addr != 0 {
		dev.Scratch().Put(b.addr, b.size)
	}
	*b = block{}
}

// step lets a function be a task of the device.
type step func()

func (s step) Resume() { s() }

// whenDone frees a request once it is done, which may be now, and passes on its status.
func whenDone(dev *ch3.Device, id request.ID, then func(request.Status)) {
	if dev.Done(id) {
		then(dev.Wait(id))
		return
	}
	dev.Notify(id, step(func() { then(dev.Wait(id)) }))
}

// exchange is a nonblocking send and receive whose send did not finish at once.
type exchange struct {
	proc              *Process
	whole, send, recv request.ID
	packed            block // what is sent, if that is a copy
}

// Isendrecv is MPI_Isendrecv.
func (c *Comm) Isendrecv(send datatype.Buffer, dest, sendtag int, recv datatype.Buffer, source, recvtag int) (request.ID, error) {
	if err := c.checkExchange(dest, sendtag, source, recvtag); err != nil {
		return request.Null, err
	}
	sending := c.sendPacked(send, send, dest, sendtag)
	receiving := c.startReceive(recv, source, recvtag)
	whole := c.pairUp(sending, receiving, block{})
	if checks := c.checks(); checks != nil {
		checks.Join(whole, receiving, send, dest)
	}
	return whole, nil
}

// IsendrecvReplace is MPI_Isendrecv_replace.
func (c *Comm) IsendrecvReplace(buf datatype.Buffer, dest, sendtag, source, recvtag int) (request.ID, error) {
	if dest == request.ProcNull || source == request.ProcNull {
		return c.Isendrecv(buf, dest, sendtag, buf, source, recvtag)
	}
	if err := c.checkExchange(dest, sendtag, source, recvtag); err != nil {
		return request.Null, err
	}
	dev := c.proc.dev
	packed, err := takeBlock(dev, buf.Size())
	if err != nil {
		return request.Null, err
	}
	buf.Pack(packed.bytes(), 0)
	sending := c.sendPacked(packed.buffer(), buf, dest, sendtag)
	receiving := c.startReceive(buf, source, recvtag)
	whole := c.pairUp(sending, receiving, packed)
	if checks := c.checks(); checks != nil {
		checks.Join(whole, receiving, datatype.Bytes(0, 0), dest)
	}
	return whole, nil
}

// pairUp returns a request that is done when both are, with the receive's status.
func (c *Comm) pairUp(send, recv request.ID, packed block) request.ID {
	p := c.proc
	if p.dev.Done(send) && p.dev.Status(send).Err == nil {
		p.dev.Release(send)
		packed.release(p.dev)
		return recv
	}
	e := &exchange{p, p.dev.Begin(c.ctx.ID), send, recv, packed}
	if p.p2p.exchanges == nil {
		p.p2p.exchanges = map[request.ID]*exchange{}
	}
	p.p2p.exchanges[e.whole] = e
	e.Resume()
	return e.whole
}

func (e *exchange) Resume() {
	dev := e.proc.dev
	for _, part := range [...]request.ID{e.send, e.recv} {
		if !dev.Done(part) {
			dev.Notify(part, e)
			return
		}
	}
	status := dev.Wait(e.recv)
	status.Err = cmp.Or(dev.Wait(e.send).Err, status.Err)
	e.packed.release(dev)
	delete(e.proc.p2p.exchanges, e.whole)
	dev.Finish(e.whole, status)
}

// cancel recalls the send only with the receive, since the status speaks for that.
func (e *exchange) cancel() {
	dev := e.proc.dev
	if dev.Cancel(e.recv); dev.Done(e.recv) && dev.Status(e.recv).Cancelled {
		dev.Cancel(e.send)
	}
}

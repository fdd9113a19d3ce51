package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// SendMode is one of MPI's four ways to send.
type SendMode uint8

// The send modes. Ready is Standard with a promise that gompi does not need.
const (
	Standard SendMode = iota
	Synchronous
	Buffered
	Ready
)

func (m SendMode) device() ch3.Mode {
	if m == Synchronous {
		return ch3.Synchronous
	}
	return ch3.Standard
}

// p2pState is what point-to-point calls keep per process.
type p2pState struct {
	persistent  request.Slots[*persistent]
	generalized map[request.ID]*generalized
	exchanges   map[request.ID]*exchange
	staged      map[request.ID][]Staging
	buffer      bufferSlot
}

// commP2P is what they keep per communicator.
type commP2P struct {
	buffer  bufferSlot
	claimed int // messages that matched probes hold
	checks  *commChecks
}

// noContext is the context of a request that belongs to no communicator.
const noContext = 0

// Context returns what the device knows of the communicator.
func (c *Comm) Context() *ch3.Context { return &c.ctx }

// Team returns what runs the communicator's collectives.
func (c *Comm) Team() *coll.Team { return c.team }

func (c *Comm) isPeer(rank int) bool {
	return uint(rank) < uint(c.ctx.Peers.Size()) || rank == request.ProcNull
}

func (c *Comm) checkSend(dest, tag int, tagName string) error {
	if !c.isPeer(dest) {
		return errs.Invalid(errs.Rank, "dest", dest, "must be from 0 to %d, or MPI_PROC_NULL", c.ctx.Peers.Size()-1)
	}
	if uint(tag) > request.MaxTag {
		return errs.Invalid(errs.Tag, tagName, tag, "must be from 0 to %d", request.MaxTag)
	}
	return nil
}

func (c *Comm) checkReceive(source, tag int, tagName string) error {
	if !c.isPeer(source) && source != request.AnySource {
		return errs.Invalid(errs.Rank, "source", source,
			"must be from 0 to %d, MPI_ANY_SOURCE or MPI_PROC_NULL", c.ctx.Peers.Size()-1)
	}
	if uint(tag) > request.MaxTag && tag != request.AnyTag {
		return errs.Invalid(errs.Tag, tagName, tag, "must be from 0 to %d, or MPI_ANY_TAG", request.MaxTag)
	}
	return nil
}

// Send is MPI_Send, MPI_Ssend, MPI_Bsend and MPI_Rsend.
func (c *Comm) Send(buf datatype.Buffer, dest, tag int, mode SendMode) error {
	if err := c.checkSend(dest, tag, "tag"); err != nil {
		return err
	}
	if mode == Buffered {
		id, err := c.sendBuffered(buf, dest, tag)
		if err == nil {
			c.proc.dev.Release(id)
		}
		return err
	}
	if checks := c.checks(); checks != nil {
		return checks.Send(buf, dest, tag, mode.device())
	}
	return c.proc.dev.Send(&c.ctx, buf, dest, tag, mode.device())
}

// Isend is the nonblocking form of Send.
func (c *Comm) Isend(buf datatype.Buffer, dest, tag int, mode SendMode) (request.ID, error) {
	if err := c.checkSend(dest, tag, "tag"); err != nil {
		return request.Null, err
	}
	if mode != Buffered {
		return c.startSend(buf, dest, tag, mode.device()), nil
	}
	id, err := c.sendBuffered(buf, dest, tag)
	if checks := c.checks(); checks != nil && err == nil {
		checks.Sent(id, buf, dest)
	}
	return id, err
}

// Recv is MPI_Recv. The status is valid on truncation too.
func (c *Comm) Recv(buf datatype.Buffer, source, tag int) (request.Status, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return request.EmptyStatus(), err
	}
	status := c.receive(buf, source, tag)
	return status, status.Err
}

// Irecv is MPI_Irecv.
func (c *Comm) Irecv(buf datatype.Buffer, source, tag int) (request.ID, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return request.Null, err
	}
	return c.startReceive(buf, source, tag), nil
}

func (c *Comm) checkExchange(dest, sendtag, source, recvtag int) error {
	if err := c.checkSend(dest, sendtag, "sendtag"); err != nil {
		return err
	}
	return c.checkReceive(source, recvtag, "recvtag")
}

// Sendrecv is MPI_Sendrecv.
func (c *Comm) Sendrecv(send datatype.Buffer, dest, sendtag int, recv datatype.Buffer, source, recvtag int) (request.Status, error) {
	if err := c.checkExchange(dest, sendtag, source, recvtag); err != nil {
		return request.EmptyStatus(), err
	}
	return c.receiveBeside(c.startSend(send, dest, sendtag, ch3.Standard), recv, source, recvtag)
}

// receiveBeside receives, and then completes a send.
func (c *Comm) receiveBeside(sending request.ID, recv datatype.Buffer, source, recvtag int) (request.Status, error) {
	status := c.receive(recv, source, recvtag)
	if source == request.AnySource && status.Err != nil && isFailure(status.Err) {
		c.proc.dev.Cancel(sending) // its receive may have given up as well
	}
	if err := c.proc.wait(sending).Err; err != nil {
		return status, err
	}
	return status, status.Err
}

// SendrecvReplace is MPI_Sendrecv_replace.
func (c *Comm) SendrecvReplace(buf datatype.Buffer, dest, sendtag, source, recvtag int) (request.Status, error) {
	if dest == request.ProcNull || source == request.ProcNull {
		return c.Sendrecv(buf, dest, sendtag, buf, source, recvtag)
	}
	if err := c.checkExchange(dest, sendtag, source, recvtag); err != nil {
		return request.EmptyStatus(), err
	}
	size, pool := buf.Size(), c.proc.dev.Scratch()
	packed, err := pool.Get(size)
	if err != nil {
		return request.EmptyStatus(), err
	}
	defer pool.Put(packed, size)
	buf.Pack(packed.Bytes(size), 0)
	return c.receiveBeside(c.sendPacked(datatype.Bytes(packed, size), buf, dest, sendtag), buf, source, recvtag)
}

// Probe is MPI_Probe.
func (c *Comm) Probe(source, tag int) (request.Status, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return request.EmptyStatus(), err
	}
	w := ch3.Probing(&c.ctx, source, tag)
	for ; ; c.proc.dev.Advance(&w) {
		if status, found := c.peek(source, tag); found {
			return status, status.Err
		}
	}
}

// Iprobe is MPI_Iprobe.
func (c *Comm) Iprobe(source, tag int) (found bool, status request.Status, err error) {
	if err = c.checkReceive(source, tag, "tag"); err != nil {
		return false, request.EmptyStatus(), err
	}
	c.proc.test(func() bool {
		status, found = c.peek(source, tag)
		return found
	})
	return found, status, status.Err
}

package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// persistent is a request that can be started again and again.
type persistent struct {
	start  func() (request.ID, error)
	active request.ID
	// release, if any, is called once, when the request is freed.
	release func()
	// collective requests cannot be cancelled, nor freed while active.
	collective bool
	// The same goes for partitioned ones, which have one of these.
	sending   *partitionedSend
	receiving *partitionedReceive
}

// persistentOf returns nil unless the request is persistent.
func (p *Process) persistentOf(id request.ID) *persistent {
	if r := p.dev.Request(id); r.Kind == request.Composite {
		return p.p2p.persistent.Get(r.Extra)
	}
	return nil
}

func (r *persistent) deactivate(dev *ch3.Device) {
	if r.active != request.Null {
		dev.Release(r.active)
		r.active = request.Null
	}
}

// newPersistent makes the persistent request of a collective. Release may be nil.
func (c *Comm) newPersistent(start func() (request.ID, error), release func()) request.ID {
	return c.register(&persistent{start: start, release: release, collective: true})
}

func (c *Comm) register(operation *persistent) request.ID {
	id, r := c.proc.dev.NewRequest(request.Composite, request.Key{Context: c.ctx.ID})
	r.Extra = c.proc.p2p.persistent.Add(operation)
	return id
}

// disablePersistent keeps c's requests from peers whose places another bridge may take.
func (c *Comm) disablePersistent() {
	for _, id := range c.proc.dev.Composites(c.ctx.ID) {
		c.proc.persistentOf(id).start = func() (request.ID, error) {
			return request.Null, errs.New(errs.Request, "the request's communicator has been disconnected: the request can only be freed")
		}
	}
}

// SendInit is the persistent form of Send.
func (c *Comm) SendInit(buf datatype.Buffer, dest, tag int, mode SendMode) (request.ID, error) {
	if err := c.checkSend(dest, tag, "tag"); err != nil {
		return request.Null, err
	}
	return c.register(&persistent{start: func() (request.ID, error) { return c.Isend(buf, dest, tag, mode) }}), nil
}

// RecvInit is MPI_Recv_init.
func (c *Comm) RecvInit(buf datatype.Buffer, source, tag int) (request.ID, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return request.Null, err
	}
	return c.register(&persistent{start: func() (request.ID, error) { return c.Irecv(buf, source, tag) }}), nil
}

// Start is MPI_Start.
func (p *Process) Start(id request.ID) (err error) {
	if id == request.Null {
		return nullRequest()
	}
	r := p.dev.Request(id)
	if r.Kind != request.Composite {
		return p.misuse(id, "is not persistent: only requests from the _init calls can be started")
	}
	operation := p.p2p.persistent.Get(r.Extra)
	if operation.active != request.Null {
		return p.misuse(id, "is still active: complete it with a wait or test before starting it again")
	}
	p.eachStaging(id, Staging.Load)
	if operation.active, err = operation.start(); err != nil {
		return &CommError{p.commOf(r.Key.Context), err}
	}
	return nil
}

// Startall is MPI_Startall. It stops at the first request that cannot start.
func (p *Process) Startall(ids []request.ID) error {
	for _, id := range ids {
		if err := p.Start(id); err != nil {
			return err
		}
	}
	return nil
}

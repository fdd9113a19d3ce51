package impl

import (
	"cmp"

	"gompi/impl/errs"
	"gompi/impl/request"
)

// Operation is the program's side of a generalized request. Its methods may
// drop the lock.
type Operation interface {
	// Query describes the completed operation; a failure is in the status.
	Query() request.Status
	Free() error
	Cancel(complete bool) error
}

type generalized struct {
	Operation
	// abandoned means freed before completion. The handle stays valid, for MPI_Grequest_complete.
	abandoned bool
}

// GrequestStart is MPI_Grequest_start.
func (p *Process) GrequestStart(operation Operation) request.ID {
	if p.p2p.generalized == nil {
		p.p2p.generalized = map[request.ID]*generalized{}
	}
	id := p.dev.Begin(noContext)
	p.p2p.generalized[id] = &generalized{Operation: operation}
	return id
}

// GrequestComplete is MPI_Grequest_complete.
func (p *Process) GrequestComplete(id request.ID) error {
	if id == request.Null {
		return nullRequest()
	}
	g := p.p2p.generalized[id]
	switch {
	case g == nil:
		return p.misuse(id, "is no generalized request: pass one from MPI_Grequest_start")
	case p.dev.Done(id):
		return p.misuse(id, "is complete already: call MPI_Grequest_complete once")
	}
	p.dev.Finish(id, request.EmptyStatus())
	if g.abandoned {
		return p.disposeOf(id, g)
	}
	return nil
}

// disposeOf ends a complete request, unless its query callback has done so.
func (p *Process) disposeOf(id request.ID, g *generalized) error {
	if p.p2p.generalized[id] != g {
		return nil
	}
	delete(p.p2p.generalized, id)
	p.dev.Release(id)
	return g.Free()
}

func (p *Process) finishGeneralized(id *request.ID, g *generalized) (request.Status, *CommError) {
	status := g.Query()
	status.Err = cmp.Or(status.Err, p.disposeOf(*id, g))
	*id = request.Null
	return withoutComm(status)
}

func (p *Process) freeGeneralized(id *request.ID, g *generalized) (err error) {
	switch {
	case g.abandoned:
		return errs.New(errs.Request, "argument request has been freed already: only MPI_Grequest_complete may still use it")
	case p.dev.Done(*id):
		err = p.disposeOf(*id, g)
	default:
		g.abandoned = true
	}
	*id = request.Null
	return err
}

func withoutComm(status request.Status) (request.Status, *CommError) {
	if status.Err == nil {
		return status, nil
	}
	return status, &CommError{Err: status.Err}
}

package impl

import "gompi/impl/request"

// These calls are the tests of completion.go, but leave every request as it is.

// RequestGetStatus is MPI_Request_get_status.
func (p *Process) RequestGetStatus(id request.ID) (bool, request.Status, error) {
	if !p.test(func() bool { return p.answers(id) }) {
		return false, request.EmptyStatus(), nil
	}
	status, err := orNil(p.inspect(&id))
	return !leftPending(err), status, err
}

// RequestGetStatusAll is MPI_Request_get_status_all.
func (p *Process) RequestGetStatusAll(ids []request.ID, statuses []request.Status) (bool, error) {
	if !p.testAll(ids) {
		return false, nil
	}
	err := p.collectAll(ids, statuses, (*Process).inspect)
	return err == nil || p.allSettled(ids), err
}

// RequestGetStatusAny is MPI_Request_get_status_any.
func (p *Process) RequestGetStatusAny(ids []request.ID) (index int, flag bool, status request.Status, err error) {
	switch index, flag = p.testAny(ids); {
	case !flag:
		return index, false, request.EmptyStatus(), nil
	case index == request.Undefined:
		return index, true, request.InactiveStatus(), nil
	}
	status, err = orNil(p.inspect(&ids[index]))
	return index, !leftPending(err), status, err
}

// RequestGetStatusSome is MPI_Request_get_status_some.
func (p *Process) RequestGetStatusSome(ids []request.ID, indices []int, statuses []request.Status) (outcount int, err error) {
	return p.testSome(ids, indices, statuses, (*Process).inspect)
}

// inspect is finish without its effects.
func (p *Process) inspect(id *request.ID) (request.Status, *CommError) {
	if g := p.p2p.generalized[*id]; g != nil && p.dev.Done(*id) {
		return withoutComm(g.Query())
	}
	return p.outcome(*id)
}

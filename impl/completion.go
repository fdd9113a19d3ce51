package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// CommError is the failure of a request, with the communicator whose error
// handler applies. Comm is nil if there is none.
type CommError struct {
	Comm *Comm
	Err  error
}

func (e *CommError) Error() string { return e.Err.Error() }

func (e *CommError) Unwrap() error { return e.Err }

// IsRequest reports whether id names a request that the program may use.
func (p *Process) IsRequest(id request.ID) bool { return p.dev.IsRequest(id) }

// active returns the operation that a request stands for now, or Null.
func (p *Process) active(id request.ID) request.ID {
	if id == request.Null {
		return id
	}
	if r := p.dev.Request(id); r.Kind == request.Composite {
		return p.p2p.persistent.Get(r.Extra).active
	}
	return id
}

// settled reports whether a request has no operation pending.
func (p *Process) settled(id request.ID) bool {
	id = p.active(id)
	return id == request.Null || p.dev.Done(id)
}

// answers reports whether waiting for a request would return at once.
func (p *Process) answers(id request.ID) bool {
	id = p.active(id)
	return id == request.Null || p.ripe(id)
}

func (p *Process) await(id request.ID) {
	if id = p.active(id); id == request.Null {
		return
	}
	if p.checking.Checker != nil {
		p.checking.Await(id)
	}
	if p.failures.link == nil {
		p.dev.Await(id)
		return
	}
	for w := (ch3.Waiter{}); !p.ripe(id); {
		p.dev.Advance(&w)
	}
}

// test makes progress only if ready does not hold already.
func (p *Process) test(ready func() bool) bool {
	if ready() {
		return true
	}
	if p.dev.Poll(); ready() {
		return true
	}
	p.dev.Idle()
	return false
}

// outcome describes a request, and leaves it as it is.
func (p *Process) outcome(id request.ID) (request.Status, *CommError) {
	whole := id
	if id = p.active(id); id == request.Null {
		return request.InactiveStatus(), nil
	}
	if !p.dev.Done(id) {
		return p.unfinished(id)
	}
	if p.checking.Checker != nil {
		p.checking.Seen(id)
	}
	p.eachStaging(whole, Staging.Store)
	status := p.dev.Status(id)
	if status.Err == nil {
		return status, nil
	}
	return status, &CommError{p.commOf(p.dev.Request(id).Key.Context), status.Err}
}

// finish frees a settled request, or makes a persistent one inactive. It leaves any other pending.
func (p *Process) finish(id *request.ID) (request.Status, *CommError) {
	if *id == request.Null {
		return request.InactiveStatus(), nil
	}
	r := p.dev.Request(*id)
	if r.Kind == request.Unused {
		*id = request.Null
		status := request.EmptyStatus()
		status.Err = errs.New(errs.Request, "the request was completed already: pass each request only once")
		return status, &CommError{Err: status.Err}
	}
	if p.failures.link != nil && !p.settled(*id) {
		return p.outcome(*id)
	}
	if r.Kind == request.Task {
		if g := p.p2p.generalized[*id]; g != nil {
			return p.finishGeneralized(id, g)
		}
	}
	status, failure := p.outcome(*id)
	if p.checking.Checker != nil {
		p.checking.Forget(p.active(*id))
	}
	if r.Kind == request.Composite {
		p.p2p.persistent.Get(r.Extra).deactivate(p.dev)
	} else {
		p.unstage(*id)
		p.dev.Release(*id)
		*id = request.Null
	}
	return status, failure
}

func orNil(status request.Status, failure *CommError) (request.Status, error) {
	if failure == nil {
		return status, nil
	}
	return status, failure
}

// Wait is MPI_Wait.
func (p *Process) Wait(id *request.ID) (request.Status, error) {
	p.await(*id)
	return orNil(p.finish(id))
}

// Test is MPI_Test.
func (p *Process) Test(id *request.ID) (bool, request.Status, error) {
	if !p.test(func() bool { return p.answers(*id) }) {
		return false, request.EmptyStatus(), nil
	}
	status, err := orNil(p.finish(id))
	return !leftPending(err), status, err
}

// harvest collects the statuses of several requests, and their first failure.
type harvest struct {
	statuses []request.Status // nil if ignored
	count    int
	err      error
}

func (h *harvest) add(index int, status request.Status, failure *CommError) {
	if h.statuses != nil {
		h.statuses[h.count] = status
	}
	h.count++
	if failure != nil && h.err == nil {
		h.err = &CommError{failure.Comm, errs.New(errs.InStatus, "request %d failed with %v: %v",
			index, errs.ClassOf(failure), failure)}
	}
}

// Waitall is MPI_Waitall. It completes every request even if some fail, unless that is for a death.
func (p *Process) Waitall(ids []request.ID, statuses []request.Status) error {
	if p.failures.link != nil {
		p.awaitAllOrStricken(ids)
		return p.collectAll(ids, statuses, (*Process).finish)
	}
	h := harvest{statuses: statuses}
	for i := range ids {
		p.await(ids[i])
		status, failure := p.finish(&ids[i])
		h.add(i, status, failure)
	}
	return h.err
}

// collectAll applies collect to every request, and waits for none.
func (p *Process) collectAll(ids []request.ID, statuses []request.Status, collect collector) error {
	h := harvest{statuses: statuses}
	for i := range ids {
		status, failure := collect(p, &ids[i])
		h.add(i, status, failure)
	}
	return h.err
}

func (p *Process) testAll(ids []request.ID) bool {
	rest := ids
	return p.test(func() bool {
		for len(rest) > 0 && p.settled(rest[0]) {
			rest = rest[1:]
		}
		return len(rest) == 0 || p.anyStricken(ids)
	})
}

// Testall is MPI_Testall.
func (p *Process) Testall(ids []request.ID, statuses []request.Status) (bool, error) {
	if !p.testAll(ids) {
		return false, nil
	}
	err := p.collectAll(ids, statuses, (*Process).finish)
	return err == nil || p.allSettled(ids), err
}

// firstDone returns the index of the first finished request. If there is none
// the index is Undefined, and found says that none is active either.
func (p *Process) firstDone(ids []request.ID) (index int, found bool) {
	found = true
	for i, id := range ids {
		if id = p.active(id); id == request.Null {
			continue
		}
		if p.ripe(id) {
			return i, true
		}
		found = false
	}
	return request.Undefined, found
}

func (p *Process) awaitAny(ids []request.ID) int {
	var w ch3.Waiter
	for ; ; p.dev.Advance(&w) {
		if index, found := p.firstDone(ids); found {
			return index
		}
		if stall := w.Stall(); stall != nil && stall.Among == nil {
			stall.Among = p.activeAmong(ids)
		}
	}
}

func (p *Process) testAny(ids []request.ID) (index int, found bool) {
	p.test(func() bool {
		index, found = p.firstDone(ids)
		return found
	})
	return index, found
}

func (p *Process) finishAt(ids []request.ID, index int) (request.Status, error) {
	if index == request.Undefined {
		return request.InactiveStatus(), nil
	}
	return orNil(p.finish(&ids[index]))
}

// Waitany is MPI_Waitany.
func (p *Process) Waitany(ids []request.ID) (index int, status request.Status, err error) {
	index = p.awaitAny(ids)
	status, err = p.finishAt(ids, index)
	return index, status, err
}

// Testany is MPI_Testany.
func (p *Process) Testany(ids []request.ID) (index int, flag bool, status request.Status, err error) {
	if index, flag = p.testAny(ids); !flag {
		return index, false, request.EmptyStatus(), nil
	}
	status, err = p.finishAt(ids, index)
	return index, !leftPending(err), status, err
}

// collector takes the status of a settled request.
type collector func(*Process, *request.ID) (request.Status, *CommError)

// collectDone applies collect to every finished request.
func (p *Process) collectDone(ids []request.ID, indices []int, statuses []request.Status, collect collector) (int, error) {
	h := harvest{statuses: statuses}
	for i := range ids {
		if id := p.active(ids[i]); id != request.Null && p.ripe(id) {
			indices[h.count] = i
			status, failure := collect(p, &ids[i])
			h.add(i, status, failure)
		}
	}
	return h.count, h.err
}

// Waitsome is MPI_Waitsome. It polls first, so that no request starves behind
// others that are always done.
func (p *Process) Waitsome(ids []request.ID, indices []int, statuses []request.Status) (outcount int, err error) {
	if p.dev.Poll(); p.awaitAny(ids) == request.Undefined {
		return request.Undefined, nil
	}
	return p.collectDone(ids, indices, statuses, (*Process).finish)
}

// Testsome is MPI_Testsome.
func (p *Process) Testsome(ids []request.ID, indices []int, statuses []request.Status) (outcount int, err error) {
	return p.testSome(ids, indices, statuses, (*Process).finish)
}

func (p *Process) testSome(ids []request.ID, indices []int, statuses []request.Status, collect collector) (int, error) {
	p.dev.Poll()
	switch index, found := p.testAny(ids); {
	case !found:
		return 0, nil
	case index == request.Undefined:
		return request.Undefined, nil
	}
	return p.collectDone(ids, indices, statuses, collect)
}

func nullRequest() error {
	return errs.Invalid(errs.Request, "request", "MPI_REQUEST_NULL", "pass a request that has not been completed or freed")
}

// RequestFree is MPI_Request_free. An operation in flight still completes.
func (p *Process) RequestFree(id *request.ID) error {
	if *id == request.Null {
		return nullRequest()
	}
	if g := p.p2p.generalized[*id]; g != nil {
		return p.freeGeneralized(id, g)
	}
	if p.mustComplete(*id) && !p.settled(*id) {
		return p.misuse(*id, "belongs to a collective or partitioned operation in progress: complete it with a wait or test instead of freeing it")
	}
	if p.active(*id) != request.Null {
		p.eachStaging(*id, Staging.Store)
	}
	if p.checking.Checker != nil {
		p.checking.Forget(p.active(*id))
	}
	p.unstage(*id)
	if r := p.dev.Request(*id); r.Kind == request.Composite {
		operation := p.p2p.persistent.Get(r.Extra)
		operation.deactivate(p.dev)
		p.p2p.persistent.Remove(r.Extra)
		if operation.release != nil {
			operation.release()
		}
	}
	p.dev.Release(*id)
	*id = request.Null
	return nil
}

// Cancel is MPI_Cancel.
func (p *Process) Cancel(id request.ID) error {
	if id == request.Null {
		return nullRequest()
	}
	if g := p.p2p.generalized[id]; g != nil {
		return g.Cancel(p.dev.Done(id))
	}
	if e := p.p2p.exchanges[id]; e != nil {
		e.cancel()
		return nil
	}
	if p.mustComplete(id) {
		return p.misuse(id, "belongs to a collective or partitioned operation, which cannot be cancelled")
	}
	operation := p.active(id)
	if operation == request.Null {
		return p.misuse(id, "is not active: start it before cancelling it")
	}
	p.dev.Cancel(operation)
	return nil
}

// mustComplete reports whether a request is of a kind that cannot be cancelled,
// nor freed while active.
func (p *Process) mustComplete(id request.ID) bool {
	if operation := p.persistentOf(id); operation != nil {
		return operation.collective || operation.sending != nil || operation.receiving != nil
	}
	return p.dev.IsCollective(id)
}

// misuse reports a request that a call cannot be applied to.
func (p *Process) misuse(id request.ID, why string) error {
	return &CommError{p.commOf(p.dev.Request(id).Key.Context), errs.New(errs.Request, "argument request %s", why)}
}

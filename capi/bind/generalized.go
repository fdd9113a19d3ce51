package bind

import (
	"gompi/capi/abi"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// callbackOperation is a generalized request's callbacks. A null one does nothing.
type callbackOperation struct {
	queryFn, freeFn, cancelFn mem.Addr
	// state is passed as it is. In Fortran it is the address of the program's
	// variable, which as in MPICH the callbacks may change.
	state   mem.Addr
	fortran bool
}

// run calls a callback with the state and then the given arguments.
func (o *callbackOperation) run(f *frame, function mem.Addr, name string, arguments ...int) error {
	if function == 0 {
		return nil
	}
	ierror := f.ref(0)
	// A C callback takes no ierror, and never sees the extra word.
	code := f.call(function, append(append([]int{int(o.state)}, arguments...), ierror)...)
	if o.fortran {
		code = f.narrow(ierror)
	}
	if code != abi.MPI_SUCCESS {
		return &codeError{code, "a generalized request's " + name + " callback returned"}
	}
	return nil
}

func (o *callbackOperation) Query() request.Status {
	f := newFrame()
	defer f.release()
	at := f.refStatus(request.InactiveStatus())
	err := o.run(f, o.queryFn, "query", at)
	s := mem.At[cStatus](mem.Addr(at))
	return request.Status{Source: int(s.source), Tag: int(s.tag), Bytes: s.bytes(), Cancelled: s.cancelled(), Err: err}
}

func (o *callbackOperation) Free() error {
	f := newFrame()
	defer f.release()
	return o.run(f, o.freeFn, "free")
}

func (o *callbackOperation) Cancel(complete bool) error {
	f := newFrame()
	defer f.release()
	if o.fortran {
		return o.run(f, o.cancelFn, "cancel", f.ref(truth(complete)))
	}
	return o.run(f, o.cancelFn, "cancel", truth(complete))
}

// refStatus is ref for a status, which takes three cells.
func (f *frame) refStatus(status request.Status) int {
	at := f.ref(0)
	f.used += 2
	mem.At[cStatus](mem.Addr(at)).set(&status)
	return at
}

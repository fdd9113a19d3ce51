package bind

import (
	"errors"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// reaction is struct gompi_reaction of native/crossing.h.
type reaction struct {
	action             action
	comm, code, result int32
	handler, extra     mem.Addr
}

type action int32

const (
	justReturn action = iota
	exit
	callHandler
	callWithState
	callProxy
)

// errhandler keeps its handle while a communicator or the program refers to it.
type errhandler struct {
	*impl.Errhandler
	action action
	extra  mem.Addr
	owned  int // the references that the program may free
}

// selfHandlerChosen says that the program has set MPI_COMM_SELF's handler.
var selfHandlerChosen bool

func registerErrhandlers() {
	for handle, h := range map[int32]*impl.Errhandler{
		abi.MPI_ERRORS_ARE_FATAL: proc.PredefinedErrhandler(impl.ErrorsAreFatal),
		abi.MPI_ERRORS_RETURN:    proc.PredefinedErrhandler(impl.ErrorsReturn),
		abi.MPI_ERRORS_ABORT:     proc.PredefinedErrhandler(impl.ErrorsAbort),
		// MPICH's C++ library throws when it sees the code.
		abi.MPIR_ERRORS_THROW_EXCEPTIONS: {Kind: impl.ErrorsReturn},
	} {
		h.Handle = handle
		errhandlers.define(handle, &errhandler{Errhandler: h})
	}
}

func newErrhandler(function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	if function == 0 {
		return nil, badPointer("comm_errhandler_fn", 0)
	}
	h := &errhandler{action: how, extra: state}
	h.Errhandler = impl.NewErrhandler(impl.CommObject, function, impl.C, func(*impl.Errhandler) {
		errhandlers.release(h.Handle)
		destroy(destructor, state)
	})
	h.Handle = errhandlers.add(h)
	return h, nil
}

func errhandlerHandle(h *errhandler) int32 {
	if h == nil {
		return abi.MPI_ERRHANDLER_NULL
	}
	h.owned++
	return h.Handle
}

func getErrhandler(comm *impl.Comm) *errhandler { return errhandlers.get(comm.GetErrhandler().Handle) }

func setErrhandler(comm *impl.Comm, h *errhandler) error {
	selfHandlerChosen = selfHandlerChosen || comm == proc.Self()
	return comm.SetErrhandler(h.Errhandler)
}

func freeErrhandler(a mem.Addr, h *errhandler) error {
	if h.Kind == impl.UserHandler && h.owned == 0 {
		return errs.Invalid(errs.Errhandler, "errhandler", handleText(h.Handle), "that error handler has been freed")
	}
	h.owned--
	*mem.At[int32](a) = abi.MPI_ERRHANDLER_NULL
	h.Release()
	return nil
}

// raised is how MPI_Comm_call_errhandler reaches react: the call itself succeeds.
type raised struct{ *codeError }

func (r raised) Unwrap() error { return r.codeError }

func raise(code int) error { return raised{&codeError{int32(code), "the program raised"}} }

// namedError comes from a function that C has handled by itself.
type namedError struct {
	function string
	error
}

func (e namedError) Unwrap() error { return e.error }

func unsupported(function string, comm int) error {
	err := errs.New(errs.UnsupportedOperation, "gompi does not implement this function; docs/functions.md lists those it has")
	return namedError{function, &impl.CommError{Comm: comms.get(int32(comm)), Err: err}}
}

func fortranOverflow(function, argument string, value int) error {
	return namedError{function, errs.Invalid(errs.Other, argument, value,
		"must fit an INTEGER; MPI_GET_ADDRESS and MPI_TYPE_GET_EXTENT have no such limit")}
}

// culprit returns the communicator whose handler gets err, or nil if there is none.
func (c *call) culprit(err error) *impl.Comm {
	e, _ := errors.AsType[*impl.CommError](err)
	switch {
	case !proc.Initialized():
		return nil
	case e != nil && e.Comm != nil:
		return e.Comm
	case c.blamed != nil:
		return c.blamed
	case selfHandlerChosen:
		return proc.Self()
	}
	// The standard says MPI_COMM_SELF, but before MPI 4.0 it said this.
	return proc.World()
}

// react decides what C must do about the call's error.
func (c *call) react(err error, r *reaction) {
	if code, ok := errors.AsType[abortRequest](err); ok {
		abort(r, int32(code), err.Error())
		return
	}
	function := c.name()
	if e, ok := errors.AsType[namedError](err); ok {
		function = e.function
	}
	code := codeOf(function, err)
	*r = reaction{action: justReturn, code: code, result: code}
	if _, ok := errors.AsType[raised](err); ok {
		r.result = abi.MPI_SUCCESS
	}

	comm := c.culprit(err)
	// Outside MPI_Init and MPI_Finalize the initial handler applies, which is fatal.
	if comm == nil || proc.Finalized() && !c.finalizing {
		abortFor(r, function, err)
		return
	}
	switch h := comm.Errhandler(); h.Kind {
	case impl.ErrorsReturn:
	case impl.UserHandler:
		if known := errhandlers.get(h.Handle); known != nil && known.Errhandler == h {
			r.action, r.comm, r.handler, r.extra = known.action, comm.Handle, h.Function, known.extra
		}
	default:
		abortFor(r, function, err)
	}
}

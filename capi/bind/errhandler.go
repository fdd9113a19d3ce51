package bind

import (
	"errors"
	"strings"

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
	// The same three for a file follow, in that order.
	callFileHandler
)

// errhandler keeps its handle while a communicator or the program refers to it.
type errhandler struct {
	*impl.Errhandler
	action action
	extra  mem.Addr
	owned  int // the references that the program may free
}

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

// orInitial stands in for MPI_ERRHANDLER_NULL where MPICH accepts that.
func (h *errhandler) orInitial() *impl.Errhandler {
	if h == nil {
		return proc.InitialErrhandler()
	}
	return h.Errhandler
}

func newErrhandler(function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	return newErrhandlerFor(impl.CommObject, "comm_errhandler_fn", function, how, state, destructor)
}

func newSessionErrhandler(function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	return newErrhandlerFor(impl.SessionObject, "session_errhandler_fn", function, how, state, destructor)
}

func newErrhandlerFor(object impl.ObjectKind, argument string, function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	if function == 0 {
		return nil, badPointer(argument, 0)
	}
	h := &errhandler{action: how, extra: state}
	h.Errhandler = impl.NewErrhandler(object, function, impl.C, func(*impl.Errhandler) {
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

func setErrhandler(comm *impl.Comm, h *errhandler) error { return comm.SetErrhandler(h.Errhandler) }

func getSessionErrhandler(s *impl.Session) *errhandler {
	s.Errhandler().Retain()
	return errhandlers.get(s.Errhandler().Handle)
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

// culprit returns the handler that gets err, and the handle to pass to it.
func (c *call) culprit(err error) (*impl.Errhandler, int32) {
	// These calls take the handler for their own failures as an argument.
	switch name := c.function.name; {
	case c.given == nil:
	case name == "MPI_Session_init" && c.given.Suits(impl.SessionObject):
		return c.given.Errhandler, abi.MPI_SESSION_NULL
	case (name == "MPI_Comm_create_from_group" || name == "MPI_Intercomm_create_from_groups") && c.given.Suits(impl.CommObject):
		return c.given.Errhandler, abi.MPI_COMM_NULL
	}
	if w := c.blamedWindow(err); w != nil {
		return w.Errhandler(), w.Handle
	}
	if c.blamesNullFile() {
		return proc.FileErrhandler(nil), 0
	}
	comm := c.blamed
	if e, ok := errors.AsType[*impl.CommError](err); ok && e.Comm != nil {
		comm = e.Comm
	}
	switch {
	case comm == nil && c.within != nil && !c.within.Finalized():
		return c.within.Errhandler(), c.within.Handle
	case comm == nil && !proc.WorldActive() && !c.finalizing:
		return proc.InitialErrhandler(), abi.MPI_COMM_NULL
	}
	if comm = proc.Answerable(comm); comm.Freed() {
		// Its old handle may name another communicator by now.
		return comm.Errhandler(), abi.MPI_COMM_NULL
	}
	return comm.Errhandler(), comm.Handle
}

// react decides what C must do about the call's error.
func (c *call) react(err error, r *reaction) {
	if code, ok := errors.AsType[abortRequest](err); ok {
		abortWithBacktrace(r, int32(code), err.Error())
		return
	}
	if code, ok := errors.AsType[spawnedFailure](err); ok {
		abort(r, int32(code), err.Error())
		return
	}
	if _, ok := errors.AsType[findings](err); ok {
		*r = reaction{action: exit, code: 1}
		return
	}
	function := c.name()
	if strings.HasPrefix(function, "MPI_T_") { // the tool interface has no error handlers
		*r = reaction{action: justReturn, result: toolCode(err)}
		return
	}
	if e, ok := errors.AsType[namedError](err); ok {
		function = e.function
	}
	code := codeOf(function, err)
	*r = reaction{action: justReturn, code: code, result: code}
	if _, ok := errors.AsType[raised](err); ok {
		r.result = abi.MPI_SUCCESS
	}

	h, handle := c.culprit(err)
	switch checkpointHandler(h.Kind, err) {
	case impl.ErrorsReturn:
	case impl.UserHandler:
		if known := errhandlers.get(h.Handle); known != nil && known.Errhandler == h {
			r.action, r.comm, r.handler, r.extra = known.action, handle, h.Function, known.extra
			if h.Suits(impl.FileObject) {
				r.forFile()
			}
		}
	default:
		abortFor(r, function, err)
	}
}

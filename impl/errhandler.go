package impl

import (
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// ErrhandlerKind says what an error handler does.
type ErrhandlerKind uint8

// The three predefined handlers, and one that calls a function of the user's.
const (
	ErrorsAreFatal ErrhandlerKind = iota
	ErrorsReturn
	ErrorsAbort
	UserHandler
)

// Errhandler is an error handler. This package only stores it; the binding runs it.
type Errhandler struct {
	Handle   int32 // for the binding's use
	Kind     ErrhandlerKind
	Language Language // of Function
	Function mem.Addr // of a UserHandler

	object    ObjectKind
	refs      int
	onRelease func(*Errhandler)
}

// PredefinedErrhandler returns the handler of any kind but UserHandler. It
// works before Init.
func (p *Process) PredefinedErrhandler(kind ErrhandlerKind) *Errhandler { return &p.errhandlers[kind] }

// NewErrhandler is MPI_Comm_create_errhandler and its like for other objects.
// The caller owns one reference. When the last one goes, onRelease is called
// unless it is nil, so that the binding can reuse the handle.
func NewErrhandler(object ObjectKind, function mem.Addr, language Language, onRelease func(*Errhandler)) *Errhandler {
	return &Errhandler{
		Kind: UserHandler, Language: language, Function: function,
		object: object, refs: 1, onRelease: onRelease,
	}
}

// Retain adds a reference.
func (h *Errhandler) Retain() { h.refs++ }

// Release drops a reference: it is MPI_Errhandler_free. A predefined handler
// outlives any number of calls.
func (h *Errhandler) Release() {
	if h.refs--; h.refs == 0 && h.onRelease != nil {
		h.onRelease(h)
	}
}

// SetErrhandler is MPI_Comm_set_errhandler.
func (c *Comm) SetErrhandler(h *Errhandler) error {
	if h.Kind == UserHandler && h.object != CommObject {
		return errs.New(errs.Arg, "argument errhandler was made for a %s: use MPI_Comm_create_errhandler", h.object)
	}
	h.Retain()
	c.errhandler.Release()
	c.errhandler = h
	return nil
}

// GetErrhandler is MPI_Comm_get_errhandler. The user owns the new reference.
func (c *Comm) GetErrhandler() *Errhandler {
	c.errhandler.Retain()
	return c.errhandler
}

// Errhandler returns the handler to run for a failure, without a new reference.
func (c *Comm) Errhandler() *Errhandler { return c.errhandler }

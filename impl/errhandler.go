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

// Suits reports whether h can be set on that kind of object.
func (h *Errhandler) Suits(object ObjectKind) bool {
	return h.Kind != UserHandler || h.object == object
}

func (h *Errhandler) checkObject(object ObjectKind) error {
	if !h.Suits(object) {
		return errs.New(errs.Arg, "argument errhandler was made for a %s: this call needs one made for a %s", h.object, object)
	}
	return nil
}

// replace makes h the handler of an object, which keeps it at slot.
func (h *Errhandler) replace(slot **Errhandler, object ObjectKind) error {
	if err := h.checkObject(object); err != nil {
		return err
	}
	h.Retain()
	old := *slot
	*slot = h
	old.Release()
	return nil
}

// SetErrhandler is MPI_Comm_set_errhandler.
func (c *Comm) SetErrhandler(h *Errhandler) error {
	err := h.replace(&c.errhandler, CommObject)
	c.handlerChosen = c.handlerChosen || err == nil
	return err
}

// Answerable returns the communicator whose handler gets a failure of c, or of
// no communicator if c is nil. It returns nil if there is none.
//
// As in MPICH, MPI_COMM_WORLD answers where the program has chosen no handler.
// For MPI_COMM_SELF that was the standard's rule before MPI 4.0.
func (p *Process) Answerable(c *Comm) *Comm {
	switch {
	case c == nil && p.self != nil && p.self.handlerChosen:
		return p.self
	case c == nil || !c.handlerChosen && !c.builtin && p.world.handlerChosen:
		return p.world
	}
	return c
}

// GetErrhandler is MPI_Comm_get_errhandler. The user owns the new reference.
func (c *Comm) GetErrhandler() *Errhandler {
	c.errhandler.Retain()
	return c.errhandler
}

// Errhandler returns the handler to run for a failure, without a new reference.
func (c *Comm) Errhandler() *Errhandler { return c.errhandler }

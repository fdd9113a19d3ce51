package impl

import "gompi/impl/errs"

// ObjectKind is a kind of object that can carry attributes or an error handler.
type ObjectKind uint8

// The kinds of object.
const (
	CommObject ObjectKind = iota
	TypeObject
	WinObject
	SessionObject
	FileObject
)

func (k ObjectKind) String() string {
	return [...]string{CommObject: "communicator", TypeObject: "datatype", WinObject: "window", SessionObject: "session", FileObject: "file"}[k]
}

// Language is the way a caller or a callback passes values.
type Language uint8

// The languages. For an error handler, both Fortran ones mean the same.
const (
	C              Language = iota // a void *
	FortranInteger                 // a default INTEGER, as in MPI_ATTR_PUT
	FortranAddress                 // an INTEGER(KIND=MPI_ADDRESS_KIND), as in MPI_COMM_SET_ATTR
)

// Callbacks are a keyval's functions, any of which may be nil. The object is a
// *Comm, *Win or *datatype.Type, and values are as Language sees them. Copy and
// Delete may drop the process's lock and call MPI; their errors pass through
// unchanged.
type Callbacks struct {
	Language Language
	Copy     func(object any, k *Keyval, value int) (copied int, keep bool, err error)
	Delete   func(object any, k *Keyval, value int) error
	// Release says that the keyval is freed and no attribute uses it any more,
	// so that the binding can reuse its handle.
	Release func(k *Keyval)
}

// Keyval is the key of an attribute.
type Keyval struct {
	Handle int32 // for the binding's use

	object     ObjectKind
	freed      bool
	refs       int // the user's, until freed, and one for each attribute
	callbacks  Callbacks
	predefined *predefinedAttr
}

// NewKeyval is MPI_Comm_create_keyval and its like for other objects.
func NewKeyval(object ObjectKind, callbacks Callbacks) *Keyval {
	return &Keyval{object: object, refs: 1, callbacks: callbacks}
}

// Free is MPI_Comm_free_keyval and its like. The keyval lives on while an
// attribute uses it, and until then freeing it again does nothing.
func (k *Keyval) Free(object ObjectKind) error {
	if err := k.checkWritable(object); err != nil {
		return err
	}
	if !k.freed {
		k.freed = true
		k.release()
	}
	return nil
}

func (k *Keyval) release() {
	if k.refs--; k.refs == 0 && k.callbacks.Release != nil {
		k.callbacks.Release(k)
	}
}

func (k *Keyval) checkReadable(object ObjectKind) error {
	if k.refs == 0 {
		return errs.New(errs.Keyval, "the keyval has been freed")
	}
	if k.object != object {
		return errs.New(errs.Keyval, "the keyval was made for a %s and cannot be used with a %s", k.object, object)
	}
	return nil
}

func (k *Keyval) checkWritable(object ObjectKind) error {
	if k.predefined != nil {
		return errs.New(errs.Keyval, "the keyval is predefined: its attribute can only be read")
	}
	return k.checkReadable(object)
}

package bind

import (
	"math"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// userOp is a reduction function of the program's.
type userOp struct {
	function   mem.Addr
	large      bool     // it takes an MPI_Count
	proxy      mem.Addr // calls function for MPICH's C++ library
	withState  bool     // it is an MPIX_User_function_x
	state      mem.Addr
	destructor mem.Addr
	holders    int // the program's handle, and collectives that outlast their call
}

// userOps serves the rare calls that start from the handle; reductions do not use it.
var userOps = map[*op.Op]*userOp{}

func newOp(u *userOp, commutes bool) (*op.Op, error) {
	if u.function == 0 {
		return nil, badPointer("user_fn", 0)
	}
	o := op.New(u.apply, commutes)
	o.Hold, u.holders = u.hold, 1
	userOps[o] = u
	return o, nil
}

// hold counts as a use of the datatype's handle, which apply passes on.
func (u *userOp) hold(t *datatype.Type) (release func()) {
	u.holders++
	if t.IsPredefined() {
		return u.release
	}
	datatypeHandle(t)
	return func() {
		// The program's own MPI_Type_free has returned, so a failing delete callback has nobody to tell.
		_ = releaseDatatype(t)
		u.release()
	}
}

func (u *userOp) release() {
	if u.holders--; u.holders == 0 {
		destroy(u.destructor, u.state)
	}
}

func (u *userOp) apply(in, inout mem.Addr, count int, t *datatype.Type) {
	_, extent := t.Extent()
	for count > 0 {
		n := count
		if !u.large {
			n = min(n, math.MaxInt32)
		}
		f := newFrame()
		switch {
		case u.withState:
			f.call(u.function, int(in), int(inout), n, int(t.Handle), int(u.state))
		case u.proxy != 0:
			f.call(u.proxy, int(in), int(inout), n, int(t.Handle), int(u.function))
		default:
			f.call(u.function, int(in), int(inout), f.ref(n), f.ref(int(t.Handle)))
		}
		f.release()
		in, inout, count = in.Plus(n*extent), inout.Plus(n*extent), count-n
	}
}

func setOpProxy(o *op.Op, proxy mem.Addr) error {
	if o.IsPredefined() {
		return errs.Invalid(errs.Op, "op", o.Name(), "must come from MPI_Op_create")
	}
	userOps[o].proxy = proxy
	return nil
}

func freeOp(a mem.Addr, o *op.Op) error {
	if o.IsPredefined() {
		return errs.Invalid(errs.Op, "op", o.Name(), "a predefined operation cannot be freed")
	}
	u := userOps[o]
	delete(userOps, o)
	ops.free(a)
	u.release()
	return nil
}

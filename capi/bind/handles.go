package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/request"
)

// For each kind of handle the generated glue expects a type KINDValue, a
// method call.KIND that checks an argument, and a function KINDHandle.
type (
	commValue       = *impl.Comm
	datatypeValue   = *datatype.Type
	errhandlerValue = *errhandler
	groupValue      = *group.Group
	infoValue       = *impl.Info
	keyvalValue     = *keyval
	opValue         = *op.Op
	requestValue    = request.ID
	statusValue     = request.Status
)

var (
	comms       = table[impl.Comm]{null: abi.MPI_COMM_NULL, nullName: "MPI_COMM_NULL", noun: "communicator", class: errs.Comm}
	datatypes   = table[datatype.Type]{null: abi.MPI_DATATYPE_NULL, nullName: "MPI_DATATYPE_NULL", noun: "datatype", class: errs.Type}
	errhandlers = table[errhandler]{null: abi.MPI_ERRHANDLER_NULL, nullName: "MPI_ERRHANDLER_NULL", noun: "error handler", class: errs.Errhandler}
	groups      = table[group.Group]{null: abi.MPI_GROUP_NULL, nullName: "MPI_GROUP_NULL", noun: "group", class: errs.Group}
	infos       = table[impl.Info]{null: abi.MPI_INFO_NULL, nullName: "MPI_INFO_NULL", noun: "info object", class: errs.Info}
	keyvals     = table[keyval]{null: abi.MPI_KEYVAL_INVALID, nullName: "MPI_KEYVAL_INVALID", noun: "keyval", class: errs.Keyval}
	ops         = table[op.Op]{null: abi.MPI_OP_NULL, nullName: "MPI_OP_NULL", noun: "operation", class: errs.Op}
)

func registerPredefined() {
	handles := make(map[string]int32, len(abi.Datatypes)+len(abi.Ops))
	for _, list := range [][]abi.Named{abi.Datatypes, abi.Ops} {
		for _, named := range list {
			handles[named.Name] = named.Handle
		}
	}
	for _, t := range datatype.Predefined() {
		t.Handle = handles[t.Name()]
		datatypes.define(t.Handle, t)
		fastLane.AddDatatype(t)
	}
	for _, o := range op.Predefined() {
		o.Handle = handles[o.Name()]
		ops.define(o.Handle, o)
	}
	groups.define(abi.MPI_GROUP_EMPTY, group.Empty())
	infos.define(abi.MPI_INFO_ENV, impl.NewInfo())
	registerErrhandlers()
	registerKeyvals()
}

// comm also makes the call's first valid communicator the one to blame.
func (c *call) comm(handle int32, name string) *impl.Comm {
	comm := comms.check(c, handle, name)
	if c.blamed == nil {
		c.blamed = comm
	}
	return comm
}

func (c *call) datatype(handle int32, name string) *datatype.Type {
	return datatypes.check(c, handle, name)
}

func (c *call) errhandler(handle int32, name string) *errhandler {
	c.given = errhandlers.check(c, handle, name)
	return c.given
}

func (c *call) errhandlerOrNull(handle int32, name string) *errhandler {
	if handle == abi.MPI_ERRHANDLER_NULL {
		return nil
	}
	return c.errhandler(handle, name)
}

func (c *call) info(handle int32, name string) *impl.Info { return infos.check(c, handle, name) }
func (c *call) op(handle int32, name string) *op.Op       { return ops.check(c, handle, name) }

func (c *call) commOrNull(handle int32, name string) *impl.Comm {
	if handle == abi.MPI_COMM_NULL {
		return nil
	}
	return c.comm(handle, name)
}

func (c *call) datatypeOrNull(handle int32, name string) *datatype.Type {
	if handle == abi.MPI_DATATYPE_NULL {
		return nil
	}
	return c.datatype(handle, name)
}

func (c *call) infoOrNull(handle int32, name string) *impl.Info {
	if handle == abi.MPI_INFO_NULL {
		return nil
	}
	return c.info(handle, name)
}

func lookUpDatatype(handle int32) *datatype.Type { return datatypes.get(handle) }

// strays stand for invalid handles. They are kept because programs pass such
// handles, call after call, for arguments that mean nothing on their rank.
var strays = map[int32]*datatype.Type{}

const maxStrays = 64

// uncheckedDatatype gives nil for MPI_DATATYPE_NULL, and for any other invalid
// handle an uncommitted datatype, by which a collective's check can name it.
func uncheckedDatatype(handle int32) *datatype.Type {
	if t := lookUpDatatype(handle); t != nil || handle == abi.MPI_DATATYPE_NULL {
		return t
	}
	if strays[handle] == nil {
		if len(strays) == maxStrays {
			clear(strays)
		}
		strays[handle] = &datatype.Type{Handle: handle}
	}
	return strays[handle]
}

func commHandle(comm *impl.Comm) int32 {
	if comm == nil {
		return abi.MPI_COMM_NULL
	}
	comms.share(comm, &comm.Handle)
	offerToLane(comm)
	return comm.Handle
}

func datatypeHandle(t *datatype.Type) int32 {
	switch {
	case t == nil:
		return abi.MPI_DATATYPE_NULL
	case t.IsPredefined() && t.Handle != 0:
		return t.Handle
	}
	return datatypes.share(t, &t.Handle)
}

func groupHandle(g *group.Group) int32 {
	switch {
	case g == nil:
		return abi.MPI_GROUP_NULL
	case g.Size() == 0:
		return abi.MPI_GROUP_EMPTY
	}
	return groups.add(g)
}

func infoHandle(info *impl.Info) int32 {
	if info == nil {
		return abi.MPI_INFO_NULL
	}
	return infos.share(info, &info.Handle)
}

func opHandle(o *op.Op) int32 {
	if o == nil {
		return abi.MPI_OP_NULL
	}
	return ops.share(o, &o.Handle)
}

// free ends the program's use of the handle stored at a, and nulls it.
func (t *table[T]) free(a mem.Addr) {
	t.release(*mem.At[int32](a))
	*mem.At[int32](a) = t.null
}

// freeComm does not trust the handle at a afterwards: a delete callback may change it.
func freeComm(a mem.Addr, comm *impl.Comm, free func(*impl.Comm) error) error {
	wasFreed := comm.Freed()
	err := free(comm)
	if wasFreed || !comm.Freed() {
		return err
	}
	*mem.At[int32](a) = comm.Handle
	fastLane.RemoveComm(comm.Handle)
	comms.free(a)
	return err
}

func commit(t *datatype.Type) {
	t.Commit()
	fastLane.AddDatatype(t)
}

func freeDatatype(a mem.Addr, t *datatype.Type) error {
	if err := releaseDatatype(t); err != nil {
		return err
	}
	*mem.At[int32](a) = datatypes.null
	return nil
}

// releaseDatatype deletes the attributes with the last of the program's uses;
// MPI_Type_get_contents may have added some.
func releaseDatatype(t *datatype.Type) error {
	if datatypes.uses(t.Handle) <= 1 {
		if err := proc.TypeFree(t); err != nil {
			return err
		}
		fastLane.RemoveDatatype(t.Handle)
	}
	datatypes.release(t.Handle)
	return nil
}

func freeInfo(a mem.Addr) error {
	if *mem.At[int32](a) == abi.MPI_INFO_ENV {
		return errs.Invalid(errs.Info, "info", "MPI_INFO_ENV", "a predefined info object cannot be freed")
	}
	infos.free(a)
	return nil
}

// A request's handle is its ID under these bits; there is no table.
const requestBits = runTimeBit | abi.MPI_REQUEST_NULL

func requestHandle(id request.ID) int32 {
	if id == request.Null {
		return abi.MPI_REQUEST_NULL
	}
	return requestBits | int32(id)
}

func lookUpRequest(handle int32) (request.ID, bool) {
	if handle == abi.MPI_REQUEST_NULL {
		return request.Null, true
	}
	id := request.ID(handle ^ requestBits)
	return id, id <= indexMask && id != request.Null && proc.IsRequest(id)
}

// request accepts MPI_REQUEST_NULL; impl rejects it where it makes no sense.
func (c *call) request(handle int32, name string) request.ID {
	id, ok := lookUpRequest(handle)
	if !ok {
		c.fail(invalidRequest(handle, name))
	}
	return id
}

func invalidRequest(handle int32, name string) error {
	if handle&^indexMask == requestBits {
		return errs.Invalid(errs.Request, name, handleText(handle), "that request has completed or been freed")
	}
	return errs.Invalid(errs.Request, name, handleText(handle), "that is no request handle; set unused ones to MPI_REQUEST_NULL")
}

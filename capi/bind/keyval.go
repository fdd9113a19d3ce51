package bind

import (
	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// keyval is an attribute key with the program's callbacks. It keeps its handle
// until the last attribute that uses it is gone.
type keyval struct {
	*impl.Keyval
	language               impl.Language
	copyFn, deleteFn       mem.Addr
	copyProxy, deleteProxy mem.Addr // call the two for MPICH's C++ library
	state                  int
}

// pointerAttribute tells a proxy that the value is as C sees it.
const pointerAttribute = 0

func registerKeyvals() {
	registerWindowKeyvals()
	for handle, key := range map[int32]impl.PredefinedKey{
		abi.MPI_TAG_UB: impl.TagUB, abi.MPI_HOST: impl.Host, abi.MPI_IO: impl.IO,
		abi.MPI_WTIME_IS_GLOBAL: impl.WtimeIsGlobal, abi.MPI_UNIVERSE_SIZE: impl.UniverseSize,
		abi.MPI_LASTUSEDCODE: impl.LastUsedCode, abi.MPI_APPNUM: impl.AppNum,
	} {
		k := &keyval{Keyval: proc.PredefinedKeyval(key)}
		keyvals.define(handle, k)
		keyvals.define(handle+1, k) // its value in mpif.h
	}
}

func newKeyval(object impl.ObjectKind, language impl.Language, copyFn, deleteFn mem.Addr, state int) *keyval {
	k := &keyval{language: language, copyFn: copyFn, deleteFn: deleteFn, state: state}
	callbacks := impl.Callbacks{Language: language, Release: func(*impl.Keyval) { keyvals.release(k.Handle) }}
	if copyFn != 0 {
		callbacks.Copy = k.copy
	}
	if deleteFn != 0 {
		callbacks.Delete = k.delete
	}
	k.Keyval = impl.NewKeyval(object, callbacks)
	k.Handle = keyvals.add(k)
	return k
}

func (c *call) keyval(handle int32, name string) *keyval {
	if k := windowKeyvals[handle]; k != nil {
		return k
	}
	return keyvals.check(c, handle, name)
}

func keyvalHandle(k *keyval) int32 { return k.Handle }

func freeKeyval(a mem.Addr, k *keyval, object impl.ObjectKind) error {
	err := k.Free(object)
	if err == nil {
		*mem.At[int32](a) = abi.MPI_KEYVAL_INVALID
	}
	return err
}

// fortranLanguage translates an enum gompi_fortran_width.
func fortranLanguage(width int) impl.Language {
	if width == 1 {
		return impl.FortranInteger
	}
	return impl.FortranAddress
}

func handleOf(object any) int {
	if t, ok := object.(*datatype.Type); ok {
		return int(t.Handle)
	}
	if w, ok := object.(*impl.Win); ok {
		return int(w.Handle)
	}
	return int(object.(*impl.Comm).Handle)
}

func (k *keyval) copy(object any, _ *impl.Keyval, value int) (copied int, keep bool, err error) {
	f := newFrame()
	defer f.release()
	owner, key, out, flag := handleOf(object), int(k.Handle), f.ref(0), f.ref(0)
	var code int32
	switch {
	case k.copyProxy != 0:
		code = f.call(k.copyProxy, int(k.copyFn), owner, key, k.state, pointerAttribute, value, out, flag)
	case k.language == impl.C:
		code = f.call(k.copyFn, owner, key, k.state, value, out, flag)
	default:
		ierror := f.ref(0)
		f.call(k.copyFn, f.ref(owner), f.ref(key), f.ref(k.state), f.ref(value), out, flag, ierror)
		code = f.narrow(ierror)
	}
	if code != abi.MPI_SUCCESS {
		return 0, false, &codeError{code, "an attribute's copy callback returned"}
	}
	if k.language == impl.FortranInteger {
		return int(f.narrow(out)), f.narrow(flag) != 0, nil
	}
	return f.wide(out), f.narrow(flag) != 0, nil
}

func (k *keyval) delete(object any, _ *impl.Keyval, value int) error {
	f := newFrame()
	defer f.release()
	owner, key := handleOf(object), int(k.Handle)
	var code int32
	switch {
	case k.deleteProxy != 0:
		code = f.call(k.deleteProxy, int(k.deleteFn), owner, key, pointerAttribute, value, k.state)
	case k.language == impl.C:
		code = f.call(k.deleteFn, owner, key, value, k.state)
	default:
		ierror := f.ref(0)
		f.call(k.deleteFn, f.ref(owner), f.ref(key), f.ref(value), f.ref(k.state), ierror)
		code = f.narrow(ierror)
	}
	if code != abi.MPI_SUCCESS {
		return &codeError{code, "an attribute's delete callback returned"}
	}
	return nil
}

// address adapts an attribute's value for the glue.
func address(value int, found bool, err error) (mem.Addr, bool, error) {
	return mem.Addr(value), found, err
}

package bind

import (
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// Since MPI 4.1, null handles have names too.

func commName(comm *impl.Comm) string {
	if comm == nil {
		return comms.nullName
	}
	return comm.GetName()
}

func datatypeName(t *datatype.Type) string {
	if t == nil {
		return datatypes.nullName
	}
	return proc.TypeGetName(t)
}

// infoGetString needs no array for the value when buflen is zero.
func infoGetString(info *impl.Info, key string, buflen int, to mem.Addr) (needed int, found bool, err error) {
	if buflen > 0 && to == 0 {
		return 0, false, badPointer("value", 0)
	}
	value, needed, found, err := info.GetString(key, buflen)
	if found {
		storeString(to, buflen, value)
	}
	return needed, found, err
}

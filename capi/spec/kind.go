package spec

// Kind is what a parameter means. Integers with special values, such as ranks,
// have kinds of their own, because another ABI must translate them.
type Kind struct {
	Name    string
	C       string
	LargeC  string // the type in a large-count twin, where it differs
	Fortran string // the type under mpif.h and "use mpi"; empty if there is none

	Handle  bool // names an MPI object; C is also its mpi_f08 type
	Pointer bool // C is an address already, whatever the direction
	Record  bool // always passed by address
}

const (
	fortranInteger = "INTEGER"
	fortranAddress = "INTEGER(KIND=MPI_ADDRESS_KIND)"
	fortranString  = "CHARACTER*(*)"
	fortranChoice  = "TYPE(*)"
)

func allKinds() map[string]*Kind {
	kinds := []*Kind{
		{Name: "count", C: "int", LargeC: "MPI_Count", Fortran: fortranInteger},
		{Name: "displ", C: "int", LargeC: "MPI_Aint", Fortran: fortranInteger},
		{Name: "bytes", C: "MPI_Aint", LargeC: "MPI_Count", Fortran: fortranAddress},
		{Name: "aint", C: "MPI_Aint", Fortran: fortranAddress},
		{Name: "bigcount", C: "MPI_Count", Fortran: "INTEGER(KIND=MPI_COUNT_KIND)"},
		{Name: "offset", C: "MPI_Offset", Fortran: "INTEGER(KIND=MPI_OFFSET_KIND)"},
		{Name: "logical", C: "int", Fortran: "LOGICAL"},
		{Name: "double", C: "double", Fortran: "DOUBLE PRECISION"},
		{Name: "fint", C: "MPI_Fint", Fortran: fortranInteger},

		{Name: "status", C: "MPI_Status", Fortran: fortranInteger, Record: true},
		{Name: "fstatus", C: "MPI_Fint", Fortran: fortranInteger, Record: true},
		{Name: "f08status", C: "MPI_F08_status", Fortran: "TYPE(MPI_Status)", Record: true},

		{Name: "buffer", C: "void *", Fortran: fortranChoice, Pointer: true},
		{Name: "bufferptr", C: "void *", Fortran: fortranChoice, Pointer: true}, // receives an address in C only
		{Name: "baseptr", C: "void *", Fortran: fortranAddress, Pointer: true},  // receives an address
		{Name: "attribute", C: "void *", Fortran: fortranAddress, Pointer: true},
		{Name: "attribute1", C: "void *", Fortran: fortranInteger, Pointer: true}, // as in MPI-1
		{Name: "state", C: "void *", Fortran: fortranAddress, Pointer: true},
		{Name: "state1", C: "void *", Fortran: fortranInteger, Pointer: true}, // as in MPI-1
		{Name: "logicalptr", C: "void *", Fortran: "LOGICAL", Pointer: true},
		{Name: "pointer", C: "void *", Pointer: true},
		{Name: "func", Fortran: "EXTERNAL", Pointer: true},

		{Name: "string", C: "char *", Fortran: fortranString, Pointer: true},
		{Name: "strings", C: "char **", Fortran: fortranString, Pointer: true},
		{Name: "stringlists", C: "char ***", Fortran: fortranString, Pointer: true},
		{Name: "argv", C: "char ***", Pointer: true},
		{Name: "varargs"},

		{Name: "cvar", C: "MPI_T_cvar_handle"},
		{Name: "pvar", C: "MPI_T_pvar_handle"},
		{Name: "pvarsession", C: "MPI_T_pvar_session"},
		{Name: "toolenum", C: "MPI_T_enum"},
		{Name: "event", C: "MPI_T_event_instance"},
		{Name: "registration", C: "MPI_T_event_registration"},
		{Name: "cbsafety", C: "MPI_T_cb_safety"},
		{Name: "sourceorder", C: "MPI_T_source_order"},

		{Name: "stream", C: "MPIX_Stream"},
		{Name: "grequestclass", C: "MPIX_Grequest_class"},
		{Name: "iovec", C: "MPIX_Iov"},
		{Name: "asyncthing", C: "MPIX_Async_thing"},
	}
	// An "index" counts from 0 in C and from 1 in Fortran; "ranges" are triples.
	for _, name := range []string{
		"int", "rank", "tag", "index", "ranges", "keyval", "errorcode", "color", "weight",
		"amode", "assert", "combiner", "comparison", "darg", "distribution", "locktype",
		"order", "splittype", "threadlevel", "topology", "typeclass", "whence",
	} {
		kinds = append(kinds, &Kind{Name: name, C: "int", Fortran: fortranInteger})
	}
	for name, c := range map[string]string{
		"comm": "MPI_Comm", "datatype": "MPI_Datatype", "errhandler": "MPI_Errhandler", "file": "MPI_File",
		"group": "MPI_Group", "info": "MPI_Info", "message": "MPI_Message", "op": "MPI_Op",
		"request": "MPI_Request", "session": "MPI_Session", "win": "MPI_Win",
	} {
		kinds = append(kinds, &Kind{Name: name, C: c, Fortran: fortranInteger, Handle: true})
	}
	byName := make(map[string]*Kind, len(kinds))
	for _, k := range kinds {
		byName[k.Name] = k
	}
	return byName
}

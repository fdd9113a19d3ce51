package request

// Ranks and tags with a meaning of their own.
const (
	ProcNull  = -1
	AnySource = -2
	Root      = -3
	AnyTag    = -1
	Undefined = -32766
)

// MaxTag is the largest tag a program may use.
const MaxTag = 1<<31 - 1

// Status describes a completed operation.
type Status struct {
	Source    int
	Tag       int
	Bytes     int
	Cancelled bool
	Inactive  bool // there was no operation: the standard's empty status
	// ClearsError makes success show in MPI_ERROR, as MPICH's partitioned receives do.
	ClearsError bool
	Err         error
}

// EmptyStatus describes no message: a send's status, for one.
func EmptyStatus() Status { return Status{Source: AnySource, Tag: AnyTag} }

// InactiveStatus is what waiting on a null or inactive request yields.
func InactiveStatus() Status { return Status{Source: AnySource, Tag: AnyTag, Inactive: true} }

// NullStatus is what receiving from ProcNull yields.
func NullStatus() Status { return Status{Source: ProcNull, Tag: AnyTag} }

// Package tool is MPI's tool information interface, MPI_T: control variables
// over the settings, performance variables over the device's counters, and
// their categories. The caller holds the process's lock.
package tool

import (
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/param"
)

// Error is a return code of the interface. None reaches an error handler.
type Error uint8

// The errors, named after their MPI_T_ERR_ constants.
const (
	ErrInvalid Error = iota
	ErrNotInitialized
	ErrInvalidIndex
	ErrInvalidName
	ErrInvalidHandle
	ErrInvalidSession
	ErrSetNever
	ErrNoStartStop
	ErrNoWrite

	// NumErrors is one more than the last error.
	NumErrors
)

func (e Error) Error() string {
	return [NumErrors]string{
		ErrInvalid:        "invalid argument or value for the tool interface",
		ErrNotInitialized: "the tool interface is not initialized: call MPI_T_init_thread first",
		ErrInvalidIndex:   "no variable, category, item, event or source has that index",
		ErrInvalidName:    "no variable, category or event has that name",
		ErrInvalidHandle:  "invalid or freed handle of the tool interface",
		ErrInvalidSession: "invalid or freed performance variable session",
		ErrSetNever:       "control variables can be written only before MPI is initialized",
		ErrNoStartStop:    "a continuous performance variable cannot be started or stopped",
		ErrNoWrite:        "a read-only performance variable cannot be written or reset",
	}[e]
}

// Process is what the interface observes.
type Process interface {
	// Settings returns nil until MPI has loaded them.
	Settings() *param.Settings
	Counters() ch3.Counters
}

// Handle names a session, or a variable that is in use. Handles are never
// reused, so a stale one is always noticed. Zero is the null handle.
type Handle = int

// Interface is one process's tool interface. Apart from Init, Initialized and
// Environ, its methods need it to be initialized.
type Interface struct {
	proc    Process
	environ func() []string
	written []string // NAME=value for each control variable that was written; they outlast Finalize

	users      int
	lastHandle Handle
	controls   []param.Variable // with default values
	categories []Category
	inUse      map[Handle]int // the index of a control variable
	sessions   map[Handle]Session
}

// New returns the interface of a process with the given environment.
func New(proc Process, environ func() []string) *Interface {
	return &Interface{proc: proc, environ: environ}
}

// Init is MPI_T_init_thread.
func (t *Interface) Init() {
	if t.controls == nil {
		t.controls = param.Defaults().Variables()
		t.categories = categorize(t.controls)
	}
	if t.users++; t.users == 1 {
		t.inUse, t.sessions = map[Handle]int{}, map[Handle]Session{}
	}
}

// Initialized reports whether Init has been called more often than Finalize.
func (t *Interface) Initialized() bool { return t.users > 0 }

// Finalize is MPI_T_finalize. The last one frees every handle.
func (t *Interface) Finalize() {
	if t.users--; t.users == 0 {
		t.inUse, t.sessions = nil, nil
	}
}

func (t *Interface) newHandle() Handle {
	t.lastHandle++
	return t.lastHandle
}

// At returns the item of a list of variables, categories or choices.
func At[T any](list []T, index int) (item T, err error) {
	if index < 0 || index >= len(list) {
		return item, ErrInvalidIndex
	}
	return list[index], nil
}

func find[T any](list []T, named func(T) bool) (int, error) {
	if i := slices.IndexFunc(list, named); i >= 0 {
		return i, nil
	}
	return 0, ErrInvalidName
}

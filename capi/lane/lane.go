// Package lane keeps what the C fast lane (native/lane*.c) knows of the process.
// Go owns these structures; capi/gen writes their C layout from the Go types.
package lane

import (
	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/rma"
)

// Slots is how many handles of each kind the lane knows. Freed handles are
// reused, so few programs have higher ones, and those take the way through Go.
const Slots = 1024

// Comm is a communicator whose ranks map to processes by a stride.
type Comm struct {
	Context uint64
	Handle  int32 // 0 in an empty slot
	Rank    int32
	Size    int32 // of the group that ranks name
	First   int32
	Stride  int32
	Local   int32 // the size of the local group
}

// Datatype is a committed datatype whose items lie back to back from the buffer's address on.
type Datatype struct {
	Handle int32 // 0 in an empty slot
	Size   int32
	Format datatype.Format // of a predefined type that sums, minima and maxima apply to
}

// WindowSlots is like Slots.
const WindowSlots = 64

// Window is a window in shared memory.
type Window struct {
	Shortcut mem.Addr // an rma.WindowShortcut
	Handle   int32    // 0 in an empty slot
}

// State is everything the lane starts from. It lives in C's memory.
type State struct {
	Engine  mem.Addr // a ch3.Engine, or 0 while the lane is closed
	Owner   mem.Addr // a ch3.OwnerWord
	Threads uint32   // other threads may be in MPI, so the lane must lock
	Answers uint32   // the lane may say a rank, size or count, which needs no engine
	// LogsClock sends each reading of MPI_Wtime through Go.
	LogsClock uint32
	// Predefined handles come first, by their low byte; then the others, by index.
	Comms     [256 + Slots]Comm
	Datatypes [256 + Slots]Datatype
	Shortcuts [256 + Slots]coll.Shortcut // by communicator
	Windows   [WindowSlots]Window
	Blocks    [8]Block // the latest first
}

func slot(handle int32) (index int, ok bool) {
	if handle >= 0 {
		return int(byte(handle)), true
	}
	index = int(handle & (1<<26 - 1))
	return 256 + index, index < Slots
}

// Open lets C work on the device, if its channel allows that. It is called
// again whenever the device may have begun to allow threads.
func (s *State) Open(d *ch3.Device) {
	if s.Answers = 1; d.Engine().Inbox == 0 {
		return
	}
	if s.Threads == 0 && (d.Threads() || !d.Owner().Bias()) {
		d.Owner().Unbias()
		s.Threads = 1
	}
	s.Owner = mem.Of(d.Owner().Word())
	s.Engine = mem.Of(d.Engine())
}

// Close sends every call to Go.
func (s *State) Close() { s.Engine, s.Answers = 0, 0 }

// AddComm makes a communicator known, if the lane can use it.
func (s *State) AddComm(handle int32, c *ch3.Context, localSize int) {
	first, stride, strided := c.Peers.Strided()
	if i, ok := slot(handle); ok && strided && !c.SpansJobs {
		s.Comms[i] = Comm{
			Context: c.ID, Handle: handle, Rank: int32(c.Rank), Size: int32(c.Peers.Size()),
			First: int32(first), Stride: int32(stride), Local: int32(localSize),
		}
	}
}

// HideComm sends a live communicator's calls to Go. Its team goes on using the shortcut's counters.
func (s *State) HideComm(handle int32) {
	if i, ok := slot(handle); ok && s.Comms[i].Handle == handle {
		s.Comms[i].Handle = 0
	}
}

// RemoveComm forgets a communicator.
func (s *State) RemoveComm(handle int32) {
	if i, ok := slot(handle); ok {
		s.Comms[i] = Comm{}
		if s.Shortcuts[i].Context != 0 { // an untouched page stays free
			s.Shortcuts[i] = coll.Shortcut{}
		}
	}
}

// AddShortcut lets the lane do a communicator's later barriers and small allreduces.
func (s *State) AddShortcut(handle int32, team *coll.Team) *coll.Shortcut {
	i, ok := slot(handle)
	if !ok || s.Engine == 0 || s.Comms[i].Handle != handle {
		return nil
	}
	if s.Shortcuts[i].Context == 0 {
		team.Share(&s.Shortcuts[i])
	}
	return &s.Shortcuts[i]
}

// AddDirect is AddShortcut, and adds one of the operations that fewer programs use.
func (s *State) AddDirect(handle int32, team *coll.Team, m coll.Direct) {
	if shortcut := s.AddShortcut(handle, team); shortcut != nil {
		team.ShareDirect(shortcut, m)
	}
}

const numbers = datatype.FamilyCInteger | datatype.FamilyFortranInteger | datatype.FamilyFloat

// AddDatatype makes a committed datatype known, if the lane can use it.
func (s *State) AddDatatype(t *datatype.Type) {
	// Two items show both a gap within one and a gap between them.
	start, contiguous := datatype.Buffer{Count: 2, Type: t}.Contiguous()
	if i, ok := slot(t.Handle); ok && contiguous && start == 0 && t.Size() <= ch3.WholeLimit {
		s.Datatypes[i] = Datatype{Handle: t.Handle, Size: int32(t.Size())}
		if t.IsPredefined() && t.Family()&numbers != 0 {
			s.Datatypes[i].Format = t.Format()
		}
	}
}

// RemoveDatatype forgets a datatype.
func (s *State) RemoveDatatype(handle int32) {
	if i, ok := slot(handle); ok {
		s.Datatypes[i] = Datatype{}
	}
}

// AddWindow makes a window known, if the lane can use it.
func (s *State) AddWindow(handle int32, w *rma.Window) {
	if shortcut := w.Shortcut(); shortcut != nil {
		s.Windows[handle&(WindowSlots-1)] = Window{mem.Of(shortcut), handle}
	}
}

// RemoveWindow forgets a window.
func (s *State) RemoveWindow(handle int32) {
	if w := &s.Windows[handle&(WindowSlots-1)]; w.Handle == handle {
		*w = Window{}
	}
}

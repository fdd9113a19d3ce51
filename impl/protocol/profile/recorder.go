package profile

import (
	"slices"
	"strings"
	"syscall"
	"time"

	"gompi/impl/request"
)

// Process is what a Recorder needs to know of its rank. Nothing here may make progress.
type Process interface {
	// Request returns a request's record, or nil once the device has closed.
	Request(request.ID) *request.Request
	// Member returns the process that has a rank in a context, or a negative number.
	Member(context uint64, rank int) int
	// CommOf returns the id and name of the communicator that a context belongs to, or 0.
	CommOf(context uint64) (id uint64, name string)
	// Threads reports whether several threads may be in MPI at once.
	Threads() bool
	Active() bool
	// Nudge asks the launcher to take events from the ledger.
	Nudge()
}

// style is how a function comes to wait for a peer, beyond the transfers that it starts.
type style uint8

const (
	unnamed style = iota
	plain
	waits       // for the transfers of earlier calls
	probes      // until a message is there
	synchronous // until its send has matched
)

func styleOf(function string) style {
	switch function = strings.TrimSuffix(function, "_c"); {
	case strings.HasPrefix(function, "MPI_Wait"):
		return waits
	case function == "MPI_Probe" || function == "MPI_Mprobe":
		return probes
	case function == "MPI_Ssend":
		return synchronous
	}
	return plain
}

// Frame is a call in progress.
type Frame struct {
	*slot
	style   style
	serial  uint64 // 0 once the call has ended
	culprit int32  // whose message has ended the latest wait, until that is charged
	nested  int64  // time in calls that its callbacks have made
}

// Recorder measures the calls of one rank. Its user holds the process's lock.
type Recorder struct {
	ledger  *Ledger
	process Process
	clock   Clock
	rank    int32
	tracing bool

	styles      [MaxFunctions]style
	open, spare []*Frame
	serial      uint64
	transfers   []transfer // by request
	arrivals    []arrival
	commNames   map[uint64]string // as the ledger has them
}

// NewRecorder keeps only totals, unless it is tracing.
func NewRecorder(ledger *Ledger, process Process, rank int, tracing bool) *Recorder {
	r := &Recorder{ledger: ledger, process: process, clock: NewClock(), rank: int32(rank), tracing: tracing, commNames: map[uint64]string{}}
	ledger.began = r.clock.Now()
	return r
}

// Knows reports whether a function has had its Name, which must precede its first Begin.
func (r *Recorder) Knows(function int) bool { return r.styles[function] != unnamed }

// Name says what a function is called.
func (r *Recorder) Name(function int, name string) {
	r.styles[function] = styleOf(name)
	r.emit(Named(Event{Kind: CallName, Number: uint32(function)}, name)...)
}

// Started records the call that has made the recorder.
func (r *Recorder) Started(function int) {
	f := r.Begin(function)
	f.Start = r.ledger.began
	r.End(f, 0)
}

// Begin starts a call.
func (r *Recorder) Begin(function int) *Frame {
	if len(r.spare) == 0 {
		f := &Frame{slot: new(slot)} // past the ledger's slots, a call shows only once it ends
		if len(r.open) < maxSlots {
			f.slot = &r.ledger.slots[len(r.open)]
		}
		r.spare = append(r.spare, f)
	}
	f := r.spare[len(r.spare)-1]
	r.spare, r.open = r.spare[:len(r.spare)-1], append(r.open, f)
	r.serial++
	f.style, f.serial, f.culprit, f.nested = r.styles[function], r.serial, Absent, 0
	var thread int32
	if r.tracing || r.process.Threads() {
		thread = int32(syscall.Gettid())
	}
	now, nothing := r.clock.Now(), Side{Peer: Absent}
	*f.slot = slot{Event{Kind: Call, Number: uint32(function), Thread: thread, Start: now, Out: nothing, In: nothing}, now, Absent}
	return f
}

// End ends a call. context is that of the communicator among its arguments, or 0.
func (r *Recorder) End(f *Frame, context uint64) {
	now := r.clock.Now()
	r.settle(f, now)
	r.ledger.count(f.Number, now-f.Start-f.nested)
	if f.End = now; r.tracing {
		r.noteComm(f, context)
		r.handOver(f)
		r.emit(f.Event)
	}
	if r.ledger.ended = 0; !r.process.Active() {
		r.ledger.ended = now
	}
	f.Kind, f.serial = none, 0
	i := slices.Index(r.open, f)
	r.open, r.spare = slices.Delete(r.open, i, i+1), append(r.spare, f)
	if outer := r.current(); outer != nil {
		outer.nested += now - f.Start
	}
}

// current returns the calling thread's innermost call. The progress thread has none.
func (r *Recorder) current() *Frame {
	if len(r.open) == 0 {
		return nil
	}
	if !r.process.Threads() {
		return r.open[len(r.open)-1]
	}
	thread := int32(syscall.Gettid())
	for _, f := range slices.Backward(r.open) {
		if f.Thread == thread {
			return f
		}
	}
	return nil
}

// settle charges the wait that has ended last. Left until the call moves on, it
// needs no reading of the clock of its own in a call with one transfer.
func (r *Recorder) settle(f *Frame, now int64) {
	if f.culprit != Absent {
		r.ledger.charge(f.culprit, now-f.mark)
		f.mark, f.culprit = now, Absent
	}
}

func (r *Recorder) noteComm(f *Frame, context uint64) {
	if context == 0 || f.Comm != 0 {
		return
	}
	id, name := r.process.CommOf(context)
	if f.Comm = id; id != 0 && name != r.commNames[id] {
		r.commNames[id] = name
		r.emit(Named(Event{Kind: CommName, Comm: id}, name)...)
	}
}

// emit waits for room, so that a trace has no gaps. Without its launcher the rank does not live on.
func (r *Recorder) emit(events ...Event) {
	l := r.ledger
	for i := range events {
		head := l.head.Load()
		if head%(ringEvents/4) == ringEvents/4-1 {
			r.process.Nudge()
		}
		for head-l.tail.Load() == ringEvents {
			time.Sleep(100 * time.Microsecond)
		}
		l.ring[head%ringEvents] = events[i]
		l.head.Store(head + 1)
	}
}

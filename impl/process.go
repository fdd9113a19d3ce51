// Package impl holds MPI's objects and their rules. Its methods are named after
// the MPI functions, take Go values, and know nothing of any binary interface.
//
// Unless a method says otherwise, the caller holds the process's lock (see
// Process.Enter). The lock is dropped while a call waits and around the user's
// callbacks, so other calls may run at those points.
package impl

import (
	"cmp"
	"io"
	"os"
	"sync/atomic"

	"gompi/impl/callstack"
	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/control"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/protocol"
)

// Config says how a process reaches its surroundings. Nothing in it is called
// before Init.
type Config struct {
	Environ func() []string
	Connect func() (pmi.Client, error)
	Routes  func(*param.Settings, pmi.Job) ([]ch3.Route, error)
	Lost    func(error) // see ch3.Config
	Stderr  io.Writer
	// StartMpiexec starts one for a process that has no launcher: see spawn.NewJob. It may be nil.
	StartMpiexec func(control int) error
	// EndJob aborts the job from any goroutine, when one that it spawned has failed. It may be nil.
	EndJob func(code int, reason string)
	// CallStack returns the innermost C and Fortran frames of the MPI call that the calling
	// thread is in, and none on a thread of gompi's own. It takes microseconds, and may be nil.
	CallStack func() callstack.Stack
	// Sites describes the program's call in each stack, as in "solver.c:42 in exchange".
	// It runs another process, which takes milliseconds. It may be nil.
	Sites func(stacks ...[]callstack.Frame) []string
}

// ThreadLevel is a level of thread support.
type ThreadLevel int

// The levels, each allowing more than the one before.
const (
	ThreadSingle ThreadLevel = iota
	ThreadFunneled
	ThreadSerialized
	ThreadMultiple
)

func (l ThreadLevel) String() string {
	return "MPI_THREAD_" + [...]string{"SINGLE", "FUNNELED", "SERIALIZED", "MULTIPLE"}[l]
}

// The phases of the World Model, in order.
const (
	phaseNew int32 = iota
	phaseStarting
	phaseRunning
	phaseDeletingAttributes // in Finalize, but MPI still works
	phaseClosing
	phaseFinalized
)

// Process is one MPI process: everything that a C library would keep in globals.
type Process struct {
	owner      *ch3.Owner
	dev        *ch3.Device
	settings   *param.Settings
	p2p        p2pState
	schedules  coll.Spares
	placements coll.Placements

	config   Config
	phase    atomic.Int32
	launcher atomic.Pointer[pmi.Client] // read by Abort without the lock
	job      pmi.Job
	life     deviceLife
	sessions atomic.Int32 // how many are open

	control     *control.Client // nil until a feature needs it
	protocols   protocol.Stack
	checkpoints checkpoints
	failures    failures
	logging     logging
	checking    checking
	profiling   profiling

	threadLevel ThreadLevel
	world, self *Comm

	others  jobTable
	bridges []*bridge
	ports   map[string]*port // by name

	parent    *Comm
	spawned   []*spawnedJob
	published map[string]publication

	contexts    contextTable
	files       fileState
	types       map[*datatype.Type]*typeExtras
	predefined  predefinedAttrs
	errhandlers [UserHandler]Errhandler
	pastTraffic ch3.Counters // of the devices that have closed
	heap        userHeap
}

// NewProcess returns a process that is not yet initialized.
func NewProcess(config Config) *Process {
	p := &Process{owner: ch3.NewOwner(), config: config}
	for kind := range p.errhandlers {
		p.errhandlers[kind].Kind = ErrhandlerKind(kind)
	}
	p.predefined.init()
	return p
}

// Enter takes the lock that is held for the whole of an MPI call.
func (p *Process) Enter() { p.owner.Lock() }

// Leave drops the lock.
func (p *Process) Leave() {
	if p.logging.log != nil {
		p.logging.log.Leaving()
	} else if p.dev != nil {
		p.dev.Leaving()
	}
	p.owner.Unlock()
}

// Init is MPI_Init_thread. Every level is granted as asked.
func (p *Process) Init(required ThreadLevel) (ThreadLevel, error) {
	switch phase := p.phase.Load(); {
	case phase == phaseFinalized:
		return 0, errs.New(errs.Other, "MPI cannot be initialized again after MPI_Finalize")
	case phase != phaseNew:
		return 0, errs.New(errs.Other,
			"MPI is already initialized: call MPI_Init or MPI_Init_thread once, or ask MPI_Initialized first")
	case required < ThreadSingle || required > ThreadMultiple:
		return 0, errs.Invalid(errs.Arg, "required", int(required), "must be one of the four MPI_THREAD_ levels")
	}
	p.phase.Store(phaseStarting)
	if err := p.startWorld(required); err != nil {
		p.phase.Store(phaseNew)
		return 0, err
	}
	p.phase.Store(phaseRunning)
	return required, nil
}

func (p *Process) startWorld(level ThreadLevel) (err error) {
	if err = p.useDevice(level); err != nil {
		return err
	}
	p.threadLevel = level
	if p.world, err = p.builtinComm("MPI_COMM_WORLD", group.Range(0, p.job.Size)); err != nil {
		return err
	}
	if p.self, err = p.builtinComm("MPI_COMM_SELF", group.Range(p.me(), 1)); err != nil {
		return err
	}
	return p.joinParent()
}

// builtinComm makes a communicator that has no parent and cannot be freed.
func (p *Process) builtinComm(name string, members *group.Group) (*Comm, error) {
	id := deriveContext(0, forBuiltin, hashText(name), uint64(members.Proc(0)))
	c, err := p.newComm(id, members, nil, p.InitialErrhandler())
	if err != nil {
		return nil, err
	}
	c.name, c.builtin = name, true
	return c, nil
}

// Finalize is MPI_Finalize. It runs to its end even if a step fails, because
// the other ranks wait for this one, and returns the first failure.
func (p *Process) Finalize() error {
	if !p.WorldActive() {
		return p.CheckWorld()
	}
	if !p.phase.CompareAndSwap(phaseRunning, phaseDeletingAttributes) {
		return errs.New(errs.Other, "MPI_Finalize is already running: call it only once")
	}
	selfErr := p.self.attrs.deleteAll(p, p.self)
	worldErr := p.world.attrs.deleteAll(p, p.world)
	typesErr := p.deletePredefinedTypeAttrs()
	p.phase.Store(phaseClosing)
	p.endCheckpoints()
	closeErr := p.offerToClose(p.life.hadSessions)
	if p.dev != nil { // closing it would have ended every buffered send
		p.Buffering().giveUp()
	}
	p.phase.Store(phaseFinalized)
	return cmp.Or(selfErr, worldErr, typesErr, closeErr)
}

// Initialized is MPI_Initialized. It needs no lock.
func (p *Process) Initialized() bool { return p.phase.Load() >= phaseRunning }

// Finalized is MPI_Finalized. It needs no lock.
func (p *Process) Finalized() bool { return p.phase.Load() == phaseFinalized }

// Active reports whether communication is possible. It needs no lock.
func (p *Process) Active() bool { return p.WorldActive() || p.HasSessions() }

// HasSessions reports whether a session is open. It needs no lock.
func (p *Process) HasSessions() bool { return p.sessions.Load() > 0 }

// WorldActive reports whether MPI_COMM_WORLD can be used. It needs no lock.
func (p *Process) WorldActive() bool {
	phase := p.phase.Load()
	return phase == phaseRunning || phase == phaseDeletingAttributes
}

// CheckActive explains why the process is not Active, or returns nil.
func (p *Process) CheckActive() error {
	switch {
	case p.Active():
		return nil
	case p.life.hadSessions && !p.Initialized():
		return errs.New(errs.Other, "called after the last MPI_Session_finalize: call MPI_Session_init or MPI_Init first")
	}
	return p.CheckWorld()
}

// CheckWorld explains why the process is not WorldActive, or returns nil.
func (p *Process) CheckWorld() error {
	switch {
	case p.WorldActive():
		return nil
	case p.Initialized():
		return errs.New(errs.Other, "called after MPI_Finalize: make MPI_Finalize the last MPI call")
	}
	return errs.New(errs.Other, "called before MPI_Init: call MPI_Init or MPI_Init_thread first")
}

// QueryThread is MPI_Query_thread.
func (p *Process) QueryThread() ThreadLevel { return p.threadLevel }

// Abort asks the launcher, if connected, to end the job. The caller then
// exits. It needs no lock.
func (p *Process) Abort(code int, reason string) {
	p.life.aborted.Store(true)
	if launcher := p.launcher.Load(); launcher != nil {
		(*launcher).Abort(code, reason)
	}
}

// World returns MPI_COMM_WORLD, or nil before Init.
func (p *Process) World() *Comm { return p.world }

// Self returns MPI_COMM_SELF, or nil before Init.
func (p *Process) Self() *Comm { return p.self }

// Device returns the device, or nil while it is not open.
func (p *Process) Device() *ch3.Device { return p.dev }

// Settings returns the settings that Init loaded, or nil before that.
func (p *Process) Settings() *param.Settings { return p.settings }

// GroupRank is MPI_Group_rank.
func (p *Process) GroupRank(g *group.Group) int { return g.Rank(p.me()) }

func (p *Process) me() group.Proc { return group.Proc(p.job.Rank) }

// MaxProcessorName is the room for a processor name with C's terminator.
const MaxProcessorName = 128

// GetProcessorName is MPI_Get_processor_name.
func (p *Process) GetProcessorName() (string, error) {
	if p.logging.replay != nil {
		return truncate(p.logging.replay.Host, MaxProcessorName-1), nil
	}
	name, err := os.Hostname()
	if err != nil {
		return "", errs.New(errs.Other, "cannot read the host name: %v", err)
	}
	return truncate(name, MaxProcessorName-1), nil
}

func truncate(s string, limit int) string { return s[:min(len(s), limit)] }

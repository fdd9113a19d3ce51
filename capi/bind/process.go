package bind

import (
	"cmp"
	"syscall"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/ch3"
	"gompi/impl/ch3/routes"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// mainThread called MPI_Init, or else started the first session. Go runs each call on the thread that made it.
var mainThread int

func newProcess() *impl.Process {
	p := impl.NewProcess(impl.Config{
		Environ: func() []string { return tools.Environ() },
		Connect: connectWithBacktraces,
		Routes: func(settings *param.Settings, job pmi.Job) ([]ch3.Route, error) {
			return routes.Choose(settings, job, proc.Getenv)
		},
		Lost:   endJobWithoutPeer,
		Stderr: stderr{},

		StartMpiexec: startMpiexec,
		EndJob:       endJob,
		CallStack:    host.CallStack,
		Sites:        sites,
	})
	p.WhenTroubled(func(comm *impl.Comm) { fastLane.HideComm(comm.Handle) })
	return p
}

func endJobWithoutPeer(cause error) { endJob(pmi.LostPeerCode, cause.Error()) }

func initialize(required int) (provided int, err error) {
	level, err := proc.Init(impl.ThreadLevel(required))
	if err != nil {
		return 0, err
	}
	started()
	noteWorld()
	for handle, comm := range map[int32]*impl.Comm{abi.MPI_COMM_WORLD: proc.World(), abi.MPI_COMM_SELF: proc.Self()} {
		comm.Handle = handle
		comms.define(handle, comm)
		offerToLane(comm)
	}
	openLane()
	return int(level), nil
}

// started follows MPI_Init, and a first session that comes before it.
func started() {
	host.UnbufferStdout()
	if mainThread = syscall.Gettid(); proc.LogsClock() {
		fastLane.LogsClock = 1
	}
	proc.FillEnv(infos.get(abi.MPI_INFO_ENV), commandLine())
}

func noteWorld() {
	if host.WorldChanged != nil {
		host.WorldChanged(proc.Initialized(), proc.Finalized())
	}
}

func openLane() {
	if !measureCalls() && proc.Settings().FastLane {
		fastLane.Open(proc.Device())
	}
}

// finalize lets its own failures reach the handlers that the program has set.
func (c *call) finalize() error {
	if !proc.WorldActive() {
		return proc.CheckWorld()
	}
	c.finalizing = true
	if !proc.HasSessions() {
		fastLane.Close()
	}
	err := proc.Finalize()
	if !proc.Finalized() {
		return err
	}
	noteWorld()
	forgetWorld()
	forgetWorldWindows()
	return cmp.Or(err, closeIfIdle())
}

// forgetWorld makes the World Model's communicators invalid, since sessions may go on.
func forgetWorld() {
	for _, handle := range []int32{abi.MPI_COMM_WORLD, abi.MPI_COMM_SELF} {
		comms.define(handle, nil)
		fastLane.RemoveComm(handle)
	}
	for i, s := range comms.slots {
		if s.object != nil && s.object.Session() == nil {
			fastLane.RemoveComm(s.object.Handle)
			comms.slots[i].object = nil
		}
	}
}

func isThreadMain() bool { return syscall.Gettid() == mainThread }

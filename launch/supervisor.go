package launch

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
	"gompi/launch/wire"
)

const (
	// lingerTime is how long the ranks' children may keep writing after the last rank.
	lingerTime = 2 * time.Second
	// hangUpTime is how long a rank may outlive its PMI socket before that
	// counts by itself. A dying rank closes it just before its status is known.
	hangUpTime = time.Second
)

// rank is the supervisor's record of one process.
type rank struct {
	number, appNum int
	local          int // its number on this host
	pid            int // also its process group
	link           *link
	lifeline       int    // the write end, which stays open as long as the rank may live
	lives          *lives // nil without --recover
	outbox         outbox // of its control link
	stage          stage
	fencing        bool
	aborted        bool
	exited         bool
	isJob          bool              // it is the mpiexec of a job that rank number has spawned
	published      map[string]string // ports by service
}

// stage is how far a rank has come with PMI.
type stage uint8

const (
	notInitialized stage = iota
	initialized
	finalized
)

type supervisor struct {
	plan    *plan
	secret  gate.Secret
	events  chan func()
	signals chan os.Signal
	store   *store
	names   names
	outputs *outputs
	family  family

	origin    origin
	survivors survivors
	epochs    epochs
	surveys   surveys
	deadlocks deadlocks
	profiler  profiler

	ranks     []*rank
	byPID     map[int]*rank
	running   int // ranks that have not exited
	announced int // messages on their way to standard error

	spawned      map[*rank]bool // these count as running too
	spawnedRanks int            // ever started from this host

	newChild chan struct{} // wakes the reaper; nil until that runs

	parent      *wire.Link // nil in mpiexec
	branches    []*branch
	starters    []*starter
	step        *starter // the srun of all agents
	stepInput   *wire.Link
	inputWindow window      // in mpiexec
	input       chan string // in rank 0's agent
	cleared     bool        // the parent has said to start
	dismissed   bool
	orphaned    error // why the parent is out of reach

	failed    bool
	code      int
	lastWords string // said once the ranks' own output is through
	ending    bool
	hearsay   bool // the failure so far only follows from one that is not known yet
	killed    bool
	impatient bool // interrupted or out of time: wait for nobody
	abandoned bool
	stopping  bool // SIGTERM has asked for a last checkpoint
}

func newSupervisor(output Output) *supervisor {
	s := &supervisor{events: make(chan func(), 64), byPID: map[int]*rank{}, inputWindow: newWindow(), input: make(chan string, windowChunks)}
	s.spawned, s.names.ports, s.names.asked = map[*rank]bool{}, map[string]string{}, map[int]answer{}
	s.signals = catchSignals()
	s.family = adoptDescendants()
	s.outputs = newOutputs(output, func(err error) { s.post(func() { s.streamEnded(err) }) })
	return s
}

func (s *supervisor) follow(p *plan) { s.plan, s.store = p, newStore(p, s.secret.Text()) }

// post has the supervisor run an event. Any goroutine but its own may call it.
func (s *supervisor) post(event func()) { s.events <- event }

func (s *supervisor) after(wait time.Duration, event func()) {
	time.AfterFunc(wait, func() { s.post(event) })
}

// serveWhile handles events for as long as the condition holds.
func (s *supervisor) serveWhile(condition func() bool) {
	for condition() && !s.abandoned {
		select {
		case event := <-s.events:
			event()
		case signal := <-s.signals:
			s.signalled(signal.(unix.Signal))
		}
	}
}

// run starts all ranks here and below, and returns when they and their output are through.
func (s *supervisor) run() {
	if err := s.start(); err != nil {
		code := ExitFailure
		if failure, ok := errors.AsType[*startError](err); ok {
			code = failure.code
		}
		s.fail(endsNow, code, err.Error())
	}
	s.watchChildren()
	s.serveWhile(func() bool { return s.running > 0 })
	s.after(lingerTime, s.outputs.finish)
	s.serveWhile(func() bool { return len(s.profiler.taps) > 0 })
	s.serveWhile(func() bool { return s.anyBranch(func(b *branch) bool { return !b.done }) })
	s.outputs.finishRemote()
	s.serveWhile(func() bool { return s.outputs.open > 0 })
}

// announce writes one line to standard error, without waiting for its reader.
func (s *supervisor) announce(text string) {
	if text == "" {
		return
	}
	if s.parent != nil {
		s.parent.Send(wire.Message{Kind: wire.Notice, Text: text})
		return
	}
	if s.plan.Spawned {
		text = "spawned job: " + text
	}
	s.announced++
	go func() {
		s.outputs.say("mpiexec: " + text)
		s.post(func() { s.announced-- })
	}()
}

// watchChildren must follow the start of any child, sooner or later.
func (s *supervisor) watchChildren() {
	if s.newChild == nil {
		s.newChild = make(chan struct{}, 1)
		go s.reap()
	}
	select {
	case s.newChild <- struct{}{}:
	default:
	}
}

// reap reports what becomes of every child.
func (s *supervisor) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, nil)
		if err == nil {
			s.post(func() { s.childChanged(pid, status) })
		} else if !interrupted(err) {
			<-s.newChild
		}
	}
}

func (s *supervisor) childChanged(pid int, status unix.WaitStatus) {
	r := s.byPID[pid]
	switch {
	case r == nil: // or else an orphan that we inherited
		s.starterChanged(pid, status)
	case !status.Stopped():
		delete(s.byPID, pid)
		r.exited = true
		// Its last request, an abort perhaps, may still be in the socket.
		r.link.drain(func() { s.rankExited(r, status) })
	case status.StopSignal() == unix.SIGTTIN || status.StopSignal() == unix.SIGTTOU:
		s.fail(ends, ExitFailure, fmt.Sprintf(
			"rank %d tried to take over the terminal; ranks can use it only through stdin, stdout and stderr", r.number))
	}
}

func (s *supervisor) rankExited(r *rank, status unix.WaitStatus) {
	s.running--
	s.withdrawNames(r)
	s.closeTap(r)
	if r.isJob {
		s.spawnedJobExited(r, status)
		return
	}
	code, how := describeExit(status)
	if s.restarts(r, status, &how) {
		return
	}
	if code == 0 && r.stage == initialized {
		code, how = ExitFailure, "exited without calling MPI_Finalize"
	}
	if code != 0 {
		// A rank that is through with MPI leaves nobody waiting, and the others
		// may yet be writing their results.
		harmless := r.stage == finalized && !status.Signaled()
		text := fmt.Sprintf("rank %d %s", r.number, how)
		if !r.aborted {
			s.fail(blamed, code, text)
		}
		s.rankFailed(code, text, harmless)
	}
	s.depart(r, "exited")
}

func (s *supervisor) rankFailed(code int, text string, harmless bool) {
	if !harmless && !s.plan.KeepSurvivors {
		s.fail(ends, code, text)
	} else {
		s.fail(tolerated, code, text)
	}
}

// hungUp handles a PMI socket that closed a while ago.
func (s *supervisor) hungUp(r *rank) {
	if r.exited || r.isJob {
		return
	}
	if r.stage == initialized {
		s.rankFailed(ExitFailure, fmt.Sprintf(
			"rank %d closed its connection to mpiexec without calling MPI_Finalize", r.number), false)
	}
	s.depart(r, "closed its connection to mpiexec (PMI_FD)")
}

func (s *supervisor) streamEnded(err error) {
	s.outputs.open--
	if readerLeft(err) {
		// As in `mpiexec ... | head`. Any other command would die without a word.
		s.endNow(exitSignalBase+int(unix.SIGPIPE), "")
	} else if err != nil {
		s.endNow(ExitFailure, err.Error())
	}
}

// signal reaches the rank's process group. Once the rank is reaped the group's
// number may be anybody's, and its lifeline looks after what is left.
func (r *rank) signal(signal unix.Signal) {
	if !r.exited {
		_ = unix.Kill(-r.pid, signal) // it may have just gone
	}
}

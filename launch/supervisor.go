package launch

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// After a failure a job goes through these waits in turn, skipping the rest as
// soon as it is gone. Together they stay under the 2 s that we promise.
const (
	// settleTime lets ranks that are failing too say why: often only rank 0
	// prints the message, while all of them abort.
	settleTime = 100 * time.Millisecond
	// causeTime replaces it when a rank fails for the loss of another, whose own
	// status may be slow to come through a wrapper.
	causeTime = 500 * time.Millisecond
	// graceTime is between the signal that a rank can catch and SIGKILL.
	graceTime = time.Second
	// readerTime is how long an interrupted job waits for its output to be read.
	readerTime = 300 * time.Millisecond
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
	pid            int // also its process group
	link           *link
	stage          stage
	fencing        bool
	aborted        bool
	exited         bool
	departure      string // how it came to be unable to join a fence; "" while it can
}

// stage is how far a rank has come with PMI.
type stage uint8

const (
	notInitialized stage = iota
	initialized
	finalized
)

type supervisor struct {
	job     *Job
	events  chan func()
	signals chan os.Signal
	store   *store
	outputs *outputs
	family  family

	ranks     []*rank
	byPID     map[int]*rank
	running   int   // ranks that have not exited
	departed  *rank // the first that can join no more fences
	announced int   // messages on their way to standard error

	failed    bool
	code      int
	lastWords string // said once the ranks' own output is through
	ending    bool
	hearsay   bool // the failure so far only follows from one that is not known yet
	killed    bool
	impatient bool // interrupted or out of time: wait for nobody
	abandoned bool
}

func newSupervisor(job *Job) *supervisor {
	s := &supervisor{job: job, events: make(chan func(), 64), byPID: map[int]*rank{}, store: newStore(job)}
	s.signals = catchSignals()
	s.family = adoptDescendants()
	s.outputs = newOutputs(job.Output, func(err error) { s.post(func() { s.streamEnded(err) }) })
	if job.Timeout > 0 {
		s.after(job.Timeout, s.timedOut)
	}
	return s
}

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

func (s *supervisor) supervise() int {
	go s.reap()
	s.serveWhile(func() bool { return s.running > 0 })
	s.after(lingerTime, s.outputs.finish)
	s.serveWhile(func() bool { return s.outputs.open > 0 })
	if s.ending {
		s.kill()
	}
	s.announce(s.lastWords)
	s.serveWhile(func() bool { return s.announced > 0 })
	return s.code
}

// announce writes one line to standard error, without waiting for its reader.
func (s *supervisor) announce(text string) {
	if text == "" {
		return
	}
	s.announced++
	go func() {
		s.outputs.say("mpiexec: " + text)
		s.post(func() { s.announced-- })
	}()
}

// reap reports what becomes of every child, until there are none.
func (s *supervisor) reap() {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, nil)
		if err == nil {
			s.post(func() { s.childChanged(pid, status) })
		} else if !interrupted(err) {
			return
		}
	}
}

func (s *supervisor) childChanged(pid int, status unix.WaitStatus) {
	r := s.byPID[pid]
	switch {
	case r == nil: // an orphan that we inherited
	case !status.Stopped():
		delete(s.byPID, pid)
		r.exited = true
		// Its last request, an abort perhaps, may still be in the socket.
		r.link.drain(func() { s.rankExited(r, status) })
	case status.StopSignal() == unix.SIGTTIN || status.StopSignal() == unix.SIGTTOU:
		s.end(ExitFailure, fmt.Sprintf(
			"rank %d tried to take over the terminal; ranks can use it only through stdin, stdout and stderr", r.number))
	}
}

func (s *supervisor) rankExited(r *rank, status unix.WaitStatus) {
	s.running--
	code, how := status.ExitStatus(), fmt.Sprintf("exited with code %d", status.ExitStatus())
	if status.Signaled() {
		code, how = exitSignalBase+int(status.Signal()), "was killed by "+describeSignal(status.Signal())
		if status.CoreDump() {
			how += " and dumped core"
		}
	} else if code == 0 && r.stage == initialized {
		code, how = ExitFailure, "exited without calling MPI_Finalize"
	}
	if code != 0 {
		// A rank that is through with MPI leaves nobody waiting, and the others
		// may yet be writing their results.
		harmless := r.stage == finalized && !status.Signaled()
		text := fmt.Sprintf("rank %d %s", r.number, how)
		if !r.aborted {
			s.blame(code, text)
		}
		s.rankFailed(code, text, harmless)
	}
	s.depart(r, "exited")
}

func (s *supervisor) rankFailed(code int, text string, harmless bool) {
	if !harmless && !s.job.KeepSurvivors {
		s.end(code, text)
	} else if !s.failed {
		s.failed, s.code = true, code
		s.announce(text)
	}
}

// hungUp handles a PMI socket that closed a while ago.
func (s *supervisor) hungUp(r *rank) {
	if r.exited {
		return
	}
	if r.stage == initialized {
		s.rankFailed(ExitFailure, fmt.Sprintf(
			"rank %d closed its connection to mpiexec without calling MPI_Finalize", r.number), false)
	}
	s.depart(r, "closed its connection to mpiexec (PMI_FD)")
}

func (s *supervisor) depart(r *rank, how string) {
	r.departure = how
	if s.departed == nil {
		s.departed = r
	}
	s.checkFence()
}

// checkFence ends a job that waits for a rank that will never come.
func (s *supervisor) checkFence() {
	r := s.departed
	if r == nil || len(s.store.fencing) == 0 {
		return
	}
	when := [...]string{
		notInitialized: "without calling MPI_Init",
		initialized:    "without calling MPI_Finalize",
		finalized:      "after MPI_Finalize",
	}[r.stage]
	s.end(ExitFailure, fmt.Sprintf("rank %d %s %s, while other ranks wait for it", r.number, r.departure, when))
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

func (s *supervisor) timedOut() {
	s.endNow(ExitTimeout, fmt.Sprintf(
		"the job timed out after %v (the limit comes from --timeout or MPIEXEC_TIMEOUT)", s.job.Timeout))
	s.losePatience()
}

// beginEnd records why the job ends, and reports whether it was still running.
// The first failure sets the exit code.
func (s *supervisor) beginEnd(code int, text string) bool {
	if s.ending {
		return false
	}
	if !s.failed {
		s.failed, s.code = true, code
	}
	s.ending, s.lastWords = true, text
	return true
}

// end ends the job for something that a rank did.
func (s *supervisor) end(code int, text string) {
	if s.beginEnd(code, text) {
		s.after(settleTime, func() { s.terminate(unix.SIGTERM) })
	}
}

// endOnHearsay ends the job for a rank that has only found another one gone.
func (s *supervisor) endOnHearsay(code int, text string) {
	first := !s.failed
	if s.beginEnd(code, text) {
		s.hearsay = first
		s.after(causeTime, func() { s.terminate(unix.SIGTERM) })
	}
}

// blame puts a rank's own failure in the place of hearsay.
func (s *supervisor) blame(code int, text string) {
	if s.hearsay {
		s.hearsay, s.code, s.lastWords = false, code, text
	}
}

// endNow ends the job for a cause outside the ranks.
func (s *supervisor) endNow(code int, text string) {
	if s.beginEnd(code, text) {
		s.terminate(unix.SIGTERM)
	}
}

// terminate asks the ranks to go, and later makes them. One that has aborted is
// on its way already, and may still be flushing its output.
func (s *supervisor) terminate(signal unix.Signal) {
	s.hearsay = false // what dies from now on is our doing
	for _, r := range s.ranks {
		if !r.aborted {
			r.signal(signal)
		}
		r.signal(unix.SIGCONT)
	}
	s.after(graceTime, s.kill)
}

func (s *supervisor) kill() {
	if s.killed {
		return
	}
	s.killed = true
	for _, r := range s.ranks {
		r.signal(unix.SIGKILL)
	}
	s.family.kill()
	s.outputs.finish()
	if s.impatient {
		s.losePatience()
	}
}

// losePatience bounds the wait for what even SIGKILL does not settle: a reader
// that takes no more output, or a rank stuck in the kernel.
func (s *supervisor) losePatience() {
	s.impatient = true
	if !s.killed {
		return
	}
	s.after(readerTime, func() {
		s.announce(s.lastWords)
		s.lastWords = ""
		s.after(readerTime, func() { s.abandoned = true })
	})
}

// signal reaches the rank's process group. Once the rank is reaped the group's
// number may be anybody's, and its lifeline looks after what is left.
func (r *rank) signal(signal unix.Signal) {
	if !r.exited {
		_ = unix.Kill(-r.pid, signal) // it may have just gone
	}
}

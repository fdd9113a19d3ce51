// Package launch starts a job's ranks and watches them to the end.
//
// One goroutine, the supervisor, owns the job's state and decides its fate. All
// that happens (a PMI request, an exit, the end of some output, a signal, a
// timer) reaches it as an event, and it never waits for anything else, so
// neither a stuck rank nor a slow reader can keep it from ending the job.
//
// mpiexec runs a job on its own host by itself. For any other it is the root of a
// tree of agents, one on each host. Every agent has a supervisor too, which runs
// the host's ranks and serves their PMI requests, but leaves the job's fate to the root.
package launch

import (
	"fmt"
	"time"

	"gompi/impl/gate"
)

// Exit codes of a job, beside those that come from its ranks. They follow the
// shell and timeout(1).
const (
	ExitFailure       = 1
	ExitUsage         = 2
	ExitTimeout       = 124
	ExitNotExecutable = 126
	ExitNotFound      = 127
	exitSignalBase    = 128
)

// Job is all that the user asked for.
type Job struct {
	Programs []Program
	// Hosts share out all ranks. Without any, the job runs on this host.
	Hosts     []Host
	Launcher  Launcher
	Placement Placement
	Output    Output
	// Timeout bounds the job; 0 is no bound.
	Timeout time.Duration
	// UniverseSize is MPI_UNIVERSE_SIZE; 0 leaves it unset.
	UniverseSize int
	// KeepSurvivors lets the other ranks run on when one fails.
	KeepSurvivors bool
	// Heritage is for the mpiexec of any job that this one spawns.
	Heritage string
	// Spawned says that this is such a job.
	Spawned bool

	trace *traceFile // see OpenTrace
}

// Program is one executable of a job. Ranks are numbered through the programs in order.
type Program struct {
	Args  []string // the executable as the user named it, then its arguments
	Ranks int
	Env   []string // the whole environment, as NAME=value
	// Pinned names the variables that the user set or passed on by name. They hold on every host.
	Pinned []string
	// Filtered says that the user chose which variables to pass on, so a host adds none of its own.
	Filtered bool
	Dir      string // the working folder; "" is this process's
	Path     string // folders to search before PATH, with colons between
}

// Size is the number of ranks in the job.
func (j *Job) Size() int {
	size := 0
	for _, p := range j.Programs {
		size += p.Ranks
	}
	return size
}

// programOf returns the index of a rank's program.
func (j *Job) programOf(rank int) (index int) {
	for ; rank >= j.Programs[index].Ranks; index++ {
		rank -= j.Programs[index].Ranks
	}
	return index
}

// Run runs the job on this process's standard streams, explains any failure on
// standard error, and returns the exit code. It takes over the process's signals
// and children for good, so the caller should then exit.
//
// broken says that a rank or a host has failed, so that another try may do better.
func Run(job *Job) (code int, broken bool) {
	s := newRoot(job)
	s.runToEnd()
	return s.conclude(), s.broken()
}

func newRoot(job *Job) *supervisor {
	s := newSupervisor(job.Output)
	s.secret = gate.NewSecret()
	s.follow(newPlan(job))
	s.storeHeritage()
	s.takeInquiries()
	if job.Timeout > 0 {
		s.after(job.Timeout, s.timedOut)
	}
	return s
}

func (s *supervisor) runToEnd() {
	s.run()
	if s.ending {
		s.kill()
	}
}

// conclude says the last words, lets the agents go and returns the exit code.
func (s *supervisor) conclude() int {
	s.concludeProfile()
	s.announce(s.lastWords)
	s.lastWords = ""
	s.serveWhile(func() bool { return s.announced > 0 })
	s.dismiss()
	return s.code
}

// startError is a failure to start that has an exit code of its own.
type startError struct {
	code int
	text string
}

func (e *startError) Error() string { return e.text }

func cannotRun(code int, program, format string, args ...any) error {
	return &startError{code, fmt.Sprintf("cannot run %q: %s", program, fmt.Sprintf(format, args...))}
}

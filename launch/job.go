// Package launch starts a job's ranks on this host and watches them to the end.
//
// One goroutine, the supervisor, owns the job's state and decides its fate. All
// that happens (a PMI request, an exit, the end of some output, a signal, a
// timer) reaches it as an event, and it never waits for anything else, so
// neither a stuck rank nor a slow reader can keep it from ending the job.
package launch

import (
	"errors"
	"fmt"
	"time"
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
	Programs  []Program
	Placement Placement
	Output    Output
	// Timeout bounds the job; 0 is no bound.
	Timeout time.Duration
	// UniverseSize is MPI_UNIVERSE_SIZE; 0 leaves it unset.
	UniverseSize int
	// KeepSurvivors lets the other ranks run on when one fails.
	KeepSurvivors bool
}

// Program is one executable of a job. Ranks are numbered through the programs in order.
type Program struct {
	Args  []string // the executable as the user named it, then its arguments
	Ranks int
	Env   []string // the whole environment, as NAME=value
	Dir   string   // the working folder; "" is this process's
	Path  string   // folders to search before PATH, with colons between
}

// Size is the number of ranks in the job.
func (j *Job) Size() int {
	size := 0
	for _, p := range j.Programs {
		size += p.Ranks
	}
	return size
}

// Run runs the job on this process's standard streams, explains any failure on
// standard error, and returns the exit code. It takes over the process's signals
// and children for good, so the caller should then exit.
func Run(job *Job) int {
	s := newSupervisor(job)
	if err := s.start(); err != nil {
		code := ExitFailure
		if failure, ok := errors.AsType[*startError](err); ok {
			code = failure.code
		}
		s.endNow(code, err.Error())
	}
	return s.supervise()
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

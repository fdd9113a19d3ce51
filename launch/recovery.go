package launch

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/control"
	"gompi/impl/param"
)

// Under --recover a host starts a killed rank again by itself, and mpiexec then leads all ranks into a new epoch.

const recoverVariable = "GOMPI_RECOVER"

// maxFutileLives is how many times in a row a rank may die without having come further.
const maxFutileLives = 5

// lives is what outlasts the processes of one rank.
type lives struct {
	earlier int
	futile  int
	journal []int // its descriptor, once the rank has left it here
	input   *spool
	outputs []*echo
}

// epochs is mpiexec's part.
type epochs struct {
	number    int
	published int // ranks, in this epoch
	finished  map[int]bool
	over      bool // all have finished, and dropped their logs
}

// recovers reports whether the job runs with --recover.
func (j *Job) recovers() bool {
	return slices.ContainsFunc(j.Programs, func(p Program) bool {
		if Getenv(p.Env, recoverVariable) == "" {
			return false
		}
		settings, _, _ := param.Load(p.Env) // mpiexec has refused a bad one
		return settings.Recover
	})
}

// restarts reports whether a rank that has ended will start again. If not, it may add to the words for its end.
func (s *supervisor) restarts(r *rank, status unix.WaitStatus, how *string) bool {
	// A shell that has run the program as its child gives the signal in this way.
	killed := status.Signaled() || status.ExitStatus() == exitSignalBase+int(unix.SIGKILL)
	switch l := r.lives; {
	case l == nil:
		return false
	case !killed || r.aborted || s.ending:
	case status.Signal() == unix.SIGTERM && s.plan.lastCheckpointTime() != 0: // it has taken its last checkpoint
	case r.stage == finalized:
		*how += " after MPI_Finalize, when the message logs were gone"
	case l.futile == maxFutileLives:
		*how += fmt.Sprintf(", and keeps dying: %d restarts in a row have brought it no further", l.futile)
	default:
		s.restart(r, *how)
		return true
	}
	r.lives.end(r.aborted || status != 0 && !s.ending)
	return false
}

func (s *supervisor) restart(old *rank, how string) {
	l := old.lives
	l.earlier, l.futile = l.earlier+1, l.futile+1
	_ = unix.Close(old.lifeline) // this kills what is left of its process group
	s.running++
	go func() {
		for _, e := range l.outputs {
			e.rewind()
		}
		s.post(func() {
			if s.running--; s.ending {
				l.end(false)
				return
			}
			r := &rank{number: old.number, appNum: old.appNum, local: old.local, lives: l}
			s.ranks = slices.DeleteFunc(s.ranks, func(other *rank) bool { return other == old })
			var err error
			if s.asParent(func() { err = s.startRank(r) }); err != nil {
				s.fail(endsNow, ExitFailure, fmt.Sprintf("rank %d %s, and cannot start again: %v", r.number, how, err))
				return
			}
			s.watchChildren()
			s.tellRoot(control.Note{Topic: control.Restarted, Rank: r.number, Data: s.placed(fmt.Sprintf("rank %d %s", r.number, how))})
		})
	}()
}

// streamsOfLife returns the standard streams of a rank that can be restarted.
func (s *supervisor) streamsOfLife(r *rank, theirs *childDescriptors) (stdin, stdout, stderr int) {
	l := r.lives
	if l.earlier == 0 {
		if stdin, stdout, stderr = s.openStreams(r, theirs); theirs.err == nil {
			theirs.err = l.interpose(r.number, stdin, stdout, stderr)
		}
	}
	switch {
	case theirs.err != nil:
		return -1, -1, -1
	case l.input == nil:
		stdin = theirs.add(s.openStdin(r.number))
	default:
		stdin = theirs.add(l.input.open(func(err error) { s.post(func() { s.fail(endsNow, ExitFailure, err.Error()) }) }))
	}
	return stdin, l.outputs[0].writeEnd, l.outputs[len(l.outputs)-1].writeEnd
}

func (l *lives) interpose(number, stdin, stdout, stderr int) (err error) {
	for _, fd := range slices.Compact([]int{stdout, stderr}) {
		e, err := newEcho(fd)
		if err != nil {
			return err
		}
		l.outputs = append(l.outputs, e)
	}
	if number == 0 {
		l.input, err = newSpool(stdin)
	}
	return err
}

// end follows the last life.
func (l *lives) end(failed bool) {
	(&childDescriptors{fds: l.journal}).close()
	for _, e := range l.outputs {
		go e.end(failed)
	}
}

// serveLife answers what the rank's own host can, and reports whether it was that.
func (s *supervisor) serveLife(r *rank, n *control.Note) bool {
	l := r.lives
	switch {
	case n.Topic == control.Journal && l == nil:
		s.fail(ends, ExitUsage, fmt.Sprintf("rank %d has set GOMPI_RECOVER by itself: use `mpiexec --recover`", r.number))
	case l == nil:
		return false
	case r.exited: // nothing that an earlier life says still holds
	case n.Topic == control.Journal && len(n.Descriptors) > 0:
		(&childDescriptors{fds: l.journal}).close()
		l.journal, n.Descriptors = n.Descriptors, nil
		r.outbox.add(control.Note{Topic: n.Topic})
	case n.Topic == control.Journal:
		r.outbox.add(control.Note{Topic: n.Topic, Code: l.earlier, Descriptors: l.journal})
	case n.Topic == control.Ahead:
		l.futile = 0
	case n.Topic == control.OutputAtCheckpoint || n.Topic == control.OutputAfterJump || n.Topic == control.OutputResumes:
		answer, life := control.Note{Topic: n.Topic, Code: n.Code}, l.earlier
		go func() {
			for _, e := range l.outputs {
				e.mark(life, answer.Topic, answer.Code)
			}
			r.outbox.add(answer)
		}()
	case n.Topic == control.OutputAside:
		answer, text := control.Note{Topic: n.Topic}, n.Data
		go func() {
			l.outputs[len(l.outputs)-1].aside(text)
			r.outbox.add(answer)
		}()
	default:
		return false
	}
	return true
}

// serveEpochs acts in mpiexec on a note, and reports whether it knows the topic.
func (s *supervisor) serveEpochs(n control.Note) bool {
	e := &s.epochs
	switch n.Topic {
	case control.Restarted:
		if e.over {
			s.end(exitSignalBase+int(unix.SIGKILL), n.Data+" in MPI_Finalize, when the message logs were gone")
			break
		}
		s.announce(n.Data + "; it starts again")
		e.number, e.published = e.number+1, 0
		delete(e.finished, n.Rank)
		s.tellAll(control.Note{Topic: control.Epoch, Code: e.number})
	case control.Published:
		if n.Code != e.number { // the rank may have started after the news
			s.tell(n.Rank, control.Note{Topic: control.Epoch, Code: e.number})
			break
		}
		if e.published++; e.published == s.plan.Size() {
			e.published = 0
			s.tellAll(n)
		}
		s.checkFence()
	case control.Finished:
		if e.finished == nil {
			e.finished = map[int]bool{}
		}
		if e.finished[n.Rank] = true; len(e.finished) == s.plan.Size() {
			e.over = true
			s.tellAll(n)
		}
	default:
		return false
	}
	return true
}

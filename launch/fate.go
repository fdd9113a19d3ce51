package launch

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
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

// verdict says what a failure means for the job.
type verdict string

const (
	ends          verdict = "ends"
	endsNow       verdict = "now"
	endsOnHearsay verdict = "hearsay"
	blamed        verdict = "blamed"
	tolerated     verdict = "tolerated"
	// stops is no failure: an agent has had SIGTERM in a job with checkpoints.
	stops verdict = "stops"
)

// fail reports a failure on this host.
func (s *supervisor) fail(v verdict, code int, text string) { s.report(v, code, s.placed(text)) }

// placed adds the host's name to a message of an agent.
func (s *supervisor) placed(text string) string {
	if s.parent == nil {
		return text
	}
	return text + " (on host " + s.plan.here.Name + ")"
}

// report brings a failure before mpiexec, which alone knows whether it is the first.
func (s *supervisor) report(v verdict, code int, text string) {
	if s.parent != nil {
		s.parent.Send(wire.Message{Kind: wire.Verdict, Code: code, Text: text[:min(len(text), wire.MaxChunk)], Data: string(v)})
	} else {
		_ = s.judge(v, code, text) // it knows our own verdicts
	}
}

func (s *supervisor) judge(v verdict, code int, text string) error {
	if s.stopping && (code == exitOnSIGTERM || v == endsOnHearsay) { // as the ranks were asked to
		code, text = exitOnSIGTERM, "ended the job on "+describeSignal(unix.SIGTERM)
	}
	switch v {
	case ends:
		s.end(code, text)
	case endsNow:
		s.endNow(code, text)
	case endsOnHearsay:
		s.endOnHearsay(code, text)
	case blamed:
		s.blame(code, text)
	case stops:
		s.askToStop()
	case tolerated:
		if !s.failed {
			s.failed, s.code = true, code
			s.announce(text)
		}
	default:
		return wire.ErrDamaged
	}
	return nil
}

func (s *supervisor) timedOut() {
	s.statusAtTimeout(func(lines string) {
		s.endNow(ExitTimeout, fmt.Sprintf(
			"the job timed out after %v (the limit comes from --timeout or MPIEXEC_TIMEOUT)%s", s.plan.Timeout, lines))
		s.losePatience()
	})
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
	s.broadcast(wire.Message{Kind: wire.Terminate, Code: int(signal)})
	for _, b := range s.branches {
		if !b.connected && !b.gone {
			s.drop(b)
		}
	}
	for _, r := range s.ranks {
		if !r.aborted {
			r.signal(signal)
		}
		r.signal(unix.SIGCONT)
	}
	s.signalSpawned(signal)
	s.signalSpawned(unix.SIGCONT)
	s.after(graceTime, s.kill)
}

func (s *supervisor) kill() {
	if s.killed {
		return
	}
	s.killed = true
	s.broadcast(wire.Message{Kind: wire.Kill})
	for _, r := range s.ranks {
		r.signal(unix.SIGKILL)
	}
	s.signalSpawned(unix.SIGKILL)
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

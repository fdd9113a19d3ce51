package launch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
)

// catchSignals takes the signals that concern a job. Each rank has a process
// group of its own, so those from the terminal reach it only through us.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	wanted := []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGTSTP, unix.SIGCONT}
	if !signal.Ignored(unix.SIGHUP) { // under nohup, it stays ignored for the ranks too
		wanted = append(wanted, unix.SIGHUP)
	}
	signal.Notify(signals, wanted...)
	return signals
}

func (s *supervisor) signalled(received unix.Signal) {
	if s.parent != nil {
		s.agentSignalled(received)
		return
	}
	switch received {
	case unix.SIGUSR1, unix.SIGUSR2, unix.SIGCONT:
		s.forward(received)
	case unix.SIGTSTP:
		s.forward(received)
		deadline := time.Now().Add(excuseTime)
		for _, b := range s.branches { // an agent that misses this takes our silence for a loss
			b.link.Flush(deadline)
		}
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // a process may always signal itself
	default:
		if received != unix.SIGTERM || !s.askToStop() {
			s.interrupt(received)
		}
	}
}

// agentSignalled handles a signal that did not come through the tree. A scheduler
// sends its own to every agent, so none is passed down.
func (s *supervisor) agentSignalled(received unix.Signal) {
	switch {
	case received == unix.SIGUSR1 || received == unix.SIGUSR2 || received == unix.SIGCONT || received == unix.SIGTSTP:
		s.signalRanks(received)
	case s.plan == nil:
		s.orphan(errors.New(describeSignal(received)))
	case received == unix.SIGTERM && s.plan.lastCheckpointTime() > 0:
		s.report(stops, 0, "")
	default:
		text := fmt.Sprintf("lost host %s: its agent was killed, or told to end by %s", s.plan.here.Name, describeSignal(received))
		s.report(blamed, ExitFailure, text)
		s.report(endsNow, ExitFailure, text)
	}
}

// fromMpiexec marks a signal that has not yet passed an agent.
const fromMpiexec = "root"

func (s *supervisor) forward(received unix.Signal) {
	m := wire.Message{Kind: wire.Signal, Code: int(received)}
	if s.parent == nil {
		m.Data = fromMpiexec
	}
	s.broadcast(m)
	s.signalRanks(received)
}

func (s *supervisor) signalRanks(received unix.Signal) {
	for _, r := range s.ranks {
		r.signal(received)
	}
	s.signalSpawned(received)
}

// interrupt ends the job. A second Ctrl-C cuts the grace short. Other signals do
// not, since timeout(1) and schedulers send theirs twice: to us and to our group.
func (s *supervisor) interrupt(received unix.Signal) {
	text := "ended the job on " + describeSignal(received)
	if s.plan.Spawned { // it goes with its spawner
		text = ""
	}
	if s.beginEnd(exitSignalBase+int(received), text) {
		s.terminate(received)
	} else if s.impatient && received == unix.SIGINT {
		s.kill()
	}
	s.losePatience()
}

func describeSignal(number unix.Signal) string {
	if name := unix.SignalName(number); name != "" {
		return fmt.Sprintf("signal %d (%s, %v)", number, name, number)
	}
	return fmt.Sprintf("signal %d", number)
}

// describeExit gives a status as an exit code and in words.
func describeExit(status unix.WaitStatus) (code int, how string) {
	if !status.Signaled() {
		return status.ExitStatus(), fmt.Sprintf("exited with code %d", status.ExitStatus())
	}
	if how = "was killed by " + describeSignal(status.Signal()); status.CoreDump() {
		how += " and dumped core"
	}
	return exitSignalBase + int(status.Signal()), how
}

func interrupted(err error) bool { return errors.Is(err, unix.EINTR) }

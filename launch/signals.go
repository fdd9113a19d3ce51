package launch

import (
	"errors"
	"fmt"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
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
	switch received {
	case unix.SIGUSR1, unix.SIGUSR2, unix.SIGCONT:
		s.forward(received)
	case unix.SIGTSTP:
		s.forward(received)
		_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // a process may always signal itself
	default:
		s.interrupt(received)
	}
}

func (s *supervisor) forward(received unix.Signal) {
	for _, r := range s.ranks {
		r.signal(received)
	}
}

// interrupt ends the job. A second Ctrl-C cuts the grace short. Other signals do
// not, since timeout(1) and schedulers send theirs twice: to us and to our group.
func (s *supervisor) interrupt(received unix.Signal) {
	if s.beginEnd(exitSignalBase+int(received), "ended the job on "+describeSignal(received)) {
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

func interrupted(err error) bool { return errors.Is(err, unix.EINTR) }

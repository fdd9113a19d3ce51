package launch

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
	"gompi/launch/wire"
)

// AgentFlag, as the first argument, makes mpiexec the agent of another.
const AgentFlag = "--agent"

// How an agent reaches its parent, and the mark of the process that a keeper has started.
const (
	pipedAgent     = "pipe"
	listeningAgent = "listen"
	keptAgent      = "kept"
)

func (p *plan) agentCommand(mode string) []string {
	return []string{p.executable, AgentFlag, mode, p.Launcher.Timeout.String()}
}

// RunAgent runs one host's part of a job, given the arguments after AgentFlag.
// As with Run, the caller should then exit with the code.
func RunAgent(args []string) int {
	var l Launcher
	if len(args) >= 2 {
		l.Timeout, _ = time.ParseDuration(args[1]) // 0 if it is none
	}
	if l.Timeout < time.Second || args[0] != pipedAgent && args[0] != listeningAgent {
		fmt.Fprintf(os.Stderr, "mpiexec: %s is for mpiexec's own use, and %v\n", AgentFlag, wire.ErrOtherVersion)
		return ExitUsage
	}
	var code int
	var err error
	if args[len(args)-1] == keptAgent {
		err = serveParent(args[0], l)
	} else {
		code, err = keep(args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "mpiexec: agent:", err)
		return ExitFailure
	}
	return code
}

// keep runs the agent as a child. Whichever of the two is killed, the other ends
// the host's processes, also those that no lifeline reaches.
func keep(args []string) (code int, err error) {
	executable, err := os.Executable()
	if err != nil {
		return 0, err
	}
	family, signals := adoptDescendants(), catchSignals()
	agent, err := syscall.ForkExec(executable, append(append([]string{executable, AgentFlag}, args...), keptAgent), &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: unix.SIGTERM}})
	if err != nil {
		return 0, err
	}
	go func() {
		for received := range signals {
			_ = unix.Kill(agent, received.(unix.Signal)) // it may have just gone
		}
	}()
	var status unix.WaitStatus
	for pid := 0; pid != agent; {
		if pid, err = unix.Wait4(-1, &status, 0, nil); err != nil && !interrupted(err) {
			return 0, err
		}
	}
	code, how := describeExit(status)
	if code != 0 {
		family.kill()
	}
	if status.Signaled() {
		fmt.Fprintln(os.Stderr, "the agent", how)
	}
	return code, nil
}

func serveParent(mode string, l Launcher) error {
	// A write to a parent that is gone must fail, and not kill us before we have cleaned up.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	s := newSupervisor(Output{})
	in, out := os.Stdin, os.Stdout
	if mode == pipedAgent {
		fmt.Fprint(out, wire.Greeting())
	} else {
		conn, err := s.awaitParent(in, out, l)
		if err != nil {
			return fmt.Errorf("no parent has come: %w", err)
		}
		in, out = conn, conn
	}
	s.parent = wire.NewLink(l.silence())
	go s.parent.Transmit(out)
	go func() {
		err := s.parent.Receive(in, func(m wire.Message) { s.post(func() { s.orphan(s.fromAbove(m)) }) })
		s.post(func() { s.orphan(err) })
	}()
	s.serveWhile(func() bool { return s.plan == nil })
	if s.plan != nil {
		s.run()
		s.parent.Send(wire.Message{Kind: wire.Done})
		s.serveWhile(func() bool { return !s.dismissed })
	}
	if s.orphaned != nil {
		clear(s.family.spared)
		s.kill()
		s.family.kill()
		return fmt.Errorf("lost the way to mpiexec: %w", s.orphaned)
	}
	s.dismiss()
	return nil
}

// orphan gives the job up if the link to the parent has failed.
func (s *supervisor) orphan(err error) {
	if err != nil && !s.dismissed {
		s.orphaned, s.ending, s.abandoned = err, true, true
	}
}

func (s *supervisor) ticket() wire.Message {
	l := s.plan.Launcher
	return wire.Message{Kind: wire.Ticket, Text: s.secret.Text(), Data: l.Interfaces + "\x00" + l.PortRange}
}

func (s *supervisor) takeTicket(m wire.Message) (err error) {
	s.secret, err = gate.ParseSecret(m.Text)
	return err
}

// fromAbove handles a message from the agent's parent.
func (s *supervisor) fromAbove(m wire.Message) error {
	if (s.plan == nil) != (m.Kind == wire.Ticket || m.Kind == wire.Plan) {
		return wire.ErrDamaged
	}
	switch m.Kind {
	case wire.Ticket:
		return s.takeTicket(m)
	case wire.Plan:
		p, err := decodePlan(m.Data)
		if err == nil {
			s.follow(p)
		}
		return err
	case wire.Start:
		s.cleared = true
	case wire.Signal:
		// mpiexec stops itself after this one. Agents never do.
		if received := unix.Signal(m.Code); m.Data == fromMpiexec && (received == unix.SIGTSTP || received == unix.SIGCONT) {
			s.parent.Excuse(received == unix.SIGTSTP)
		}
		s.forward(unix.Signal(m.Code))
	case wire.Terminate:
		s.ending = true
		s.terminate(unix.Signal(m.Code))
	case wire.Kill:
		s.ending = true
		s.kill()
	case wire.Dismiss:
		s.dismissed, s.abandoned = true, true
	case wire.Value:
		s.learn(m.Text, m.Data, m.Code == 1)
	case wire.Named:
		return s.nameFromAbove(m)
	case wire.Release:
		s.release()
	case wire.Departure:
		s.learnDeparture(m.Text)
	case wire.Note:
		return s.noteFromAbove(m)
	case wire.Input, wire.Written:
		if m.Host != s.plan.here.number {
			s.route(m)
		} else if m.Kind == wire.Input {
			return s.queueInput(m.Data)
		} else if w := s.outputs.windows[streamID{m.Rank, m.Code}]; w != nil {
			w.open()
		}
	default:
		return wire.ErrDamaged
	}
	return nil
}

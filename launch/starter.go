package launch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
)

// starter is a child that starts agents, or is one: ssh, srun or mpiexec itself.
type starter struct {
	name          string
	pid           int
	stdin, stdout *os.File
	complaints    []byte // the end of its standard error
	silent        bool   // its standard error has ended
	exited        bool
	status        unix.WaitStatus
	waiting       []func()
}

// runStarter runs a command with pipes for its standard streams. In a session of
// its own it has no terminal, at which it could wait for a password.
func (s *supervisor) runStarter(args, env []string, ownSession bool) (*starter, error) {
	c, err := findCommand(Program{Args: args})
	if err != nil {
		return nil, err
	}
	var theirs childDescriptors
	defer theirs.close()
	var ours [3]*os.File
	var files []uintptr
	for fd := range ours {
		mine, other, err := newPipe()
		if err != nil {
			return nil, fmt.Errorf("cannot start %s: %w", args[0], err)
		}
		if fd == unix.Stdin {
			mine, other = other, mine
		}
		files = append(files, uintptr(theirs.add(other, nil)))
		_ = unix.SetNonblock(mine, true) // cannot fail on a new pipe
		ours[fd] = os.NewFile(uintptr(mine), "pipe")
	}
	pid, err := c.start(&syscall.ProcAttr{Env: env, Files: files,
		Sys: &syscall.SysProcAttr{Setsid: ownSession, Setpgid: !ownSession, Pdeathsig: unix.SIGTERM}})
	if err != nil {
		return nil, err
	}
	st := &starter{name: filepath.Base(args[0]), pid: pid, stdin: ours[0], stdout: ours[1]}
	s.starters, s.family.spared[pid] = append(s.starters, st), true
	s.watchChildren()
	go s.collectComplaints(st, ours[2])
	return st, nil
}

func (s *supervisor) collectComplaints(st *starter, stderr *os.File) {
	const kept = 2048
	for {
		chunk := make([]byte, kept)
		n, err := stderr.Read(chunk)
		s.post(func() {
			all := append(st.complaints, chunk[:n]...)
			st.complaints, st.silent = all[max(len(all)-kept, 0):], err != nil
			st.settle()
		})
		if err != nil {
			_ = stderr.Close() // it was only read
			return
		}
	}
}

func (s *supervisor) starterChanged(pid int, status unix.WaitStatus) {
	for _, st := range s.starters {
		if st.pid == pid && !st.exited && !status.Stopped() {
			st.exited, st.status = true, status
			delete(s.family.spared, pid)
			st.settle()
		}
	}
}

func (st *starter) settle() {
	if st.exited && st.silent {
		waiting := st.waiting
		st.waiting = nil
		for _, event := range waiting {
			event()
		}
	}
}

// afterExit runs an event once a starter, if there is one, has had its say. The event may run twice.
func (s *supervisor) afterExit(st *starter, event func()) {
	if st == nil {
		event()
		return
	}
	st.waiting = append(st.waiting, event)
	s.after(excuseTime, event)
	st.settle()
}

func (s *supervisor) stopStarter(st *starter, signal unix.Signal) {
	if st.exited {
		return
	}
	if signal == unix.SIGKILL { // while it lives, what it has started can be told from the rest
		s.family.killBelow(st.pid, livingChildren())
	}
	_ = unix.Kill(-st.pid, signal) // it may have just gone
}

// lastWords tells, on one line, how the starter ended and what it last complained of.
func (st *starter) lastWords() string {
	if st == nil {
		return ""
	}
	var parts []string
	if st.exited {
		_, how := describeExit(st.status)
		parts = append(parts, st.name+" "+how)
	}
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(st.complaints), "?"), unicode.IsControl)
	if parts = append(parts, lines[max(len(lines)-5, 0):]...); len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// whyNoAgent explains a failure to read an agent's greeting.
func (s *supervisor) whyNoAgent(st *starter, err error) string {
	if !errors.Is(err, io.EOF) {
		return err.Error()
	}
	text, said := "no agent started"+st.lastWords(), string(st.complaints)
	switch code := st.status.ExitStatus(); {
	case strings.Contains(said, `unknown option "`+AgentFlag):
		return text + "; its gompi is older than this one, and " + wire.ErrOtherVersion.Error()
	case code == ExitNotFound || code == ExitNotExecutable || strings.Contains(said, s.plan.executable):
		return fmt.Sprintf("%s; gompi must be installed on every host, with mpiexec at %q", text, s.plan.executable)
	case strings.Contains(said, "Permission denied (") || strings.Contains(said, "Host key verification failed"):
		return text + "; logging in there must work without a password or a question"
	}
	return text
}

func (s *supervisor) noAnswer(st *starter) string {
	return fmt.Sprintf("no answer through %s for %v%s; the limit comes from GOMPI_NET_TIMEOUT",
		st.name, s.plan.Launcher.silence(), st.lastWords())
}

// startPiped starts an agent whose link is the starter's standard input and output.
func (s *supervisor) startPiped(b *branch) error {
	host, args := b.sites[0].Host, s.plan.agentCommand(pipedAgent)
	remote := !host.Local && s.plan.Launcher.Method == RemoteShell
	if remote {
		args = remoteCommand(s.plan.Launcher, host, args)
	}
	st, err := s.runStarter(args, os.Environ(), remote)
	if err != nil {
		return fmt.Errorf("cannot start on host %s: %v", host.Name, err) //nolint:errorlint // the exit code is not to be that of a missing program
	}
	b.starter, b.hangUp = st, func() { _, _ = st.stdin.Close(), st.stdout.Close() }
	s.after(s.plan.Launcher.silence(), func() {
		if !b.connected {
			s.lose(b, s.noAnswer(st))
		}
	})
	go func() {
		// Nothing is sent before the greeting, since a login script might read it.
		replies := bufio.NewReader(st.stdout)
		_, err := wire.ReadGreeting(replies)
		s.post(func() {
			if err != nil {
				s.afterExit(st, func() { s.lose(b, s.whyNoAgent(st, err)) })
			} else if !b.gone {
				b.link.Send(s.ticket())
				s.connect(b, replies, st.stdin)
			}
		})
	}()
	return nil
}

// remoteCommand has a remote shell run args. Only ssh is given options, and
// those come after the user's own, because ssh keeps the first value of each.
func remoteCommand(l Launcher, host Host, args []string) []string {
	command := slices.Clone(l.Command)
	if filepath.Base(command[0]) == "ssh" {
		// ssh gives up a little before we do, and then names the address that it tried.
		seconds := max(int(l.silence().Seconds()*0.9), 1)
		command = append(command, "-x", "-T", "-o", "BatchMode=yes", "-o", fmt.Sprint("ConnectTimeout=", seconds))
	}
	if host.User != "" {
		command = append(command, "-l", host.User)
	}
	text := "exec"
	for _, word := range args {
		// Outside quotes, a backslash means the same to sh, csh and fish.
		text += " '" + strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`).Replace(word) + "'"
	}
	return append(command, host.Name, text)
}

package launch

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gompi/impl/gate"
	"gompi/launch/wire"
)

// Under Slurm, one srun starts all agents and gives each the ticket on its standard
// input. Each listens, and greets with its node's name and its address. The addresses
// then travel down the tree in the plans, and every parent dials its children.

// startStep starts the agents of all sites in the branches.
func (s *supervisor) startStep(branches []*branch) error {
	awaited := map[string]*site{}
	var names []string
	for _, b := range branches {
		for i := range b.sites {
			awaited[strings.ToLower(b.sites[i].Name)], names = &b.sites[i], append(names, b.sites[i].Name)
		}
	}
	args := slices.Concat(s.plan.Launcher.Command, []string{
		fmt.Sprint("--nodes=", len(names)), fmt.Sprint("--ntasks=", len(names)), "--ntasks-per-node=1",
		"--nodelist=" + strings.Join(names, ","), "--mpi=none", "--cpu-bind=none", "--input=all", "--kill-on-bad-exit=0", "--wait=0",
	})
	if s.plan.Spawned { // the spawner's step holds the hosts
		args = append(args, "--overlap")
	}
	args = append(args, s.plan.agentCommand(listeningAgent)...)
	st, err := s.runStarter(args, srunEnviron(os.Environ()), true)
	if err != nil {
		return fmt.Errorf("%v; outside Slurm, use -launcher ssh", err) //nolint:errorlint // the exit code is not to be that of a missing program
	}
	s.step, s.stepInput = st, wire.NewLink(s.plan.Launcher.silence())
	for _, b := range branches {
		b.starter = st
	}
	s.stepInput.Send(s.ticket())
	go s.stepInput.Transmit(st.stdin)

	fail := func(hosts, why string) {
		s.report(endsNow, ExitFailure, fmt.Sprintf("cannot start on host %s: %s", hosts, why))
	}
	missing := func() string {
		const shown = 8
		late := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return awaited[strings.ToLower(name)] == nil })
		if len(late) > shown {
			late = append(late[:shown], fmt.Sprintf("and %d more", len(late)-shown))
		}
		return strings.Join(late, ", ")
	}
	s.after(s.plan.Launcher.silence(), func() {
		if len(awaited) > 0 {
			fail(missing(), s.noAnswer(st))
		}
	})
	go s.readGreetings(st, func(words []string, err error) {
		switch {
		case len(awaited) == 0 || s.ending:
		case errors.Is(err, wire.ErrOtherVersion) && len(words) > 0:
			fail(words[0], err.Error())
		case err != nil:
			s.afterExit(st, func() { fail(missing(), s.whyNoAgent(st, err)) })
		case len(words) < 2: // the agent has yet to listen
		case words[1] == cannotListen:
			fail(words[0], strings.Join(words[2:], " "))
		case awaited[strings.ToLower(words[0])] == nil:
			fail(missing(), fmt.Sprintf("srun started an agent on %.80q instead; name the hosts as Slurm does", words[0]))
		default:
			awaited[strings.ToLower(words[0])].address = words[1]
			if delete(awaited, strings.ToLower(words[0])); len(awaited) == 0 {
				for _, b := range branches {
					s.dial(b)
				}
			}
		}
	})
	return nil
}

func (s *supervisor) readGreetings(st *starter, greeted func(words []string, err error)) {
	lines := bufio.NewReaderSize(st.stdout, wire.MaxChunk)
	for {
		words, err := wire.ReadGreeting(lines)
		s.post(func() { greeted(words, err) })
		if err != nil {
			_, _ = io.Copy(io.Discard, lines) // lest srun wait for a reader
			return
		}
	}
}

// endStepInput lets go the agents that no parent has reached.
func (s *supervisor) endStepInput() {
	if s.step != nil {
		s.stepInput.Close()
		_ = s.step.stdin.Close() // perhaps for the second time
	}
}

// srunEnviron leaves out what would shape the step as if its tasks were ranks. It asks
// to share CPUs with other steps through a variable, which older Slurms ignore where they would refuse the option.
func srunEnviron(env []string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool {
		return startsWithAny(entry, "SLURM_CPU_BIND", "SLURM_CPUS_PER_TASK=", "SRUN_CPUS_PER_TASK=", "SLURM_TRES_PER_TASK=",
			"SLURM_NTASKS_PER_", "SLURM_DISTRIBUTION=", "SLURM_HOSTFILE=", "SLURM_EXACT=", "SLURM_EXCLUSIVE=",
			"SLURM_LABELIO=", "SLURM_STDINMODE=", "SLURM_STDOUTMODE=", "SLURM_STDERRMODE=", "SRUN_INPUT=", "SRUN_OUTPUT=", "SRUN_ERROR=")
	})
	return Setenv(env, "SLURM_OVERLAP=1")
}

// dial connects to a branch's agent, which is listening.
func (s *supervisor) dial(b *branch) {
	ctx, cancel := context.WithCancel(context.Background())
	b.hangUp = cancel
	options := gate.Options{Secret: s.secret, Interfaces: s.plan.Launcher.Interfaces, Timeout: s.plan.Launcher.silence()}
	go func() {
		conn, err := gate.Dial(ctx, b.sites[0].address, uint64(s.plan.here.number), options)
		s.post(func() {
			cancel()
			if err != nil {
				s.lose(b, err.Error())
				return
			}
			if b.hangUp = func() { _ = conn.Close() }; b.gone {
				b.hangUp()
			} else {
				s.connect(b, conn, conn)
			}
		})
	}()
}

// awaitParent listens until the agent's parent has connected. Meanwhile
// mpiexec's heartbeats come through srun.
func (s *supervisor) awaitParent(in io.Reader, out io.Writer, l Launcher) (*os.File, error) {
	node := os.Getenv("SLURMD_NODENAME")
	if node == "" {
		node, _ = os.Hostname() // "" if the host has no name
	}
	fmt.Fprint(out, wire.Greeting(node))
	tickets, ended, admitted := make(chan wire.Message, 1), make(chan error, 1), make(chan *os.File, 1)
	go func() {
		ended <- wire.NewLink(l.silence()).Receive(in, func(m wire.Message) {
			select {
			case tickets <- m:
			default:
			}
		})
	}()
	var ticket wire.Message
	select {
	case ticket = <-tickets:
	case err := <-ended:
		return nil, err
	}
	if err := s.takeTicket(ticket); err != nil {
		return nil, err
	}
	options := gate.Options{Secret: s.secret, Timeout: l.silence()}
	options.Interfaces, options.PortRange, _ = strings.Cut(ticket.Data, "\x00")
	listener, err := gate.Listen(options, func(conn *os.File, _ uint64) {
		select {
		case admitted <- conn:
		default:
			_ = conn.Close() // an agent has one parent
		}
	})
	if err != nil {
		fmt.Fprint(out, wire.Greeting(append([]string{node, cannotListen}, strings.Fields(err.Error())...)...))
		return nil, err
	}
	defer listener.Close()
	fmt.Fprint(out, wire.Greeting(node, listener.Address()))
	select {
	case conn := <-admitted:
		return conn, nil
	case err := <-ended:
		return nil, err
	}
}

// cannotListen stands in a greeting for the address, and is followed by the reason.
const cannotListen = "-"

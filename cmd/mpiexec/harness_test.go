package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/emulator"
	"gompi/impl/pmi"
	"gompi/launch"
)

// hangGuard is far beyond what any test needs: it measures nothing.
const hangGuard = time.Minute

// TestMain lets the test binary stand in for mpiexec and for a rank, by the name it is called.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == launch.AgentFlag {
		main()
	}
	switch filepath.Base(os.Args[0]) {
	case "mpiexec":
		main()
	case "rank":
		actAsRank(os.Args[1:])
		return
	}
	bin, err := os.MkdirTemp("", "mpiexec-test")
	must(err)
	self, err := os.Executable()
	must(err)
	must(os.Symlink(self, bin+"/mpiexec"))
	must(os.Symlink(self, bin+"/rank"))
	must(os.Setenv("PATH", bin+":"+os.Getenv("PATH")))
	fakes, err := filepath.Abs("testdata")
	must(err)
	must(os.Setenv("FAKE", fakes))
	must(os.Setenv("GORACE", "atexit_sleep_ms=0"))
	for _, name := range []string{"OMP_NUM_THREADS", "MPIEXEC_TIMEOUT", "GOMPI_HOST_CORES", "HYDRA_HOST_FILE", "SLURM_JOB_NODELIST", "SLURM_NODELIST"} {
		must(os.Unsetenv(name))
	}
	m.Run()
	must(os.RemoveAll(bin))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// actAsRank performs the steps in order.
func actAsRank(steps []string) {
	var client pmi.Client
	for _, step := range steps {
		verb, argument, _ := strings.Cut(step, "=")
		number, _ := strconv.Atoi(argument)
		switch verb {
		case "init":
			var err error
			client, err = pmi.Connect(os.Getenv)
			must(err)
		case "trade":
			job := client.Job()
			must(client.Put(fmt.Sprint("card ", job.Rank), fmt.Sprint("from ", job.Rank)))
			must(client.Fence())
			card, err := client.GetFrom((job.Rank+1)%job.Size, fmt.Sprint("card ", (job.Rank+1)%job.Size))
			must(err)
			fmt.Println(job.Rank, job.Size, job.LocalSize, job.AppNum, job.UniverseSize, card)
		case "swap":
			job := client.Job()
			must(client.Put(fmt.Sprint(job.Rank), argument))
			must(client.Fence())
			value, err := client.GetFrom((job.Rank+1)%job.Size, fmt.Sprint((job.Rank+1)%job.Size))
			must(err)
			fmt.Println(value)
			must(client.Fence())
		case "secret":
			secret, err := client.Secret()
			must(err)
			fmt.Println(secret.Text())
		case "fence":
			must(client.Fence())
		case "finalize":
			must(client.Close())
		case "abort":
			client.Abort(number, "a reason")
		case "say":
			fmt.Println(argument)
		case "pid":
			fmt.Println(os.Getpid())
		case "exit":
			os.Exit(number)
		case "die":
			must(unix.Kill(os.Getpid(), unix.SIGKILL))
		case "hang":
			time.Sleep(2 * hangGuard)
		default:
			panic(step)
		}
	}
}

// session is an mpiexec that a test has started.
type session struct {
	*exec.Cmd
	t      *testing.T
	stdout *bufio.Reader
	pipe   io.Closer
	stderr strings.Builder
}

// script prepares a shell command in an empty folder, where $M runs mpiexec.
func script(t *testing.T, text string) *session {
	emulator.Skip(t, "a shell cannot start this test binary as mpiexec")
	s := &session{Cmd: exec.Command("bash", "-c", text), t: t}
	s.Dir, s.Env, s.Stderr = t.TempDir(), append(os.Environ(), "M=mpiexec --no-drop-in"), &s.stderr
	return s
}

func (s *session) start() *session {
	pipe, err := s.StdoutPipe()
	must(err)
	s.stdout, s.pipe, s.WaitDelay = bufio.NewReader(pipe), pipe, hangGuard
	must(s.Start())
	guard := time.AfterFunc(hangGuard, func() {
		s.t.Error("the job hung")
		_, _ = s.Process.Kill(), pipe.Close()
	})
	s.t.Cleanup(func() {
		guard.Stop()
		_ = s.Process.Kill()
	})
	return s
}

func (s *session) finish() (stdout, stderr string, code int) {
	rest, _ := io.ReadAll(s.stdout)
	_ = s.Wait() // the exit code tells
	return string(rest), s.stderr.String(), s.ProcessState.ExitCode()
}

func (s *session) line() string {
	s.t.Helper()
	line, err := s.stdout.ReadString('\n')
	if err != nil {
		s.t.Fatalf("the output ended with %q: %v", line, err)
	}
	return strings.TrimSpace(line)
}

func (s *session) pids(count int) (pids []int) {
	for range count {
		pid, err := strconv.Atoi(s.line())
		must(err)
		pids = append(pids, pid)
	}
	return pids
}

// awaitState waits for each process to be in one of the states of ps(1), where X is gone.
func awaitState(t *testing.T, states string, pids ...int) {
	t.Helper()
	deadline := time.Now().Add(hangGuard / 2)
	for _, pid := range pids {
		for {
			state := "X"
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
				state = strings.Fields(string(stat))[2]
			}
			if strings.Contains(states, state) {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %d is in state %s, want one of %s", pid, state, states)
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
}

// scenario is a shell command and what must come of it.
type scenario struct {
	name, command string
	stdout        string // with its lines sorted
	code          int
	complaint     string // part of the only line on standard error; "" for none
	oneHost       bool   // it does not hold across hosts
}

// runEverywhere runs scenarios on this host, and again on a chain of pretended hosts.
func runEverywhere(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		if !s.oneHost {
			s.name, s.command = s.name+" across hosts", `M="$M -launcher fork -hosts a,b,c -n 1"; export GOMPI_LAUNCH_FANOUT=1; `+s.command
			scenarios = append(scenarios, s)
		}
	}
	runScenarios(t, scenarios)
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, want := range scenarios {
		t.Run(want.name, func(t *testing.T) {
			t.Parallel()
			stdout, stderr, code := script(t, want.command).start().finish()
			stdout = strings.Join(slices.Sorted(strings.Lines(stdout)), "")
			if stdout != want.stdout || code != want.code {
				t.Errorf("got %.300q and code %d, want %q and %d", stdout, code, want.stdout, want.code)
			}
			if !strings.Contains(stderr, want.complaint) || strings.Count(stderr, "\n") != min(len(want.complaint), 1) {
				t.Errorf("standard error is %q, want one line with %q", stderr, want.complaint)
			}
		})
	}
}

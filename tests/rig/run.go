package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// hangGuard is far beyond what any test needs: it measures nothing.
	hangGuard = 2 * time.Minute
	// grace is how long mpiexec gets to end its ranks before it is killed.
	grace = 5 * time.Second
)

// Job is one run of a program.
type Job struct {
	Ranks   int // 0 starts the program itself, without mpiexec
	Program string
	Args    []string
	Env     []string // NAME=value, added to the test's environment
	Stdin   string
	Flags   []string      // for mpiexec
	Dir     string        // the working folder; the test's if empty
	Timeout time.Duration // after which the job counts as hung; two minutes if zero
}

// Result is what a job left behind.
type Result struct {
	Stdout, Stderr string
	Code           int // the exit code, or 128 plus the signal
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\n--- stdout\n%s--- stderr\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs the job to its end. It fails the test only if the job cannot start
// or hangs; judging the result is up to the caller.
func Run(t testing.TB, job Job) Result {
	t.Helper()
	return Start(t, job).Wait()
}

// Running is a job that has been started.
type Running struct {
	t              testing.TB
	name           string
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
	hung           bool
}

// Start starts the job, for a test that acts while it runs.
func Start(t testing.TB, job Job) *Running {
	t.Helper()
	line := append([]string{job.Program}, job.Args...)
	if job.Ranks > 0 {
		mpiexec := filepath.Join(Prefix(t), "bin", "mpiexec")
		line = slices.Concat([]string{mpiexec}, job.Flags, []string{"-n", strconv.Itoa(job.Ranks)}, line)
	}
	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(job.Timeout, hangGuard))
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	r := &Running{t: t, name: fmt.Sprintf("%q with %q", line, job.Env), cmd: cmd, ended: make(chan struct{})}
	cmd.Dir, cmd.Env = job.Dir, append(os.Environ(), job.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(job.Stdin), &r.stdout, &r.stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = grace
	if err := cmd.Start(); err != nil {
		cancel()
		t.Fatalf("%q did not start: %v", line, err)
	}
	go func() {
		_ = cmd.Wait() // the status is in ProcessState
		r.hung = ctx.Err() != nil
		cancel()
		close(r.ended)
	}()
	return r
}

// Await waits until the job has printed the text, and returns its standard output so far.
func (r *Running) Await(text string) string {
	r.t.Helper()
	for ended := false; !strings.Contains(r.stdout.String(), text); {
		if ended {
			r.t.Fatalf("%s ended without printing %q: %v", r.name, text, r.Wait())
		}
		select {
		case <-r.ended:
			ended = true
		case <-time.After(10 * time.Millisecond):
		}
	}
	return r.stdout.String()
}

// Wait waits for the job's end, and fails the test if it hangs.
func (r *Running) Wait() Result {
	r.t.Helper()
	<-r.ended
	result := Result{Stdout: r.stdout.String(), Stderr: r.stderr.String(), Code: r.cmd.ProcessState.ExitCode()}
	if status, ok := r.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = 128 + int(status.Signal())
	}
	if r.hung {
		r.t.Fatalf("%s hung: %v", r.name, result)
	}
	return result
}

// output may be read while the job writes it.
type output struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.text.String()
}

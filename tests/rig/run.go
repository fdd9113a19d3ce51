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
	line := append([]string{job.Program}, job.Args...)
	if job.Ranks > 0 {
		mpiexec := filepath.Join(Prefix(t), "bin", "mpiexec")
		line = slices.Concat([]string{mpiexec}, job.Flags, []string{"-n", strconv.Itoa(job.Ranks)}, line)
	}
	limit := cmp.Or(job.Timeout, hangGuard)
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()

	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Dir, cmd.Env = job.Dir, append(os.Environ(), job.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(job.Stdin), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err := cmd.Run()
	if cmd.ProcessState == nil {
		t.Fatalf("%q did not start: %v", line, err)
	}
	result := Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		result.Code = 128 + int(status.Signal())
	}
	if ctx.Err() != nil {
		t.Fatalf("%q with %q hung for %v: %v", line, job.Env, limit, result)
	}
	return result
}

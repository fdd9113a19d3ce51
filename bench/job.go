package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// benchCores is how many cores a crowded job gets, so that it is crowded on any machine.
const benchCores = 2

// slowStart is when a peer's empty job is given up. Some take minutes to start a crowd.
const slowStart = 20 * time.Second

// command returns a job that suits the row.
func (l *library) command(ctx context.Context, r row, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, l.mpiexec(), slices.Concat(l.launchFlags(r), []string{"-n", strconv.Itoa(r.ranks), l.program}, args)...)
	cmd.Env = append(os.Environ(), l.transportFor(r).env...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// runJob measures rows in one job, and returns microseconds by row name. They
// are infinite for an empty job that was given up.
func (l *library) runJob(rows []row, budget time.Duration) (map[string]float64, error) {
	var args []string
	if !rows[0].isEmptyJob() {
		args = append(args, fmt.Sprint(budget.Seconds()))
		for _, r := range rows {
			args = append(args, r.name)
		}
	}
	limit, mayGiveUp := patience+10*budget*time.Duration(len(rows)), rows[0].isEmptyJob() && l.name != gompi
	if mayGiveUp {
		limit = slowStart
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := l.command(ctx, rows[0], args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr

	start := time.Now()
	var err error
	if rows[0].busyThreads() > benchCores {
		err = runConfined(cmd)
	} else {
		err = cmd.Run()
	}
	elapsed := time.Since(start)
	if ctx.Err() != nil && mayGiveUp {
		return map[string]float64{rows[0].name: math.Inf(1)}, nil
	} else if ctx.Err() != nil {
		err = fmt.Errorf("no end after %v", limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	if rows[0].isEmptyJob() {
		return map[string]float64{rows[0].name: float64(elapsed.Microseconds())}, nil
	}
	return parseResults(stdout.String(), rows)
}

// runConfined runs cmd on the first benchCores of the allowed cores.
func runConfined(cmd *exec.Cmd) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // cmd inherits this thread's affinity; the thread ends with the goroutine
		var allowed, chosen unix.CPUSet
		err := unix.SchedGetaffinity(0, &allowed)
		for cpu := 0; chosen.Count() < min(benchCores, allowed.Count()); cpu++ {
			if allowed.IsSet(cpu) {
				chosen.Set(cpu)
			}
		}
		if err == nil {
			err = unix.SchedSetaffinity(0, &chosen)
		}
		if err == nil {
			err = cmd.Run()
		}
		done <- err
	}()
	return <-done
}

func parseResults(output string, rows []row) (map[string]float64, error) {
	results := map[string]float64{}
	for line := range strings.Lines(output) {
		var name string
		var microseconds float64
		if _, err := fmt.Sscanf(line, "result %s %g", &name, &microseconds); err == nil {
			results[name] = microseconds
		}
	}
	for _, r := range rows {
		if !(results[r.name] > 0) {
			return nil, fmt.Errorf("no time for %s in:\n%s", r.name, output)
		}
	}
	return results, nil
}

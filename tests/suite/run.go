package suite

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// Run is one job of a program.
type Run struct {
	Ranks   int
	Env     []string
	failure *failure // nil if it must pass
	mpiexec bool     // it passes only under gompi's mpiexec
}

// Job returns the run as a job for gompi's mpiexec on this host.
func (r Run) Job(binary string) rig.Job {
	job := rig.Job{Ranks: r.Ranks, Program: binary, Env: r.Env}
	if r.failure != nil {
		job.Args = []string{r.failure.argument}
	}
	return job
}

// NeedsMpiexec reports whether the run checks what gompi's own mpiexec does.
func (r Run) NeedsMpiexec() bool { return r.mpiexec || r.failure != nil && r.failure.mpiexec }

// WithAnyCode returns the run for a launcher that picks a failed job's exit code by rules of its own.
func (r Run) WithAnyCode() Run {
	if r.failure != nil {
		f := *r.failure
		f.code, r.failure = 0, &f
	}
	return r
}

// String names the run among those of its program.
func (r Run) String() string {
	return strings.Join(slices.Concat([]string{fmt.Sprintf("n=%d", r.Ranks)}, r.Env, r.Job("").Args), ",")
}

// Check ends the test if the result is wrong, so that a hang costs one wait.
func (r Run) Check(t testing.TB, result rig.Result) {
	t.Helper()
	if err := r.Judge(result); err != nil {
		t.Fatalf("%v: %v\n%v", r, err, result)
	}
}

var verdict = regexp.MustCompile(`(?m)^ *passed +(\d+) checks$`)

// Judge says what is wrong with the result of the run, if anything.
func (r Run) Judge(result rig.Result) error {
	if r.failure != nil {
		return r.failure.judge(result)
	}
	if result.Code != 0 || result.Stderr != "" {
		return errors.New("want exit code 0 and nothing on stderr")
	}
	verdicts := verdict.FindAllStringSubmatch(result.Stdout, -1)
	if len(verdicts) != max(r.Ranks, 1) {
		return errors.New(`want the line "passed N checks" from every rank`)
	}
	for _, v := range verdicts {
		if n, err := strconv.Atoi(v[1]); err == nil && n > 0 {
			return nil
		}
	}
	return errors.New("the program checked nothing")
}

func (f failure) judge(result rig.Result) error {
	switch {
	case f.code != 0 && result.Code != f.code:
		return fmt.Errorf("want exit code %d", f.code)
	case result.Code == 0:
		return errors.New("want the job to fail")
	case strings.Contains(result.Stderr, "goroutine "):
		return errors.New("a Go traceback reached the user")
	}
	for line := range strings.Lines(result.Stderr) {
		if !slices.ContainsFunc(f.texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return nil
		}
	}
	return fmt.Errorf("want a line on stderr with all of %q", f.texts)
}

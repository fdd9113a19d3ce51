package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// language is a folder of test programs.
type language struct {
	folder   string
	patterns []string
	compile  func(t testing.TB, source string, flags ...string) string
	required func() []string // the symbols that its programs must call between them
}

func TestC(t *testing.T) {
	language{"c", []string{"*.c"}, rig.CompileC, supportedInC}.test(t)
}

func TestFortran(t *testing.T) {
	language{"fortran", []string{"*.f", "*.f90"}, rig.CompileFortran, supportedInFortran}.test(t)
}

func (l language) test(t *testing.T) {
	programs := l.programs(t)
	var record coverage
	// This runs once the parallel subtests have ended.
	t.Cleanup(func() {
		if record.finished < len(programs) {
			t.Log("coverage is judged only when every program has run and passed")
		} else if missing := record.missing(l.required()); len(missing) > 0 {
			t.Errorf("%d supported functions are called by no program in tests/%s:\n%s",
				len(missing), l.folder, strings.Join(missing, " "))
		}
	})
	for _, p := range programs {
		t.Run(filepath.Base(p.source), func(t *testing.T) {
			if p.noPeers && rig.IsPeer(t) {
				t.Skip("this program checks what only gompi promises")
			}
			if !p.alone {
				t.Parallel()
			}
			var called []string
			for _, build := range append([][]string{nil}, p.builds...) {
				binary := l.compile(t, p.source, slices.Concat(p.flags, build, []string{lazyBinding})...)
				for _, r := range p.runs(build) {
					called = append(called, r.do(t, binary)...)
				}
			}
			if p.noCoverage {
				called = nil
			}
			if !t.Failed() {
				record.add(called)
			}
		})
	}
}

type program struct {
	source string
	directives
}

func (l language) programs(t *testing.T) []program {
	var programs []program
	for _, pattern := range l.patterns {
		sources, err := filepath.Glob(filepath.Join(l.folder, pattern))
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range sources {
			text, err := os.ReadFile(source)
			if err != nil {
				t.Fatal(err)
			}
			d, err := parseDirectives(string(text))
			if err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			companion := strings.TrimSuffix(source, filepath.Ext(source)) + ".c"
			if _, err := os.Stat(companion); err == nil && companion != source {
				d.flags = append(d.flags, companion)
			}
			programs = append(programs, program{source, d})
		}
	}
	return programs
}

// run is one job of a program.
type run struct {
	build   []string
	ranks   int
	env     []string
	failure *failure // nil if it must pass
}

func (p program) runs(build []string) []run {
	lanes := []string{"GOMPI_FAST_LANE=1", "GOMPI_FAST_LANE=0"}
	if p.alone {
		lanes = lanes[:1]
	}
	var runs []run
	for _, lane := range lanes {
		for _, env := range append([][]string{nil}, p.envs...) {
			for _, ranks := range p.ranks {
				r := run{build: build, ranks: ranks, env: append([]string{lane}, env...)}
				if !p.onlyFails {
					runs = append(runs, r)
				}
				for _, f := range p.failures {
					r.failure = &f
					runs = append(runs, r)
				}
			}
		}
	}
	return runs
}

// do runs the job and returns the MPI symbols that the program called. The
// first failure ends the program's test, so that a hang costs one wait.
func (r run) do(t *testing.T, binary string) []string {
	t.Helper()
	job := rig.Job{Ranks: r.ranks, Program: binary, Env: r.env}
	if r.failure != nil {
		job.Args = []string{r.failure.argument}
	}
	result, called := runTraced(t, job)
	if err := r.judge(result); err != nil {
		t.Fatalf("build %q, %d ranks, environment %q, arguments %q: %v\n%v", r.build, r.ranks, r.env, job.Args, err, result)
	}
	return called
}

var verdict = regexp.MustCompile(`(?m)^ *passed +(\d+) checks$`)

func (r run) judge(result rig.Result) error {
	if r.failure != nil {
		return r.failure.judge(result)
	}
	if result.Code != 0 || result.Stderr != "" {
		return errors.New("want exit code 0 and nothing on stderr")
	}
	verdicts := verdict.FindAllStringSubmatch(result.Stdout, -1)
	if len(verdicts) != max(r.ranks, 1) {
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

func TestJudge(t *testing.T) {
	const both = "passed 3 checks\npassed 0 checks\n"
	passes := run{ranks: 2}
	fails := run{ranks: 2, failure: &failure{texts: []string{"MPI_Send", "dest"}}}
	aborts := run{ranks: 2, failure: &failure{code: 7, texts: []string{"MPI_Abort"}}}
	for _, c := range []struct {
		run    run
		result rig.Result
		good   bool
	}{
		{passes, rig.Result{Stdout: both}, true},
		{passes, rig.Result{Stdout: both, Code: 1}, false},
		{passes, rig.Result{Stdout: both, Stderr: "warning\n"}, false},
		{passes, rig.Result{Stdout: "passed 3 checks\n"}, false},
		{passes, rig.Result{Stdout: "passed 0 checks\npassed 0 checks\n"}, false},
		{fails, rig.Result{Stderr: "first\nMPI_Send: dest\n", Code: 6}, true},
		{fails, rig.Result{Stderr: "MPI_Send: dest\n"}, false},
		{fails, rig.Result{Stderr: "MPI_Send: tag\ndest\n", Code: 6}, false},
		{fails, rig.Result{Stderr: "MPI_Send: dest\ngoroutine 1 [running]:\n", Code: 2}, false},
		{aborts, rig.Result{Stderr: "MPI_Abort\n", Code: 7}, true},
		{aborts, rig.Result{Stderr: "MPI_Abort\n", Code: 1}, false},
	} {
		if err := c.run.judge(c.result); (err == nil) != c.good {
			t.Errorf("%v\nwas judged %v, want good = %v", c.result, err, c.good)
		}
	}
}

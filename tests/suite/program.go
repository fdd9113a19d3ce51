// Package suite reads the programs of tests/c and tests/fortran, lists the runs
// that their directives ask for, and judges the results.
package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// Program is a source file that checks its own results.
type Program struct {
	source string
	directives
}

// C returns the programs of tests/c.
func C(t testing.TB) []Program { return load(t, "c", "*.c") }

// Fortran returns the programs of tests/fortran.
func Fortran(t testing.TB) []Program { return load(t, "fortran", "*.f", "*.f90") }

func load(t testing.TB, folder string, patterns ...string) []Program {
	var programs []Program
	for _, pattern := range patterns {
		folder := filepath.Join(rig.Root(), "tests", folder)
		names, err := fs.Glob(os.DirFS(folder), pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range names {
			source := filepath.Join(folder, name)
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
			programs = append(programs, Program{source, d})
		}
	}
	if len(programs) == 0 {
		t.Fatalf("tests/%s holds no programs", folder)
	}
	return programs
}

// Name returns the name of the source file.
func (p Program) Name() string { return filepath.Base(p.source) }

// Alone reports whether the program is too heavy to run beside others.
func (p Program) Alone() bool { return p.alone }

// CountsForCoverage reports whether its calls count as tests of those functions.
func (p Program) CountsForCoverage() bool { return !p.noCoverage }

// NeedsGompi reports whether it checks what only gompi promises.
func (p Program) NeedsGompi() bool { return p.noPeers }

// NeedsOneHost reports whether its ranks must share a host.
func (p Program) NeedsOneHost() bool { return p.oneHost }

// NeedsSharedMemory reports whether it checks that channel itself.
func (p Program) NeedsSharedMemory() bool { return p.shm }

// NeedsMPICHsABI reports whether it is all about what the standard ABI lacks.
func (p Program) NeedsMPICHsABI() bool { return p.mpichABI }

// Builds returns the extra flags of each build. The first has none.
func (p Program) Builds() [][]string { return append([][]string{nil}, p.builds...) }

// Compile builds the program with these extra flags.
func (p Program) Compile(t testing.TB, flags ...string) string {
	t.Helper()
	compile := rig.CompileFortran
	if filepath.Ext(p.source) == ".c" {
		compile = rig.CompileC
	}
	return compile(t, p.source, slices.Concat(p.flags, flags)...)
}

// Runs returns every run of a build. A heavy program's are made once, with the
// fast lane as the environment has it.
func (p Program) Runs() []Run {
	if p.alone {
		return p.runs(p.ranks)
	}
	return append(p.runs(p.ranks, "GOMPI_FAST_LANE=1"), p.runs(p.ranks, "GOMPI_FAST_LANE=0")...)
}

// CheapestRun returns the first run with the fewest ranks that can still talk to another, and 8 at most.
// A long program does only a share of its rounds.
func (p Program) CheapestRun() Run {
	ranks := min(slices.Max(p.ranks), 8)
	for _, n := range p.ranks {
		if n >= 2 {
			ranks = min(ranks, n)
		}
	}
	run := p.runs([]int{ranks})[0]
	if len(p.repeats) > 0 {
		run.Env = p.repeats[0].Env
	}
	return run
}

// Repeats returns the runs to make on another channel or across hosts: those
// that the program lists, or else those with the most ranks. env is added to each.
func (p Program) Repeats(env ...string) []Run {
	if p.repeats == nil {
		return p.runs([]int{slices.Max(p.ranks)}, env...)
	}
	runs := slices.Clone(p.repeats)
	for i := range runs {
		runs[i].Env = slices.Concat(env, runs[i].Env)
	}
	return runs
}

func (p Program) runs(counts []int, common ...string) []Run {
	var runs []Run
	for _, env := range append([][]string{nil}, p.envs...) {
		for _, ranks := range counts {
			r := Run{Ranks: ranks, Env: slices.Concat(common, env)}
			if !p.onlyFails {
				runs = append(runs, r)
			}
			for _, f := range p.failures {
				r.failure = &f
				runs = append(runs, r)
			}
		}
	}
	return runs
}

package tests

import (
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

// channel is a way for ranks to talk other than the default, shared memory.
type channel struct {
	name   string
	env    []string // what it needs besides GOMPI_CHANNEL
	notice string   // marks the line that its injected faults may put on stderr
}

// channels are those over which tests/c runs once more.
var channels = []channel{
	{name: "tcp"},
	{name: "unix"},
	{name: "ib", env: []string{"GOMPI_IB_PROVIDER=soft", "GOMPI_IB_SOFT_FAULTS=not-ready=101,scramble,refuse-registration=5"}, notice: "so it is copied"},
}

func TestC(t *testing.T) {
	testPrograms(t, suite.C(t), supportedInC(), channels)
}

func TestFortran(t *testing.T) {
	testPrograms(t, suite.Fortran(t), supportedInFortran(), nil)
}

// testPrograms runs the programs, which between them must call the required symbols.
func testPrograms(t *testing.T, programs []suite.Program, required []string, channels []channel) {
	var record coverage
	// This runs once the parallel subtests have ended.
	t.Cleanup(func() {
		if record.finished < len(programs) {
			t.Log("coverage is judged only when every program has run and passed")
		} else if missing := record.missing(required); len(missing) > 0 {
			t.Errorf("%d supported functions are called by no program:\n%s", len(missing), strings.Join(missing, " "))
		}
	})
	for _, p := range programs {
		t.Run(p.Name(), func(t *testing.T) {
			if p.NeedsGompi() && rig.IsPeer(t) {
				t.Skip("this program checks what only gompi promises")
			}
			if !p.Alone() {
				t.Parallel()
			}
			binary := p.Compile(t, lazyBinding)
			t.Run("default", func(t *testing.T) { record.add(runEveryBuild(t, p, binary)) })
			for _, c := range channels {
				t.Run(c.name, func(t *testing.T) { c.run(t, p, binary) })
			}
		})
	}
}

// runEveryBuild returns the MPI symbols that the program has tested.
func runEveryBuild(t *testing.T, p suite.Program, binary string) (called []string) {
	for _, build := range p.Builds() {
		if build != nil {
			t.Logf("built with %q", build)
			binary = p.Compile(t, slices.Concat(build, []string{lazyBinding})...)
		}
		for _, r := range p.Runs() {
			result, symbols := runTraced(t, r.Job(binary))
			r.Check(t, result)
			if p.CountsForCoverage() {
				called = append(called, symbols...)
			}
		}
	}
	return called
}

func (c channel) environment() []string {
	return append([]string{"GOMPI_CHANNEL=" + c.name}, c.env...)
}

func (c channel) run(t *testing.T, p suite.Program, binary string) {
	if rig.IsPeer(t) || p.NeedsSharedMemory() {
		t.Skip("it needs gompi, and a program that takes any channel")
	}
	for _, r := range p.Repeats(c.environment()...) {
		result := rig.Run(t, r.Job(binary))
		result.Stderr = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(result.Stderr)), c.isNotice), "")
		r.Check(t, result)
	}
}

func (c channel) isNotice(line string) bool {
	return c.notice != "" && strings.Contains(line, c.notice)
}

// A run over a channel would pass as well if the setting were ignored.
func TestChannelsCarryTheTraffic(t *testing.T) {
	if rig.IsPeer(t) {
		t.Skip("channels are gompi's")
	}
	binary := rig.CompileC(t, "c/ordering.c")
	for _, c := range channels {
		result := rig.Run(t, rig.Job{Ranks: 2, Program: binary, Env: append(c.environment(), "GOMPI_STATS=1")})
		if result.Code != 0 || strings.Count(result.Stderr, ": "+c.name+": sent ") != 2 || strings.Contains(result.Stderr, ": shm: ") {
			t.Errorf("want both ranks to have used only %s: %v", c.name, result)
		}
	}
}

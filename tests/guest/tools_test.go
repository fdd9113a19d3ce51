package guest

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func requireTool(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skipf("%s is not installed", name)
	}
}

func shared(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(rig.Prefix(t), "share", "gompi", name)
}

func TestAddressSanitizer(t *testing.T) {
	runAll(t, rig.CompileC(t, source(t, "c", "tools.c"), "-g", "-fsanitize=address"), []scenario{
		{name: "correct"},
		{name: "correct", ranks: 2},
		{name: "correct", ranks: 2, env: []string{"GOMPI_CHANNEL=tcp"}},
		{name: "overruns", ranks: 2, code: 1, stderr: "in overruns"},
		{name: "leaks", ranks: 2, code: 1, stderr: "in leaks"},
	})
}

// gdb returns the arguments with which gdb runs the commands on a scenario of the program.
func gdb(program, scenario string, commands ...string) []string {
	args := []string{"-nx", "-batch", "-iex", "set debuginfod enabled off", "-iex", "set print thread-events off"}
	for _, command := range commands {
		args = append(args, "-ex", command)
	}
	return append(args, "--args", program, scenario)
}

func TestGDB(t *testing.T) {
	requireTool(t, "gdb")
	program := rig.CompileC(t, source(t, "c", "tools.c"), "-g")

	t.Run("steps over calls without a warning or a signal", func(t *testing.T) {
		args := gdb(program, "correct", "tbreak correct", "run", "next 3", "print size", "continue")
		got := rig.Run(t, rig.Job{Ranks: 2, Program: "gdb", Args: args})
		// A container may forbid gdb to turn that off.
		noise := regexp.MustCompile(`(?m)^warning: Error disabling address space randomization.*\n`).ReplaceAllString(got.Stderr, "")
		for _, want := range []string{"$1 = 2\n", "passed", "exited normally"} {
			if got.Code != 0 || noise != "" || strings.Count(got.Stdout, want) != 2 {
				t.Fatalf("want %q from each rank and nothing on stderr, got %v", want, got)
			}
		}
	})

	t.Run("traces a fault in Go back to the program", func(t *testing.T) {
		if runtime.GOARCH != "amd64" {
			t.Skip("gdb.py knows only x86-64")
		}
		args := gdb(program, "passes_bad_buffer", "source "+shared(t, "gdb.py"), "run", "backtrace")
		got := rig.Run(t, rig.Job{Program: "gdb", Args: args})
		want := regexp.MustCompile(`(?s)SIGSEGV.*gompi/impl/op.*MPI_Reduce_local .* passes_bad_buffer .* main \(argc=2,`)
		if !want.MatchString(got.Stdout) {
			t.Errorf("want a backtrace like %s, got %v", want, got)
		}
	})
}

func TestValgrind(t *testing.T) {
	requireTool(t, "valgrind")
	program := rig.CompileC(t, source(t, "c", "tools.c"), "-g")
	memcheck := func(ranks int, scenario string) rig.Result {
		return rig.Run(t, rig.Job{Ranks: ranks, Program: "valgrind", Env: []string{"GOMPI_SINGLE_COPY=0"}, Args: []string{
			"-q", "--read-inline-info=no", "--leak-check=full", "--error-exitcode=9",
			"--suppressions=" + shared(t, "valgrind.supp"), program, scenario,
		}})
	}
	if got := memcheck(2, "correct"); got.Code != 0 || strings.Count(got.Stdout, "passed") != 2 {
		t.Errorf("want no error in a correct program, got %v", got)
	}
	got := memcheck(0, "reads_unset")
	if got.Code != 9 || strings.Count(got.Stderr, " at 0x") != 1 || !strings.Contains(got.Stderr, "reads_unset (tools.c:") {
		t.Errorf("want one error, in reads_unset, got %v", got)
	}
}

package guest

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"gompi/tests/rig"
)

// A scenario is one run of a program, and how it must end.
type scenario struct {
	name   string
	ranks  int // 0 runs it without mpiexec
	env    []string
	code   int    // -1 is any failure
	stderr string // a part of it; if this is empty and code is 0, so must stderr be
}

func killedBy(signal syscall.Signal) int { return 128 + int(signal) }

// goSettings would each show, or break the library, if its runtime obeyed them.
var goSettings = []string{"GOMAXPROCS=128", "GOGC=1", "GOMEMLIMIT=nonsense", "GODEBUG=asyncpreemptoff=0,gcshrinkstackoff=0,gctrace=1"}

var cPrograms = map[string][]scenario{
	"signals.c": {
		{name: "large_frames", ranks: 2},
		{name: "dispositions_stay"},
		{name: "dispositions_stay", env: []string{"GOMPI_BACKTRACE=0"}},
		{name: "signal_stack_stays"},
		{name: "masks_stay"},
		{name: "sigwait_gets_all"},
		{name: "sleeps_are_whole", env: goSettings},
		{name: "nested_call", ranks: 2, stderr: "fail in a signal handler"},
		{name: "watchdog", ranks: 3, code: 37, stderr: "gompi: rank 2: called MPI_Abort with code 37"},
		{name: "watchdog", code: 37, stderr: "gompi: rank 0: called MPI_Abort with code 37"},
		{name: "broken_pipe", code: killedBy(syscall.SIGPIPE)},
		{name: "ignored_broken_pipe"},
	},
	"crashes.c": {
		{name: "own_fault", code: killedBy(syscall.SIGSEGV)},
		{name: "own_abort", code: killedBy(syscall.SIGABRT)},
		{name: "bad_buffer", code: killedBy(syscall.SIGSEGV)},
		{name: "handled_bad_buffer", ranks: 2, code: 50 + int(syscall.SIGSEGV), stderr: "called MPI_Abort"},
		{name: "repaired_buffer"},
	},
	"process.c": {
		{name: "children", ranks: 2, stderr: "fail in a forked child"},
		{name: "fork_before_init", ranks: 2},
		{name: "late_setenv", code: -1, stderr: "plenty"},
		{name: "open_file_limit_stays"},
		{name: "too_little_address_space", code: 1, stderr: "the limit is 500000 KiB; raise `ulimit -v`"},
		{name: "enough_address_space", ranks: 2},
	},
	"threads.c": {
		{name: "few_threads", env: goSettings},
		{name: "quiet_between_calls"},
		{name: "many_waiters", ranks: 2, env: []string{"GOMAXPROCS=1"}},
	},
	"floats.c": {
		{name: "rounding"},
		{name: "bookkeeping_never_traps"},
		{name: "overflow_traps"},
		{name: "allreduce_traps_on_return", ranks: 2},
		{name: "callbacks_keep_traps"},
	},
	"callbacks.c": {
		{name: "error_handler_jumps", ranks: 2},
		{name: "operation_jumps"},
		{name: "sentinels", ranks: 2},
	},
}

func source(t *testing.T, language, name string) string {
	t.Helper()
	if rig.IsPeer(t) {
		t.Skip("only gompi has a runtime to hide")
	}
	return filepath.Join(rig.Root(), "tests", language, "guest", name)
}

func (s scenario) check(t *testing.T, program string, args ...string) {
	t.Helper()
	got := rig.Run(t, rig.Job{Ranks: s.ranks, Program: program, Args: args, Env: s.env})
	switch {
	case got.Code != s.code && (s.code != -1 || got.Code == 0):
		t.Errorf("want exit code %d, got %v", s.code, got)
	case s.code == 0 && strings.Count(got.Stdout, "passed") != max(s.ranks, 1):
		t.Errorf("not every rank passed: %v", got)
	case !strings.Contains(got.Stderr, s.stderr), s.code == 0 && s.stderr == "" && got.Stderr != "":
		t.Errorf("want %q on stderr, got %v", s.stderr, got)
	case strings.Contains(got.Stderr, "goroutine "):
		t.Errorf("a Go traceback: %v", got)
	}
}

func runAll(t *testing.T, program string, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(fmt.Sprintf("%s-%d", s.name, s.ranks), func(t *testing.T) { s.check(t, program, s.name) })
	}
}

func TestC(t *testing.T) {
	for name, scenarios := range cPrograms {
		t.Run(name, func(t *testing.T) { runAll(t, rig.CompileC(t, source(t, "c", name)), scenarios) })
	}
}

func TestFortran(t *testing.T) {
	scenarios := []scenario{{name: "sentinels", ranks: 2}}
	if runtime.GOARCH == "amd64" { // many arm64 processors cannot trap
		scenarios = append(scenarios, scenario{name: "overflow", code: killedBy(syscall.SIGFPE), stderr: "Program received signal SIGFPE"})
	}
	program := rig.CompileFortran(t, source(t, "fortran", "guest.f90"), "-fbacktrace", "-ffpe-trap=invalid,zero,overflow,underflow")
	runAll(t, program, scenarios)
}

func TestErrorHandlerThrows(t *testing.T) {
	scenario{ranks: 2}.check(t, rig.CompileC(t, source(t, "c", "throw.cc"), "-lstdc++"))
}

func TestReloadUnderOtherNames(t *testing.T) {
	program := rig.CompileC(t, source(t, "c", "reload.c"), "-Wl,--as-needed", "-ldl")
	lib := filepath.Join(rig.Prefix(t), "lib")
	scenario{ranks: 2}.check(t, program, filepath.Join(lib, "libgompi.so"),
		filepath.Join(lib, "gompi/mpich/libmpi.so.12"), filepath.Join(lib, "gompi/mpich/libmpich.so.12"))
}

package guest

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// buildProfiler returns a shared library that wraps every C function of libgompi.so.
func buildProfiler(t *testing.T) string {
	t.Helper()
	profiler := source(t, "c", "profiler.c")
	library, err := elf.Open(filepath.Join(rig.Prefix(t), "lib", "libgompi.so"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = library.Close() }() // it was only read
	symbols, err := library.DynamicSymbols()
	if err != nil {
		t.Fatal(err)
	}
	var list strings.Builder
	twin := regexp.MustCompile(`^PMPIX?_[A-Z].*[a-z]`)
	for _, symbol := range symbols {
		if twin.MatchString(symbol.Name) {
			fmt.Fprintf(&list, "WRAP(%s)\n", symbol.Name[1:])
		}
	}
	folder := t.TempDir()
	if err = os.WriteFile(filepath.Join(folder, "functions.inc"), []byte(list.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	return rig.CompileC(t, profiler, "-shared", "-fPIC", "-I", folder)
}

// callsIn returns the line that the profiler should print for a program without branches.
func callsIn(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	line := "saw"
	for _, call := range regexp.MustCompile(`(MPI_[A-Z][a-z_]+)\(`).FindAllSubmatch(text, -1) {
		line += " " + string(call[1])
	}
	return line + "\n"
}

func TestProfilerSeesEachCallOnce(t *testing.T) {
	profiler := buildProfiler(t)
	for file, compile := range map[string]func(testing.TB, string, ...string) string{
		source(t, "c", "profiled.c"):         rig.CompileC,
		source(t, "fortran", "profiled.f90"): rig.CompileFortran,
	} {
		plain := compile(t, file)
		// A Fortran program names none of the C functions, so the linker would drop the profiler.
		linked := compile(t, file, "-Wl,--no-as-needed", profiler)
		for name, job := range map[string]rig.Job{
			"linked":                 {Program: linked},
			"preloaded":              {Program: plain, Env: []string{"LD_PRELOAD=" + profiler}},
			"preloaded without lane": {Program: plain, Env: []string{"LD_PRELOAD=" + profiler, "GOMPI_FAST_LANE=0"}},
		} {
			t.Run(filepath.Base(file)+"/"+name, func(t *testing.T) {
				job.Ranks, job.Dir = 2, t.TempDir()
				want := rig.Result{Stdout: strings.Repeat(callsIn(t, file), job.Ranks)}
				if got := rig.Run(t, job); got != want {
					t.Errorf("want %v\ngot %v", want, got)
				}
			})
		}
	}
}

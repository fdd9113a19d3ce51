// Package launch_test runs real MPI programs under mpiexec, under Hydra and alone.
package launch_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func source() string { return filepath.Join(rig.Root(), "tests", "launch", "testdata", "ending.c") }

func TestEndings(t *testing.T) {
	program := rig.CompileC(t, source())
	for _, c := range []struct {
		ending         string
		ranks, code    int
		stdout, stderr string
	}{
		{"finalize", 0, 0, "rank 0 of 1", ""},
		{"abort", 0, 42, "rank 0 of 1", ""},
		{"finalize", 3, 0, "rank 2 of 3", ""},
		{"abort", 3, 42, "rank 2 of 3", "mpiexec: rank 2 aborted"},
		{"crash", 3, 139, "rank 2 of 3", "mpiexec: rank 2 was killed by signal 11"},
		{"return", 3, 1, "rank 2 of 3", "mpiexec: rank 2 exited without calling MPI_Finalize"},
	} {
		got := rig.Run(t, rig.Job{Ranks: c.ranks, Program: program, Args: []string{c.ending}})
		if got.Code != c.code || got.Stdout != c.stdout || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestMistypedSettingIsReportedOnce(t *testing.T) {
	got := rig.Run(t, rig.Job{Ranks: 3, Program: rig.CompileC(t, source()), Args: []string{"finalize"}, Env: []string{"GOMPI_HOST_CORE=1"}})
	if got.Code != 0 || strings.Count(got.Stderr, "GOMPI_HOST_CORES") != 1 {
		t.Error(got)
	}
}

func TestWithMPICH(t *testing.T) {
	if _, err := exec.LookPath("mpicc.mpich"); err != nil {
		t.Skip("needs the packages mpich and libmpich-dev")
	}
	theirs := filepath.Join(t.TempDir(), "ending")
	if built := rig.Run(t, rig.Job{Program: "mpicc.mpich", Args: []string{source(), "-o", theirs}}); built.Code != 0 {
		t.Fatal(built)
	}
	for name, job := range map[string]rig.Job{
		"MPICH under our mpiexec": {Ranks: 2, Flags: []string{"--no-drop-in"}, Program: theirs, Args: []string{"finalize"}},
		"gompi under Hydra":       {Program: "mpiexec.mpich", Args: []string{"-n", "2", rig.CompileC(t, source()), "finalize"}},
	} {
		if got := rig.Run(t, job); got.Code != 0 || got.Stdout != "rank 1 of 2" {
			t.Errorf("%s: %v", name, got)
		}
	}
}

// The last rank is at the bottom of a chain of agents, and the others find it gone over TCP.
func TestEndingsAcrossHosts(t *testing.T) {
	program := rig.CompileC(t, source())
	for _, c := range []struct {
		ending string
		code   int
		stderr string
	}{
		{"finalize", 0, ""},
		{"abort", 42, "mpiexec: rank 3 aborted the job with code 42 (on host c)"},
		{"crash", 139, "mpiexec: rank 3 was killed by signal 11"},
		{"return", 1, "mpiexec: rank 3 exited without calling MPI_Finalize (on host c)"},
	} {
		got := rig.Run(t, rig.Job{Ranks: 4, Flags: []string{"-launcher", "fork", "-hosts", "a:2,b,c"},
			Env: []string{"GOMPI_LAUNCH_FANOUT=1"}, Program: program, Args: []string{c.ending}})
		if got.Code != c.code || got.Stdout != "rank 3 of 4" || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

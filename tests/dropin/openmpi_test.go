package dropin

import (
	"os"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestOpenMPIProgramIsStopped(t *testing.T) {
	openMPI := debianFile(t, "libmpi.so.40")
	plain, host := build(t, "gcc", "testdata/idle.c", "-Wl,--no-as-needed", openMPI), build(t, "gcc", "testdata/host.c", "-ldl")
	plugin := build(t, "gcc", "-shared", "-fPIC", "testdata/idle.c", "-Wl,--no-as-needed", openMPI)
	bareName := t.TempDir() + "/libmpi.so"
	if err := os.Symlink(openMPI, bareName); err != nil {
		t.Fatal(err)
	}
	absent := build(t, "gcc", "-shared", "-fPIC", "-xc", "/dev/null", "-Wl,-soname,libmpi.so.20")
	for name, line := range map[string][]string{
		"plain":             {plain},
		"from a script":     {"sh", "-c", `"$0"; true`, plain},
		"dlopen":            {host, plugin},
		"dlopen of any MPI": {host, bareName, plugin},
		"not installed":     {build(t, "gcc", "testdata/idle.c", "-Wl,--no-as-needed", absent)},
	} {
		t.Run(name, func(t *testing.T) {
			for _, job := range []rig.Job{{Ranks: 3, Program: line[0], Args: line[1:]}, underGompiRun(t, line...)} {
				got := rig.Run(t, job)
				hidden := job.Ranks == 0 && line[0] == "sh" // the script's exit code is its own
				if got.Code != 1 && !hidden || got.Stdout != "" || strings.Count(got.Stderr, "\n") != 1 ||
					!strings.Contains(got.Stderr, "built against Open MPI (libmpi.so.") || !strings.Contains(got.Stderr, "rebuild it") {
					t.Errorf("%s %q: want one line and code 1, got %v", job.Program, job.Args, got)
				}
			}
		})
	}
}

func TestOpenMPIIsLeftAlone(t *testing.T) {
	program := build(t, "gcc", "testdata/idle.c", "-Wl,--no-as-needed", debianFile(t, "libmpi.so.40"))
	for want, jobs := range map[string][]rig.Job{
		"started": {
			{Ranks: 1, Program: program, Flags: []string{"--no-drop-in"}},
			{Ranks: 1, Program: "env", Args: []string{"PMIX_RANK=0", program}}, // as under an inner mpirun
		},
		"libmpi.so.40 => /": {underGompiRun(t, "ldd", program)},
	} {
		for _, job := range jobs {
			if got := rig.Run(t, job); got.Code != 0 || !strings.Contains(got.Stdout, want) {
				t.Errorf("%s %q: want %q, got %v", job.Program, job.Args, want, got)
			}
		}
	}
}

package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// job is testdata/ring.c with a folder of its own.
type job struct {
	t       *testing.T
	program string
	folder  string
	ranks   int
	env     []string
}

// eachCase compiles the program once for all cases.
func eachCase(t *testing.T, cases map[string]func(t *testing.T, j *job)) {
	t.Helper()
	program := rig.CompileC(t, "testdata/ring.c", "-O1", "-Wno-stringop-overflow")
	for name, body := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			body(t, &job{t: t, program: program, folder: filepath.Join(t.TempDir(), "saved"), ranks: 3})
		})
	}
}

// start takes mpiexec's options and the program's arguments, each with spaces between.
func (j *job) start(flags, args string) *rig.Running {
	j.t.Helper()
	return rig.Start(j.t, rig.Job{
		Ranks: j.ranks, Program: j.program, Args: strings.Fields(args), Env: j.env,
		Flags: append([]string{"--checkpoint-dir", j.folder}, strings.Fields(flags)...),
	})
}

func (j *job) run(flags, args string) rig.Result {
	j.t.Helper()
	return j.start(flags, args).Wait()
}

var resultLine = regexp.MustCompile(`result \w+\n`)

// undisturbed returns the last line of a run without checkpoints.
func (j *job) undisturbed(args string) string {
	j.t.Helper()
	got := rig.Run(j.t, rig.Job{Ranks: j.ranks, Program: j.program, Args: strings.Fields(args)})
	want(j.t, got, 0, "result ")
	return resultLine.FindString(got.Stdout)
}

// resume restarts the job, and wants it to go on quietly from a step to the right result.
func (j *job) resume(step int, args string) {
	j.t.Helper()
	got := j.run("--restart", args)
	if expected := fmt.Sprintf("resumed after step %d\n", step) + j.undisturbed(args); got != (rig.Result{Stdout: expected}) {
		j.t.Errorf("want %q, got %v", expected, got)
	}
}

func (j *job) wantFolders(names ...string) {
	j.t.Helper()
	entries, _ := os.ReadDir(j.folder) // a missing folder holds nothing
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, names) {
		j.t.Errorf("the folder holds %q, want %q", got, names)
	}
}

func (j *job) damage(file string) {
	j.t.Helper()
	path := filepath.Join(j.folder, file)
	data, err := os.ReadFile(path)
	if err == nil {
		data[len(data)/2]++
		err = os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		j.t.Fatal(err)
	}
}

func gompi(t *testing.T, args ...string) rig.Result {
	t.Helper()
	return rig.Run(t, rig.Job{Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Args: append([]string{"checkpoint"}, args...)})
}

// want looks for the texts in both streams. One that starts with ! must be absent.
func want(t *testing.T, got rig.Result, code int, texts ...string) {
	t.Helper()
	if got.Code != code {
		t.Errorf("want exit code %d, got %v", code, got)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(got.Stdout+got.Stderr, text) == absent {
			t.Errorf("want %q to be absent: %v, got %v", text, absent, got)
		}
	}
}

type process struct{ pid, parent int }

// waiting returns the job's processes by rank, once all are at the step where they wait.
func (j *job) waiting(running *rig.Running) []process {
	j.t.Helper()
	running.Await("waiting\n")
	processes := make([]process, j.ranks)
	for rank := range processes {
		start := fmt.Sprintf("rank %d has pid ", rank)
		_, line, _ := strings.Cut(running.Await(start), start)
		if _, err := fmt.Sscanf(line, "%d and parent %d\n", &processes[rank].pid, &processes[rank].parent); err != nil {
			j.t.Fatalf("%q: %v", line, err)
		}
	}
	return processes
}

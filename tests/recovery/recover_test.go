package recovery_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func holdsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func TestEndings(t *testing.T) {
	program, secondStep := compile(t, "faulty"), kills(death{1, 0, 2, 0})
	for _, c := range []struct {
		mode   string
		env    []string
		code   int // any failure if negative
		lives  int // of rank 1, if that matters
		stderr []string
	}{
		{"plain", []string{secondStep}, 0, 2, []string{"rank 1, life 0, step 1\n", "rank 1, life 1, step 2\n"}},
		{"data", []string{secondStep}, 1, 2, []string{"rank 1: the replay has diverged", "rank 0 a message with tag 0, whose data"}},
		{"data", []string{secondStep, "GOMPI_REPLAY_CHECK=envelopes"}, 0, 2, nil},
		{"tag", []string{secondStep, "GOMPI_REPLAY_CHECK=envelopes"}, 1, 2, []string{"diverged", "with tag 1, whose length, tag"}},
		{"skip", []string{secondStep}, 1, 2, []string{"diverged", "waits for a message", "before it sent a message to rank 0"}},
		{"crash", []string{kills()}, 139, 6, []string{"rank 1 was killed by signal 11", "keeps dying"}},
		{"exit", []string{kills()}, 5, 1, []string{"rank 1 exited with code 5"}},
		{"late", []string{kills()}, 137, 1, []string{"after MPI_Finalize"}},
		{"threads", nil, -1, 0, []string{"MPI_THREAD_MULTIPLE cannot be used with --recover"}},
		{"window", nil, -1, 0, []string{"MPI_Win_create", "one-sided communication cannot be used with --recover"}},
		{"file", nil, -1, 0, []string{"MPI files cannot be used with --recover"}},
		{"port", nil, -1, 0, []string{"other jobs cannot be used with --recover"}},
		{"name", nil, -1, 0, []string{"MPI_Lookup_name", "other jobs cannot be used with --recover"}},
		{"plain", []string{"GOMPI_LOG_DIR=missing"}, -1, 0, []string{"cannot write the journal", "GOMPI_LOG_DIR"}},
	} {
		t.Run(c.mode, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--recover"}, Program: program, Args: []string{c.mode}, Env: c.env, Dir: dir})
			if c.code >= 0 && result.Code != c.code || c.code < 0 && result.Code == 0 || !holdsAll(result.Stderr, c.stderr...) {
				t.Errorf("want exit code %d and %q: %v", c.code, c.stderr, result)
			}
			if c.lives != 0 && (livesOf(t, dir, 1) != c.lives || livesOf(t, dir, 0) != 1) {
				t.Errorf("the ranks had %d and %d lives, want 1 and %d", livesOf(t, dir, 0), livesOf(t, dir, 1), c.lives)
			}
			if c.code == 0 && strings.Count(result.Stderr, ", step ") != 8 {
				t.Errorf("want each step once: %v", result)
			}
		})
	}
}

func TestRecoveryNeedsOurLauncher(t *testing.T) {
	result := rig.Run(t, rig.Job{Program: compile(t, "faulty"), Args: []string{"plain"}, Env: []string{"GOMPI_RECOVER=1"}})
	if result.Code == 0 || !strings.Contains(result.Stderr, "mpiexec --recover") {
		t.Error(result)
	}
}

func TestRankBehindAShell(t *testing.T) {
	dir := t.TempDir()
	result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--recover"}, Dir: dir, Env: []string{kills(death{1, 0, 2, 0})},
		Program: "sh", Args: []string{"-c", `"$0" plain 2>/dev/null; exit`, compile(t, "faulty")}})
	if result.Code != 0 || livesOf(t, dir, 1) != 2 {
		t.Error(result)
	}
}

// runStencil gives three ranks the same input, with checkpoints after the steps 0, every, 2*every and so on.
func runStencil(t *testing.T, program, dir string, every int, flags []string, env ...string) rig.Result {
	t.Helper()
	result := rig.Run(t, rig.Job{Ranks: 3, Program: program, Args: []string{strconv.Itoa(every)}, Stdin: input, Dir: dir, Env: env,
		Flags: append([]string{"--checkpoint-dir", "saved"}, flags...)})
	if result.Code != 0 {
		t.Fatal(result)
	}
	return result
}

func TestReplayJumpsToTheCheckpoint(t *testing.T) {
	program := compile(t, "stencil")
	want := byRank(runStencil(t, program, t.TempDir(), 0, nil).Stdout)
	// The point 30 comes before the step 28, and the second life's point 9 before the step 33.
	result := runStencil(t, program, t.TempDir(), 5, []string{"--recover"}, kills(death{0, 0, 30, 0}, death{0, 1, 9, 0}))
	if !slices.Equal(byRank(result.Stdout), want) || strings.Count(result.Stderr, "goes on at") != 2 ||
		!holdsAll(result.Stderr, "2 goes on at step 26\n", "2 goes on at step 31\n") {
		t.Error(result)
	}
}

func TestRestartedJobRecovers(t *testing.T) {
	program, dir := compile(t, "stencil"), t.TempDir()
	first := runStencil(t, program, dir, 30, nil)
	again := runStencil(t, program, dir, 30, []string{"--recover", "--restart"}, kills(death{1, 0, 1, 300}, death{1, 1, 6, 0}))
	last := regexp.MustCompile(`(?m)^1: step 39.*$`)
	if want := last.FindString(first.Stdout); want == "" || last.FindString(again.Stdout) != want || strings.Count(again.Stdout, "1: step") != 9 {
		t.Errorf("want the last 9 steps, up to %q: %v", want, again)
	}
}

func logSizes(t *testing.T, result rig.Result) (memory, disk int) {
	t.Helper()
	match := regexp.MustCompile(`rank 0: log: (\d+) bytes in memory, (\d+) on disk`).FindStringSubmatch(result.Stderr)
	if match == nil {
		t.Fatal(result)
	}
	memory, _ = strconv.Atoi(match[1])
	disk, _ = strconv.Atoi(match[2])
	return memory, disk
}

func TestLogsSpillAndAreTrimmed(t *testing.T) {
	program, flags := compile(t, "stencil"), []string{"--recover"}
	const sent = 14 * 2 * 48000 // by each rank, in its wide halos
	memory, disk := logSizes(t, runStencil(t, program, t.TempDir(), 0, flags, "GOMPI_STATS=1"))
	if memory < sent || disk != 0 {
		t.Errorf("without a bound, %d bytes are in memory and %d on disk", memory, disk)
	}
	memory, disk = logSizes(t, runStencil(t, program, t.TempDir(), 0, flags, "GOMPI_STATS=1", "GOMPI_LOG_MEMORY=256K"))
	if memory > 256<<10 || memory+disk < sent {
		t.Errorf("with a bound, %d bytes are in memory and %d on disk", memory, disk)
	}
	memory, disk = logSizes(t, runStencil(t, program, t.TempDir(), 3, flags, "GOMPI_STATS=1", "GOMPI_LOG_MEMORY=0"))
	if disk == 0 || disk > sent/5 {
		t.Errorf("with checkpoints, %d bytes are in memory and %d on disk", memory, disk)
	}
}

func TestLogTravelsOverTheChosenChannel(t *testing.T) {
	program := compile(t, "faulty")
	for _, env := range channels {
		result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--recover"}, Program: program, Args: []string{"plain"}, Dir: t.TempDir(),
			Env: append([]string{"GOMPI_STATS=1", kills(death{1, 0, 2, 0})}, env...)})
		name := strings.TrimPrefix(env[0], "GOMPI_CHANNEL=")
		if result.Code != 0 || strings.Count(result.Stderr, "the log travels over "+name) != 2 {
			t.Errorf("%s: %v", name, result)
		}
	}
}

func TestForeignFileIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	foreign := filepath.Join(dir, "rank-1.recording")
	if err := os.WriteFile(foreign, []byte("precious"), 0o600); err != nil {
		t.Fatal(err)
	}
	result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--record", dir}, Program: compile(t, "faulty"), Args: []string{"plain"}})
	if kept, _ := os.ReadFile(foreign); result.Code == 0 || !strings.Contains(result.Stderr, "is in the way") || string(kept) != "precious" {
		t.Errorf("the file holds %q: %v", kept, result)
	}
}

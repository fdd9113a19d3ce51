package recovery_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func replay(t *testing.T, stdin, dir string, rank int, command ...string) rig.Result {
	t.Helper()
	return rig.Run(t, rig.Job{Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Stdin: stdin,
		Args: append([]string{"replay", dir, "--rank", strconv.Itoa(rank)}, command...)})
}

// linesOf returns what a rank has printed in a job that tags its output.
func linesOf(output string, rank int) (own string) {
	for line := range strings.Lines(output) {
		if rest, ok := strings.CutPrefix(line, "["+strconv.Itoa(rank)+"] "); ok {
			own += rest
		}
	}
	return own
}

func TestReplayShowsWhatTheRankSaw(t *testing.T) {
	workers, stencil := compile(t, "workers"), compile(t, "stencil")
	for name, job := range map[string]rig.Job{
		"shm":         {Program: workers, Args: []string{"0", "tell"}},
		"hosts":       {Program: workers, Args: []string{"0", "tell"}, Flags: []string{"-launcher", "fork", "-hosts", "a,b"}},
		"ib":          {Program: stencil, Args: []string{"0"}, Env: channels[2]},
		"checkpoints": {Program: stencil, Args: []string{"5"}, Flags: []string{"--checkpoint-dir", "saved"}},
		"recovered": {Program: workers, Args: []string{"3", "tell"}, Flags: []string{"--recover", "--checkpoint-dir", "saved"},
			Env: []string{kills(death{0, 0, 20, 50})}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job.Ranks, job.Dir, job.Stdin, job.Flags = 3, t.TempDir(), input, append(job.Flags, "-l", "--record", "a 'folder'")
			recorded := rig.Run(t, job)
			if recorded.Code != 0 {
				t.Fatal(recorded)
			}
			for rank := range job.Ranks {
				got, want := replay(t, input, filepath.Join(job.Dir, "a 'folder'"), rank), linesOf(recorded.Stdout, rank)
				if got.Code != 0 || got.Stdout != want || want == "" {
					t.Errorf("rank %d: want %q: %v", rank, want, got)
				}
			}
		})
	}
}

func TestReplayOfAFailedJob(t *testing.T) {
	program, dir := compile(t, "faulty"), t.TempDir()
	if result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--record", dir}, Program: program, Args: []string{"crash"}}); result.Code != 139 {
		t.Fatal(result)
	}
	whole, err := os.ReadFile(filepath.Join(dir, "rank-1.recording"))
	if err != nil {
		t.Fatal(err)
	}
	changed := func(length, at int) string {
		folder, copied := t.TempDir(), slices.Clone(whole[:length])
		if at >= 0 {
			copied[at] ^= 2
		}
		if err := os.WriteFile(filepath.Join(folder, "rank-1.recording"), copied, 0o600); err != nil {
			t.Fatal(err)
		}
		return folder
	}
	lastByte := len(strings.TrimRight(string(whole), "\x00")) - 1
	for _, c := range []struct {
		dir        string
		rank, code int
		command    []string
		stderr     string
	}{
		{dir, 1, 139, nil, "step 2"},
		{dir, 0, 1, nil, "the recording ends here"},
		{dir, 1, 1, []string{"--", program, "window"}, "cannot be used with"},
		{dir, 2, 2, nil, "ranks 0 to 1"},
		{t.TempDir(), 0, 1, nil, "has no recording of rank 0"},
		{changed(len(whole), 0), 1, 1, nil, "no recording of gompi's"},
		{changed(len(whole), 16), 1, 1, nil, "version 3, and this gompi reads version 1"},
		{changed(lastByte-8, -1), 1, 1, nil, "cut short"},
		{changed(len(whole), lastByte), 1, 1, nil, "damaged"},
	} {
		got := replay(t, "", c.dir, c.rank, c.command...)
		if got.Code != c.code && (c.command == nil || got.Code == 0) || !strings.Contains(got.Stderr, c.stderr) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

// Recordings of every released format must replay for good. They hold the device's frames, so this
// also fails if those change, or a collective's algorithm does: keep the old ones for old recordings.
func TestFixtures(t *testing.T) {
	folders, _ := filepath.Glob("testdata/recording-v*")
	if len(folders) == 0 {
		t.Fatal("there are no fixtures")
	}
	program := compile(t, "recorded")
	for _, folder := range folders {
		want, err := os.ReadFile(filepath.Join(folder, "output"))
		if got := replay(t, "", folder, 1, program); err != nil || got.Code != 0 || got.Stdout != string(want) {
			t.Errorf("%s: want %q, %v: %v", folder, want, err, got)
		}
	}
}

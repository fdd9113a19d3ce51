package recovery_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestHabits(t *testing.T) {
	program := compile(t, "habits")
	var want string
	for rank := range 2 {
		want += fmt.Sprintf("%d: set-up\n", rank)
		for step := range 12 {
			want += fmt.Sprintf("%d: %d\n", rank, 1<<step)
		}
	}
	inStep := func(step int) string { return kills(death{1, 0, step + 1, 0}) }
	var eachWord []death
	for life := range 7 {
		eachWord = append(eachWord, death{1, life, life + 1, 0})
	}
	for _, c := range []struct {
		habits, kills string
		code          int
		stderr        string
	}{
		{"partitioned", inStep(9), 0, "goes on at step 8"},
		{"callbacks", inStep(9), 0, "goes on at step 8"},
		{"buffered", inStep(9), 0, "goes on at step 8"},
		{"session", inStep(9), 0, "goes on at step 8"},
		{"damage", inStep(9), 0, "passes over checkpoint 2"},
		{"sink", kills(eachWord...), 0, ""},
		// No data has been sent since the checkpoint, so a jump to that would go unchecked.
		{"plain", inStep(8), 0, "goes on at step 4"},
		{"barrier", inStep(4), 0, ""},
		{"barrier", inStep(8), 1, "move barriers"},
		{"barriers", inStep(8), 1, "move barriers"},
	} {
		t.Run(c.habits, func(t *testing.T) {
			t.Parallel()
			result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--recover", "--checkpoint-dir", "saved"},
				Program: program, Args: []string{c.habits}, Env: []string{c.kills}, Dir: t.TempDir()})
			if result.Code != c.code || !strings.Contains(result.Stderr, c.stderr) || c.code == 0 && strings.Join(byRank(result.Stdout), "") != want {
				t.Errorf("want exit code %d, %q and each line once: %v", c.code, c.stderr, result)
			}
		})
	}
}

// Whatever the library itself sends must not depend on the process that it runs in.
func TestLibraryRepeatsItself(t *testing.T) {
	for _, name := range []string{"neighbors", "comm_hints", "communicators", "intercommunicators"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			job := rig.Job{Ranks: 2, Flags: []string{"--record", dir, "-bind-to", "none"}, Program: rig.CompileC(t, "../c/"+name+".c")}
			if result := rig.Run(t, job); result.Code != 0 {
				t.Fatal(result)
			}
			if result := replay(t, "", dir, 1); result.Code != 0 {
				t.Error(result)
			}
		})
	}
}

func TestReplayNeedsNoBinding(t *testing.T) {
	dir := t.TempDir()
	result := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"--record", "kept", "--checkpoint-dir", "saved", "-bind-to", "core"},
		Program: compile(t, "habits"), Args: []string{"cores"}, Dir: dir})
	if result.Code != 0 {
		t.Fatal(result)
	}
	if result = replay(t, "", filepath.Join(dir, "kept"), 1); result.Code != 0 || !strings.HasSuffix(result.Stdout, "1: 2048\n") {
		t.Error(result)
	}
}

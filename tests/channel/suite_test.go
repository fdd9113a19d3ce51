// Package channel tests loadable channels: the loader, the example and `gompi channel-test`.
package channel

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// buildFaulty builds the channel named faulty as its author would, and returns its folder.
func buildFaulty(t *testing.T, flags ...string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "my channels")
	must(t, os.Mkdir(folder, 0o755))
	args := append([]string{
		"-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread", "-I", rig.Prefix(t) + "/include",
		"-o", folder + "/libgompi-ch3-faulty.so", "testdata/faulty.c", rig.Root() + "/examples/channel/wires.c",
	}, flags...)
	if out, err := exec.CommandContext(t.Context(), "gcc", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return folder
}

func channelTest(t *testing.T, folder, fault string, args ...string) rig.Result {
	t.Helper()
	return rig.Run(t, rig.Job{
		Program: rig.Prefix(t) + "/bin/gompi", Args: append([]string{"channel-test"}, args...),
		Env: []string{"GOMPI_CHANNEL_PATH=" + folder, "FAULT=" + fault},
	})
}

func expect(t *testing.T, result rig.Result, succeeds bool, texts ...string) {
	t.Helper()
	if (result.Code == 0) != succeeds {
		t.Fatalf("wanted success: %v, got %v", succeeds, result)
	}
	for _, text := range texts {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Errorf("%q is missing from %v", text, result)
		}
	}
}

func TestShippedChannelsConform(t *testing.T) {
	expect(t, channelTest(t, "", "", "unix"), true, "ok   secret", "ok   wake", "12 passed, 5 skipped, 0 failed")
	expect(t, channelTest(t, "", "", "shm", "nudge"), true, "ok   nudge")
	expect(t, channelTest(t, "", "", "tcp", "runs"), true, "ok   runs")
}

func TestLibertiesAreAllowed(t *testing.T) {
	folder := buildFaulty(t)
	expect(t, channelTest(t, folder, "defaults", "faulty"), true, "skip idle", "0 failed")
	for _, liberty := range []string{"short-table", "long-table", "no-close", "needs-arm"} {
		expect(t, channelTest(t, folder, liberty, "faulty", "wake"), true, "ok   wake")
	}
}

func TestFaultsAreCaught(t *testing.T) {
	folder := buildFaulty(t)
	for _, c := range []struct{ fault, check, text string }{
		{"reorders", "order", "was sent as frame 1: frames are lost, repeated or out of order"},
		{"drops", "order", "frames are lost, repeated or out of order"},
		{"drops-last", "lengths", "stuck for 1s waiting for a frame that was committed"},
		{"shortens", "lengths", "another length than was sent"},
		{"hasty", "outlive", "waiting for the frames of a rank that has closed"},
		{"trusting", "secret", "they have different secrets"},
		{"deaf", "wake", "slept through a peer's first frame"},
		{"hangs", "lengths", "hang: a call into the channel has not returned"},
		{"sigpipe", "lengths", "raised SIGPIPE"},
		{"refuses", "lengths", "channel faulty: the cable is loose"},
		{"mute", "lengths", "gave no reason"},
		{"gives-up", "lengths", "the card is on fire"},
		{"tiny", "lengths", "max_frame is 8"},
		{"endless-card", "lengths", "its card must be"},
		{"closed-descriptor", "lengths", "descriptor 999 is not open"},
		{"odd-room", "lengths", "reserve gave room at"},
		{"odd-frame", "lengths", "not aligned"},
		{"long-frame", "lengths", "a frame of 18446744073709551615 bytes"},
		{"no-peer", "lengths", "from 2, which is no peer"},
		{"no-kind", "lengths", "unknown kind 77"},
		{"overflows", "lengths", "poll returned 33"},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			patience := "10s"
			if c.fault == "drops-last" || c.fault == "hasty" || c.fault == "deaf" || c.fault == "hangs" {
				patience = "1s" // these are found by waiting
			}
			expect(t, channelTest(t, folder, c.fault, "-timeout", patience, "faulty", c.check), false, "FAIL "+c.check, c.text)
		})
	}
}

func TestCrashesAreReported(t *testing.T) {
	folder := buildFaulty(t)
	for fault, text := range map[string]string{
		"crashes": "crash: SIGSEGV", "aborts": "crash: SIGABRT", "exits": "crash: the process ended with exit status 0",
	} {
		expect(t, channelTest(t, folder, fault, "faulty"), false, "arrives whole: "+text, "skip runs", "does not conform")
	}
}

func TestRefusals(t *testing.T) {
	folder, tableless, broken := buildFaulty(t), buildFaulty(t, "-DNO_TABLE"), t.TempDir()
	const file = "/libgompi-ch3-faulty.so"
	must(t, os.WriteFile(broken+file, []byte("not a library"), 0o644))
	must(t, os.WriteFile(broken+"/libgompi-ch3-unix.so", nil, 0o644))
	lib, err := filepath.EvalSymlinks(rig.Prefix(t) + "/lib")
	must(t, err)
	program := rig.CompileC(t, "testdata/job.c")
	for _, c := range []struct {
		path, fault, name string
		texts             []string
	}{
		{folder, "version", "faulty", []string{folder + file, "has ABI version 7", "gompi has ABI version 1"}},
		{folder, "no-poll", "faulty", []string{folder + file, "lacks poll", "table (ABI version 1", "gompi (ABI version 1)"}},
		{folder, "cut-table", "faulty", []string{"lacks commit, poll"}},
		{tableless, "none", "faulty", []string{tableless + file, "does not export gompi_channel_table", "ABI version 1"}},
		{broken + ":" + folder, "none", "faulty", []string{broken + file, "too short"}},
		{broken, "", "unix", []string{broken + "/libgompi-ch3-unix.so"}},
		{":" + folder + "::" + broken + "/gone", "", "unx", []string{
			"libgompi-ch3-unx.so is not in " + folder + ", " + broken + "/gone (no such folder), " + lib + ".",
			"auto, shm, tcp, ib, faulty, unix", `the nearest is "unix"`,
		}},
		{folder, "", "../faulty", []string{"is not a channel's name", "GOMPI_CHANNEL_PATH"}},
		{folder, "", "a/b", []string{"is not a channel's name"}},
	} {
		expect(t, channelTest(t, c.path, c.fault, c.name), false, c.texts...)
		env := []string{"GOMPI_CHANNEL=" + c.name, "GOMPI_CHANNEL_PATH=" + c.path, "FAULT=" + c.fault}
		expect(t, rig.Run(t, rig.Job{Ranks: 2, Program: program, Env: env}), false, c.texts...)
	}
}

func TestUsage(t *testing.T) {
	expect(t, channelTest(t, "", ""), false, "needs a channel's name")
	expect(t, channelTest(t, "", "", "auto"), false, "name one")
	expect(t, channelTest(t, "", "", "unix", "ordre"), false, "the checks are lengths, order")
	expect(t, channelTest(t, "", "", "-timeout", "0s", "unix"), false, "must be from")
}

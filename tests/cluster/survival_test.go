package cluster

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gompi/tests/faulty"
	"gompi/tests/rig"
)

func TestFaultyPrograms(t *testing.T) {
	c := newCluster(t)
	for _, p := range faulty.All(t) {
		t.Run(p.Name(), func(t *testing.T) {
			t.Parallel()
			job := p.Job(t)
			line := slices.Concat(job.Flags, []string{"-wdir", job.Dir, job.Program})
			p.Check(t, c.in(t).launch(overSSH, job.Ranks, job.Env, line...).Wait())
		})
	}
}

func TestRestartUnderSrunOnOtherHosts(t *testing.T) {
	c := newCluster(t, "-slurm")
	ring := rig.CompileC(t, filepath.Join(rig.Root(), "tests", "checkpoint", "testdata", "ring.c"))
	env := []string{"GOMPI_CHECKPOINT_DIR=" + t.TempDir(), "GOMPI_RESTART=1"}
	on := func(hosts []string, env []string) rig.Result {
		return c.start("login", env, append(pmi2.line(t, 4, hosts), ring, "every=4")...).Wait()
	}
	first, again := on(nodes[:2], env), on(nodes[2:], append(env, "GOMPI_CHANNEL=tcp"))
	result := regexp.MustCompile(`result \w+`).FindString(first.Stdout)
	if first.Code != 0 || again.Code != 0 || result == "" || !strings.Contains(again.Stdout, result) || !strings.Contains(again.Stdout, "resumed after step 4") {
		t.Errorf("first: %v\nagain: %v", first, again)
	}
}

func TestRecoveryAcrossHosts(t *testing.T) {
	c, dir := newCluster(t), t.TempDir()
	workers := rig.CompileC(t, filepath.Join(rig.Root(), "tests", "recovery", "testdata", "workers.c"), "-lrt")
	want := rig.Run(t, rig.Job{Ranks: 5, Program: workers, Args: []string{"0"}})
	got := c.launch(overSSH, 5, []string{"KILLS=0:0:20:100 3:0:20:100 3:1:4:0"},
		"--recover", "--checkpoint-dir", filepath.Join(dir, "saved"), "-wdir", dir, workers, "3").Wait()
	if got.Code != 0 || got.Stdout != want.Stdout || strings.Count(got.Stderr, "it starts again") < 3 {
		t.Errorf("want %q: %v", want.Stdout, got)
	}
}

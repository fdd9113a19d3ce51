package checkpoint

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

const (
	twoHosts = "-launcher fork -hosts a,b "
	// noGrace lets the survivors of a failure die at once.
	noGrace = "GOMPI_CHECKPOINT_GRACE=0s"
)

func TestRestart(t *testing.T) {
	move := func(from, to string) func(*testing.T, *job) {
		return func(t *testing.T, j *job) {
			j.env = strings.Fields(from)
			want(t, j.run("--restart", "every=1 steps=3"), 0, "began at step 0", "!failed")
			j.wantFolders("ckpt-2", "ckpt-3")
			j.env = strings.Fields(to)
			j.resume(3, "")
		}
	}
	const ib = "GOMPI_CHANNEL=ib GOMPI_IB_PROVIDER=soft"
	eachCase(t, map[string]func(*testing.T, *job){
		"shm to tcp":           move("GOMPI_CHANNEL=shm", "GOMPI_CHANNEL=tcp"),
		"tcp to ib":            move("GOMPI_CHANNEL=tcp", ib),
		"ib to shm":            move(ib, "GOMPI_CHANNEL=shm"),
		"without the shortcut": move("GOMPI_FAST_LANE=0 GOMPI_SINGLE_COPY=0 GOMPI_PROGRESS_THREAD=0", "GOMPI_FAST_LANE=1"),
		"a checkpoint changes nothing": func(t *testing.T, j *job) {
			want(t, j.run("", "every=1"), 0, j.undisturbed(""))
		},
		"on other hosts": func(t *testing.T, j *job) {
			want(t, j.run(twoHosts, "every=2 steps=3"), 0)
			j.resume(2, "")
		},
		"by the environment, without mpiexec": func(t *testing.T, j *job) {
			alone := rig.Job{Program: j.program, Args: []string{"every=4"}, Dir: t.TempDir(), Env: []string{"GOMPI_CHECKPOINT_DIR=here", "GOMPI_RESTART=1"}}
			first := rig.Run(t, alone)
			want(t, first, 0, "began at step 0")
			want(t, rig.Run(t, alone), 0, "resumed after step 4", resultLine.FindString(first.Stdout))
			alone.Env = alone.Env[1:]
			want(t, rig.Run(t, alone), 15, "GOMPI_RESTART", "needs a folder")
		},
		"version 1": func(t *testing.T, j *job) {
			if err := os.CopyFS(j.folder, os.DirFS("testdata/version1")); err != nil {
				t.Fatal(err)
			}
			j.ranks = 2
			want(t, gompi(t, "verify", j.folder), 0, "00000000000000a1  whole")
			j.resume(2, "bytes=100 longest=300")
		},
		"by itself after a kill": func(t *testing.T, j *job) {
			want(t, j.run("", "every=5"), 0) // an earlier run, which is further on
			files := filepath.Join(t.TempDir(), "out")
			got := j.run("--max-restarts 2 -outfile-pattern "+files, "every=2 die=3")
			want(t, got, 0, "rank 2 was killed by signal 9", "restarting the job (1 of 2)", "!(2 of 2)")
			if out, err := os.ReadFile(files); string(out) != "began at step 0\nresumed after step 2\n"+j.undisturbed("") {
				t.Errorf("the output is %q (%v)", out, err)
			}
		},
		"not from an earlier run, and not for ever": func(t *testing.T, j *job) {
			j.env = []string{noGrace}
			want(t, j.run("", "every=5"), 0)
			want(t, j.run(twoHosts+"--max-restarts 2", "die=1"), 137, "(2 of 2)", "giving up", "!resumed")
			j.wantFolders("ckpt-1")
		},
		"not after a timeout or a missing program": func(t *testing.T, j *job) {
			j.env = []string{noGrace}
			want(t, j.run("--max-restarts 2 --timeout 0.3", "hang=1"), 124, "!restarting")
			j.program += "-missing"
			want(t, j.run("--max-restarts 2", ""), 127, "!restarting")
		},
		"bad options": func(t *testing.T, j *job) {
			want(t, j.run("--checkpoint-every soon", ""), 2, "--checkpoint-every", "such as 10m")
			want(t, j.run("--max-restarts -1", ""), 2, "--max-restarts", "whole number")
			want(t, j.run("-genv GOMPI_CHECKPOINT_RUN xyz", ""), 2, "GOMPI_CHECKPOINT_RUN", "hexadecimal")
			for _, flag := range []string{"--restart", "--max-restarts=1", "--checkpoint-every=1m"} {
				want(t, rig.Run(t, rig.Job{Ranks: 1, Program: j.program, Flags: []string{flag}}), 2, "needs a folder", "--checkpoint-dir")
			}
		},
	})
}

func TestFaults(t *testing.T) {
	eachCase(t, map[string]func(*testing.T, *job){
		"killed in a checkpoint": func(t *testing.T, j *job) {
			got := j.run("", "every=2 strike=4")
			if got.Code == 77 {
				t.Skip("this kernel has no dnotify")
			}
			want(t, got, 137, "rank 2 was killed")
			want(t, gompi(t, "verify", j.folder), 0, "whole", "unfinished")
			j.resume(2, "")
		},
		"killed at random": func(t *testing.T, j *job) {
			const args = "steps=12 bytes=4000000"
			j.env = []string{noGrace}
			want(t, j.run("--max-restarts 12", args+" every=1 alarm=1"), 0, j.undisturbed(args), "restarting", "!damaged")
		},
		"a file size limit": func(t *testing.T, j *job) {
			got := j.run("", "every=2 limit=3")
			want(t, got, 0, "rank 0: a checkpoint failed for lack of space", "on rank 2", "ulimit -f", j.undisturbed(""))
			j.wantFolders("ckpt-1")
			j.resume(2, "")
		},
		"a full disk": func(t *testing.T, j *job) {
			disk := t.TempDir()
			inNamespace := func(script string) []string {
				return []string{"--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=4m none "$1" && ` + script, "sh", disk}
			}
			if out, err := exec.Command("unshare", inNamespace("true")...).CombinedOutput(); err != nil {
				t.Skipf("no private mount can be made here: %v: %s", err, out)
			}
			const args = "bytes=1000000 longest=1000"
			script := `run="$2 -n 3 --checkpoint-dir $1 --restart $3 ` + args + `"; $run every=2 && ls "$1" && $run`
			got := rig.Run(t, rig.Job{Program: "unshare", Args: append(inNamespace(script), filepath.Join(rig.Prefix(t), "bin", "mpiexec"), j.program)})
			result := j.undisturbed(args)
			want(t, got, 0, "rank 1: a checkpoint failed for lack of space", "no space left on device", result+"ckpt-1\nresumed after step 2\n"+result)
		},
		"damage": func(t *testing.T, j *job) {
			want(t, j.run("", "every=2 steps=4"), 0)
			want(t, gompi(t, "verify", j.folder), 0, "!damaged")
			j.damage("ckpt-2/rank-1")
			want(t, gompi(t, "list", j.folder), 0, "committed", "!damaged")
			want(t, gompi(t, "verify", j.folder), 1, "whole", "damaged", "ckpt-2/rank-1 fails its checksum")
			want(t, j.run("--restart", ""), 0, "checkpoint 2 is damaged", "ckpt-2/rank-1", "resumed after step 2", j.undisturbed(""))
			j.damage("ckpt-1/manifest")
			j.env = []string{noGrace}
			if got := j.run("--restart", "returns=1"); got.Code == 0 || got.Stdout != "" || !strings.Contains(got.Stderr, "no checkpoint in") {
				t.Errorf("the job should stop, but: %v", got)
			}
			j.wantFolders("ckpt-1", "ckpt-2")
		},
		"mismatches": func(t *testing.T, j *job) {
			const errSize = 51
			j.env = []string{noGrace}
			want(t, j.run("", "every=2 steps=2"), 0)
			want(t, j.run("--restart", "bytes=5"), errSize, `"region" has 100000 bytes there, and 5`)
			j.ranks = 2
			want(t, j.run("--restart", ""), errSize, "taken by 3 ranks, and this job has 2")
		},
		"a region that is gone": func(t *testing.T, j *job) {
			want(t, j.run("", "wild=1 returns=1"), 0, "a wild checkpoint failed", "not readable memory", j.undisturbed(""))
			j.wantFolders()
		},
		"another job": func(t *testing.T, j *job) {
			j.ranks = 1
			want(t, j.run("--restart", "spawn=1 returns=1 every=2 steps=2"), 0, "MPI_Comm_disconnect", "the child's checkpoint failed", "!a checkpoint failed")
			j.resume(2, "")
		},
		"a folder that cannot be made": func(t *testing.T, j *job) {
			j.folder, j.env = filepath.Join(j.program, "saved"), []string{noGrace}
			if got := j.run("", ""); got.Code == 0 || !strings.Contains(got.Stderr, "cannot use the folder for checkpoints") {
				t.Error(got)
			}
		},
	})
}

func TestExamples(t *testing.T) {
	examples := filepath.Join(rig.Root(), "examples")
	c := rig.CompileC(t, filepath.Join(examples, "checkpoint.c"), "-O2")
	fortran := rig.CompileFortran(t, filepath.Join(examples, "checkpoint.f90"), "-O2")
	plain := rig.Run(t, rig.Job{Ranks: 2, Program: c, Args: []string{"400"}})
	want(t, plain, 0, "heat after 400 steps")
	// Each resumes what the other began.
	for _, programs := range [][2]string{{c, fortran}, {fortran, c}} {
		j := &job{t: t, program: programs[0], folder: t.TempDir(), ranks: 2}
		want(t, j.run("--checkpoint-every 1ns --restart", "250"), 0, "!resuming")
		j.program = programs[1]
		want(t, j.run("--restart", "400"), 0, "resuming after step 200\n"+plain.Stdout)
	}
}

func TestFortranInterfaces(t *testing.T) {
	j := &job{t: t, program: rig.CompileFortran(t, "testdata/callbacks.f90", "-O2"), folder: t.TempDir(), ranks: 1}
	want(t, j.run("--restart", ""), 0, "checkpoint 2008\ncheckpoint 90\ncheckpoint 77\ncontinue 77\ncontinue 90\ncontinue 2008\nstate 1 2 3 4 4 4 4 4 4 5 5 5 5\n")
	want(t, j.run("--restart", ""), 0, "restart 77 1\nrestart 90 1\nrestart 2008 1\nstate 1 2 3 0 0 4 4 4 4 5 5 5 5\n")
}

package checkpoint

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"gompi/tests/rig"
)

func send(t *testing.T, signal syscall.Signal, pids ...int) {
	t.Helper()
	for _, pid := range pids {
		if err := syscall.Kill(pid, signal); err != nil && pid == pids[0] { // the others may have gone for it
			t.Fatal(err)
		}
	}
}

// On one host a rank's parent is mpiexec, and across hosts it is an agent.
func TestRequests(t *testing.T) {
	goesOn := func(flags string, ask func(*testing.T, *job, []process)) func(*testing.T, *job) {
		return func(t *testing.T, j *job) {
			running := j.start(flags, "wait=2")
			ask(t, j, j.waiting(running))
			want(t, running.Wait(), 0, j.undisturbed(""))
			j.wantFolders("ckpt-1")
			j.resume(2, "")
		}
	}
	eachCase(t, map[string]func(*testing.T, *job){
		"timer":   goesOn("--checkpoint-every 50ms", func(*testing.T, *job, []process) {}),
		"SIGUSR1": goesOn("", func(t *testing.T, _ *job, ranks []process) { send(t, syscall.SIGUSR1, ranks[0].parent) }),
		"by pid": goesOn("", func(t *testing.T, j *job, ranks []process) {
			want(t, gompi(t, strconv.Itoa(ranks[0].pid)), 1, "is no mpiexec")
			want(t, gompi(t, "-wait", "1m", strconv.Itoa(ranks[0].parent)), 0, filepath.Join(j.folder, "ckpt-1"))
		}),
		"by folder": goesOn(twoHosts, func(t *testing.T, j *job, _ []process) { want(t, gompi(t, j.folder), 0, "asked for a checkpoint") }),
		"of another user": func(t *testing.T, j *job) {
			if os.Geteuid() != 0 {
				t.Skip("only root can give a file away")
			}
			j.folder = t.TempDir()
			want(t, gompi(t, j.folder), 0)
			if err := os.Chown(filepath.Join(j.folder, "checkpoint-request"), 65534, 65534); err != nil {
				t.Fatal(err)
			}
			j.program = rig.CompileC(t, filepath.Join(rig.Root(), "examples", "checkpoint.c"))
			want(t, j.run("", "300"), 0)
			j.wantFolders("checkpoint-request")
		},
		"bad arguments": func(t *testing.T, j *job) {
			empty := t.TempDir()
			want(t, gompi(t), 2, "takes one job")
			want(t, gompi(t, "list"), 2, "takes one folder")
			want(t, gompi(t, "-wait", "soon", empty), 2, "-wait")
			want(t, gompi(t, j.folder), 1, "neither a pid nor a folder")
			want(t, gompi(t, "99999999"), 1, "no process 99999999")
			want(t, gompi(t, "list", j.folder), 1, "no such file")
			want(t, gompi(t, "list", empty), 0, "holds no checkpoint")
			want(t, gompi(t, "verify", empty), 1, "holds no whole checkpoint")
			want(t, gompi(t, "-wait", "1ms", empty), 1, "no new checkpoint after 1ms")
		},
	})
}

func TestSIGTERM(t *testing.T) {
	// The grace is longer than the hang guard, so a job that waits for it fails the test.
	const longGrace = "GOMPI_CHECKPOINT_GRACE=1h"
	stops := func(flags string, text string, targets func([]process) []int) func(*testing.T, *job) {
		return func(t *testing.T, j *job) {
			j.env = []string{longGrace}
			running := j.start(flags, "wait=2")
			send(t, syscall.SIGTERM, targets(j.waiting(running))...)
			want(t, running.Wait(), 143, text, "!result", "!restarting", "!starts again", "!gompi:")
			j.resume(2, "")
		}
	}
	const ended = "ended the job on signal 15"
	eachCase(t, map[string]func(*testing.T, *job){
		"to mpiexec":     stops("--max-restarts 1", ended, func(r []process) []int { return []int{r[0].parent, r[0].parent} }),
		"to an agent":    stops(twoHosts+"--max-restarts 1", ended, func(r []process) []int { return []int{r[1].parent} }),
		"with --recover": stops("--recover", ended, func(r []process) []int { return []int{r[0].parent} }),
		"to ranks":       stops("", "signal 15", func(r []process) []int { return []int{r[2].pid, r[1].pid, r[0].pid} }),
		"to all": stops(twoHosts+"--max-restarts 1", ended, func(r []process) []int {
			return []int{r[0].parent, r[1].parent, r[0].pid, r[1].pid, r[2].pid}
		}),
		"without a safe point": func(t *testing.T, j *job) {
			j.env = []string{"GOMPI_CHECKPOINT_GRACE=100ms"}
			running := j.start("", "hang=1")
			send(t, syscall.SIGTERM, j.waiting(running)[0].parent)
			want(t, running.Wait(), 143, ended)
			j.wantFolders()
		},
		"without a launcher or a safe point": func(t *testing.T, j *job) {
			j.ranks = 1
			running := rig.Start(t, rig.Job{
				Program: j.program, Args: []string{"hang=1"}, Env: []string{"GOMPI_CHECKPOINT_DIR=" + j.folder, "GOMPI_CHECKPOINT_GRACE=100ms"},
			})
			send(t, syscall.SIGTERM, j.waiting(running)[0].pid)
			want(t, running.Wait(), 143)
		},
		"with the program's own handler": func(t *testing.T, j *job) {
			j.env = []string{longGrace}
			running := j.start("", "wait=2 handler=1")
			send(t, syscall.SIGTERM, j.waiting(running)[0].parent)
			want(t, running.Wait(), 55)
			j.wantFolders()
		},
		"a failure does not wait for the grace": func(t *testing.T, j *job) {
			j.env = []string{longGrace}
			running := j.start("", "hang=1")
			send(t, syscall.SIGKILL, j.waiting(running)[1].pid)
			want(t, running.Wait(), 137, "rank 1 was killed")
		},
		"an interrupt is not restarted": func(t *testing.T, j *job) {
			running := j.start("--max-restarts 1", "wait=2")
			send(t, syscall.SIGINT, j.waiting(running)[0].parent)
			want(t, running.Wait(), 130, "!restarting")
			j.wantFolders()
		},
	})
}

package diagnosis_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gompi/tests/rig"
)

var onTwoHosts = []string{"-launcher", "fork", "-hosts", "a,b", "-map-by", "node"}

func compilePatient(t *testing.T) string { return rig.CompileC(t, "testdata/patient.c", "-g") }

func lacking(text string, parts ...string) (missing []string) {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			missing = append(missing, part)
		}
	}
	return missing
}

func wordAfter(running *rig.Running, label string) string {
	running.Await(label)
	_, rest, _ := strings.Cut(running.Await("\n"), label)
	return strings.TrimSpace(rest)
}

func TestSlowJobsAreNoDeadlocks(t *testing.T) {
	t.Parallel()
	program := compilePatient(t)
	start := func(mode string) *rig.Running {
		return rig.Start(t, rig.Job{Ranks: 3, Program: program, Args: []string{mode}})
	}
	namesake := filepath.Join(t.TempDir(), "gompi") // its threads must not pass for the library's
	if err := os.Symlink(program, namesake); err != nil {
		t.Fatal(err)
	}
	port, stopped := start("port"), start("stop")
	jobs := []*rig.Running{port, stopped, start("sleep"), start("thread"), start("poll"),
		rig.Start(t, rig.Job{Ranks: 2, Program: namesake, Args: []string{"thread"}}),
		rig.Start(t, rig.Job{Ranks: 3, Flags: onTwoHosts, Program: program, Args: []string{"sleep"}}),
		rig.Start(t, rig.Job{Program: "sh", Args: []string{"-c", `(sleep 4; echo) | "$0" -n 3 "$1" input`, filepath.Join(rig.Prefix(t), "bin", "mpiexec"), program}}),
		rig.Start(t, rig.Job{Ranks: 2, Flags: []string{"--on-deadlock=ignore", "--timeout", "4"}, Program: program, Args: []string{"deadlock"}}),
	}
	pid, _ := strconv.Atoi(wordAfter(stopped, "pid "))
	if result := rig.Run(t, rig.Job{Ranks: 1, Program: program, Args: []string{"connect", wordAfter(port, "port ")}}); result.Code != 0 || pid <= 0 {
		t.Fatal(pid, result)
	}
	if err := syscall.Kill(pid, syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	for i, job := range jobs {
		ignored := i == len(jobs)-1
		if result := job.Wait(); ignored != (result.Code != 0) || strings.Contains(result.Stderr, "deadlock") {
			t.Errorf("job %d: %v", i, result)
		}
	}
}

func TestLargeDeadlockFitsAScreen(t *testing.T) {
	t.Parallel()
	result := rig.Run(t, rig.Job{Ranks: 256, Program: compilePatient(t), Args: []string{"ring"}})
	if missing := lacking(result.Stderr, "ranks 0-255: MPI_Recv at patient.c:", "from rank+1 with tags 0 to 1",
		"cycle: rank 0 -> rank 1 -> rank 2 -> ... -> rank 255 -> rank 0 (256 ranks)"); missing != nil || strings.Count(result.Stderr, "\n") != 3 {
		t.Errorf("missing %q: %v", missing, result)
	}
}

func TestStrippedDeadlock(t *testing.T) {
	t.Parallel()
	result := rig.Run(t, rig.Job{Ranks: 2, Program: rig.CompileC(t, "testdata/patient.c", "-s"), Args: []string{"deadlock"}})
	if !strings.Contains(result.Stderr, "rank 0: MPI_Recv at patient+0x") {
		t.Error(result)
	}
}

func TestTimeoutShowsTheRanks(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{nil, onTwoHosts} {
		// A slow machine may need longer to start.
		for limit := 1; ; limit *= 2 {
			result := rig.Run(t, rig.Job{Ranks: 2, Flags: append([]string{"--timeout", strconv.Itoa(limit)}, flags...),
				Program: compilePatient(t), Args: []string{"queues"}})
			missing := lacking(result.Stderr, "timed out", "): outside MPI", "): MPI_Bcast at patient.c:", "rank 1, unreceived messages (1)")
			if result.Code == 124 && missing == nil {
				break
			}
			if limit == 16 {
				t.Fatalf("missing %q: %v", missing, result)
			}
		}
	}
}

// startNamed starts a job, and returns its name for gompi status.
func startNamed(t *testing.T, flags []string, ranks int, args ...string) (running *rig.Running, job string) {
	t.Helper()
	line := append(append([]string{"-c", `echo "job $$"; exec "$@" 2>&1`, "sh", filepath.Join(rig.Prefix(t), "bin", "mpiexec")}, flags...), "-n", strconv.Itoa(ranks))
	running = rig.Start(t, rig.Job{Program: "sh", Args: append(line, args...)})
	job, _, _ = strings.Cut(wordAfter(running, "job "), "\n")
	return running, job
}

func askGompi(t *testing.T, args ...string) rig.Result {
	t.Helper()
	return rig.Run(t, rig.Job{Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Args: args})
}

func interrupt(t *testing.T, running *rig.Running, job string) rig.Result {
	t.Helper()
	if pid, err := strconv.Atoi(job); err != nil || syscall.Kill(pid, syscall.SIGINT) != nil {
		t.Fatalf("cannot interrupt the job %q: %v", job, running.Wait())
	}
	return running.Wait()
}

func TestReportedDeadlockStaysAlive(t *testing.T) {
	t.Parallel()
	running, job := startNamed(t, []string{"--on-deadlock=report"}, 2, compilePatient(t), "deadlock")
	running.Await("cycle")
	time.Sleep(5 * time.Second) // for a second report, which must not come
	if status := askGompi(t, "status", job); !strings.Contains(status.Stdout, "MPI_Recv at patient.c:") {
		t.Error(status)
	}
	if result := interrupt(t, running, job); result.Code != 130 || strings.Count(result.Stdout, "deadlock") != 1 {
		t.Error(result)
	}
}

func TestStatus(t *testing.T) {
	t.Parallel()
	program := compilePatient(t)
	running, job := startNamed(t, onTwoHosts, 8, program, "queues", "a b\x1b")
	running.Await("ready")
	var status rig.Result
	missing := []string{"any"}
	for try := 0; missing != nil && try < 100; try++ { // the ranks take a moment to count as waiting
		status = askGompi(t, "status", job)
		missing = lacking(status.Stdout, "rank 0 (pid ", " on a): outside MPI", "ranks 1-7 (on 2 hosts): MPI_Bcast at patient.c:",
			"rank 0, posted receives (1): 5 bytes from any rank with tag 11 on MPI_COMM_WORLD",
			"rank 0, pending sends (1): 7 bytes to rank 7 with tag 12", "unreceived messages: 1")
		time.Sleep(100 * time.Millisecond)
	}
	if missing != nil {
		t.Errorf("missing %q: %v", missing, status)
	}
	listed := strings.Join(strings.Fields(askGompi(t, "ps").Stdout), " ")
	if missing = lacking(listed, " "+job+" 8 2 ", program+` queues "a b\x1b"`); missing != nil {
		t.Errorf("missing %q in %s", missing, listed)
	}
	if os.Geteuid() == 0 {
		checkStranger(t, job)
	}
	interrupt(t, running, job)
	if after := askGompi(t, "status", job); after.Code != 1 || !strings.Contains(after.Stderr, "there is no job "+job) {
		t.Error(after)
	}
	if bad := askGompi(t, "status", "mine"); bad.Code != 2 {
		t.Error(bad)
	}
}

func checkStranger(t *testing.T, job string) {
	t.Helper()
	gompi, err := os.Open(filepath.Join(rig.Prefix(t), "bin", "gompi")) // the stranger may not reach its folder
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = gompi.Close() }()
	ask := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "/proc/self/fd/3", args...)
		cmd.Dir, cmd.ExtraFiles, cmd.SysProcAttr = "/", []*os.File{gompi}, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	if listed, status := ask("ps"), ask("status", job); strings.Count(listed, "\n") != 1 || !strings.Contains(status, "only a job's owner may ask") {
		t.Errorf("another user got %q and %q", listed, status)
	}
}

package launch_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gompi/tests/rig"
)

func family(t *testing.T) string {
	t.Helper()
	return rig.CompileC(t, filepath.Join(rig.Root(), "tests", "launch", "testdata", "family.c"))
}

var pidLine = regexp.MustCompile(`pid (\d+)\n`)

// awaitGone takes a zombie for gone, since an orphan is not ours to reap.
func awaitGone(t *testing.T, output string) {
	t.Helper()
	for _, match := range pidLine.FindAllStringSubmatch(output, -1) {
		for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			if stat, err := os.ReadFile("/proc/" + match[1] + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %s has outlived its job", match[1])
			}
		}
	}
}

func TestSpawnedJobsShareTheirSpawnersFate(t *testing.T) {
	program := family(t)
	for name, job := range map[string]rig.Job{
		"alone":        {},
		"mpiexec":      {Ranks: 1},
		"across hosts": {Ranks: 1, Flags: []string{"-launcher", "fork", "-hosts", "a,b,c"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, c := range []struct {
				scene          string
				code           int
				stdout, stderr string
			}{
				{"outlive", 0, "child 1 is done", ""},
				{"fail-later", 3, "child 1 is done", "spawned job: rank"},
				{"child-aborts", 42, "", "spawned job: rank 1 aborted the job with code 42"},
				{"child-crashes", 137, "", "spawned job: rank 1 was killed by signal 9"},
				{"parent-aborts", 43, "pid ", "MPI_Abort"},
				{"parent-killed", 137, "pid ", ""},
			} {
				job.Program, job.Args = program, []string{c.scene}
				got := rig.Run(t, job)
				if got.Code != c.code || !strings.Contains(got.Stdout, c.stdout) || !strings.Contains(got.Stderr, c.stderr) {
					t.Errorf("%+v: %v", c, got)
				}
				awaitGone(t, got.Stdout)
			}
		})
	}
}

func TestSpawnedRanksTakeTheNextSlots(t *testing.T) {
	program, file := family(t), filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, []byte("c:1\nd:2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		env        []string
		neighbours [3]int
	}{
		{nil, [3]int{1, 2, 2}},
		{[]string{"KEY=host", "VALUE=c:2,d"}, [3]int{2, 2, 1}},
		{[]string{"KEY=hostfile", "VALUE=" + file}, [3]int{1, 2, 2}},
		{[]string{"KEY=host", "VALUE=localhost"}, [3]int{3, 3, 3}},
	} {
		got := rig.Run(t, rig.Job{Ranks: 2, Flags: []string{"-launcher", "fork", "-hosts", "a:3,b:4", "-usize", "SYSTEM"},
			Env: c.env, Program: program, Args: []string{"place"}})
		var want []string
		for rank, n := range c.neighbours {
			want = append(want, fmt.Sprintf("child %d with %d, universe 7\n", rank, n))
		}
		if got.Code != 0 || !slices.Equal(slices.Sorted(strings.Lines(got.Stdout)), want) {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

// SPAWN_ROUNDS makes the run longer.
func TestSpawningLeavesNothingBehind(t *testing.T) {
	got := rig.Run(t, rig.Job{Ranks: 1, Program: family(t), Args: []string{"rounds", cmp.Or(os.Getenv("SPAWN_ROUNDS"), "40")}, Timeout: 10 * time.Minute})
	var descriptors, kib [2]int
	_, err := fmt.Sscan(got.Stdout, &descriptors[0], &kib[0], &descriptors[1], &kib[1])
	t.Logf("the rank and mpiexec grew by %v descriptors and %v KiB", descriptors, kib)
	// Garbage piles up between collections: about 20 MiB in a rank, and 4 MiB in mpiexec.
	if got.Code != 0 || err != nil || max(descriptors[0], descriptors[1]) > 0 || kib[0] > 32<<10 || kib[1] > 8<<10 {
		t.Error(got)
	}
}

func TestSpawnUnderAnotherLauncherSaysWhy(t *testing.T) {
	if _, err := exec.LookPath("mpiexec.mpich"); err != nil {
		t.Skip("needs the package mpich")
	}
	got := rig.Run(t, rig.Job{Program: "mpiexec.mpich", Args: []string{"-n", "1", family(t), "outlive"}})
	if got.Code == 0 || !strings.Contains(got.Stderr, "cannot spawn") || !strings.Contains(got.Stderr, "MPI_ERR_SPAWN") {
		t.Error(got)
	}
}

func TestNameReachesOtherJobsWhileItsPublisherLives(t *testing.T) {
	program, service := family(t), fmt.Sprint("service of ", os.Getpid())
	publisher := rig.Start(t, rig.Job{Ranks: 1, Program: program, Args: []string{"publish", service}})
	pid, _ := strconv.Atoi(pidLine.FindStringSubmatch(publisher.Await("\n"))[1])
	lookup := rig.Job{Program: program, Args: []string{"lookup", service}}
	if got := rig.Run(t, lookup); got.Code != 0 || got.Stdout != "the port\n" {
		t.Error(got)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	publisher.Wait()
	if got := rig.Run(t, lookup); got.Code == 0 || !strings.Contains(got.Stderr, "MPI_ERR_NAME") {
		t.Error(got)
	}
}

// The ranks speak PMI themselves, since pretended hosts would also find a name on their one machine.
func TestNamesCrossTheTreeAndEndWithTheirRank(t *testing.T) {
	const script = `
ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
[ $PMI_RANK = 2 ] && ask publish_name service=s port=p
ask barrier_in
ask lookup_name service=s; echo "$reply"
ask barrier_in
[ $PMI_RANK = 2 ] || while ask lookup_name service=s; [[ $reply = *rc=0* ]]; do sleep 0.02; done`
	got := rig.Run(t, rig.Job{Ranks: 3, Flags: []string{"-launcher", "fork", "-hosts", "a,b,c"},
		Env: []string{"GOMPI_LAUNCH_FANOUT=1"}, Program: "bash", Args: []string{"-c", script}})
	if got.Code != 0 || got.Stdout != strings.Repeat("cmd=lookup_result rc=0 port=p\n", 3) {
		t.Error(got)
	}
}

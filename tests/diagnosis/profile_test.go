package diagnosis_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func acrossHosts(flags ...string) []string {
	return append(flags, "-launcher", "fork", "-hosts", "a,b", "-map-by", "node")
}

// traced runs a job with both options, and expects it to end with the code.
func traced(t *testing.T, job rig.Job, code int) (*timeline, rig.Result) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "job.json")
	job.Flags = append(job.Flags, "--profile", "--trace", file)
	result := rig.Run(t, job)
	if result.Code != code && (code >= 0 || result.Code == 0) || strings.Contains(result.Stderr, "back in time") {
		t.Fatal(result)
	}
	return readTimeline(t, file), result
}

// wantLines expects a line of the text to match each pattern, in which a space stands for several.
func wantLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + strings.ReplaceAll(pattern, " ", " +")).MatchString(text) {
			t.Errorf("no line matches %q in:\n%s", pattern, text)
		}
	}
}

func TestProfileAndTrace(t *testing.T) {
	t.Parallel()
	program := rig.CompileC(t, "testdata/timeline.c", "-pthread")
	for name, test := range map[string]func(*testing.T, string){
		"blame": testBlame, "arrows": testArrows, "long": testLongTrace, "threads": testTracedThreads,
		"sessions": testTracedSessions, "failures": testTracedFailures, "recover": testTracedRecovery,
		"replay": testTracedReplay, "clocks": testHostClocks, "many": testProfileOfManyRanks,
		"files": testBadTraceFiles, "launchers": testProfileWithoutMpiexec,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, program)
		})
	}
}

func testBlame(t *testing.T, program string) {
	// In a larger barrier a rank may hear of the late one through a third.
	for call, ranks := range map[string]int{"recv": 3, "wait": 3, "probe": 3, "ssend": 3, "barrier": 2} {
		t.Run(call, func(t *testing.T) {
			t.Parallel()
			result := rig.Run(t, rig.Job{Ranks: ranks, Program: program, Args: []string{"late", call}, Flags: []string{"--profile"}})
			all, late := fmt.Sprint(" ", ranks, " "), fmt.Sprint(" rank ", ranks-1, " ")
			wantLines(t, result.Stderr, `^mpiexec: profile of`+all, `^ MPI_Comm_rank`+all, `^ MPI_Init`+all, `^ MPI_Finalize`+all,
				`^ 0 \S+ \S+% \S+`+late, `^ waited for .*\n`+late)
		})
	}
}

func testArrows(t *testing.T, program string) {
	const odd = "a \"b\"\\\n\uFFFD"
	want := []string{
		"1 MPI_Isend -> 0 MPI_Wait: 1.048576e+06 bytes, tag 1, MPI_COMM_WORLD",
		"1 MPI_Isend -> 0 MPI_Wait: 11 bytes, tag 1, MPI_COMM_WORLD",
		"1 MPI_Send -> 0 MPI_Mrecv: 12 bytes, tag 2, MPI_COMM_WORLD",
		"1 MPI_Send -> 0 MPI_Recv: 1 bytes, tag 7, " + odd,
		"1 MPI_Send -> 0 MPI_Recv: 13 bytes, tag 3, MPI_COMM_WORLD",
		"2 MPI_Send -> 0 MPI_Recv: 2 bytes, tag 7, " + odd,
	}
	for _, flags := range [][]string{nil, acrossHosts(), acrossHosts("-genv", "GOMPI_LAUNCH_FANOUT", "1")} {
		line, _ := traced(t, rig.Job{Ranks: 3, Program: program, Args: []string{"mixed"}, Flags: flags}, 0)
		var got []string
		barrier := 0
		for _, a := range line.arrows {
			switch from, to := a[0], a[1]; {
			case from.Name == "MPI_Barrier" && to.Name == from.Name:
				barrier++
			case from.Args["tag"] != nil:
				got = append(got, fmt.Sprintf("%d %s -> %d %s: %v bytes, tag %v, %v",
					from.rank(), from.Name, to.rank(), to.Name, to.Args["bytes"], to.Args["tag"], to.Args["communicator"]))
				if from.Args["bytes"] != to.Args["bytes"] || from.Args["peer"] != float64(to.rank()) || to.Args["peer"] != float64(from.rank()) {
					t.Errorf("an arrow joins %+v and %+v", from, to)
				}
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) || barrier < 4 {
			t.Errorf("with %q: %d arrows in the barrier, and\n%q\nwant\n%q", flags, barrier, got, want)
		}
		if peer := line.calls("MPI_Irecv")[0].Args["peer"]; peer != "any" {
			t.Errorf("a wildcard shows as %v", peer)
		}
		if flags != nil && !slices.Contains(line.names, "rank 1 on b") {
			t.Errorf("the tracks are %q", line.names)
		}
	}
}

// The ranks make more events than their ledgers hold.
func testLongTrace(t *testing.T, program string) {
	line, result := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"long"}, Flags: acrossHosts()}, 0)
	wantLines(t, result.Stderr, `^ MPI_Comm_size 40002 `)
	if calls, arrows := len(line.calls("MPI_Comm_size")), line.exchanges(t); calls != 40002 || arrows != 400 {
		t.Errorf("%d calls and %d arrows", calls, arrows)
	}
}

func testTracedThreads(t *testing.T, program string) {
	line, _ := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"threads"}}, 0)
	byTrack := map[string]int{}
	for _, e := range line.calls("MPI_Sendrecv") {
		byTrack[fmt.Sprint(e.Tid, e.Args["tag"], e.Args["recv_tag"])]++
	}
	if arrows := line.exchanges(t); len(byTrack) != 4 || arrows != 200 {
		t.Errorf("%d arrows, and calls by track and tags: %v", arrows, byTrack)
	}
}

func testTracedSessions(t *testing.T, program string) {
	line, result := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"session"}}, 0)
	wantLines(t, result.Stderr, `^ MPI_Session_init 2 `)
	if arrows := line.exchanges(t); arrows != 6 || len(line.calls("MPI_Session_finalize")) != 2 {
		t.Errorf("%d arrows, and %v", arrows, result)
	}
}

func testTracedFailures(t *testing.T, program string) {
	for how, flags := range map[string][]string{
		"abort": nil, "kill": acrossHosts(), "pause": acrossHosts("--timeout", "3"), "deadlock": nil,
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			line, result := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"stuck", how}, Flags: flags}, -1)
			wantLines(t, result.Stderr, `^ MPI_Sendrecv 6 `, `^ 0 \S+ \S+% \S+ rank 1 `,
				`^mpiexec: .*(MPI_Abort|SIGKILL|timed out|deadlock|aborted|exited)`)
			stuck := line.calls("MPI_Recv")
			if len(stuck) == 0 || stuck[0].Args["unfinished"] != true || stuck[0].Args["tag"] != 9.0 || line.exchanges(t) != 6 {
				t.Errorf("the receives are %+v, after %v", stuck, result)
			}
		})
	}
}

func testTracedRecovery(t *testing.T, program string) {
	token := filepath.Join(t.TempDir(), "first life")
	if err := os.WriteFile(token, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	line, result := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"once", token}, Flags: acrossHosts("--recover")}, 0)
	wantLines(t, result.Stderr, `it starts again`, `^ MPI_Sendrecv 25 `)
	if arrows := line.exchanges(t); arrows != 20 || !slices.Contains(line.names, "thread 0 after restart 1") {
		t.Errorf("%d arrows on the tracks %q", arrows, line.names)
	}
}

func testTracedReplay(t *testing.T, program string) {
	recording := t.TempDir()
	traced(t, rig.Job{Ranks: 3, Program: program, Args: []string{"mixed"}, Flags: []string{"--record", recording}}, 0)
	result := rig.Run(t, rig.Job{Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Args: []string{"replay", recording, "--rank", "0"}})
	if result.Code != 0 || result.Stdout != "done\n" || result.Stderr != "" {
		t.Error(result)
	}
}

// Host b's clock is a day ahead, in a time namespace.
func testHostClocks(t *testing.T, program string) {
	const shift = "unshare -Ur -T --monotonic 86400 --fork"
	if out, err := exec.Command("sh", "-c", shift+" true").CombinedOutput(); err != nil {
		t.Skipf("no time namespaces: %s", out)
	}
	shell := filepath.Join(t.TempDir(), "rsh")
	script := "#!/bin/sh\nwhile [ $1 != a ] && [ $1 != b ]; do shift; done\nhost=$1; shift\n" +
		"[ $host = a ] || exec " + shift + " sh -c \"$*\"\nexec sh -c \"$*\"\n"
	if err := os.WriteFile(shell, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	line, _ := traced(t, rig.Job{Ranks: 2, Program: program, Args: []string{"bounce", "200"},
		Flags: []string{"-launcher", "rsh", "-launcher-exec", shell, "-hosts", "a,b", "-iface", "lo"}}, 0)
	if arrows := line.exchanges(t); arrows != 400 { // one that points back in time is left out
		t.Errorf("%d arrows", arrows)
	}
}

func testProfileOfManyRanks(t *testing.T, program string) {
	result := rig.Run(t, rig.Job{Ranks: 24, Program: program, Args: []string{"mixed"}, Flags: []string{"--profile"}})
	wantLines(t, result.Stderr, `profile of 24 ranks`, `^ mean of 16 more `, `^ \d+ others `)
	if lines := strings.Count(result.Stderr, "\n"); lines > 31 || result.Code != 0 {
		t.Error(result)
	}
}

func testBadTraceFiles(t *testing.T, program string) {
	for file, want := range map[string]string{
		filepath.Join(t.TempDir(), "no", "job.json"): "no such file or directory; give --trace a file in a folder that exists",
		t.TempDir(): "is a directory",
		program:     "will not write the trace over the program",
		"-l":        "the file's name is missing",
	} {
		result := rig.Run(t, rig.Job{Ranks: 1, Program: program, Args: []string{"none"}, Flags: []string{"--trace", file}})
		if result.Code != 2 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("with %s: %v", file, result)
		}
	}
	result := rig.Run(t, rig.Job{Ranks: 1, Program: program, Args: []string{"none"}, Flags: []string{"--trace", "/dev/full"}})
	if result.Code != 1 || !strings.Contains(result.Stderr, "no space left on device; it is incomplete") {
		t.Error(result)
	}
}

func testProfileWithoutMpiexec(t *testing.T, program string) {
	result := rig.Run(t, rig.Job{Program: program, Args: []string{"none"}, Env: []string{"GOMPI_PROFILE=1"}})
	if result.Code != 0 || !strings.Contains(result.Stderr, "only gompi's mpiexec collects the results") {
		t.Error(result)
	}
	line, result := traced(t, rig.Job{Ranks: 2, Program: "true"}, 0)
	if len(line.slices) != 0 || !strings.Contains(result.Stderr, "nothing was measured") {
		t.Error(result)
	}
}

// Some of this program's spawns fail on purpose, which must not fail the job.
func TestProfileOfSpawnedJobs(t *testing.T) {
	t.Parallel()
	_, result := traced(t, rig.Job{Ranks: 2, Program: rig.CompileC(t, "../c/spawn.c")}, 0)
	wantLines(t, result.Stderr, `^mpiexec: spawned job: profile of`, `^mpiexec: profile of 2 ranks`)
}

func TestTraceOfFortran(t *testing.T) {
	t.Parallel()
	line, _ := traced(t, rig.Job{Ranks: 2, Program: rig.CompileFortran(t, "testdata/timeline.f90")}, 0)
	if !slices.ContainsFunc(line.arrows, func(a [2]*traceEvent) bool {
		return a[0].Name == "MPI_Send" && a[1].Name == "MPI_Recv" && a[1].Args["bytes"] == 12.0
	}) {
		t.Errorf("the message has no arrow among %d", len(line.arrows))
	}
}

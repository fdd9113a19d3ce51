package diagnosis_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

var checkAll = flag.Bool("check-all", false, "run all of tests/c under --check, also those that misuse MPI on purpose")

var checkedSample = []string{
	"cancelled_sends.c", "collective_requests.c", "collectives.c", "communicators.c", "completion.c", "datatypes.c",
	"file_access.c", "intercommunicators.c", "pack.c", "partitioned.c", "send_buffers.c", "send_modes.c",
	"sessions.c", "spawn.c", "threads.c", "topologies.c", "window_transfers.c",
}

func TestCheckPassesCorrectPrograms(t *testing.T) {
	ran := 0
	for _, p := range suite.C(t) {
		if !*checkAll && !slices.Contains(checkedSample, p.Name()) {
			continue
		}
		ran++
		t.Run(p.Name(), func(t *testing.T) {
			if !p.Alone() {
				t.Parallel()
			}
			binary := p.Compile(t, "-g")
			for _, r := range p.Repeats() {
				job := r.Job(binary)
				job.Env = append(slices.Clip(job.Env), "GOMPI_CHECK=1")
				r.Check(t, rig.Run(t, job))
			}
		})
	}
	if ran < len(checkedSample) {
		t.Errorf("only %d programs of the sample are in tests/c", ran)
	}
}

func TestCheckPrintsAFindingOnce(t *testing.T) {
	binary := rig.CompileC(t, "../faulty/testdata/check_everywhere.c", "-g", "-O3")
	for _, ranks := range []int{0, 6} {
		result := rig.Run(t, rig.Job{Ranks: ranks, Program: binary, Env: []string{"GOMPI_CHECK=1"}})
		if result.Code != 1 || strings.Count(result.Stderr, "gompi: check: ") != 1 || strings.Count(result.Stdout, "done") != max(ranks, 1) {
			t.Errorf("%d ranks: want one finding, all the output and the code 1: %v", ranks, result)
		}
	}
}

func TestCheckRefusesWhatItCannotServe(t *testing.T) {
	binary := rig.CompileC(t, "../c/ordering.c")
	for _, flags := range [][]string{{"--recover"}, {"-disable-auto-cleanup"}, {"--checkpoint-dir", t.TempDir()}} {
		result := rig.Run(t, rig.Job{Ranks: 2, Program: binary, Flags: append(flags, "--check")})
		if result.Code == 0 || !strings.Contains(result.Stderr, "--check cannot be used with") {
			t.Errorf("%v: want a refusal: %v", flags, result)
		}
	}
}

package main

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"gompi/bench/ibcounts"
	"gompi/tests/rig"
)

func TestMedian(t *testing.T) {
	for want, values := range map[float64][]float64{7: {7}, 3: {900, 1, 3}, 2.5: {4, 1, 3, 2}} {
		if got := median(values); got != want {
			t.Errorf("median(%v) = %v, want %v", values, got, want)
		}
	}
}

func TestRatiosPairRoundsWithThePeerOfLowestMedian(t *testing.T) {
	got, ok := samples{gompi: {1, 6, 8}, "steady": {2, 2, 4}, "lucky": {0.1, 9, 9}}.compare()
	if want := (comparison{peer: "steady", ratio: 2, low: 0.5, high: 3}); !ok || got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, s := range []samples{{gompi: {1}}, {"mpich": {1}}} {
		if c, ok := s.compare(); ok {
			t.Errorf("%v gave %+v", s, c)
		}
	}
}

func TestTable(t *testing.T) {
	var got strings.Builder
	writeTable(&got, []row{{"a", "A", 2, 1.5}, {"b", "B", 2, 1}, {"c", "C", 2, 1}}, libraries()[:2], map[string]samples{
		"a": {gompi: {0.0123}, "mpich": {0.0246}},
		"b": {gompi: {36000}, "mpich": {12}},
		"c": {gompi: {1}},
	})
	const want = `| µs per operation | gompi | MPICH | gompi / best peer | spread | goal |
|---|--:|--:|--:|--:|--:|
| A | 0.0123 | 0.0246 | 0.50 | 0.50–0.50 | 1.5 met |
| B | 36000 | 12.0 | 3000.00 | 3000.00–3000.00 | 1 **missed** |
| C | 1.00 | failed |  |  |  |
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestBareRingIsAFloorAndNoPeer(t *testing.T) {
	var got strings.Builder
	writeFloor(&got, allRows, map[string]samples{"latency-8": {gompi: {0.15}, "ucx": {0.2}, bareRing: {0.1}}})
	const want = `
| µs per operation | bare ring, no MPI | gompi / ring | best peer / ring |
|---|--:|--:|--:|
| latency, 8 B | 0.100 | 1.50 | 2.00 |
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestJobThatWasGivenUpIsNotRunAgain(t *testing.T) {
	job := []row{{"a", "A", 32, 0.2}}
	results, runs := map[string]samples{"a": {gompi: {1, 1, 1}, "openmpi": {10, 10, 10}}}, 0
	for round := range 3 {
		err := sample(results, job, "mpich", round, func() (map[string]float64, error) {
			runs++
			return map[string]float64{"a": math.Inf(1)}, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var got strings.Builder
	writeTable(&got, job, libraries()[:3], results)
	if want := "| A | 1.00 | over 20 s | 10.0 | 0.10 | 0.10–0.10 | 0.2 met |\n"; runs != 1 || !strings.HasSuffix(got.String(), want) {
		t.Errorf("%d runs gave\n%swant\n%s", runs, &got, want)
	}
}

func TestChosenRowsShareJobs(t *testing.T) {
	name := func(r row) string { return r.name }
	rows, err := choose(allRows, name, "*barrier,empty-job,latency-8")
	var got [][]string
	for i, job := range jobs(rows) {
		got = append(got, nil)
		for _, r := range job {
			got[i] = append(got[i], r.name)
		}
	}
	if want := [][]string{{"latency-8", "barrier"}, {"crowded-barrier"}, {emptyJob}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	if _, err := choose(allRows, name, "barrier,latency"); err == nil || !strings.Contains(err.Error(), "latency-8") {
		t.Errorf("an unknown row gave %v", err)
	}
}

func TestRowWithoutResultIsAnError(t *testing.T) {
	const output = "a warning\nresult latency-8 0.25\n"
	if got, err := parseResults(output, allRows[:1]); err != nil || got["latency-8"] != 0.25 {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := parseResults(output, allRows[:2]); err == nil {
		t.Errorf("got %v", got)
	}
}

func TestEveryRowRunsAndMissingPeersAreNamed(t *testing.T) {
	o := &options{prefix: rig.Prefix(t), peers: t.TempDir(), rounds: 1, budget: time.Millisecond}
	work := t.TempDir()
	libs, notes, err := prepareAll(o, libraries(), work)
	if err != nil || len(libs) != 1 || !strings.Contains(notes, "MPICH was not measured") {
		t.Fatalf("got %d libraries, notes %q, error %v", len(libs), notes, err)
	}
	results, err := measure(o, allRows, libs, work)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range allRows {
		if len(results[r.name][gompi]) != 1 {
			t.Errorf("%s has the samples %v", r.name, results[r.name])
		}
	}
	for _, name := range []string{"latency-8", "rate-8"} {
		if len(results[name][bareRing]) != 1 {
			t.Errorf("%s has no time for the bare ring: %v", name, results[name])
		}
	}
}

func TestLostDataFailsTheRun(t *testing.T) {
	program := faulty(t, "int MPI_Send(const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c) { return PMPI_Send(b, n - 1, t, to, tag, c); }").program
	result := rig.Run(t, rig.Job{Ranks: 2, Program: program, Args: []string{"0.001", "latency-4k"}})
	if result.Code == 0 || !strings.Contains(result.Stderr, "received -1 in place of") {
		t.Error(result)
	}
}

func TestCountTables(t *testing.T) {
	program, err := ibcounts.Build(rig.Prefix(t), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	program = program.With("GOMPI_IB_RINGS=0")
	if err := errors.Join(writeMessageCounts(&got, program), writePinnedMemory(&got, program, 1, 3)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| 8 B | 1.00 |", "| 1048576 |", "| 3 peers |", "an estimate"} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("%q is missing from:\n%s", want, &got)
		}
	}
}

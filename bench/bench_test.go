package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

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
	libs, notes, err := prepareAll(o, libraries(), t.TempDir())
	if err != nil || len(libs) != 1 || !strings.Contains(notes, "MPICH was not measured") {
		t.Fatalf("got %d libraries, notes %q, error %v", len(libs), notes, err)
	}
	results, err := measure(o, allRows, libs)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range allRows {
		if len(results[r.name][gompi]) != 1 {
			t.Errorf("%s has the samples %v", r.name, results[r.name])
		}
	}
}

func TestLostDataFailsTheRun(t *testing.T) {
	shortSend := filepath.Join(t.TempDir(), "short.c")
	err := os.WriteFile(shortSend, []byte(`#include <mpi.h>
int MPI_Send(const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c) { return PMPI_Send(b, n - 1, t, to, tag, c); }
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	program := rig.CompileC(t, filepath.Join("src", "bench.c"), shortSend)
	result := rig.Run(t, rig.Job{Ranks: 2, Program: program, Args: []string{"0.001", "latency-4k"}})
	if result.Code == 0 || !strings.Contains(result.Stderr, "received -1 in place of") {
		t.Error(result)
	}
}

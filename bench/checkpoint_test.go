package main

import (
	"os"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestCheckpointRowRunsAndLeavesNothing(t *testing.T) {
	o := &options{prefix: rig.Prefix(t), disk: t.TempDir(), rounds: 2}
	results, err := measureCheckpoint(o, t.TempDir(), 1<<20)
	if left, _ := os.ReadDir(o.disk); err != nil || len(results[plainWrite]) != 2 || len(left) > 0 {
		t.Errorf("got %v and %v, and %v is left", results, err, left)
	}
}

func TestCheckpointTable(t *testing.T) {
	var got strings.Builder
	writeCheckpoint(&got, samples{gompi: {1, 3, 2.6}, plainWrite: {1, 2, 2}}, checkpointBytes)
	if want := "| 1024 MiB from 2 ranks | 2.60 | 2.00 | 1.30 | 1.00–1.50 | 1.2 **missed** |\n"; !strings.Contains(got.String(), want) {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

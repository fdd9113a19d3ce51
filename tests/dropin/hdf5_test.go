package dropin

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestParallelHDF5(t *testing.T) {
	const ranks, valuesEach = 3, 6 * 10 * 7
	program := build(t, "mpicc.mpich", "-Wall", "-Wextra", "-Werror", "-I/usr/include/hdf5/mpich", "testdata/grid.c", debianFile(t, "libhdf5_mpich.so"))
	dir := t.TempDir()
	file := filepath.Join(dir, "grid.h5")
	runOnGompi(t, rig.Job{Ranks: ranks, Program: program, Args: []string{file}})
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the folder holds %v, %v; want only grid.h5", entries, err)
	}
	for _, dataset := range []string{"contiguous", "chunked"} {
		result := rig.Run(t, rig.Job{Program: "h5dump", Args: []string{"--noindex", "-d", dataset, file}})
		_, data, _ := strings.Cut(result.Stdout, "DATA {")
		data, _, _ = strings.Cut(data, "}")
		values := strings.Fields(strings.ReplaceAll(data, ",", " "))
		if result.Code != 0 || len(values) != ranks*valuesEach {
			t.Fatalf("h5dump found %d values in %s: %v", len(values), dataset, result)
		}
		for i, value := range values {
			if value != strconv.Itoa(i) {
				t.Fatalf("value %d of %s is %s", i, dataset, value)
			}
		}
	}
}

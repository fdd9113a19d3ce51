package tests

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"gompi/capi/spec"
	"gompi/tests/rig"
)

// With lazy binding the dynamic loader resolves a function at its first call,
// so the loader's log lists what a program called, not what it merely mentions.
// Only a function whose address is taken, as a callback's is, counts unused.
const lazyBinding = "-Wl,-z,lazy"

// runTraced runs the job and also returns the symbols that the program's own
// code called. Calls from within libraries do not count.
func runTraced(t *testing.T, job rig.Job) (rig.Result, []string) {
	t.Helper()
	folder := t.TempDir()
	job.Env = append(slices.Clone(job.Env), "LD_BIND_NOW=", "LD_DEBUG=bindings", "LD_DEBUG_OUTPUT="+filepath.Join(folder, "log"))
	result := rig.Run(t, job)
	logs, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	var called []string
	for _, log := range logs {
		text, err := os.ReadFile(filepath.Join(folder, log.Name()))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(text)) {
			if strings.Contains(line, "binding file "+job.Program+" [") {
				_, rest, _ := strings.Cut(line, " symbol `")
				symbol, _, _ := strings.Cut(rest, "'")
				called = append(called, strings.Clone(symbol))
			}
		}
	}
	return result, called
}

// coverage collects what the programs that passed have called.
type coverage struct {
	mutex    sync.Mutex
	called   map[string]bool
	finished int
}

func (c *coverage) add(symbols []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.called == nil {
		c.called = map[string]bool{}
	}
	for _, symbol := range symbols {
		c.called[symbol] = true
	}
	c.finished++
}

func (c *coverage) missing(required []string) []string {
	return slices.DeleteFunc(slices.Clone(required), func(symbol string) bool { return c.called[symbol] })
}

func supportedInC() []string {
	var symbols []string
	for _, f := range spec.Functions() {
		for _, large := range f.Widths() {
			if f.Supported {
				symbols = append(symbols, f.CName(large))
			}
		}
	}
	return symbols
}

func supportedInFortran() []string {
	var symbols []string
	for _, f := range spec.Functions() {
		if f.Name == "MPI_Sizeof" { // only the modules have it
			symbols = append(symbols, "mpi_sizeof_fts_")
		} else if f.Supported && f.HasFortran {
			symbols = append(symbols, strings.ToLower(f.Name)+"_")
		}
	}
	return symbols
}

func TestCoverageCountsOnlyCallsThatHappen(t *testing.T) {
	binary := rig.CompileC(t, filepath.Join("testdata", "partial.c"), lazyBinding)
	result, called := runTraced(t, rig.Job{Ranks: 1, Program: binary})
	if result.Code != 0 {
		t.Fatal(result)
	}
	var record coverage
	record.add(called)
	missing := record.missing(supportedInC())
	for symbol, want := range map[string]bool{
		"MPI_Init": false, "MPI_Bcast": false,
		"MPI_Barrier": true, // in a branch not taken
		"MPI_Bcast_c": true, // a twin is a function of its own
	} {
		if got := slices.Contains(missing, symbol); got != want {
			t.Errorf("%s missing = %v, want %v", symbol, got, want)
		}
	}
	if !slices.Contains(record.missing(supportedInFortran()), "mpi_bcast_") {
		t.Error("a call from C counted for the Fortran binding")
	}
}

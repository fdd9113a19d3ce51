package abi

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// absent is the value of a fact that a header lacks.
const absent = ""

// changed lists what MPICH 5.0.2, and so gompi, has otherwise than 4.0.2.
// What 5.0.2 adds is in testdata/added.txt.
var changed = map[string]struct{ old, current string }{
	"constant MPICH_ERR_LAST_CLASS":        {"(int32)78", "(int32)81"},
	"constant MPICH_ERR_LAST_MPIX":         {"(int32)105", "(int32)107"},
	"constant MPICH_NAME":                  {"(int32)4", "(int32)5"},
	"constant MPICH_NUMVERSION":            {"(int32)40002300", "(int32)50002300"},
	"constant MPICH_VERSION":               {"\"4.0.2\"", "\"5.0.2\""},
	"constant MPIX_COMM_TYPE_NEIGHBORHOOD": {"(int32)4", "(int32)5"},
	"constant MPI_DISPLACEMENT_CURRENT":    {"(int32)-54278278", "(int64)-54278278"},
	"constant MPI_INTEGER16":               {"(int32)201326592", "(int32)1275072562"},
	"constant MPI_VERSION":                 {"(int32)4", "(int32)5"},
	"function MPI_Pready_list":             {"int32(int32, int32*, int32)", "int32(int32, int32 const*, int32)"},
	"parameter MPI_INTEGER16":              {"201326592 kind 4", "1275072562 kind 4"},
	"parameter MPI_VERSION":                {"4 kind 4", "5 kind 4"},
	"sentinel MPI_UNWEIGHTED":              {"at 0 of 4 in mpifcmb5_, 4 bytes, rank 0", "at 0 of 4 in mpifcmb5_, 4 bytes, rank 1"},
	"sentinel MPI_WEIGHTS_EMPTY":           {"at 0 of 4 in mpifcmb9_, 4 bytes, rank 0", "at 0 of 4 in mpifcmb9_, 4 bytes, rank 1"},
	"type MPI_Count":                       {"long int, 8 bytes", "long long int, 8 bytes"},
	"type MPI_Offset":                      {"long int, 8 bytes", "long long int, 8 bytes"},
}

// own lists gompi's extensions, which no MPICH has.
var own = facts{
	"function MPIX_Checkpoint":               "int32()",
	"function MPIX_Checkpoint_add_callbacks": "int32(int32(void*)*, int32(void*)*, int32(void*)*, void*)",
	"function MPIX_Checkpoint_if_due":        "int32(int32*)",
	"function MPIX_Checkpoint_protect":       "int32(char const*, void*, int64)",
	"function MPIX_Checkpoint_restore":       "int32(int32*)",
	"type MPIX_Checkpoint_function":          "int32(void*)",
	// MPICH has these in C alone.
	"parameter MPIX_ERR_PROC_FAILED":         "101 kind 4",
	"parameter MPIX_ERR_PROC_FAILED_PENDING": "102 kind 4",
	"parameter MPIX_ERR_REVOKED":             "103 kind 4",
}

func TestHeadersMatchDebianMPICH(t *testing.T) {
	want := headerFacts(t, debianMPICH(t))
	for key, change := range changed {
		if want[key] != change.old || change.old == change.current {
			t.Errorf("%s: listed as changed from %q to %q, but MPICH 4.0.2 has %q", key, change.old, change.current, want[key])
		}
		want[key] = change.current
	}
	for line := range strings.Lines(readFile(t, "testdata/added.txt")) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), " = ")
		if !ok {
			continue // a comment
		}
		if want[key] != absent {
			t.Errorf("%s: listed as added, but MPICH 4.0.2 has it", key)
		}
		want[key] = value
	}
	maps.Copy(want, own)
	compare(t, headerFacts(t, gompi(t)), want)
}

func TestHeadersMatchCurrentMPICH(t *testing.T) {
	want := headerFacts(t, currentMPICH(t))
	got := headerFacts(t, gompi(t))
	// gompi has the functions of both releases.
	for key, value := range headerFacts(t, debianMPICH(t)) {
		if strings.HasPrefix(key, "function ") && want[key] == absent {
			want[key] = value
		}
	}
	maps.Copy(want, own)
	compare(t, got, want)
}

func TestEveryPrototypeHasItsProfilingTwin(t *testing.T) {
	found := cFacts(t, gompi(t))
	for key, value := range found {
		if name, ok := strings.CutPrefix(key, "function MPI"); ok && name != "R_Dup_fn" && found["function PMPI"+name] != value {
			t.Errorf("MPI%s is %q but its twin is %q", name, value, found["function PMPI"+name])
		}
	}
}

func TestHeadersCompileInEveryDialect(t *testing.T) {
	const (
		c = `#include <mpi.h>
#if MPICH_NUMVERSION != MPICH_CALC_VERSION(5, 0, 2, MPICH_RELEASE_TYPE_PATCH, 0) || MPI_VERSION != 5 || MPI_ANY_SOURCE >= 0
#error the constants do not work in the preprocessor
#endif
const char *version = GOMPI_VERSION;
int wait_for(MPI_Request *requests) { return MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); }
`
		fortran = "      PROGRAM P\n      IMPLICIT NONE\n      INCLUDE 'mpif.h'\n      PRINT *, MPI_WTIME()\n      END\n"
	)
	include := gompi(t).include
	for _, dialect := range [][]string{
		{"gcc", "p.c", "-std=c89"}, {"gcc", "p.c", "-std=c17"},
		{"g++", "p.cc", "-std=c++98"}, {"g++", "p.cc", "-std=c++20"},
		{"gfortran", "p.f", "-std=f2008"}, {"gfortran", "p.f", "-ffixed-line-length-132"}, {"gfortran", "p.f90", "-std=f2008"},
	} {
		t.Run(dialect[1]+dialect[2], func(t *testing.T) {
			source, flags := c, []string{"-Wall", "-Wextra", "-pedantic", "-Werror", "-O2", "-I", include, dialect[2]}
			if dialect[0] == "gfortran" {
				source, flags = fortran, append(flags, "-Wno-unused-parameter")
			}
			path := writeTemp(t, dialect[1], source)
			run(t, dialect[0], append(flags, "-c", "-o", path+".o", path)...)
		})
	}
}

// headerFacts leaves out the PMPI_ prototypes, which repeat the others.
func headerFacts(t *testing.T, mpi install) facts {
	t.Helper()
	found := cFacts(t, mpi)
	maps.Copy(found, fortranFacts(t, mpi))
	maps.DeleteFunc(found, func(key, _ string) bool { return strings.HasPrefix(key, "function PMPI") })
	// A probe that silently found nothing would make any two headers agree.
	for _, key := range []string{
		"constant MPI_COMM_WORLD", "constant MPI_COMBINER_NAMED", "macro MPI_Comm_c2f", "type MPI_Status", "function MPI_Send",
		"variable MPI_UNWEIGHTED", "parameter MPI_COMM_WORLD", "sentinel MPI_IN_PLACE", "external MPI_WTIME",
	} {
		if found[key] == absent {
			t.Fatalf("found no %s in %s", key, mpi.include)
		}
	}
	return found
}

func compare(t *testing.T, got, want facts) {
	t.Helper()
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if got[key] != want[key] {
			t.Errorf("%s: gompi has %q, MPICH has %q", key, got[key], want[key])
		}
	}
	t.Logf("compared %d facts", len(all))
}

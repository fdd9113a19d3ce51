package abi

import (
	"debug/elf"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

const (
	standardLibrary = "libmpi_abi.so.1"
	portable        = "testdata/standard.c"
)

// condaMPICH returns the prefix of conda-forge's MPICH 5.0.2, which it installs where bench does.
func condaMPICH(t *testing.T) string {
	t.Helper()
	if prefix := os.Getenv("TEST_MPICH_PREFIX"); prefix != "" {
		return prefix
	}
	peers := os.Getenv("BENCH_PEERS")
	if peers == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			t.Fatal(err)
		}
		peers = filepath.Join(cache, "gompi", "peers")
	}
	prefix := filepath.Join(peers, "mpich")
	if _, err := os.Stat(filepath.Join(prefix, "bin", "mpiexec")); err != nil {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Skipf("%s holds no MPICH to compare with: put micromamba on the PATH to have it installed, or set BENCH_PEERS", prefix)
		}
		run(t, "micromamba", "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", "mpich=5.0.2")
	}
	return prefix
}

func standardABI(t *testing.T, prefix string) install {
	t.Helper()
	header := writeTemp(t, "mpi.h", "#include \""+filepath.Join(prefix, "include", "mpi_abi.h")+"\"\n")
	return install{filepath.Dir(header), []string{filepath.Join(prefix, "lib", standardLibrary)}}
}

// buildFor links a program of the standard ABI to the prefix by an RPATH, which outranks LD_LIBRARY_PATH.
func buildFor(t *testing.T, prefix, source string, flags ...string) string {
	t.Helper()
	program, lib := filepath.Join(t.TempDir(), "program"), filepath.Join(prefix, "lib")
	run(t, "gcc", slices.Concat([]string{"-DMPI_ABI", "-I", filepath.Join(prefix, "include"), "-o", program, source,
		"-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib, "-Wl,--disable-new-dtags", "-lmpi_abi"}, flags)...)
	return program
}

func checkRanOn(t *testing.T, vendor, output string) {
	t.Helper()
	if want := strings.Repeat("passed on "+vendor+"\n", 2); output != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

func runOnGompi(t *testing.T, program string) string {
	t.Helper()
	result := rig.Run(t, rig.Job{Ranks: 2, Program: program})
	if result.Code != 0 || result.Stderr != "" {
		t.Fatal(result)
	}
	return result.Stdout
}

func TestStandardHeaderMatchesMPICHs(t *testing.T) {
	got, want := cFacts(t, standardABI(t, rig.Prefix(t))), cFacts(t, standardABI(t, condaMPICH(t)))
	for _, key := range []string{"constant MPI_COMM_WORLD", "constant MPI_ERR_ABI", "type MPI_Status", "function PMPI_Send"} {
		if want[key] == absent {
			t.Fatalf("found no %s in MPICH's mpi_abi.h", key)
		}
	}
	// MPICH declares extensions that its library lacks, and tags MPI_T's handles otherwise than the MPI Forum does.
	maps.DeleteFunc(want, func(key, _ string) bool { return strings.Contains(key, "MPIX_") && !strings.HasPrefix(key, "constant") })
	var tags []string
	for _, name := range []string{"cvar_handle", "enum", "event_instance", "event_registration", "pvar_handle", "pvar_session"} {
		tags = append(tags, "struct MPI_T_"+name+"_t", "struct MPI_ABI_T_"+name)
	}
	retag := strings.NewReplacer(tags...)
	for key, value := range want {
		want[key] = retag.Replace(value)
	}
	compare(t, got, want)
}

func TestStandardLibraryExportsWhatMPICHsDoes(t *testing.T) {
	got, want := facts{}, facts{}
	for name, symbol := range exports(t, standardABI(t, rig.Prefix(t))) {
		got[name] = elf.ST_TYPE(symbol.Info).String()
		if strings.HasPrefix(name, "MPI_") && elf.ST_BIND(symbol.Info) != elf.STB_WEAK {
			t.Errorf("%s is not weak", name)
		}
	}
	for name, symbol := range exports(t, standardABI(t, condaMPICH(t))) {
		if strings.HasPrefix(name, "MPI_") {
			// MPICH has no PMPI_ names for the ten functions that MPI 3.0 removed.
			want[name], want["P"+name] = elf.ST_TYPE(symbol.Info).String(), elf.STT_FUNC.String()
		}
	}
	if len(want) != 2*672 {
		t.Errorf("found %d of MPICH's symbols", len(want))
	}
	compare(t, got, want)
}

func TestStandardHeaderCompilesInEveryDialect(t *testing.T) {
	const source = `#include <mpi.h>
#if MPI_ABI_VERSION != 1 || MPI_ANY_SOURCE != -1 || defined(MPICH_VERSION)
#error this is not the standard ABI
#endif
int main(void) { int major, minor; MPI_Abi_get_version(&major, &minor); return major != 1 || minor != 0; }
`
	for _, dialect := range [][]string{{"mpicc_abi", "p.c", "-std=c89"}, {"mpicxx_abi", "p.cc", "-std=c++98"}} {
		path := writeTemp(t, dialect[1], source)
		run(t, filepath.Join(rig.Prefix(t), "bin", dialect[0]), dialect[2], "-Wall", "-Wextra", "-pedantic", "-Werror", "-o", path+".exe", path)
		run(t, path+".exe")
	}
}

func TestMPICHsStandardBinaryRunsOnGompi(t *testing.T) {
	checkRanOn(t, "gompi", runOnGompi(t, buildFor(t, condaMPICH(t), portable)))
}

func TestStandardBinaryRunsOnMPICH(t *testing.T) {
	mpich, program := condaMPICH(t), filepath.Join(t.TempDir(), "program")
	run(t, filepath.Join(rig.Prefix(t), "bin", "mpicc_abi"), "-Wall", "-Wextra", "-Werror", "-o", program, portable)
	checkRanOn(t, "gompi", runOnGompi(t, program))
	checkRanOn(t, "MPICH", run(t, "timeout", "120", filepath.Join(mpich, "bin", "mpiexec"), "-launcher", "fork", "-hosts", "127.0.0.1", "-n", "2",
		"-genv", "LD_LIBRARY_PATH", filepath.Join(mpich, "lib"), "-genv", "UCX_TLS", "self,sm", program))
}

func TestStandardProfilerSeesEachCallOnce(t *testing.T) {
	prefix := rig.Prefix(t)
	profiler := buildFor(t, prefix, "testdata/profiler.c", "-shared", "-fPIC")
	result := rig.Run(t, rig.Job{Ranks: 2, Program: "env", Args: []string{"LD_PRELOAD=" + profiler, buildFor(t, prefix, portable)}})
	if result.Code != 0 || strings.Count(result.Stdout, "alltoallw 1, size 1, envelope 0, waitall 2\n") != 2 {
		t.Error(result)
	}
}

func TestTheTwoABIsDoNotMix(t *testing.T) {
	const source = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
int main(void) { return MPI_Wtick() <= 0 || dlsym(RTLD_DEFAULT, "MPI_Comm_c2f") || dlsym(RTLD_DEFAULT, "mpi_send_"); }
`
	prefix, path := rig.Prefix(t), writeTemp(t, "p.c", source)
	if result := rig.Run(t, rig.Job{Program: buildFor(t, prefix, path, "-ldl")}); result.Code != 0 {
		t.Errorf("a program of the standard ABI must see no symbol of MPICH's: %v", result)
	}
	result := rig.Run(t, rig.Job{Program: buildFor(t, prefix, path, "-ldl", "-Wl,--no-as-needed", "-lgompi")})
	if result.Code == 0 || strings.Count(result.Stderr, "\n") != 1 || !strings.Contains(result.Stderr, "mpicc_abi") {
		t.Errorf("want one line that names the way out: %v", result)
	}
}

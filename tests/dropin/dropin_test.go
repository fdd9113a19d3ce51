// Package dropin tests that programs built against MPICH run on gompi unchanged.
package dropin

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// build runs a compiler and returns the file it wrote.
func build(t *testing.T, compiler string, args ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "built")
	if result := rig.Run(t, rig.Job{Program: compiler, Args: append(args, "-o", output)}); result.Code != 0 {
		t.Fatalf("%s %q: %v", compiler, args, result)
	}
	return output
}

// debianFile finds a file below Debian's folder of libraries.
func debianFile(t *testing.T, name string) string {
	t.Helper()
	found, err := filepath.Glob("/usr/lib/*-linux-gnu/" + name)
	if err != nil || len(found) == 0 {
		t.Fatalf("%s is not installed; `make test` installs it", name)
	}
	return found[0]
}

// underGompiRun is the job of one rank that `gompi run` starts.
func underGompiRun(t *testing.T, line ...string) rig.Job {
	return rig.Job{Program: rig.Prefix(t) + "/bin/gompi", Args: append([]string{"run"}, line...)}
}

// trace runs a job and counts the processes' starts of gompi and of MPICH. The
// count is the loader's own: MPICH would run under our mpiexec just as well.
func trace(t *testing.T, job rig.Job) (result rig.Result, gompi, mpich int) {
	t.Helper()
	dir := t.TempDir()
	job.Env = append(job.Env, "LD_DEBUG=files", "LD_DEBUG_OUTPUT="+dir+"/log")
	result = rig.Run(t, job)
	logs, err := os.ReadDir(dir)
	if err != nil || len(logs) == 0 {
		t.Fatalf("the loader wrote no log: %v", err)
	}
	started := regexp.MustCompile(`(?m)calling init: (.*/lib(gompi|mpi|mpifort|mpich|mpichfort)\.so[.0-9]*)$`)
	for _, log := range logs {
		text, err := os.ReadFile(filepath.Join(dir, log.Name()))
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range started.FindAllSubmatch(text, -1) {
			file, err := filepath.EvalSymlinks(string(match[1]))
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Base(file) == "libgompi.so" {
				gompi++
			} else {
				mpich++
			}
		}
	}
	return result, gompi, mpich
}

// runOnGompi runs a job that must succeed, with one gompi and no MPICH in each rank.
func runOnGompi(t *testing.T, job rig.Job) rig.Result {
	t.Helper()
	result, gompi, mpich := trace(t, job)
	if result.Code != 0 || gompi != max(job.Ranks, 1) || mpich != 0 {
		t.Fatalf("%s %q loaded gompi %d times and MPICH %d times: %v", job.Program, job.Args, gompi, mpich, result)
	}
	return result
}

func checkSum(t *testing.T, job rig.Job) {
	t.Helper()
	n := max(job.Ranks, 1)
	if got, want := runOnGompi(t, job).Stdout, strings.Repeat(fmt.Sprintf("sum %d\n", n*(n+1)/2), n); got != want {
		t.Errorf("%s %q printed %q; want %q", job.Program, job.Args, got, want)
	}
}

// upstreamLibrary makes an empty library under a soname that MPICH has outside Debian.
func upstreamLibrary(t *testing.T, soname string) string {
	t.Helper()
	return build(t, "gcc", "-shared", "-x", "c", "/dev/null", "-Wl,-soname,"+soname)
}

func TestPrebuiltPrograms(t *testing.T) {
	mpich := debianFile(t, "libmpich.so.12")
	mpichFile, err := filepath.EvalSymlinks(mpich)
	if err != nil {
		t.Fatal(err)
	}
	rpath := "-Wl,-rpath," + filepath.Dir(mpich)
	plain := build(t, "mpicc.mpich", "testdata/sum.c")
	host, plugin := build(t, "gcc", "testdata/host.c", "-ldl"), build(t, "mpicc.mpich", "-shared", "-fPIC", "testdata/sum.c", rpath)
	alsoNeeding := func(libraries ...string) string {
		return build(t, "mpicc.mpich", append([]string{"testdata/sum.c", "-Wl,--no-as-needed"}, libraries...)...)
	}
	for name, line := range map[string][]string{
		"plain":            {plain},
		"RPATH":            {build(t, "mpicc.mpich", "testdata/sum.c", rpath, "-Wl,--disable-new-dtags,-z,now")},
		"RUNPATH":          {build(t, "mpicc.mpich", "testdata/sum.c", rpath, "-Wl,--enable-new-dtags")},
		"upstream sonames": {alsoNeeding(upstreamLibrary(t, "libmpi.so.12"), upstreamLibrary(t, "libmpifort.so.12"))},
		"static TLS":       {alsoNeeding(build(t, "gcc", "-shared", "-fPIC", "testdata/static_tls.c"))},
		"mpif.h":           {build(t, "mpif77.mpich", "testdata/sum.f", rpath, "-Wl,--disable-new-dtags")},
		"use mpi":          {build(t, "mpif90.mpich", "testdata/sum_module.f90")},
		"C++ bindings":     {build(t, "mpicxx.mpich", "testdata/sum.cc")},
		"dlopen":           {host, plugin},
		"dlopen by path":   {host, mpichFile, "libmpichfort.so.12", plugin},
		"from a script":    {"sh", "-c", `cd / && "$0"; exit`, plain},
	} {
		t.Run(name, func(t *testing.T) {
			checkSum(t, rig.Job{Ranks: 3, Program: line[0], Args: line[1:]})
			checkSum(t, underGompiRun(t, line...))
		})
	}
}

func TestProgramWithItsOwnGompi(t *testing.T) {
	own := t.TempDir()
	if result := rig.Run(t, rig.Job{Program: "cp", Args: []string{rig.Prefix(t) + "/lib/libgompi.so", own}}); result.Code != 0 {
		t.Fatal(result)
	}
	program := build(t, "mpicc.mpich", "testdata/sum.c", "-Wl,--no-as-needed,-rpath,"+own, "-L"+own, "-lgompi")
	checkSum(t, rig.Job{Ranks: 2, Program: program})
}

func TestLibraryPathInsteadOfAudit(t *testing.T) {
	checkSum(t, rig.Job{
		Program: build(t, "mpif77.mpich", "testdata/sum.f"),
		Env:     []string{"LD_LIBRARY_PATH=" + rig.Prefix(t) + "/lib/gompi/mpich"},
	})
}

func TestNoDropIn(t *testing.T) {
	program := build(t, "mpicc.mpich", "testdata/sum.c")
	for _, job := range []rig.Job{
		{Ranks: 2, Program: program, Flags: []string{"--no-drop-in"}},
		underGompiRun(t, rig.Prefix(t)+"/bin/mpiexec", "--no-drop-in", "-n", "2", program),
	} {
		job.Env = []string{"UCX_TLS=self,sm"}
		if result, gompi, mpich := trace(t, job); result.Stdout != "sum 3\nsum 3\n" || gompi != 0 || mpich != 2 {
			t.Errorf("%q loaded gompi %d times and MPICH %d times: %v", job.Args, gompi, mpich, result)
		}
	}
}

func TestOtherProgramsGainOnlyTheAuditLibrary(t *testing.T) {
	libraries := func(job rig.Job) []string {
		// Each copy of a library has one mapping at offset 0.
		var names []string
		for _, match := range regexp.MustCompile(`(?m) 00000000 .*/(lib[^/\n]*)$`).FindAllStringSubmatch(rig.Run(t, job).Stdout, -1) {
			names = append(names, match[1])
		}
		return names
	}
	want := append(libraries(rig.Job{Program: "cat", Args: []string{"/proc/self/maps"}}), "libgompi-audit.so")
	slices.Sort(want)
	for _, job := range []rig.Job{
		{Ranks: 1, Program: "cat", Args: []string{"/proc/self/maps"}},
		underGompiRun(t, "cat", "/proc/self/maps"),
	} {
		if got := slices.Sorted(slices.Values(libraries(job))); !slices.Equal(got, want) {
			t.Errorf("under %s, cat has %q; want %q", job.Program, got, want)
		}
	}
}

func TestPrebuiltF08Program(t *testing.T) {
	const source = "../fortran/f08_interfaces"
	program := build(t, "mpifort.mpich", "-J", t.TempDir(), source+".f90", build(t, "mpicc.mpich", "-c", source+".c"), "-Wl,-z,now")
	// It starts two more processes.
	result, gompi, mpich := trace(t, rig.Job{Ranks: 2, Program: program})
	if result.Code != 0 || strings.Count(result.Stdout, "passed ") != 2 || gompi != 4 || mpich != 0 {
		t.Errorf("loaded gompi %d times and MPICH %d times: %v", gompi, mpich, result)
	}
}

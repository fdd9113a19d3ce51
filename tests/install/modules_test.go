package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// failsInOneLine runs a command that must fail with one line holding every text, and returns the line.
func failsInOneLine(t *testing.T, line []string, texts ...string) string {
	t.Helper()
	got := rig.Run(t, rig.Job{Program: line[0], Args: line[1:], Dir: t.TempDir()})
	for _, text := range texts {
		if got.Code != 1 || strings.Count(got.Stderr, "\n") != 1 || !strings.Contains(got.Stderr, text) {
			t.Fatalf("%q: want one line with %q, got %v", line, text, got)
		}
	}
	return got.Stderr
}

// makeModulesForeign leaves the prefix as a compiler with another format of modules would.
func makeModulesForeign(t *testing.T, prefix string) {
	t.Helper()
	modules, err := filepath.Glob(filepath.Join(strings.ReplaceAll(prefix, "*", `\*`), "include", "*.mod"))
	must(t, err)
	for _, module := range modules {
		must(t, os.WriteFile(module, []byte("GFORTRAN module version '9' created from mpi.F90\n"), 0o644))
	}
	must(t, os.WriteFile(prefix+"/lib/gompi/fortran-compiler", []byte("gfortran\nGNU Fortran 4.7.4\n"), 0o644))
}

func TestModulesOfAnotherCompiler(t *testing.T) {
	t.Parallel()
	prefix, program := install(t, awkward), t.TempDir()+"/sum"
	mpifort := prefix + "/bin/mpifort"
	makeModulesForeign(t, prefix)

	run(t, mpifort, source("sum.f"), "-o", program) // mpif.h needs no module
	if got := rig.Run(t, rig.Job{Program: mpifort, Args: []string{"absent.f90"}}); got.Code == 0 || !strings.Contains(got.Stderr, "absent.f90") {
		t.Errorf("want the compiler's own error, got %v", got)
	}
	line := failsInOneLine(t, []string{mpifort, source("sum_module.f90")}, "built by GNU Fortran 4.7.4", "cannot read them")

	_, wayOut, _ := strings.Cut(line, "; run: ")
	run(t, "sh", "-c", wayOut)
	run(t, mpifort, source("sum_module.f90"), "-o", program)
	checkProgram(t, prefix, program)
}

func TestModulesInAFolderOfTheUser(t *testing.T) {
	t.Parallel()
	prefix, dir := install(t, "p"), t.TempDir()
	mpifort := prefix + "/bin/mpifort"
	makeModulesForeign(t, prefix)
	failsInOneLine(t, []string{mpifort, "-build-modules=" + mpifort + "/below a file"}, "cannot write", "-build-modules=FOLDER")
	failsInOneLine(t, []string{mpifort, "-build-modules", "-fc=false"}, "'false' could not compile")

	succeed(t, rig.Job{Program: mpifort, Args: []string{"-build-modules=my modules"}, Dir: dir})
	succeed(t, rig.Job{Program: mpifort, Args: []string{"-Imy modules", source("sum_module.f90"), "-o", "sum"}, Dir: dir})
	checkProgram(t, prefix, dir+"/sum")
	failsInOneLine(t, []string{mpifort, source("sum_module.f90")}, "cannot read them")
}

func TestModuleWithImplicitBuffers(t *testing.T) {
	t.Parallel()
	prefix, dir := install(t, "p"), t.TempDir()
	mpifort := prefix + "/bin/mpifort"
	succeed(t, rig.Job{Program: mpifort, Args: []string{"-fc=gfortran -DGOMPI_IMPLICIT_BUFFERS", "-build-modules=mods"}, Dir: dir})
	succeed(t, rig.Job{Program: mpifort, Args: []string{"-Imods", source("sum_objects.f90"), "-o", "sum"}, Dir: dir})
	checkProgram(t, prefix, dir+"/sum")
}

func TestInstallWithoutAFortranCompiler(t *testing.T) {
	t.Parallel()
	build, prefix := install(t, "build"), t.TempDir()
	// A copy of the product stands for a build, in which only the modules are out of date.
	args := []string{"-s", "BUILD=" + build, "PREFIX=" + prefix, "FC=no-such-compiler", "install"}
	for file := range strings.Lines(run(t, "find", build, "-type", "f")) {
		args = append(args, "--old-file="+strings.TrimSpace(file))
	}
	out := succeed(t, rig.Job{Program: "make", Args: args, Dir: rig.Root(), Env: []string{"MAKEFLAGS=", "DESTDIR="}})
	if strings.Count(out, "Left out the Fortran modules: there is no compiler 'no-such-compiler'") != 1 {
		t.Errorf("make printed %q", out)
	}
	run(t, prefix+"/bin/mpicc", source("sum.c"), "-o", prefix+"/sum")
	failsInOneLine(t, []string{prefix + "/bin/mpifort", source("sum_module.f90")}, "without its Fortran modules", "-build-modules")
}

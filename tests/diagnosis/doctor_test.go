package diagnosis_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// consult expects an exit code of the job, and a line for each pattern.
func consult(t *testing.T, job rig.Job, code int, patterns ...string) {
	t.Helper()
	result := rig.Run(t, job)
	if wantLines(t, result.Stdout, patterns...); result.Code != code {
		t.Errorf("%q: %v", job.Args, result)
	}
}

func TestDoctorOnThisHost(t *testing.T) {
	t.Parallel()
	gompi, sandbox := filepath.Join(rig.Prefix(t), "bin", "gompi"), rig.CompileC(t, "testdata/sandbox.c")
	under := func(limit string) rig.Job {
		return rig.Job{Program: "sh", Args: []string{"-c", "ulimit " + limit + `; exec "$0" doctor`, gompi}}
	}
	consult(t, rig.Job{Program: gompi, Args: []string{"doctor"}}, 0, `^ok installation`, `^(ok|warn) single copy`, `^ok launcher none`)
	consult(t, rig.Job{Ranks: 1, Program: gompi, Args: []string{"doctor"}}, 0, `^ok launcher it offers PMI-1`)
	consult(t, rig.Job{Program: gompi, Args: []string{"doctor"}, Env: []string{"GOMPI_WAIT=\x1b\n1"}}, 1, `^FAIL settings .*\nok launcher`)
	consult(t, rig.Job{Program: gompi, Args: []string{"doctor", "a", "b"}}, 2)
	consult(t, under("-v 1400000"), 1, `^FAIL address space 1400000 KiB`)
	consult(t, under("-n 32"), 1, `^FAIL open files 32`)
	consult(t, rig.Job{Program: sandbox, Args: []string{"deny", gompi, "doctor"}}, 0, `^warn single copy .*(seccomp|Yama)`)
	consult(t, rig.Job{Program: sandbox, Args: []string{"kill", gompi, "doctor"}}, 1, `^FAIL single copy .*GOMPI_SINGLE_COPY=0`)
}

func TestDoctorOnPrograms(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// Empty libraries of the right names stand for the MPIs. No program may run, and each would say so.
	build := exec.Command("sh", "-ec", `
		echo 'int creat(const char *, int); int main(void) { return creat("ran", 0600); }' >main.c
		echo 'int PMPI_Init;' >init.c; echo 'int ompi_mpi_comm_world;' >ompi.c
		cc -c main.c; cc -fPIC -c init.c
		link() { out=$1; shift; cc -o $out -Wl,--no-as-needed "$@"; }
		for name in libmpi.so.12 libmpi.so.40 libmpi_abi.so.1 libmpi.so.0 libgompi.so libgone.so; do
			link $name -shared init.o -Wl,-soname,$name
			link needs-$name.exe main.o ./$name
		done
		link libsolver.so -shared init.o ./libmpi.so.40 -Wl,-soname,libsolver.so
		link indirect main.o ./libsolver.so -Wl,-rpath,'$ORIGIN'
		link elsewhere main.o ./libgompi.so -Wl,-rpath,'$ORIGIN'
		link static main.o init.o; link static-ompi main.o ompi.c; link serial -s main.o
		link noloader main.o -Wl,--dynamic-linker=/no/ld.so
		cp serial plain; chmod -x plain
		cp serial foreign; printf '\25' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
		head -c 100 serial >cut
		printf '#!/bin/sh\n>ran\n' >script; printf '#!/no/python\n' >orphan; printf '#!/bin/sh\r\n' >dos
		chmod +x script orphan dos`)
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for program, want := range map[string][]string{
		rig.CompileC(t, "testdata/timeline.c", "-g", "-pthread"): {`^ok built for gompi`, `^ok libraries`, `^ok debug info`},

		"needs-libmpi.so.12.exe":    {`^ok built for MPICH's ABI`, `^ok libraries`, `^warn debug info .*functions.*-g`},
		"needs-libmpi_abi.so.1.exe": {`^ok built for the standard ABI`},
		"needs-libmpi.so.40.exe":    {`^FAIL built for Open MPI.*rebuild`},
		"needs-libmpi.so.0.exe":     {`^FAIL built for another MPI`},
		"needs-libgone.so.exe":      {`^FAIL libraries cannot find libgone.so; .*LD_LIBRARY_PATH`},
		"indirect":                  {`^FAIL built for Open MPI \(libmpi.so.40 through libsolver.so\)`},
		"elsewhere":                 {`^warn built for .*another installation`},
		"static":                    {`^warn built for .*statically`},
		"static-ompi":               {`^FAIL built for Open MPI, linked statically`},
		"serial":                    {`^warn built for no MPI`, `^warn debug info .*offsets`},
		"noloader":                  {`^FAIL program .*/no/ld.so`},
		"plain":                     {`^FAIL program .*chmod`},
		"foreign":                   {`^FAIL program .*EM_PPC64`},
		"cut":                       {`^FAIL program .*neither`},
		"script":                    {`^ok program .*script for /bin/sh`},
		"orphan":                    {`^FAIL program .*/no/python`},
		"dos":                       {`^FAIL program .*dos2unix`},
		"absent":                    {`^FAIL program .*no such file`},
		".":                         {`^FAIL program .*not a file`},
	} {
		if !filepath.IsAbs(program) {
			program = "./" + program // or PATH would come first
		}
		code := 0
		if strings.HasPrefix(want[0], "^FAIL") {
			code = 1
		}
		consult(t, rig.Job{Program: filepath.Join(rig.Prefix(t), "bin", "gompi"), Args: []string{"doctor", program},
			Dir: dir, Env: []string{"LD_LIBRARY_PATH="}}, code, want...)
	}
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("the doctor has run a program")
	}
}

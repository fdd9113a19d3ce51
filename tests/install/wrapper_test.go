package install

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gompi/impl/version"
	"gompi/tests/rig"
)

// script writes an executable shell script with a space in its path.
func script(t *testing.T, body string) string {
	t.Helper()
	path := t.TempDir() + "/a compiler"
	must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755))
	return path
}

func TestWrapperPassesArgumentsUntouched(t *testing.T) {
	prefix := install(t, awkward)
	compiler := "-cc=" + script(t, `printf '%s\0' "$@"`)
	odd := []string{"", "a b", `-DS="x\n"`, "*", "$HOME", "`id`", "it's", "line\n", "\xff", "-n", "-I a", "-o", "-show", "-c"}
	want := strings.Join(append(slices.Clone(odd), "-I"+prefix+"/include", ""), "\x00")

	if got := run(t, prefix+"/bin/mpicc", append(slices.Clone(odd), compiler)...); got != want {
		t.Errorf("the compiler got\n%q; want\n%q", got, want)
	}
	shown := run(t, prefix+"/bin/mpicc", append(odd, compiler, "-show")...)
	if got := run(t, "sh", "-c", shown); got != want {
		t.Errorf("-show printed %q, which passes\n%q; want\n%q", shown, got, want)
	}
}

func TestWrapperCommandLines(t *testing.T) {
	prefix := install(t, "p")
	include, link := "-I"+prefix+"/include", "-L"+prefix+"/lib -Wl,-rpath -Wl,"+prefix+"/lib -lgompi"
	both := include + " " + link
	oldFortran := script(t, `case $1 in --version) echo GNU Fortran 9.5.0 ;; *) echo 9.5.0 ;; esac`)
	for _, c := range []struct{ env, line, want string }{
		{"", "mpicc -show", "gcc " + both},
		{"", "mpicxx a.o -show", "g++ a.o " + both},
		{"", "mpicxx_abi a.o -show", "g++ -DMPI_ABI a.o " + strings.Replace(both, "-lgompi", "-lmpi_abi", 1)},
		{"", "mpifort -show -c", "gfortran -fallow-argument-mismatch -c " + include},
		{"", "mpicc -show -E", "gcc -E " + include},
		{"", "mpicc -show -S", "gcc -S " + include},
		{"", "mpicc -show -MM", "gcc -MM " + include},
		{"", "mpicc -show -MD", "gcc -MD " + both},
		{"", "mpicc -show -Xlinker -E", "gcc -Xlinker -E " + both},
		{"", "mpicc -compile-info", "gcc " + include},
		{"", "mpicc -compile_info", "gcc " + include},
		{"", "mpicc -link-info", "gcc " + both},
		{"", "mpicc -link_info", "gcc " + both},
		{"", "mpicc -show-compile-info", include},
		{"", "mpicc -show-link-info", link},
		{"", "mpic++ --showme a.o", "g++ a.o " + both},
		{"", "mpiCC --showme:compile", include},
		{"", "mpicc -showme:link", link},
		{"", "mpicc --showme:version", "mpicc for MPICH version " + version.MPICH + " (gompi " + version.Gompi + ")"},
		{"", "mpicc -v", "mpicc for MPICH version " + version.MPICH + " (gompi " + version.Gompi + ")"},
		{"MPICH_CC=echo first", "mpicc a.c", "first a.c " + both},
		{"MPICH_CC=one", "mpicc -cc=two -show", "two " + both},
		{"MPICH_CXX=other", "mpicxx -show", "other " + both},
		{"MPICH_F77=other", "mpif77 -show", "other " + both},
		{"MPICH_FC=other", "mpif77 -show", "other " + both},
		{"MPICH_FC=" + oldFortran, "mpif90 -show", `"` + oldFortran + `" ` + both},
	} {
		words := strings.Fields(c.line)
		job := rig.Job{Program: prefix + "/bin/" + words[0], Args: words[1:]}
		if c.env != "" {
			job.Env = []string{c.env}
		}
		if got := succeed(t, job); got != c.want+"\n" {
			t.Errorf("%s %s printed\n%swant\n%s", c.env, c.line, got, c.want)
		}
	}
}

func TestWrapperFailures(t *testing.T) {
	mpicc := rig.Prefix(t) + "/bin/mpicc"
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{nil, 1, "usage: mpicc"},
		{[]string{"-showme:incdirs"}, 1, "use -show"},
		{[]string{"--cray-print-opts=cflags"}, 1, "unrecognized"},
		{[]string{"-cc=no-such-compiler", "a.c"}, 1, "cannot find the C compiler 'no-such-compiler'"},
		{[]string{"-cc=", "a.c"}, 1, "cannot find the C compiler"},
		{[]string{"-cc=" + mpicc, "a.c"}, 1, "must name a plain compiler"},
		{[]string{"-cc=" + script(t, "echo broken >&2; exit 7"), "a.c"}, 7, "broken"},
	} {
		got := rig.Run(t, rig.Job{Program: mpicc, Args: c.args, Env: []string{"LC_ALL=C"}})
		if got.Code != c.code || got.Stdout != "" || !strings.Contains(got.Stderr, c.says) {
			t.Errorf("%q: want code %d and %q, got %v", c.args, c.code, c.says, got)
		}
	}
}

func TestWrapperWarnsOfWideIntegers(t *testing.T) {
	got := rig.Run(t, rig.Job{Program: rig.Prefix(t) + "/bin/mpifort", Args: []string{"-fdefault-integer-8", "-show"}})
	if got.Code != 0 || !strings.Contains(got.Stdout, "-fdefault-integer-8") || !strings.Contains(got.Stderr, "INTEGER*4") {
		t.Errorf("want the command and a warning, got %v", got)
	}
}

package rig

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// StandardABI is the flag that builds and links a C program for the standard ABI.
const StandardABI = "-DMPI_ABI"

// CompileC builds source against the prefix with warnings as errors, and
// returns the program, which lasts as long as t. The flags follow the source,
// so they may name more sources and libraries, or be -c or -shared.
func CompileC(t testing.TB, source string, flags ...string) string {
	t.Helper()
	return compile(t, []string{"gcc"}, source, flags, "-lmpi")
}

// CompileFortran is CompileC for Fortran. C sources among the flags are built
// by the C compiler and linked in.
func CompileFortran(t testing.TB, source string, flags ...string) string {
	t.Helper()
	flags = slices.Clone(flags)
	for i, flag := range flags {
		if filepath.Ext(flag) == ".c" {
			flags[i] = CompileC(t, flag, "-c")
		}
	}
	// No program uses every constant of mpif.h.
	compiler := []string{"gfortran", "-Wno-unused-parameter", "-J", t.TempDir()}
	return compile(t, compiler, source, flags, "-lmpifort", "-lmpi")
}

func compile(t testing.TB, compiler []string, source string, flags []string, peerLibraries ...string) string {
	t.Helper()
	prefix := Prefix(t)
	program := filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	var link []string
	if slices.Contains(flags, "-c") {
		program += ".o"
	} else {
		lib := filepath.Join(prefix, "lib")
		libraries := []string{"-lgompi"}
		if IsPeer(t) {
			libraries = peerLibraries
		}
		if slices.Contains(flags, StandardABI) {
			libraries = []string{"-lmpi_abi"}
		}
		link = slices.Concat([]string{"-L", lib, "-Xlinker", "-rpath", "-Xlinker", lib}, libraries, []string{"-lm", "-pthread"})
	}
	args := slices.Concat(compiler[1:],
		[]string{"-Wall", "-Wextra", "-Werror", "-I", filepath.Join(prefix, "include"), "-o", program, source},
		flags, link)
	if out, err := exec.CommandContext(t.Context(), compiler[0], args...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", compiler[0], strings.Join(args, " "), err, out)
	}
	return program
}

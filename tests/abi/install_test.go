package abi

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// install locates one MPI's headers and libraries.
type install struct {
	include   string
	libraries []string
}

func gompi(t *testing.T) install {
	t.Helper()
	prefix := rig.Prefix(t)
	return install{filepath.Join(prefix, "include"), []string{filepath.Join(prefix, "lib", "libgompi.so")}}
}

func debianMPICH(t *testing.T) install {
	t.Helper()
	triplet := strings.TrimSpace(run(t, "gcc", "-print-multiarch"))
	lib := filepath.Join("/usr/lib", triplet)
	mpich := install{
		filepath.Join("/usr/include", triplet, "mpich"),
		[]string{filepath.Join(lib, "libmpich.so.12"), filepath.Join(lib, "libmpichfort.so.12")},
	}
	header, err := os.ReadFile(filepath.Join(mpich.include, "mpi.h"))
	if err != nil {
		t.Fatalf("%v: install Debian's libmpich-dev", err)
	}
	if !strings.Contains(string(header), `"4.0.2"`) {
		t.Skipf("%s is not MPICH 4.0.2, which the lists of differences describe", mpich.include)
	}
	return mpich
}

func currentMPICH(t *testing.T) install {
	t.Helper()
	prefix := os.Getenv("TEST_MPICH_PREFIX")
	if prefix == "" {
		t.Skip("set TEST_MPICH_PREFIX to an installation of MPICH 5.0.2")
	}
	lib := filepath.Join(prefix, "lib")
	return install{
		filepath.Join(prefix, "include"),
		[]string{filepath.Join(lib, "libmpi.so.12"), filepath.Join(lib, "libmpifort.so.12")},
	}
}

// run returns a command's output, and fails the test if the command fails.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

func writeTemp(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

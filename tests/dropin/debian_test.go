package dropin

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestNetPIPEIntegrity(t *testing.T) {
	// Plain, with receives posted first, and with synchronous sends.
	for _, mode := range []string{"-i", "-i -a", "-i -S"} {
		t.Run(mode, func(t *testing.T) {
			args := append(strings.Fields(mode), "-n", "5", "-u", "8388608")
			result := runOnGompi(t, rig.Job{Ranks: 2, Program: "NPmpich2", Args: args, Dir: t.TempDir()})
			out := result.Stdout + result.Stderr
			sizes, passed := strings.Count(out, " times -->"), strings.Count(out, "Integrity check passed")
			if sizes < 40 || passed != sizes {
				t.Errorf("%d of %d sizes passed: %v", passed, sizes, result)
			}
		})
	}
}

func TestScaLAPACK(t *testing.T) {
	for _, c := range []struct {
		tester, input string
		passed        int
	}{
		{"xdlu", "LU.dat", 240},
		{"xzlu", "LU.dat", 240},
		// These skip 32 more: trapezoidal factorisations of matrices taller than wide.
		{"xdqr", "QR.dat", 352},
		{"xcqr", "QR.dat", 352},
	} {
		t.Run(c.tester, func(t *testing.T) {
			program, dir := debianFile(t, "scalapack/mpich-tests/"+c.tester), t.TempDir()
			if err := os.Symlink(filepath.Join(filepath.Dir(program), c.input), filepath.Join(dir, c.input)); err != nil {
				t.Fatal(err)
			}
			result := runOnGompi(t, rig.Job{Ranks: 4, Program: program, Dir: dir})
			passed := fmt.Sprintf(" %d tests completed and passed", c.passed)
			if !strings.Contains(result.Stdout, passed) || !strings.Contains(result.Stdout, " 0 tests completed and failed") {
				t.Errorf("want%s and none failed: %v", passed, result)
			}
		})
	}
}

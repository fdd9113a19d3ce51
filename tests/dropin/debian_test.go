package dropin

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestNetPIPEIntegrity(t *testing.T) {
	// Plain, with receives posted first, and with synchronous sends.
	for _, mode := range []string{"-i", "-i -a", "-i -S"} {
		t.Run(mode, func(t *testing.T) {
			args := append(strings.Fields(mode), "-n", "20", "-u", "8388608")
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
	for tester, input := range map[string]string{"xdlu": "LU.dat", "xzlu": "LU.dat", "xdqr": "QR.dat", "xcqr": "QR.dat"} {
		t.Run(tester, func(t *testing.T) {
			program, dir := debianFile(t, "scalapack/mpich-tests/"+tester), t.TempDir()
			if err := os.Symlink(filepath.Join(filepath.Dir(program), input), filepath.Join(dir, input)); err != nil {
				t.Fatal(err)
			}
			result := runOnGompi(t, rig.Job{Ranks: 4, Program: program, Dir: dir})
			for _, want := range []string{
				` [1-9]\d+ tests completed and passed residual checks`,
				` 0 tests completed and failed`,
				` 0 tests skipped`,
			} {
				if !regexp.MustCompile(want).MatchString(result.Stdout) {
					t.Fatalf("no line matches %q: %v", want, result)
				}
			}
		})
	}
}

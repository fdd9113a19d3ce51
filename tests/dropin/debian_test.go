package dropin

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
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

func scaLAPACKTester(t *testing.T, name, input string) (program, dir string) {
	t.Helper()
	program, dir = debianFile(t, "scalapack/mpich-tests/"+name), t.TempDir()
	if err := os.Symlink(filepath.Join(filepath.Dir(program), input), filepath.Join(dir, input)); err != nil {
		t.Fatal(err)
	}
	return program, dir
}

func TestScaLAPACKRecovers(t *testing.T) {
	for _, victim := range []string{"0", "3"} {
		program, dir := scaLAPACKTester(t, "xdlu", "LU.dat")
		job := rig.Start(t, rig.Job{Ranks: 4, Flags: []string{"--recover"}, Dir: dir,
			Program: "sh", Args: []string{"-c", `echo $$ >pid.$PMI_RANK; exec "$0"`, program}})
		job.Await(" 2    2 ") // the second of four grids of processes
		text, _ := os.ReadFile(filepath.Join(dir, "pid."+victim))
		if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
			t.Fatalf("cannot kill the process %q: %v", text, job.Wait())
		}
		result := job.Wait()
		if result.Code != 0 || !strings.Contains(result.Stderr, "rank "+victim+" was killed") ||
			strings.Count(result.Stdout, "\nWALL ") != 240 || !strings.Contains(result.Stdout, " 240 tests completed and passed") {
			t.Errorf("with rank %s killed: %v", victim, result)
		}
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
			program, dir := scaLAPACKTester(t, c.tester, c.input)
			result := runOnGompi(t, rig.Job{Ranks: 4, Program: program, Dir: dir})
			passed := fmt.Sprintf(" %d tests completed and passed", c.passed)
			if !strings.Contains(result.Stdout, passed) || !strings.Contains(result.Stdout, " 0 tests completed and failed") {
				t.Errorf("want%s and none failed: %v", passed, result)
			}
		})
	}
}

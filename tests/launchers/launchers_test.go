// Package launchers runs gompi's programs under other MPIs' launchers, on one host.
package launchers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gompi/tests/rig"
)

// isolate runs a command in a network of its own, since these launchers listen on every interface.
// Whatever the command starts ends with it.
var isolate = []string{
	"--net", "--map-root-user", "--pid", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
}

// shell runs a command in which $P is the test program and $M is gompi's mpiexec.
type shell struct {
	*testing.T
	env []string
}

func (s shell) run(command string) rig.Result {
	s.Helper()
	return rig.Run(s, rig.Job{Program: "unshare", Args: slices.Concat(isolate, []string{"sh", "-c", command}), Env: s.env, Timeout: time.Minute})
}

// prints checks for success, and for these lines in any order.
func (s shell) prints(command string, lines ...string) {
	s.Helper()
	result := s.run(command)
	got := strings.Split(strings.TrimSuffix(result.Stdout, "\n"), "\n")
	if slices.Sort(got); result.Code != 0 || !slices.Equal(got, lines) {
		s.Errorf("%s: want %q, got %v", command, lines, result)
	}
}

// fails checks for this exit code, or any but 0 if it is 0, and that no rank got as far as printing.
func (s shell) fails(command string, code int, complaints ...string) {
	s.Helper()
	result := s.run(command)
	missing := slices.ContainsFunc(complaints, func(text string) bool { return !strings.Contains(result.Stderr, text) })
	if result.Code == 0 || code != 0 && result.Code != code || missing || strings.Contains(result.Stdout, " app ") {
		s.Errorf("%s: want code %d and %q, got %v", command, code, complaints, result)
	}
}

func newShell(t *testing.T) shell {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "unshare", slices.Concat(isolate, []string{"true"})...).CombinedOutput(); err != nil {
		t.Skipf("needs unshare, ip and leave to make namespaces: %v: %s", err, output)
	}
	return shell{t, []string{
		"P=" + rig.CompileC(t, "testdata/job.c"), "M=" + filepath.Join(rig.Prefix(t), "bin", "mpiexec"), "GOMPI_IFACE=lo",
	}}
}

// each runs a test with $L as each version of a launcher: Debian's, and the one in the prefix that the variable names.
func (s shell) each(name, debian, variable, program, flags string, test func(shell)) {
	versions := map[string]string{"debian": debian}
	if prefix := os.Getenv(variable); prefix != "" {
		versions["other"] = filepath.Join(prefix, "bin", program)
	}
	for version, path := range versions {
		s.Run(name+"/"+version, func(t *testing.T) {
			if _, err := exec.LookPath(path); err != nil {
				t.Skipf("needs %s", path)
			}
			t.Parallel()
			test(shell{t, append(slices.Clone(s.env), "L="+path+" "+flags, "TMPDIR="+t.TempDir())})
		})
	}
}

func (s shell) hydra(name, flags string, test func(shell)) {
	s.each(name, "mpiexec.mpich", "TEST_MPICH", "mpiexec", "-launcher fork -localhost 127.0.0.1 "+flags, test)
}

func (s shell) openMPI(test func(shell)) {
	s.each("mpirun", "mpirun.openmpi", "TEST_OPENMPI", "mpirun",
		"--allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo", test)
}

const lone = "0/1 with 0 app 0"

func TestEveryLauncher(t *testing.T) {
	test := func(s shell) {
		s.prints("$L -n 2 $P : -n 1 $P", "0/3 with 0 app 0", "1/3 with 0 app 0", "2/3 with 0 app 1")
		s.prints("$L -n 1 $P", lone)
		s.prints("GOMPI_CHANNEL=tcp $L -n 2 $P | cut -c1-3", "0/2", "1/2") // needs the secret
		s.fails("$L -n 3 $P abort", 42, "rank 2: called MPI_Abort with code 42")
		s.fails("$L -n 3 $P handler", 43, "rank 2: called MPI_Abort with code 43")
		s.fails("$L -n 1 $P : -n 1 $P early", 0, "gompi: rank 1: fatal error in MPI_Barrier")
		s.prints("$L -n 2 $P system $P", lone, lone)
		s.prints("$L -n 2 timeout 60 sh -c '$P; true'", "0/2 with 0 app 0", "1/2 with 0 app 0")
		s.prints("$L -n 2 $M -n 2 $P", "0/2 with 0 app 0", "0/2 with 0 app 0", "1/2 with 0 app 0", "1/2 with 0 app 0")
		s.prints("$M -n 1 $L -n 2 $P", "0/2 with 0 app 0", "1/2 with 0 app 0")
		s.prints("GOMPI_SINGLETON=1 $L -n 2 $P", lone, lone)
	}
	s := newShell(t)
	s.hydra("hydra", "", test)
	s.hydra("hydra-port", "-pmi-port", test)
	s.openMPI(test)
}

func TestHydraHosts(t *testing.T) {
	newShell(t).hydra("hydra", "", func(s shell) {
		// One host under two names is still one host.
		s.prints("$L -hosts 127.0.0.2:2,127.0.0.3:1 -n 3 $P", "0/3 with 0 app 0", "1/3 with 0 app 0", "2/3 with 0 app 0")
	})
}

func TestWithoutLibpmix(t *testing.T) {
	newShell(t).openMPI(func(s shell) {
		s.fails("GOMPI_PMIX_LIBRARY=/absent/libpmix.so $L -n 2 $P", 0, "/absent/libpmix.so", "GOMPI_PMIX_LIBRARY", "gompi's mpiexec")
		s.fails("GOMPI_PMIX_LIBRARY=libm.so.6 $L -n 2 $P", 0, "PMIx_Init")
		s.prints("GOMPI_PMIX_LIBRARY=/absent/libpmix.so $L -n 1 $P", lone)
		s.fails("$L -n 2 env -u PMIX_RANK $P", 0, "Open MPI's mpirun started this process as one of many tasks")
	})
}

func TestInsideAStep(t *testing.T) {
	s := newShell(t)
	const step = "SLURM_STEP_ID=0 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4"
	s.fails(step+" $P", 0, "gompi: rank 2: ", "--mpi=pmi2", "GOMPI_SINGLETON=1")
	s.prints(step+" GOMPI_SINGLETON=1 $P", lone)
	s.prints(step+" $M -n 2 $P", "0/2 with 0 app 0", "1/2 with 0 app 0")
	s.prints(step+" $M -n 2 $P system $P", lone, lone)
	s.prints(step+" $M -n 2 $P system 'env -u PMI_FD $P'", lone, lone)
	s.prints(fmt.Sprintf("%s $M -n 2 $P system '$M -n 2 $P' | sort -u", step), "0/2 with 0 app 0", "1/2 with 0 app 0")
	s.fails("$M -n 2 env -u PMI_FD $P", 0, "let PMI_FD or PMI_PORT reach the program")
}

//go:build cgo

package pmix

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"gompi/impl/emulator"
	"gompi/impl/pmi"
)

func TestABIMatchesTheHeader(t *testing.T) {
	flags, err := exec.CommandContext(t.Context(), "pkg-config", "--cflags", "pmix").Output()
	if err != nil {
		t.Skip("needs the package libpmix-dev")
	}
	program := t.TempDir() + "/abi"
	for _, line := range [][]string{slices.Concat([]string{emulator.Compiler(), "-I.", "-o", program, "testdata/abi.c"}, strings.Fields(string(flags))), emulator.Line(program)} {
		if output, err := exec.CommandContext(t.Context(), line[0], line[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", line, err, output)
		}
	}
}

func TestCandidates(t *testing.T) {
	getenv := func(name string) string { return map[string]string{"OPAL_PREFIX": "/ompi", "PMIX_PREFIX": "."}[name] }
	if got := candidates("/my/libpmix.so", getenv); !slices.Equal(got, []string{"/my/libpmix.so"}) {
		t.Errorf("the setting gives %q", got)
	}
	if got := candidates("", getenv); got[0] != "/ompi/lib/libpmix.so.2" || !slices.Contains(got, soname) {
		t.Errorf("got %q", got)
	}
	const maps = "1-2 r--p 0 0:0 0 [heap]\n2-3 r--p 0 8:1 5   /libpmix.so/libc.so\n3-4 r--p 0 8:1 6   /a b/libpmix.so.2.6\n"
	if got := libraryIn(maps); got != "/a b/libpmix.so.2.6" {
		t.Errorf("got %q", got)
	}
}

func trade() error {
	c, err := Connect("", time.Second, os.Getenv)
	if err != nil {
		return err
	}
	job := c.Job()
	// The survey is otherwise only for several hosts.
	if hosts, err := pmi.Survey(c, fmt.Sprint(job.Rank%2)); err != nil || hosts.Of(1) != 1 || hosts.Of(2) != 0 {
		return errors.Join(fmt.Errorf("the hosts are %+v", hosts), err)
	}
	for _, text := range []string{"", "pmix.a b=c\n%41\x00\xff", strings.Repeat("long é ", 900)} {
		if err := errors.Join(c.Put(fmt.Sprint(text, job.Rank), strings.Repeat(text, job.Rank)), c.Fence()); err != nil {
			return err
		}
		for rank := range job.Size {
			if got, err := c.GetFrom(rank, fmt.Sprint(text, rank)); err != nil || got != strings.Repeat(text, rank) {
				return errors.Join(fmt.Errorf("from rank %d: got %.40q", rank, got), err)
			}
		}
	}
	if _, err := c.GetFrom(0, "absent"); err == nil {
		return errors.New("got a key that nobody put")
	}
	return errors.Join(c.Fence(), c.Close())
}

// TestMain lets the test binary be a rank.
func TestMain(m *testing.M) {
	if os.Getenv("PMIX_TEST_RANK") == "" {
		m.Run()
		return
	}
	fmt.Println(trade())
}

func TestUnderOpenMPI(t *testing.T) {
	emulator.Skip(t, "the installed libpmix is of another architecture")
	// mpirun listens on every interface, so it gets a network of its own.
	run := func(command string) ([]byte, error) {
		return exec.CommandContext(t.Context(), "unshare", "--net", "--map-root-user", "sh", "-c", "ip link set lo up && "+command, os.Args[0]).CombinedOutput()
	}
	if output, err := run("command -v mpirun.openmpi"); err != nil {
		t.Skipf("needs the package openmpi-bin, and leave to make namespaces: %s", output)
	}
	output, err := run(`PMIX_TEST_RANK=1 timeout 60 mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo -n 3 "$0"`)
	if err != nil || strings.Count(string(output), "<nil>\n") != 3 {
		t.Errorf("%v: %.2000s", err, output)
	}
}

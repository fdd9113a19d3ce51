package ib

import (
	"os"
	"strings"
	"testing"

	"gompi/tests/rig"
)

func gompi(t *testing.T, line string, env ...string) rig.Job {
	return rig.Job{Program: rig.Prefix(t) + "/bin/gompi", Args: strings.Fields(line), Env: append([]string{soft}, env...)}
}

func says(t *testing.T, job rig.Job, texts ...string) rig.Result {
	t.Helper()
	result := rig.Run(t, job)
	for _, text := range texts {
		if result.Code != 0 || !strings.Contains(result.Stdout, text) {
			t.Fatalf("want success and %q: %v", text, result)
		}
	}
	return result
}

func TestCommandDescribesAndChecksTheHost(t *testing.T) {
	t.Parallel()
	says(t, gompi(t, "ib"), "locked memory: ", "soft0: emulated", "port 1: active, InfiniBand, LID ", "GID 0: ", "Gb/s",
		"choice: port 1 of soft0, by LID", "only with GOMPI_CHANNEL=ib", "ok   send", "ok   RDMA write", "ok   RDMA read",
		"ok   fetch and add", "ok   compare and swap", "ok   memory window", "ok   datagram", "This host is ready")
	says(t, gompi(t, "ib", faults("roce,hardware,no-windows"), "GOMPI_IB_MTU=512", "GOMPI_IB_CACHE=off"), "soft0: hardware", "(RoCE v2)",
		"by GID", "MTU 512", "used: between hosts", "registration cache: off", "skip memory window", "ok   datagram")
	says(t, gompi(t, "ib", faults("memlock=8000000")), "slow a large buffer: cannot register 32 MiB", "This host is ready")
}

func TestCommandSaysWhatStandsInTheWay(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"ib", "ib test"} {
		fails(t, underLockLimit(gompi(t, line)), "may lock only 64 KiB", "ulimit -l unlimited")
		fails(t, gompi(t, line, faults("unreachable")), `"send"`, "retries are exhausted", "GOMPI_IB_GID_INDEX")
	}
	fails(t, gompi(t, "ib", faults("port-down")), "is down", "subnet manager")
	fails(t, gompi(t, "channel-test ib", faults("port-down")), "is down", "subnet manager")
	fails(t, gompi(t, "ib", faults("fatal-after=2")), "the device reports")
	fails(t, gompi(t, "ib", faults("drop-datagrams=1"), "GOMPI_NET_TIMEOUT=1s"), `"datagram"`, "no completion")
	fails(t, gompi(t, "ib", "GOMPI_IB_DEVICE=mlx9"), "names no device", "soft0")
	fails(t, gompi(t, "ib", "GOMPI_IB_PORT=9"), "GOMPI_IB_PORT is 9")
	fails(t, gompi(t, "ib", "GOMPI_IB_GID_INDEX=99"), "no GID at GOMPI_IB_GID_INDEX=99")
	fails(t, gompi(t, "ib", "GOMPI_IB_MTU=300"), "power of two")
	fails(t, gompi(t, "ib", "GOMPI_IB_PROVIDER=sotf"), "soft")
	fails(t, gompi(t, "ib tset"), "takes `test` or nothing")
	fails(t, gompi(t, "ib test"), "even number of ranks", "mpiexec -hosts")
}

func TestChannelTestTakesIB(t *testing.T) {
	t.Parallel()
	says(t, gompi(t, "channel-test ib order"), "ok   order")
}

// This is the command that docs/infiniband.md gives.
func TestFabricCommand(t *testing.T) {
	t.Parallel()
	job := gompi(t, "ib test")
	job.Program, job.Args = rig.Prefix(t)+"/bin/mpiexec", []string{"-launcher", "fork", "-iface", "lo", "-hosts", "a,b", job.Program, "ib", "test"}
	result := says(t, job, "ok   buffers that are mapped again", "latency, us", "\n  4194304 ", "Every byte was right.")
	if users(result, "ib") != 2 {
		t.Error(result)
	}
}

func TestFabricCommandFindsAWrongByte(t *testing.T) {
	t.Parallel()
	source := t.TempDir() + "/flip.c"
	err := os.WriteFile(source, []byte(`#include <mpi.h>
int MPI_Isend(const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c, MPI_Request *r) {
    if (n == 1 << 20)
        ((char *)b)[77777] ^= 4;
    return PMPI_Isend(b, n, t, to, tag, c, r);
}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	job := checker(t, 2, forced)
	job.Program = rig.CompileC(t, rig.Root()+"/cmd/ib-test/ib-test.c", source)
	fails(t, job, "FAIL", "at byte 77777 of 1048576")
}

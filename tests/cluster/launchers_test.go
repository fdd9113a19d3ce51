package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gompi/tests/rig"
	"gompi/tests/suite"
)

// launcher is a way to start a job.
type launcher struct {
	name string
	// line returns the start of a command that deals ranks out over hosts.
	line  func(t *testing.T, ranks int, hosts []string) []string
	gompi bool // gompi's own mpiexec runs the job
}

var (
	overSSH = launcher{"ssh", func(t *testing.T, ranks int, hosts []string) []string {
		return []string{mpiexec(t), "-hosts", strings.Join(hosts, ","), "-n", strconv.Itoa(ranks)}
	}, true}
	inAllocation = launcher{"salloc", func(t *testing.T, ranks int, hosts []string) []string {
		return slices.Concat([]string{"salloc", "--quiet"}, allocation(ranks, hosts), []string{mpiexec(t), "-n", strconv.Itoa(ranks)})
	}, true}
	pmi2  = srun("pmi2", "block")
	pmix  = srun("pmix", "cyclic")
	hydra = launcher{"hydra", func(_ *testing.T, ranks int, hosts []string) []string {
		return []string{"mpiexec.hydra", "-launcher", "ssh", "-hosts", strings.Join(hosts, ","), "-n", strconv.Itoa(ranks)}
	}, false}
	openMPI = launcher{"openmpi", func(_ *testing.T, ranks int, hosts []string) []string {
		return []string{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--map-by", "node",
			"--host", strings.Join(hosts, ","), "-x", "GOMPI_STATS", "-n", strconv.Itoa(ranks)}
	}, false}
)

func mpiexec(t *testing.T) string { return filepath.Join(rig.Prefix(t), "bin", "mpiexec") }

func srun(protocol, distribution string) launcher {
	return launcher{protocol, func(_ *testing.T, ranks int, hosts []string) []string {
		return append([]string{"srun", "--quiet", "--mpi=" + protocol, "--distribution=" + distribution}, allocation(ranks, hosts)...)
	}, false}
}

func allocation(ranks int, hosts []string) []string {
	flags := []string{"--nodelist=" + strings.Join(hosts, ","), fmt.Sprintf("--ntasks=%d", ranks)}
	if ranks%len(hosts) == 0 { // otherwise Slurm picks the host that gets more
		flags = append(flags, fmt.Sprintf("--ntasks-per-node=%d", ranks/len(hosts)))
	}
	return flags
}

// launch starts a job on as many of the nodes as it has ranks. The line may start with flags for the launcher.
func (c cluster) launch(l launcher, ranks int, env []string, line ...string) *rig.Running {
	c.t.Helper()
	return c.start("login", env, append(l.line(c.t, ranks, nodes[:min(ranks, len(nodes))]), line...)...)
}

// passes checks the result of a job that must have run to its end without a word.
func passes(t *testing.T, ranks int, job *rig.Running) {
	t.Helper()
	suite.Run{Ranks: ranks}.Check(t, job.Wait())
}

func traffic(t *testing.T) string { return rig.CompileC(t, "testdata/traffic.c", "-O2") }

// TestC runs the programs on up to four hosts. From five ranks on, shm and tcp mix.
func TestC(t *testing.T) {
	c := newCluster(t, "-slurm")
	for _, p := range suite.C(t) {
		t.Run(p.Name(), func(t *testing.T) {
			launchers := []launcher{overSSH}
			if !p.Alone() {
				t.Parallel()
				launchers = append(launchers, pmi2, pmix, hydra)
			}
			binary := p.Compile(t)
			for _, l := range launchers {
				for _, r := range p.Repeats() {
					t.Run(l.name+"/"+r.String(), func(t *testing.T) { c.in(t).check(l, p, r, binary) })
				}
			}
		})
	}
}

func (c cluster) check(l launcher, p suite.Program, r suite.Run, binary string) {
	switch {
	case r.Ranks == 0:
		c.t.Skip("this program runs without a launcher")
	case r.NeedsMpiexec() && !l.gompi:
		c.t.Skip("this run checks gompi's own mpiexec")
	case !l.gompi:
		r = r.WithAnyCode()
	}
	hosts := nodes[:min(r.Ranks, len(nodes))]
	if p.NeedsOneHost() {
		hosts = hosts[:1]
	}
	line := slices.Concat(l.line(c.t, r.Ranks, hosts), []string{binary}, r.Job(binary).Args)
	r.Check(c.t, c.start("login", r.Env, line...).Wait())
}

var statistics = regexp.MustCompile(`(?m)^gompi: rank (\d+): (\w+): sent \d+ messages?, (\d+) bytes; received \d+ messages?, (\d+) bytes$`)

// With two ranks on each of four hosts, a rank has one peer in shared memory and six over TCP.
func TestEachPeerGetsItsChannel(t *testing.T) {
	t.Parallel()
	const ranks, size = 8, 1 << 20
	c, binary := newCluster(t, "-slurm"), traffic(t)
	for _, l := range []launcher{overSSH, inAllocation, pmi2, pmix, hydra, openMPI} {
		t.Run(l.name, func(t *testing.T) {
			c := c.in(t)
			before := c.sent("node3", "eth0")
			result := c.launch(l, ranks, []string{"GOMPI_STATS=1"}, binary, strconv.Itoa(size)).Wait()
			lines := statistics.FindAllStringSubmatch(result.Stderr, -1)
			if result.Code != 0 || len(lines) != 2*ranks {
				t.Fatalf("want two channels in the statistics of each rank: %v", result)
			}
			for _, line := range lines {
				peers := map[string]int{"shm": 1, "tcp": 6}[line[2]]
				if c.number(line[3])/size != peers || c.number(line[4])/size != peers {
					t.Errorf("want %d MiB each way: %s", peers, line[0])
				}
			}
			if sent := c.sent("node3", "eth0") - before; sent < 2*6*size {
				t.Errorf("only %d bytes left node3", sent)
			}
		})
	}
}

func TestSrunWithoutPMIIsRefused(t *testing.T) {
	t.Parallel()
	result := newCluster(t, "-slurm").launch(srun("none", "block"), 4, nil, traffic(t), "8").Wait()
	if result.Code == 0 || result.Stdout != "" || !strings.Contains(result.Stderr, "--mpi=pmi2") {
		t.Errorf("want no rank to run, and advice to use --mpi=pmi2: %v", result)
	}
}

func TestTextArrivesByteForByte(t *testing.T) {
	t.Parallel()
	const odd = "two  words 'single' \"double\" $HOME `id` \\ ; * %s\n\tsecond line\r\xff é\n"
	c := newCluster(t, "-slurm")
	folder := filepath.Join(t.TempDir(), `it's a "folder" $x`)
	binary := filepath.Join(folder, "my echo")
	if err := errors.Join(os.Mkdir(folder, 0o755), os.Rename(rig.CompileC(t, "testdata/echo.c"), binary)); err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, node := range nodes {
		want = append(want, fmt.Sprintf("%s %x %x %x %x %x\n", node, folder, odd, "", "-n", odd))
	}
	for _, l := range []launcher{overSSH, inAllocation} {
		result := c.launch(l, 4, []string{"ODD=" + odd}, "-wdir", folder, binary, odd, "", "-n").Wait()
		if result.Code != 0 || !slices.Equal(slices.Sorted(strings.Lines(result.Stdout)), want) {
			t.Errorf("%s: %v\nwant\n%s", l.name, result, strings.Join(want, ""))
		}
	}
}

// Inside an allocation mpiexec must not need ssh, which many clusters forbid.
func TestAllocationNeedsNoSSH(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "-slurm")
	c.sh("login", "rm /run/cluster/home/.ssh/authorized_keys; ! ssh node1 true")
	passes(t, 6, c.launch(inAllocation, 6, nil, traffic(t), "65536"))
}

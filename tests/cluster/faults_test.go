package cluster

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"gompi/impl/pmi"
	"gompi/tests/rig"
)

// A fault must end the job after shortTimeout. The tests allow patience, which
// is several times that but below the setting's default.
var shortTimeout = []string{"GOMPI_NET_TIMEOUT=5s"}

// busy is a job of traffic.c in which every rank has talked to every other, and goes on doing so.
type busy struct {
	*rig.Running
	t     *testing.T
	ranks int
	stop  string
}

func (c cluster) startBusy(l launcher, ranks int, env []string, key ...string) busy {
	c.t.Helper()
	stop := filepath.Join(c.t.TempDir(), "stop")
	job := c.launch(l, ranks, env, append([]string{traffic(c.t), "262144", stop}, key...)...)
	job.Await("running\n")
	return busy{job, c.t, ranks, stop}
}

// lookedUp returns the value of the key that the job was started with.
func (b busy) lookedUp() string {
	b.t.Helper()
	output := b.Await("running\n")
	_, value, found := strings.Cut(output, " value=")
	if !found {
		b.t.Fatalf("the launcher gave no value: %s", output)
	}
	return pmi.Unescape(strings.Fields(value)[0])
}

// finish lets the job end, which it must do as if nothing had happened.
func (b busy) finish() {
	b.t.Helper()
	create(b.t, b.stop, "")
	passes(b.t, b.ranks, b.Running)
}

func create(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// fails checks that the job ends soon, with a line of gompi's on stderr that
// matches the pattern, and that it leaves nothing running.
func (c cluster) fails(job *rig.Running, pattern string) {
	c.t.Helper()
	start := time.Now()
	result := job.Wait()
	if took := time.Since(start); took > patience {
		c.t.Errorf("the job went on for %v", took)
	}
	said := regexp.MustCompile(`(?m)^(mpiexec|gompi).*(` + pattern + `)`)
	if result.Code == 0 || !said.MatchString(result.Stderr) || strings.Contains(result.Stderr, "goroutine ") {
		c.t.Errorf("want a failure that says %q: %v", pattern, result)
	}
	c.t.Log(result)
	c.nothingIsLeft()
}

func (c cluster) nothingIsLeft() {
	c.t.Helper()
	var left []process
	if !eventually(func() bool { left = c.running("traffic", "mpiexec", "ssh", "srun"); return len(left) == 0 }) {
		c.t.Errorf("left running: %+v", left)
	}
}

// under runs a test for each launcher, on a cluster of its own.
func under(t *testing.T, launchers []launcher, test func(c cluster, l launcher)) {
	t.Parallel()
	for _, l := range launchers {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			test(newCluster(t, "-slurm"), l)
		})
	}
}

func TestLinkCutInTheMiddleOfAMessage(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	// node3 falls silent, to the launcher too, a quarter into its first message.
	c.drop("iifname node3 quota over 4 mbytes")
	c.fails(c.launch(overSSH, 4, shortTimeout, traffic(t), "16777216"), "node3")
	if sent := c.sent("node3", "eth0"); c.dropped() == 0 || sent < 4<<20 || sent >= 16<<20 {
		t.Errorf("the cut missed the message: node3 sent %d bytes", sent)
	}
}

// No rank has anything to send, so only the launcher can notice.
func TestHostLostWhileRanksAreIdle(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	job := c.launch(overSSH, 4, shortTimeout, "sh", "-c", "hostname; exec tail -f /dev/null")
	for _, node := range nodes {
		job.Await(node)
	}
	c.sh("switch", "ip link set node3 nomaster")
	c.fails(job, "node3")
	if !eventually(func() bool { return len(c.running("tail")) == 0 }) {
		t.Errorf("left running: %+v", c.running("tail"))
	}
}

// The launcher's links stay up, so only the ranks can notice.
func TestCutBetweenTwoHosts(t *testing.T) {
	under(t, []launcher{overSSH, pmi2, pmix}, func(c cluster, l launcher) {
		job := c.startBusy(l, 4, shortTimeout)
		c.drop("iifname { node2, node3 } oifname { node2, node3 }")
		c.fails(job.Running, "node[23]")
	})
}

func TestKilledAgent(t *testing.T) {
	under(t, []launcher{overSSH, inAllocation}, func(c cluster, l launcher) {
		job := c.startBusy(l, 8, shortTimeout)
		c.kill("node3", "mpiexec")
		c.fails(job.Running, "node3")
	})
}

func TestKilledMpiexec(t *testing.T) {
	under(t, []launcher{overSSH, inAllocation}, func(c cluster, l launcher) {
		job := c.startBusy(l, 8, shortTimeout)
		if ranks := c.running("traffic"); len(ranks) != 8 {
			c.t.Fatalf("want to see 8 ranks: %+v", ranks)
		}
		c.kill("login", "mpiexec")
		c.nothingIsLeft()
		// salloc exits with 0 when its command is killed.
		if result := job.Wait(); strings.Contains(result.Stdout, "passed") {
			c.t.Error(result)
		}
	})
}

func TestKilledRank(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	job := c.startBusy(overSSH, 4, shortTimeout)
	c.kill("node3", "traffic")
	c.fails(job.Running, "rank 2.*node3|node3.*rank 2")
}

func TestEveryByteArrivesDespiteLoss(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	// Without this the switch would see, and drop, 64 KiB at a time.
	for _, node := range nodes {
		c.sh(node, "ip link set eth0 gso_max_segs 1")
	}
	c.drop("meta protocol ip numgen random mod 100 < 2")
	passes(t, 8, c.launch(overSSH, 8, nil, traffic(t), "1048576"))
	// 48 MiB are 35,000 packets.
	if dropped := c.dropped(); dropped < 350 {
		t.Errorf("only %d packets were dropped", dropped)
	}
}

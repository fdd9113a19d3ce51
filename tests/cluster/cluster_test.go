package cluster

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gompi/tests/rig"
)

func TestMain(m *testing.M) {
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "The cluster tests need root, to make hosts out of namespaces.")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

var nodes = []string{"node1", "node2", "node3", "node4"}

// patience bounds a wait for something that takes a moment.
const patience = 20 * time.Second

// cluster is one run of cluster.sh, which lasts as long as the test that made it.
type cluster struct {
	t   *testing.T
	pid int // of a process in the namespaces of login
}

func newCluster(t *testing.T, options ...string) cluster {
	t.Helper()
	// The end of its input ends the cluster, and that comes even if the test is killed.
	cmd := exec.Command("bash", slices.Concat([]string{"cluster.sh"}, options, []string{"sh", "-c", "echo up; exec cat"})...)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = input.Close() // Wait tells how it went
		if err := cmd.Wait(); err != nil {
			t.Errorf("cluster.sh: %v", err)
		}
	})
	if _, err := bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatalf("the cluster did not come up: %v", err)
	}
	return cluster{t, cmd.Process.Pid}
}

// in returns the cluster for use in a subtest.
func (c cluster) in(t *testing.T) cluster { return cluster{t, c.pid} }

// start starts a command on a host, with more variables in its environment.
func (c cluster) start(host string, env []string, line ...string) *rig.Running {
	c.t.Helper()
	return rig.Start(c.t, rig.Job{
		Program: "nsenter",
		Args: slices.Concat([]string{
			fmt.Sprintf("--target=%d", c.pid), fmt.Sprintf("--pid=/proc/%d/ns/pid_for_children", c.pid), "--mount", "on", host,
		}, line),
		Env: slices.Concat([]string{"HOME=/run/cluster/home", "TMPDIR=/run/local", "SSH_AUTH_SOCK=", "PATH=/usr/bin:/usr/sbin"}, env),
	})
}

// sh runs a script that must succeed on a host, and returns its output.
func (c cluster) sh(host, format string, args ...any) string {
	c.t.Helper()
	script := fmt.Sprintf(format, args...)
	result := c.start(host, nil, "sh", "-ec", script).Wait()
	if result.Code != 0 {
		c.t.Fatalf("on %s, %s: %v", host, script, result)
	}
	return result.Stdout
}

func (c cluster) number(text string) int {
	c.t.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

// drop makes the switch drop the packets that match an nftables expression.
func (c cluster) drop(match string) {
	c.t.Helper()
	c.sh("switch", `nft 'add table bridge faults; add chain bridge faults forward { type filter hook forward priority 0; }
		add rule bridge faults forward %s counter drop'`, match)
}

// dropped returns how many packets the switch has dropped.
func (c cluster) dropped() (packets int) {
	c.t.Helper()
	for _, rest := range strings.Split(c.sh("switch", "nft list ruleset"), "counter packets ")[1:] {
		packets += c.number(strings.Fields(rest)[0])
	}
	return packets
}

// sent returns the bytes that have left a host through an interface.
func (c cluster) sent(host, device string) int {
	c.t.Helper()
	_, counters, _ := strings.Cut(c.sh(host, "cat /proc/net/dev"), device+":")
	return c.number(strings.Fields(counters)[8])
}

// process is one that runs on any host.
type process struct {
	pid     int // as login sees it
	host    string
	program string // the file's name without its folder
	command string
}

func (c cluster) processes() []process {
	c.t.Helper()
	root := fmt.Sprintf("/proc/%d/root", c.pid)
	hosts := map[string]string{}
	for _, host := range append([]string{"login"}, nodes...) {
		pid, err := os.ReadFile(root + "/run/cluster/" + host + ".pid")
		if err != nil {
			c.t.Fatal(err)
		}
		network, _ := os.Readlink(fmt.Sprintf("%s/proc/%d/ns/net", root, c.number(string(pid))))
		hosts[network] = host
	}
	folders, _ := filepath.Glob(root + "/proc/[0-9]*")
	var all []process
	for _, folder := range folders {
		// One that has ended has no program, even before it is reaped.
		if program, err := os.Readlink(folder + "/exe"); err == nil {
			network, _ := os.Readlink(folder + "/ns/net")
			command, _ := os.ReadFile(folder + "/cmdline")
			all = append(all, process{c.number(filepath.Base(folder)), hosts[network], filepath.Base(program),
				strings.ReplaceAll(string(command), "\x00", " ")})
		}
	}
	return all
}

// running returns the processes of these programs.
func (c cluster) running(programs ...string) []process {
	return slices.DeleteFunc(c.processes(), func(p process) bool { return !slices.Contains(programs, p.program) })
}

// kill sends SIGKILL to every process of a program on a host, of which there must be one.
func (c cluster) kill(host, program string) {
	c.t.Helper()
	var pids []string
	for _, p := range c.running(program) {
		if p.host == host {
			pids = append(pids, strconv.Itoa(p.pid))
		}
	}
	if pids == nil {
		c.t.Fatalf("%s is not running on %s", program, host)
	}
	// The others may end as soon as the first has.
	c.sh("login", "kill -KILL %s && { kill -KILL %s || true; } 2>/dev/null", pids[0], strings.Join(pids, " "))
}

// eventually waits for a condition, and reports whether it came.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func TestHostsAreApartAndShutIn(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, node := range nodes {
		if got := c.sh("login", "ssh %s hostname", node); got != node+"\n" {
			t.Errorf("ssh %s reached %q", node, got)
		}
		if routes := c.sh(node, "ip -4 route show default; ip -6 route show default"); routes != "" {
			t.Errorf("%s has a route out: %s", node, routes)
		}
	}
	c.sh("node1", "touch /dev/shm/mine; echo 10.1.0.7 extra >>/etc/hosts")
	c.sh("node2", "test ! -e /dev/shm/mine; ! grep extra /etc/hosts")
}

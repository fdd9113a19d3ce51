package cluster

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

var allHosts = append([]string{"login"}, nodes...)

// hostNumber ends the addresses of a host.
func hostNumber(host string) int {
	if host == "login" {
		return 9
	}
	return slices.Index(nodes, host) + 1
}

// addNetwork gives each host an eth1 in 10.2.0.0/24, on a bridge of its own. It is listed after eth0.
func (c cluster) addNetwork() {
	c.t.Helper()
	c.sh("switch", "ip link add br1 up type bridge")
	for _, host := range allHosts {
		c.sh("login", `ip link add %[1]s-1 index 20%[2]d netns $(cat /run/cluster/switch.pid) \
				type veth peer name eth1 index 200 netns $(cat /run/cluster/%[1]s.pid)
			on switch ip link set %[1]s-1 master br1 up
			on %[1]s sh -ec 'ip address add 10.2.0.%[2]d/24 dev eth1; ip link set eth1 up'`, host, hostNumber(host))
	}
}

func TestSameDockerAddressOnEveryHost(t *testing.T) {
	under(t, []launcher{overSSH, pmi2}, func(c cluster, l launcher) {
		for _, host := range allHosts {
			// Its index is below that of eth0, so it is listed first. The veth gives it a carrier.
			c.sh(host, `ip link add docker0 index 50 up type bridge
				ip link add container up master docker0 type veth peer name inside
				ip link set inside up
				ip address add 172.17.0.1/16 dev docker0
				ip -4 -oneline address show scope global | head -n 1 | grep -q docker0`)
		}
		passes(c.t, 8, c.launch(l, 8, nil, traffic(c.t), "65536"))
	})
}

// ssh alone knows how to reach the nodes. On node2, Debian's habit maps the host's name to loopback.
func TestHostNamesThatDoNotResolve(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, host := range allHosts {
		c.sh(host, `echo 127.0.0.1 localhost >/etc/hosts; ! getent hosts %[1]s
			printf 'Host %[1]s\nHostName 10.1.0.%[2]d\n' >>~/.ssh/config`, host, hostNumber(host))
	}
	c.sh("node2", "echo 127.0.1.1 node2 >>/etc/hosts")
	passes(t, 8, c.launch(overSSH, 8, nil, traffic(t), "65536"))
}

func TestOnlyIPv6(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "-ipv6")
	c.sh("node1", `test -z "$(ip -4 address show eth0)"`)
	passes(t, 8, c.launch(overSSH, 8, nil, traffic(t), "65536"))
}

func TestIfacePicksTheNetwork(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	c, binary := newCluster(t), traffic(t)
	c.addNetwork()
	for _, choice := range []struct{ iface, used, spared string }{
		{"eth1", "eth1", "eth0"},
		{"eth0", "eth0", "eth1"},
		{"10.2.0.0/24", "eth1", "eth0"},
	} {
		used, spared := c.sent("node2", choice.used), c.sent("node2", choice.spared)
		passes(t, 4, c.launch(overSSH, 4, nil, "-iface", choice.iface, binary, strconv.Itoa(size)))
		used, spared = c.sent("node2", choice.used)-used, c.sent("node2", choice.spared)-spared
		if used < 3*size || spared >= size {
			t.Errorf("with -iface %s, node2 sent %d bytes on %s and %d on %s", choice.iface, used, choice.used, spared, choice.spared)
		}
	}
	c.fails(c.launch(overSSH, 4, shortTimeout, "-iface", "eth7", binary, "8"), "eth7.*eth0")
	c.sh("node3", "ip link delete eth1")
	c.fails(c.launch(overSSH, 4, shortTimeout, "-iface", "eth1", binary, "8"), "node3.*eth1|eth1.*node3")
}

// Every host has addresses on both networks, but only the second carries more than ssh.
func TestTheNetworkThatWorksIsFound(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.addNetwork()
	c.drop("ip daddr 10.1.0.0/24 tcp dport > 22 tcp sport > 22")
	passes(t, 4, c.launch(overSSH, 4, nil, traffic(t), "65536"))
	if c.dropped() == 0 {
		t.Error("the first network was never tried")
	}
}

func TestUnreachableHostIsNamedWithItsAddresses(t *testing.T) {
	under(t, []launcher{overSSH, pmi2}, func(c cluster, l launcher) {
		c.addNetwork()
		c.drop("iifname { node1, node2, node1-1, node2-1 } oifname { node1, node2, node1-1, node2-1 }")
		tried := func(n int) string { return fmt.Sprintf(`node%[1]d.*10\.1\.0\.%[1]d.*10\.2\.0\.%[1]d`, n) }
		c.fails(c.launch(l, 2, shortTimeout, traffic(c.t), "8"), tried(1)+"|"+tried(2))
	})
}

func TestHostThatSSHCannotReach(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(c cluster){
		"silent":  func(c cluster) { c.drop("oifname node3 meta protocol ip") },
		"refuses": func(c cluster) { c.kill("node3", "sshd") },
		"unknown": func(c cluster) { c.sh("login", "grep -v node3 /run/cluster/hosts >/etc/hosts") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			fault(c)
			c.fails(c.launch(overSSH, 4, shortTimeout, traffic(t), "8"), "node3")
		})
	}
}

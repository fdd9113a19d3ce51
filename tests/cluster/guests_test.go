package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"gompi/tests/rig"
)

var guestNames = []string{"guest1", "guest2"}

// guests is a linked pair of guest.sh's machines, which lasts as long as the test that made it.
// Each one's standard input and output carry an ssh connection, which all commands share. So
// mpiexec runs out here, and the guests' networks carry nothing but what ranks send.
type guests struct {
	t      *testing.T
	folder string
}

// serveSSH is what a guest runs. Its arguments are the pair's folder and that of servers.sh.
const serveSSH = `
printf '%s\n' root:*:0:0::/run:/bin/sh sshd:*:100:65534::/run/sshd:/bin/false >/etc/passwd
printf '%s: files\n' passwd shadow group hosts >/etc/nsswitch.conf
: >/etc/shadow
mkdir /run/sshd
ip link set lo mtu 1500
cd "$1"
LD_LIBRARY_PATH=$2/usr/lib/x86_64-linux-gnu exec "$2/usr/sbin/sshd" -i -e -f /dev/null -h "$1/key" \
	-o "AuthorizedKeysFile $1/key.pub" -o 'StrictModes no' -o 'MaxSessions 100' -o 'LogLevel error'
`

// Without the shared connection, ssh fails and tries no other way.
const sshConfig = `
ControlPath FOLDER/%h.control
ProxyCommand false
IdentityFile FOLDER/key
IdentityAgent none
UserKnownHostsFile FOLDER/known_hosts
KexAlgorithms curve25519-sha256
BatchMode yes
User root
`

func newGuests(t *testing.T) guests {
	t.Helper()
	g := guests{t, t.TempDir()}
	servers := strings.TrimSpace(succeed(t, rig.Job{Program: "sh", Args: []string{"servers.sh"}}))
	succeed(t, rig.Job{Program: "ssh-keygen", Args: []string{"-q", "-t", "ed25519", "-N", "", "-f", g.path("key")}})
	create(t, g.path("known_hosts"), "* "+succeed(t, rig.Job{Program: "cat", Args: []string{g.path("key.pub")}}))
	create(t, g.path("config"), strings.ReplaceAll(sshConfig, "FOLDER", g.folder))
	create(t, g.path("ssh"), fmt.Sprintf("#!/bin/sh\nexec ssh -F %s \"$@\"\n", quote(g.path("config"))))
	var ended []chan error
	for i, name := range guestNames {
		create(t, g.path(name), fmt.Sprintf("#!/bin/sh\necho $$ >\"$0.pid\"\nexec setpriv --pdeathsig TERM bash guest.sh %s\n",
			quote("-link", g.folder, strconv.Itoa(i+1), "sh", "-ec", serveSSH, "sh", g.folder, servers)))
		ended = append(ended, g.connect(name))
	}
	for i, name := range guestNames {
		// An emulated boot fails now and then on a busy machine. No part of gompi has run by then.
		const attempts = 3
		for attempt := 1; ; attempt++ {
			err := g.awaitBoot(name, ended[i])
			if err == nil {
				break
			}
			t.Logf("%s did not come up: %v", name, err)
			if attempt == attempts {
				t.FailNow()
			}
			ended[i] = g.connect(name)
		}
	}
	return g
}

func (g guests) awaitBoot(name string, ended chan error) error {
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(50 * time.Millisecond):
			if _, err := os.Stat(g.path(name + ".control")); err == nil {
				return nil
			}
		}
	}
}

// connect boots a guest, and returns a channel that tells how it went once it has gone.
func (g guests) connect(name string) chan error {
	g.t.Helper()
	cmd := exec.Command(g.path("ssh"), "-M", "-N", "-o", "ConnectTimeout=150", "-o", "ProxyCommand="+quote(g.path(name)), name)
	var said strings.Builder
	cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &said, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}, patience
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// The signal comes when the forking thread ends, and other tests end threads that are free.
		runtime.LockOSThread()
		defer close(ended)
		started <- cmd.Start()
		_ = cmd.Wait() // the status is in ProcessState
		ended <- fmt.Errorf("ssh ended with %v and said %q", cmd.ProcessState, said.String())
	}()
	if err := <-started; err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended
		if err := <-ended; err != nil {
			g.t.Logf("%s: %v", name, err)
		}
	})
	return ended
}

// succeed runs a job that must succeed, and returns its output.
func succeed(t *testing.T, job rig.Job) string {
	t.Helper()
	result := rig.Run(t, job)
	if result.Code != 0 {
		t.Fatalf("%s %q: %v", job.Program, job.Args, result)
	}
	return result.Stdout
}

// quote makes a line for the shell out of words.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

func (g guests) path(name string) string { return filepath.Join(g.folder, name) }

// run runs a subtest.
func (g guests) run(name string, test func(guests)) {
	g.t.Run(name, func(t *testing.T) { test(guests{t, g.folder}) })
}

// command returns a job that runs in a guest.
func (g guests) command(name string, line ...string) rig.Job {
	return rig.Job{Program: g.path("ssh"), Args: []string{name, quote(line...)}}
}

// sh runs a script that must succeed in a guest, and returns its output.
func (g guests) sh(name, script string) string {
	g.t.Helper()
	return succeed(g.t, g.command(name, "sh", "-ec", script))
}

// spread returns the job with its ranks dealt out over the guests in turn.
func (g guests) spread(job rig.Job) rig.Job {
	job.Flags = []string{"-launcher-exec", g.path("ssh"), "-hosts", strings.Join(guestNames, ","), "-ppn", "1"}
	job.Env = slices.Concat([]string{"GOMPI_WAIT=sleep"}, job.Env)
	return job
}

// cut makes the link under rxe0 lose every packet until the test ends. Both ports stay up.
func (g guests) cut() {
	g.t.Helper()
	rename := func(from, to string) {
		if err := os.Rename(g.path(from), g.path(to)); err != nil {
			g.t.Fatal(err)
		}
	}
	for _, end := range []string{"card1.1", "card1.2"} {
		rename(end, end+".cut")
		g.t.Cleanup(func() { rename(end+".cut", end) })
	}
}

// kill ends a guest without warning.
func (g guests) kill(name string) {
	g.t.Helper()
	succeed(g.t, rig.Job{Program: "sh", Args: []string{"-c", `kill "$(cat "$0")"`, g.path(name + ".pid")}})
}

// sent is what the guests' kernels have counted.
type sent struct {
	packets  int // of rxe0
	segments int // of TCP
}

// No packet of rxe0 holds more than packetBytes of data, and no TCP segment more than segmentBytes.
const packetBytes, segmentBytes = 4096, 4200

func (g guests) sent(names ...string) (sum sent) {
	g.t.Helper()
	// Starting a program takes long in a guest, so this uses none.
	const script = `read -r packets </sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts
		while read -r line; do set -- $line; [ $1 != Tcp: ] || segments=${12}; done </proc/net/snmp
		echo $packets $segments`
	var jobs []*rig.Running
	for _, name := range names {
		jobs = append(jobs, rig.Start(g.t, rig.Job{Program: g.path("ssh"), Args: []string{name, script}}))
	}
	for _, job := range jobs {
		var s sent
		result := job.Wait()
		if _, err := fmt.Sscan(result.Stdout, &s.packets, &s.segments); err != nil {
			g.t.Fatalf("reading the counters: %v: %v", err, result)
		}
		sum = sent{sum.packets + s.packets, sum.segments + s.segments}
	}
	return sum
}

// measure runs a job, and returns what those guests sent meanwhile.
func (g guests) measure(job rig.Job, names ...string) (rig.Result, sent) {
	g.t.Helper()
	before := g.sent(names...)
	result := rig.Run(g.t, job)
	after := g.sent(names...)
	return result, sent{after.packets - before.packets, after.segments - before.segments}
}

package cluster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/pmi"
)

var heldOnlyByJob = regexp.MustCompile(`users:\((\("(traffic|mpiexec)",[^)]*\),?)+\)`)

// listening returns the TCP addresses at which the job's processes listen on a host.
//
// A process that Slurm has just forked holds Slurm's sockets for a moment. ss reads the processes
// before the sockets, so it may miss the owner of a new one; a second look cannot.
func (c cluster) listening(host string) []netip.AddrPort {
	c.t.Helper()
	first, second := c.seemsListening(host), c.seemsListening(host)
	return slices.DeleteFunc(first, func(place netip.AddrPort) bool { return !slices.Contains(second, place) })
}

func (c cluster) seemsListening(host string) (places []netip.AddrPort) {
	c.t.Helper()
	for line := range strings.Lines(c.sh(host, "ss --no-header --listening --tcp --numeric --processes")) {
		if !heldOnlyByJob.MatchString(line) {
			continue
		}
		place, err := netip.ParseAddrPort(strings.Replace(strings.Fields(line)[3], "*", "[::]", 1))
		if err != nil {
			c.t.Fatalf("%s: %v", line, err)
		}
		places = append(places, place)
	}
	return places
}

// connect opens a connection from login to a port of a host, which lasts as long as the test.
func (c cluster) connect(host string, port uint16) *os.File {
	c.t.Helper()
	var fd int
	made := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends rather than serve others from login's network
		network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", c.pid))
		if err == nil {
			if err = errors.Join(unix.Setns(int(network.Fd()), unix.CLONE_NEWNET), network.Close()); err == nil {
				fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
			}
		}
		made <- err
	}()
	if err := <-made; err != nil {
		c.t.Fatal(err)
	}
	err := unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{10, 1, 0, byte(hostNumber(host))}, Port: int(port)})
	conn := os.NewFile(uintptr(fd), fmt.Sprintf("%s:%d", host, port))
	c.t.Cleanup(func() { _ = conn.Close() })
	if !errors.Is(err, unix.EINPROGRESS) {
		c.t.Fatalf("%s: %v", conn.Name(), err)
	}
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		c.t.Fatal(err)
	}
	return conn
}

// refuses checks that the other end answers these bytes only by hanging up.
func refuses(t *testing.T, conn *os.File, message []byte) {
	t.Helper()
	if _, err := conn.Write(message); err != nil {
		t.Fatal(err)
	}
	if answer, err := io.ReadAll(conn); len(answer) > 0 || err != nil && !errors.Is(err, unix.ECONNRESET) {
		t.Errorf("%s answered %q, %v; want it to hang up", conn.Name(), answer, err)
	}
}

// pester gives each port of the job some garbage, and leaves a silent connection and one that
// stops in the middle of its greeting. It returns the number of ports.
func (c cluster) pester() (ports int) {
	c.t.Helper()
	for _, host := range allHosts {
		for _, place := range c.listening(host) {
			c.connect(host, place.Port())
			if _, err := c.connect(host, place.Port()).WriteString("gom"); err != nil {
				c.t.Fatal(err)
			}
			refuses(c.t, c.connect(host, place.Port()), bytes.Repeat([]byte("GET / HTTP/1.0\r\n\xff\x00"), 50))
			ports++
		}
	}
	return ports
}

func TestStrangersDoNotDisturbRanks(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	job := c.startBusy(overSSH, 4, nil, "gompi-tcp-1")
	if ports := c.pester(); ports < 4 {
		t.Errorf("found %d ports for 4 ranks", ports)
	}

	// A right greeting, as impl/gate defines it, and then the proof of a wrong key.
	card := regexp.MustCompile(`node2,([0-9a-f]+),10\.1\.0\.2:(\d+)`).FindStringSubmatch(job.lookedUp())
	if card == nil {
		t.Fatalf("rank 1 published %q", job.lookedUp())
	}
	listener, _ := strconv.ParseUint(card[1], 16, 64) // the pattern has checked it
	conn := c.connect("node2", uint16(c.number(card[2])))
	const caller, nonce, proof = 8, 16, 32
	greeting := append(binary.LittleEndian.AppendUint64([]byte("gompi\x00\x00\x01"), listener), make([]byte, caller+nonce)...)
	if _, err := conn.Write(greeting); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(conn, make([]byte, nonce+proof)); err != nil {
		t.Fatalf("the greeting was not answered: %v", err)
	}
	refuses(t, conn, make([]byte, proof))
	job.finish()
}

// Under Slurm an agent listens for mpiexec, which learns the address from srun's
// output. That is held back, so that the strangers come first.
func TestStrangersDoNotDisturbTheStart(t *testing.T) {
	t.Parallel()
	c, srun := newCluster(t, "-slurm"), filepath.Join(t.TempDir(), "srun")
	create(t, srun, `#!/bin/sh
		srun "$@" | while IFS= read -r line; do
			case $line in *10.1.0.*) until [ -e "$0.go" ]; do sleep 0.05; done ;; esac
			printf '%s\n' "$line"
		done`)
	job := c.launch(inAllocation, 4, nil, "-launcher-exec", srun, traffic(t), "65536")
	if !eventually(func() bool { return c.pester() > 0 }) {
		t.Error("no agent listens")
	}
	create(t, srun+".go", "")
	passes(t, 4, job)
}

func TestOneHostJobListensOnNoOutsideAddress(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	here := launcher{line: func(t *testing.T, ranks int, _ []string) []string {
		return []string{mpiexec(t), "-n", strconv.Itoa(ranks)}
	}}
	for channel, ports := range map[string]int{"auto": 0, "tcp": 3} {
		job := c.startBusy(here, 3, []string{"GOMPI_CHANNEL=" + channel})
		places := c.listening("login")
		if len(places) != ports || slices.ContainsFunc(places, func(p netip.AddrPort) bool { return !p.Addr().IsLoopback() }) {
			t.Errorf("with channel %s the job listens at %v; want %d ports, on loopback", channel, places, ports)
		}
		job.finish()
	}
}

func TestSecretIsOnNoCommandLine(t *testing.T) {
	under(t, []launcher{overSSH, inAllocation}, func(c cluster, l launcher) {
		job := c.startBusy(l, 4, nil, pmi.SecretKey)
		secret := job.lookedUp()
		if len(secret) != 64 || len(c.running("mpiexec")) < 5 {
			c.t.Fatalf("the secret is %q, and the launcher's processes are %+v", secret, c.running("mpiexec"))
		}
		for _, p := range c.processes() {
			if strings.Contains(p.command, secret) {
				c.t.Errorf("the secret is on show: %+v", p)
			}
		}
		job.finish()
	})
}

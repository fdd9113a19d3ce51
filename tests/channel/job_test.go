package channel

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"gompi/tests/rig"
)

const overUnix = "GOMPI_CHANNEL=unix"

func TestJobs(t *testing.T) {
	program, folder := rig.CompileC(t, "testdata/job.c"), buildFaulty(t)
	faulty := func(fault string) []string {
		return []string{"GOMPI_CHANNEL=faulty", "GOMPI_CHANNEL_PATH=" + folder, "FAULT=" + fault}
	}
	for name, c := range map[string]struct {
		ranks     int
		args, env []string
		succeeds  bool
		text      string
	}{
		"alone":                  {0, nil, nil, true, "exchanged"},
		"many":                   {12, nil, []string{"GOMPI_STATS=1"}, true, "rank 11: unix: sent"},
		"sleeping":               {3, nil, []string{"GOMPI_WAIT=sleep", "GOMPI_PROGRESS_THREAD=0"}, true, "exchanged"},
		"only what is required":  {3, nil, faulty("defaults"), true, "exchanged"},
		"threads":                {0, nil, faulty("thread"), true, "SIGUSR1 blocked: 1, SIGSEGV blocked: 0"},
		"a bad frame":            {2, nil, faulty("long-frame"), false, "poll gave a frame of"},
		"another host":           {2, nil, faulty("far"), false, "another host (node7)"},
		"a peer vanishes":        {2, []string{"vanish"}, nil, false, "ended without closing the channel"},
		"no descriptor to dial":  {2, []string{"no-descriptors", "0"}, nil, false, "raise `ulimit -n`"},
		"no descriptor to admit": {2, []string{"no-descriptors", "1"}, nil, false, "raise `ulimit -n`"},
	} {
		t.Run(name, func(t *testing.T) {
			job := rig.Job{Ranks: c.ranks, Program: program, Args: c.args, Env: append([]string{overUnix}, c.env...)}
			expect(t, rig.Run(t, job), c.succeeds, c.text)
		})
	}
	t.Run("the launcher names the first cause", func(t *testing.T) {
		result := rig.Run(t, rig.Job{Ranks: 3, Program: program, Args: []string{"exit"}, Env: []string{overUnix}})
		if result.Code != 42 {
			t.Error(result)
		}
	})
}

// visit starts a job of two ranks, calls at the socket of each, and then lets the job do its work.
func visit(t *testing.T, netTimeout string, call func(socket string) []net.Conn) {
	program, folder := rig.CompileC(t, "testdata/job.c"), buildFaulty(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	job := exec.CommandContext(ctx, rig.Prefix(t)+"/bin/mpiexec", "-n", "2", program, "wait")
	job.Env = append(os.Environ(), "GOMPI_CHANNEL=faulty", "GOMPI_CHANNEL_PATH="+folder, "FAULT=loud", "GOMPI_NET_TIMEOUT="+netTimeout)
	var stderr strings.Builder
	job.Stderr = &stderr
	stdin, err := job.StdinPipe()
	must(t, err)
	stdout, err := job.StdoutPipe()
	must(t, err)
	must(t, job.Start())
	lines := bufio.NewScanner(stdout)

	var callers []net.Conn
	for range 2 {
		if !lines.Scan() {
			t.Fatalf("a rank did not name its socket: %v\n%s", job.Wait(), &stderr)
		}
		callers = append(callers, call(lines.Text())...)
	}
	for i, caller := range callers {
		must(t, caller.SetDeadline(time.Now().Add(time.Minute)))
		if n, err := caller.Read(make([]byte, 64)); n > 0 || !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
			t.Fatalf("caller %d was not dropped: it read %d bytes, %v", i, n, err)
		}
		must(t, caller.Close())
	}

	must(t, stdin.Close())
	lines.Scan()
	if err := job.Wait(); err != nil || lines.Text() != "exchanged" || stderr.Len() > 0 {
		t.Errorf("%v\n%s\n%s", err, lines.Text(), &stderr)
	}
}

func dial(t *testing.T, socket string) (net.Conn, error) {
	return new(net.Dialer).DialContext(t.Context(), "unixpacket", socket)
}

func TestStrangersDoNotDisturb(t *testing.T) {
	// A greeting is a rank and a proof, in 36 bytes. The nil ones stay silent, and are more than a rank keeps.
	rankOne := append([]byte{1}, make([]byte, 35)...)
	words := append([][]byte{[]byte("GET /"), make([]byte, 36), rankOne, []byte(strings.Repeat("\xff", 36)), make([]byte, 9000)},
		make([][]byte, 50)...)
	visit(t, "2s", func(socket string) (callers []net.Conn) {
		for _, word := range words {
			caller, err := dial(t, socket)
			must(t, err)
			if callers = append(callers, caller); word != nil {
				_, err = caller.Write(word)
				must(t, err)
			}
		}
		return callers
	})
}

// A silent caller of the job's own user would be kept for the hour.
func TestAnotherUserIsDroppedAtOnce(t *testing.T) {
	const unchanged, nobody = ^uintptr(0), 65534
	if os.Geteuid() != 0 {
		t.Skip("only root can call as another user")
	}
	visit(t, "1h", func(socket string) []net.Conn {
		runtime.LockOSThread() // the raw call changes only this thread
		defer runtime.UnlockOSThread()
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, nobody, unchanged); errno != 0 {
			t.Skip("cannot call as another user:", errno)
		}
		caller, err := dial(t, socket)
		if _, _, errno := syscall.RawSyscall(syscall.SYS_SETRESUID, unchanged, 0, unchanged); errno != 0 {
			t.Fatal(errno)
		}
		must(t, err)
		return []net.Conn{caller}
	})
}

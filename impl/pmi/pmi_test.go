package pmi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/emulator"
)

// conform is what every client must do, run by each rank of a job on one host.
func conform(c Client, size int) error {
	job := c.Job()
	if job.Size != size || job.LocalSize != size || job.Name == "" {
		return fmt.Errorf("job is %+v", job)
	}
	texts := []string{"", "a b=c\n%41\x00\xff~1", strings.Repeat("long é ", 900)}
	key := func(rank, round int) string { return fmt.Sprint(texts[round], rank) }
	for round, text := range texts {
		if err := errors.Join(c.Put(key(job.Rank, round), strings.Repeat(text, job.Rank+1)), c.Fence()); err != nil {
			return err
		}
		for rank := range size {
			if got, err := c.GetFrom(rank, key(rank, round)); err != nil || got != strings.Repeat(text, rank+1) {
				return errors.Join(fmt.Errorf("round %d from rank %d: got %.40q", round, rank, got), err)
			}
		}
	}
	if _, err := c.GetFrom(0, "absent"); err == nil {
		return errors.New("got a key that nobody put")
	}
	if fd := c.Descriptor(); fd >= 0 {
		if flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); flags != unix.FD_CLOEXEC {
			return errors.New("the socket would leak into child programs")
		}
	}
	return errors.Join(c.Fence(), c.Close())
}

// TestMain lets the test binary be a rank.
func TestMain(m *testing.M) {
	role := os.Getenv("PMI_TEST_ROLE")
	if role == "" {
		m.Run()
		return
	}
	if role == "identity" {
		fmt.Print(HostIdentity())
		return
	}
	c, err := Connect(os.Getenv)
	if err == nil && role == "abort" {
		c.Abort(9, "for a reason")
		time.Sleep(time.Minute)
	}
	if err == nil {
		err = conform(c, 3)
	}
	fmt.Println(err)
}

func TestUnderHydra(t *testing.T) {
	hydra, err := exec.LookPath("mpiexec.mpich")
	if err != nil {
		t.Skip("needs the package mpich")
	}
	run := func(role string, flags ...string) (string, int) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		cmd := exec.CommandContext(ctx, hydra, slices.Concat(flags, []string{"-n", "3", "-genv", "PMI_TEST_ROLE", role}, emulator.Line(os.Args[0]))...)
		output, _ := cmd.CombinedOutput()
		return string(output), cmd.ProcessState.ExitCode()
	}
	for _, flags := range [][]string{nil, {"-pmi-port"}} {
		if output, code := run("conform", flags...); output != strings.Repeat("<nil>\n", 3) || code != 0 {
			t.Errorf("%v: code %d: %s", flags, code, output)
		}
	}
	if output, code := run("abort"); code != 9 {
		t.Errorf("abort: code %d: %s", code, output)
	}
}

func TestANetworkNamespaceIsAHost(t *testing.T) {
	for flag, same := range map[string]bool{"--mount": true, "--net": false} {
		args := append([]string{"--map-root-user", flag, "env", "PMI_TEST_ROLE=identity"}, emulator.Line(os.Args[0])...)
		identity, err := exec.CommandContext(t.Context(), "unshare", args...).Output()
		if err != nil {
			t.Skipf("needs leave to make namespaces: %v", err)
		}
		if (string(identity) == HostIdentity()) != same {
			t.Errorf("unshare %s: %s inside, %s outside", flag, identity, HostIdentity())
		}
	}
}

func TestInProcess(t *testing.T) {
	var ranks sync.WaitGroup
	for _, c := range InProcess(5) {
		ranks.Go(func() {
			if err := conform(c, 5); err != nil {
				t.Error(err)
				c.Abort(1, "failed")
			}
		})
	}
	ranks.Wait()
}

func TestFenceFailsOnceARankIsGone(t *testing.T) {
	clients := InProcess(2)
	go clients[1].Abort(3, "broken")
	if err := clients[0].Fence(); err == nil || !strings.Contains(err.Error(), "rank 1 aborted") {
		t.Errorf("got %v", err)
	}
}

func TestSingleton(t *testing.T) {
	c, err := Connect(func(string) string { return "" })
	if err == nil {
		err = conform(c, 1)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestBadEnvironment(t *testing.T) {
	for want, env := range map[string]map[string]string{
		`PMI_FD is "x"`: {"PMI_FD": "x"},
		"not a socket":  {"PMI_FD": "9999"},
		"HOST:PORT":     {"PMI_PORT": "localhost", "PMI_ID": "0"},
	} {
		if _, err := Connect(func(name string) string { return env[name] }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", env, err, want)
		}
	}
}

func ranksBeside(mapping string, rank, size int) (int, error) {
	hosts, err := parseMapping(mapping, size)
	if err != nil {
		return 0, err
	}
	job := Job{Rank: rank, Size: size}
	job.Place(hosts)
	return job.LocalSize, nil
}

func TestRanksBeside(t *testing.T) {
	for _, c := range []struct {
		mapping          string
		rank, size, want int
	}{
		{OneHostMapping(4), 3, 4, 4},
		{"(vector,(0,1,1))", 2, 5, 5},
		{"(vector,(0,2,2))", 0, 5, 3},
		{"(vector,(0,1,3),(1,2,1))", 4, 5, 1},
		{"(vector,(0,0,1))", 0, 2, 0},
		{"vector", 0, 2, 0},
	} {
		if got, err := ranksBeside(c.mapping, c.rank, c.size); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
}

func FuzzWire(f *testing.F) {
	for _, seed := range []string{"cmd=get_result rc=-1 msg=not found value=a=b\n", "cmd=x  =", "cmd=", "%4", "(vector,(0,2,2))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Unescape(Escape(text)); got != text || strings.ContainsAny(Escape(text), " =~\n") {
			t.Errorf("%q travels as %q and comes back as %q", text, Escape(text), got)
		}
		if n, err := ranksBeside(text, 2, 7); err == nil && (n < 1 || n > 7) {
			t.Errorf("%q puts %d of 7 ranks on a host", text, n)
		}
		if m, err := Parse(text); err == nil {
			if again, err := Parse(string(m.Line())); err != nil || !reflect.DeepEqual(again, m) {
				t.Errorf("%+v comes back as %+v, %v", m, again, err)
			}
		}
	})
}

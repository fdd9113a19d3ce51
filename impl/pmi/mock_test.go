package pmi

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
)

func environment(entries ...string) func(string) string {
	return func(name string) string {
		for _, entry := range entries {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// pair returns a rank's descriptor, which the rank closes, and the launcher's end.
func pair(t *testing.T) (int, *os.File) {
	t.Helper()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	far := os.NewFile(uintptr(ends[1]), "launcher")
	t.Cleanup(func() { _ = far.Close() })
	return ends[0], far
}

// mockLauncher has Slurm's limits: lines of 1024 bytes, keys of 64, and no semicolons.
type mockLauncher struct {
	name   string
	preset map[string]string
}

func (l mockLauncher) serve(t *testing.T, link *os.File, store Client) {
	t.Helper()
	for lines := bufio.NewScanner(link); lines.Scan(); {
		m, err := Parse(lines.Text())
		if err != nil || len(lines.Text()) >= 1024 || len(m.Text("key")) >= 64 || strings.Contains(lines.Text(), ";") {
			t.Errorf("Slurm would not take %q", lines.Text())
		}
		reply := map[string]string{
			"init": "response_to_init rc=0", "get_my_kvsname": "my_kvsname rc=0 kvsname=" + l.name,
			"get_maxes": "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024", "get_appnum": "appnum rc=0 appnum=-1",
			"get_universe_size": "universe_size rc=0 size=9", "finalize": "finalize_ack rc=0",
			"put": "put_result rc=0", "barrier_in": "barrier_out rc=0", "get": "get_result rc=1",
		}[m.Command]
		switch m.Command {
		case "put":
			_ = store.Put(m.Text("key"), m.Text("value"))
		case "barrier_in":
			_ = store.Fence()
		case "get":
			if value, ok := l.preset[m.Text("key")]; ok {
				reply = "get_result rc=0 value=" + value
			} else if value, err := store.GetFrom(0, m.Text("key")); err == nil {
				reply = "get_result rc=0 value=" + value
			}
		}
		_, _ = fmt.Fprintf(link, "cmd=%s\n", reply)
	}
}

// run joins each rank of a job, and closes it after the body.
func (l mockLauncher) run(t *testing.T, size int, body func(Client) error) {
	t.Helper()
	var ranks sync.WaitGroup
	for rank, store := range InProcess(size) {
		fd, link := pair(t)
		go l.serve(t, link, store)
		ranks.Go(func() {
			c, err := Connect(environment("PMI_FD="+strconv.Itoa(fd), "PMI_RANK="+strconv.Itoa(rank), "PMI_SIZE="+strconv.Itoa(size)))
			if err == nil {
				err = errors.Join(body(c), c.Close())
			}
			if err != nil {
				t.Errorf("rank %d: %v", rank, err)
				store.Abort(1, "failed")
			}
		})
	}
	ranks.Wait()
}

func layoutOf(hosts Hosts, size int) (layout []int) {
	for rank := range size {
		layout = append(layout, hosts.Of(rank))
	}
	return layout
}

func wantLayout(want []int) func(Client) error {
	return func(c Client) error {
		if got := layoutOf(c.Job().Hosts, len(want)); !slices.Equal(got, want) {
			return fmt.Errorf("the hosts are %v, not %v", got, want)
		}
		return nil
	}
}

func TestWithinSlurmsLimits(t *testing.T) {
	mockLauncher{"12.0", map[string]string{MappingKey: OneHostMapping(3)}}.run(t, 3, func(c Client) error { return conform(c, 3) })
}

func TestUnusableMappingsAreSurveyed(t *testing.T) {
	for name, preset := range map[string]map[string]string{
		"absent":    nil,
		"empty":     {MappingKey: ""},
		"truncated": {MappingKey: "(vector,(0,2,1),(0,"},
		"too long":  {MappingKey: "(vector" + strings.Repeat(",(0,2,1)", 2000) + ")"},
		"untrue":    {MappingKey: "(vector,(0,3,1))"},
	} {
		t.Run(name, func(t *testing.T) { mockLauncher{"12.0", preset}.run(t, 3, wantLayout([]int{0, 0, 0})) })
	}
}

func TestOwnLauncherGivesAnyLayout(t *testing.T) {
	var odd []int
	for host := range 60 {
		odd = append(odd, host, 0, 0)
	}
	if len(MappingValues(odd)) < 2 {
		t.Fatal("the odd layout fits one value")
	}
	for _, layout := range [][]int{{0, 1, 1, 0, 2}, odd} {
		mockLauncher{NewJobName(), MappingValues(layout)}.run(t, len(layout), wantLayout(layout))
	}
}

func TestSurvey(t *testing.T) {
	var ranks sync.WaitGroup
	for rank, c := range InProcess(5) {
		ranks.Go(func() {
			hosts, err := Survey(c, "zazba"[rank:rank+1])
			if got := layoutOf(hosts, 5); err != nil || !slices.Equal(got, []int{0, 1, 0, 2, 1}) {
				t.Errorf("rank %d: got %v, %v", rank, got, err)
			}
		})
	}
	ranks.Wait()
}

func TestSecret(t *testing.T) {
	given := gate.NewSecret()
	agreed := func(preset map[string]string) gate.Secret {
		var secrets [3]gate.Secret
		mockLauncher{"12.0", preset}.run(t, 3, func(c Client) (err error) {
			secrets[c.Job().Rank], err = c.Secret()
			if again, _ := c.Secret(); again != secrets[c.Job().Rank] {
				return errors.New("the secret has changed")
			}
			return err
		})
		if secrets[0] != secrets[1] || secrets[0] != secrets[2] {
			t.Error("the ranks have different secrets")
		}
		return secrets[0]
	}
	if agreed(map[string]string{SecretKey: given.Text()}) != given {
		t.Error("the launcher's secret was not used")
	}
	if first := agreed(nil); first == agreed(nil) {
		t.Error("two jobs have the same secret")
	}
}

// FuzzReplies plays any bytes as the launcher's side of a rank's life.
func FuzzReplies(f *testing.F) {
	const greeting = "cmd=response_to_init rc=0\ncmd=my_kvsname kvsname=gompi-1\ncmd=maxes keylen_max=64 vallen_max=1024\n" +
		"cmd=appnum appnum=0\ncmd=universe_size size=-1\n"
	const placed = greeting + "cmd=get_result rc=0 value=(vector,(0,2,2))\ncmd=put_result rc=0\n"
	for _, seed := range []string{
		placed + "cmd=get_result value=2:a\ncmd=get_result value=%41\ncmd=get_result value=" + gate.Secret{}.Text() + "\ncmd=finalize_ack\n",
		placed + "cmd=get_result value=9223372036854775807:a\n",
		greeting + "cmd=get_result rc=1\ncmd=get_result value=(vector,(0,2147483647,\ncmd=get_result value=2147483647))\n",
		greeting + "cmd=get_result value=\ncmd=put_result\ncmd=barrier_out\ncmd=barrier_out\ncmd=get_result value=1:x\n",
		strings.Replace(placed, "1024", "-9223372036854775808", 1),
		strings.Repeat("x", 2*MaxLine),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, replies []byte) {
		fd, link := pair(t)
		_, _ = link.Write(replies[:min(len(replies), 32<<10)])
		_ = unix.Shutdown(int(link.Fd()), unix.SHUT_WR)
		go func() { _, _ = bufio.NewReader(link).Discard(1 << 30) }()
		c := newWireClient(socket(fd))
		defer func() {
			if _ = c.Close(); c.resumable {
				_ = c.socket.Close()
			}
		}()
		c.job.Rank, c.job.Size = 2, 5
		if c.greet() != nil {
			return
		}
		if job := c.Job(); job.LocalSize < 1 || job.Hosts.Count() > 5 || job.Hosts.Of(4) >= job.Hosts.Count() || job.AppNum < 0 {
			t.Errorf("the job is %+v", job)
		}
		_ = c.Put("key", "value")
		if value, _ := c.GetFrom(0, "key"); len(value) > len(replies) {
			t.Errorf("%d bytes of replies made a value of %d", len(replies), len(value))
		}
		_, _ = c.Secret()
	})
}

//go:build cgo && ibverbs

package ibverbs

import (
	"errors"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// The headers' package brings the library, so this needs no device.
func TestLoadFindsEveryEntryPoint(t *testing.T) {
	provider, err := Load()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := provider.List(); err != nil {
		t.Errorf("having no device is no error, but got %v", err)
	}
	if _, err := provider.Open("no-such-device"); !errors.Is(err, unix.ENODEV) {
		t.Errorf("got %v", err)
	}
}

func TestUnusableLibraryIsExplained(t *testing.T) {
	for file, cause := range map[string]string{"libibverbs.so.99": "libibverbs.so.99", "libm.so.6": "lacks ibv_get_device_list"} {
		if _, err := load(file); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "install libibverbs1") {
			t.Errorf("%s: got %v", file, err)
		}
	}
}

func TestOtherTransportsAreRefusedByName(t *testing.T) {
	if err := checkTransport("mlx5_0", 0); err != nil {
		t.Error(err)
	}
	for transport, kind := range map[int]string{1: "iWARP", 2: "usNIC", 3: "usNIC", 4: "EFA", -1: "EFA"} {
		if err := checkTransport("card0", transport); !errors.Is(err, unix.EOPNOTSUPP) || !strings.Contains(err.Error(), kind) {
			t.Errorf("transport %d: got %v, want %s named", transport, err, kind)
		}
	}
}

func TestLinkRates(t *testing.T) {
	for _, link := range []struct {
		width, speed uint8
		want         float64
	}{{1, 1, 2.5}, {2, 4, 40}, {2, 16, 56}, {2, 32, 100}, {16, 64, 100}, {2, 128, 400}, {0, 0, 0}} {
		if got := gigabits(link.width, link.speed); got != link.want {
			t.Errorf("%+v: got %v", link, got)
		}
	}
}

func TestInlineTrialsEndNearTheLimit(t *testing.T) {
	for _, limit := range []int{0, 48, 101, 220, 828} {
		n := 1 << 20
		for n > limit {
			n = lessInline(n)
		}
		if n < limit*2/3 {
			t.Errorf("a device that takes %d bytes is given %d", limit, n)
		}
	}
}

func TestEmulationIsKnownWhateverTheName(t *testing.T) {
	d := &device{folder: t.TempDir()}
	const mellanox = 0x02c9
	if d.isEmulated(mellanox) || !d.isEmulated(0xffffff) || !d.isEmulated(0x626d74) {
		t.Error("the vendors are mixed up")
	}
	if err := os.WriteFile(d.folder+"/parent", []byte("eth0\n"), 0o600); err != nil || !d.isEmulated(0) {
		t.Errorf("rxe without a vendor passes for hardware (%v)", err)
	}
}

func TestOldLibraryFindsTheSameGIDs(t *testing.T) {
	_, opened := testDevice(t)
	want, err := opened.Port(1)
	if err != nil {
		t.Fatal(err)
	}
	opened.(*device).library.query_gid_ex = nil
	if got, err := opened.Port(1); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestRoutes(t *testing.T) {
	d := &device{limits: verbs.Limits{Ports: 2}}
	gid := verbs.GID{0: 0xfd, 15: 9}
	a, err := d.route(verbs.Path{Port: 2, LID: 7, Global: true, GID: gid, GIDIndex: 3, ServiceLevel: 5, TrafficClass: 106})
	if err != nil || a.port_num != 2 || a.dlid != 7 || a.sl != 5 || a.is_global != 1 ||
		verbs.GID(a.grh.dgid) != gid || a.grh.sgid_index != 3 || a.grh.hop_limit < 2 || a.grh.traffic_class != 106 {
		t.Errorf("a global path is %+v, %v", a, err)
	}
	if a, err = d.route(verbs.Path{Port: 1, LID: 7}); err != nil || a.is_global != 0 || a.dlid != 7 {
		t.Errorf("a local path is %+v, %v", a, err)
	}
	for _, path := range []verbs.Path{{}, {Port: 3}, {Port: 1, GIDIndex: 256}, {Port: 1, GIDIndex: -1}, {Port: 1, ServiceLevel: 16}} {
		if _, err := d.route(path); !errors.Is(err, unix.EINVAL) {
			t.Errorf("%+v: got %v", path, err)
		}
	}
}

func TestRegisteredPagesStayWithChildren(t *testing.T) {
	_, device := testDevice(t)
	if os.Getenv("RDMAV_FORK_SAFE")+os.Getenv("IBV_FORK_SAFE") != "" {
		t.Skip("the environment asks libibverbs to keep them from children")
	}
	domain, err := device.NewDomain()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(closer(t, domain))
	before := pagesKeptFromChildren(t)
	buffer := make([]byte, 1<<16)
	t.Cleanup(func() { runtime.KeepAlive(buffer) })
	region, err := domain.Register(mem.AddrOf(buffer), len(buffer), verbs.LocalWrite)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(closer(t, region))
	if after := pagesKeptFromChildren(t); after != before {
		t.Errorf("%d mappings are marked not to be copied, and were %d", after, before)
	}
}

func pagesKeptFromChildren(t *testing.T) int {
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Count(string(mappings), " dc ")
}

func TestClosedObjectsAreRefused(t *testing.T) {
	_, device := testDevice(t)
	queue, err := device.NewCompletionQueue(1)
	if err != nil {
		t.Fatal(err)
	}
	closer(t, queue)()
	queue.Acknowledge()
	_, polling := queue.Poll(make([]verbs.Completion, 1))
	for _, err := range []error{polling, queue.Notify(), queue.Close()} {
		if !errors.Is(err, unix.EINVAL) {
			t.Errorf("got %v", err)
		}
	}
}

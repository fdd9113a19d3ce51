package pin

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const base mem.Addr = 1 << 32

func TestBuffersRegisterOnce(t *testing.T) {
	f := watching(t)
	at := private(t, 9*mib).Plus(16)
	for range 1000 {
		for part := range 8 { // each shares a page with the next
			f.use(at.Plus(part*mib), mib, 0)
		}
	}
	f.wantRegistrations(8)
	if n := testing.AllocsPerRun(100, func() { e, _ := f.Acquire(at, mib, 0); f.Release(e) }); n != 0 {
		t.Errorf("a hit allocates %v times", n)
	}
}

func TestOverlappingBuffersSettle(t *testing.T) {
	f := paged(t)
	round := func() {
		random := rand.New(rand.NewPCG(1, 2))
		for range 2000 {
			f.use(base.Plus(random.IntN(16*mib)), 1+random.IntN(mib), verbs.Access(random.IntN(2))*writing)
		}
	}
	round()
	first := f.Stats().Registrations
	if first > 400 {
		t.Errorf("%d registrations for 16 MiB", first)
	}
	round()
	f.wantRegistrations(first)
}

func TestWiderAccessReplacesNarrower(t *testing.T) {
	f := paged(t)
	reading := f.use(base, mib, 0)
	if both := f.use(base, mib, writing); !reading.closed || f.use(base, mib, 0) != both {
		t.Error("want one registration for both")
	}
	f.use(base.Plus(mib/2), mib, 0)
	if f.use(base.Plus(mib), mib/2, 0).access&verbs.RemoteWrite != 0 {
		t.Error("peers may write to memory that was only sent")
	}
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	f := paged(t)
	f.limit = 3 * mib
	_, held := f.hold(base, mib, 0)
	a, b := f.use(base+2*mib, mib, 0), f.use(base+4*mib, mib, 0)
	f.use(a.start, mib, 0)
	f.use(base+6*mib, mib, 0)
	if held.closed || a.closed || !b.closed {
		t.Errorf("closed: held %v, recent %v, oldest %v", held.closed, a.closed, b.closed)
	}
	if !f.use(base+8*mib, 4*mib, 0).closed || a.closed {
		t.Error("a buffer larger than the cache is to pass it by")
	}
	if !f.Shed() || f.Shed() || f.domain.open != 1 {
		t.Errorf("Shed left %d regions", f.domain.open)
	}
}

func TestEntriesAreBounded(t *testing.T) {
	f := paged(t)
	for i := range maxEntries + 10 {
		f.use(base.Plus(i*page), 1, 0)
	}
	if f.domain.open != maxEntries {
		t.Errorf("%d regions", f.domain.open)
	}
}

func TestShortageEvictsAndRetries(t *testing.T) {
	f := paged(t)
	f.domain.refuse = func(s span, _ verbs.Access) error {
		if f.domain.bytes+s.size() > 3*mib {
			return fmt.Errorf("register: %w", unix.ENOMEM)
		}
		return nil
	}
	for i := range 10 {
		f.use(base.Plus(2*i*mib), mib, 0)
	}
	if f.domain.open != 3 {
		t.Errorf("%d regions: more were evicted than needed", f.domain.open)
	}
	f.hold(base, 3*mib, 0)
	if _, err := f.Acquire(base+8*mib, mib, 0); !errors.Is(err, unix.ENOMEM) {
		t.Errorf("got %v with nothing to evict", err)
	}
}

func TestBadBuffersEvictNothing(t *testing.T) {
	f := paged(t)
	kept := f.use(base, mib, 0)
	f.domain.refuse = func(span, verbs.Access) error { return unix.EFAULT }
	for _, s := range []struct {
		at mem.Addr
		n  int
	}{{8, mib}, {base, 0}, {base, -1}, {^mem.Addr(0) - 8, 4}, {^mem.Addr(0) - 8, mib}} {
		if _, err := f.Acquire(s.at, s.n, 0); err == nil || kept.closed {
			t.Errorf("%+v: error %v, evicted %v", s, err, kept.closed)
		}
	}
}

func TestRefusedPagingFallsBackOnPinning(t *testing.T) {
	f := paged(t)
	f.domain.refuse = func(_ span, access verbs.Access) error {
		if access&verbs.OnDemand != 0 {
			return unix.EOPNOTSUPP
		}
		return nil
	}
	if !f.use(base, mib, 0).closed {
		t.Error("pinned memory was cached unwatched")
	}
}

func TestMethods(t *testing.T) {
	off := open(t, "off", verbs.Limits{OnDemand: true})
	if r := off.use(base+1, 5, 0); !r.closed || r.size() != 5 || r.access != 0 || off.Stats().Method != "off" {
		t.Errorf("off gave %+v", r)
	}
	odp := paged(t)
	if r := odp.use(base, 5, 0); r.closed || r.access != verbs.OnDemand || odp.Stats().Method != "odp" {
		t.Errorf("odp gave %+v", r)
	}
	if _, err := New(&domain{}, verbs.Limits{}, settings("odp")); err == nil || !strings.Contains(err.Error(), "GOMPI_IB_CACHE=odp") {
		t.Errorf("odp without it: %v", err)
	}
	needWatch(t)
	auto := open(t, "auto", verbs.Limits{OnDemand: true})
	pinned, shared := auto.use(private(t, mib), mib, 0), auto.use(mapped(t, mib, unix.MAP_SHARED|unix.MAP_ANONYMOUS, -1), mib, 0)
	if pinned.access != verbs.LocalWrite || shared.access != verbs.OnDemand || shared.closed || auto.Stats().Method != "userfaultfd" {
		t.Errorf("auto gave %+v and %+v", pinned, shared)
	}
}

func TestWithoutUserfaultfd(t *testing.T) {
	var before unix.Rlimit
	if err := errors.Join(unix.Getrlimit(unix.RLIMIT_NOFILE, &before), unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Max: before.Max})); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_NOFILE, &before) }()
	if _, err := New(&domain{}, verbs.Limits{}, settings("userfaultfd")); err == nil || !strings.Contains(err.Error(), "GOMPI_IB_CACHE=userfaultfd") {
		t.Errorf("forced: %v", err)
	}
	for want, onDemand := range map[string]bool{"odp": true, "off": false} {
		if got := open(t, "auto", verbs.Limits{OnDemand: onDemand}).Stats().Method; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOldKernels(t *testing.T) {
	for release, want := range map[string]bool{"4.18.0-553.el8": true, "5.13.19": true, "5.14.0-427.el9": false, "6.1.0-18-amd64": false, "": true} {
		if isTooOld(release) != want {
			t.Errorf("%q: want %v", release, want)
		}
	}
}

func BenchmarkHit(b *testing.B) {
	for name, open := range map[string]func(testing.TB) fixture{"userfaultfd": watching, "odp": paged} {
		b.Run(name, func(b *testing.B) {
			f, at := open(b), private(b, 64*mib)
			for i := 0; b.Loop(); i++ {
				e, _ := f.Acquire(at.Plus(i%64*mib), mib, 0)
				f.Release(e)
			}
		})
	}
}

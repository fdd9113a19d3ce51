package soft

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

func TestBadFaultsAreExplained(t *testing.T) {
	for list, want := range map[string]string{
		"roce,scrample":                     `"scrample": the nearest fault is scramble`,
		"roce=1":                            "roce takes no value",
		"not-ready":                         "as in not-ready=10",
		"cut-after=0":                       "above 0",
		"drop-datagrams=-2":                 "above 0",
		"fatal-after=999999999999999999999": "whole number",
		"memlock=lots":                      "as in memlock=64K",
	} {
		if _, err := newProvider(list); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "GOMPI_IB_SOFT_FAULTS") {
			t.Errorf("%s: got %v, want %q", list, err, want)
		}
	}
}

func TestHelpNamesEachFault(t *testing.T) {
	_, err := newProvider("?")
	_, names, _ := strings.Cut(err.Error(), "out of ")
	field, _ := reflect.TypeFor[param.Settings]().FieldByName("IBSoftFaults")
	for name := range strings.SplitSeq(names, ", ") {
		if name == "" || !strings.Contains(field.Tag.Get("help"), name) {
			t.Errorf("the help lacks %q", name)
		}
	}
}

func TestMissingFeatures(t *testing.T) {
	whole := newEnd(t, "", 4096, true)
	if l := whole.device.Limits(); !l.Emulated || !l.Windows || !l.OnDemand || l.MulticastPairs == 0 || whole.pair.MaxInline() != 64 {
		t.Errorf("without faults: %+v", l)
	}
	e := newEnd(t, "hardware, no-windows,no-odp,no-multicast,no-inline,port-down", 4096, true)
	if l := e.device.Limits(); l.Emulated || l.Windows || l.OnDemand || l.MulticastPairs != 0 || e.pair.MaxInline() != 0 {
		t.Errorf("with faults: %+v", l)
	}
	if port := must(e.device.Port(1)); port.Active || port.State != "down" {
		t.Errorf("the port is %+v", port)
	}
	_, err := e.domain.NewWindow()
	wantErrno(t, err, unix.EOPNOTSUPP)
	_, err = e.domain.Register(mem.AddrOf(e.memory), 1, verbs.OnDemand)
	wantErrno(t, err, unix.EOPNOTSUPP)
	wantErrno(t, e.pair.Attach(verbs.GID{0xff}, firstMulticastLID), unix.EOPNOTSUPP)
}

func TestRoCEGoesByGID(t *testing.T) {
	a, b := connected(t, "roce", 4096)
	if port := must(a.device.Port(1)); !port.Ethernet || port.LID != 0 {
		t.Errorf("the port is %+v", port)
	}
	a.post(a.towards(b, verbs.Write, 0, 8))
	a.expect(verbs.Success)
	_, err := a.domain.NewAddressHandle(verbs.Path{Port: 1, LID: 1})
	wantErrno(t, err, unix.EINVAL)
}

func TestRefusedRegistrations(t *testing.T) {
	for faults, want := range map[string][]int{"refuse-registration=1": {4, 5, 6, 7}, "refuse-registration=2": {5, 7}} {
		e := newEnd(t, faults, 4096, false)
		var refused []int
		for nth := 2; nth <= 7; nth++ {
			if r, err := e.domain.Register(mem.AddrOf(e.memory), 1, 0); err != nil {
				refused = append(refused, nth)
			} else {
				kept(t, r)
			}
		}
		if !slices.Equal(refused, want) {
			t.Errorf("%s refused %v, want %v", faults, refused, want)
		}
	}
}

func TestMemlockCountsWholePages(t *testing.T) {
	e := newEnd(t, "memlock=256K", 128<<10, false)
	rest := must(e.domain.Register(mem.AddrOf(e.memory)+1, 128<<10-2, 0))
	_, err := e.domain.Register(mem.AddrOf(e.memory), 1, 0)
	wantErrno(t, err, unix.ENOMEM)
	kept(t, must(e.domain.Register(mem.AddrOf(e.memory), 1, verbs.OnDemand)))
	check(t, rest.Close())
	kept(t, must(e.domain.Register(mem.AddrOf(e.memory), 128<<10, 0)))
}

func TestNotReady(t *testing.T) {
	for retries, third := range []verbs.Status{verbs.NotReadyExhausted, verbs.Success} {
		a, b := newEnd(t, "", 4096, false), newEnd(t, "not-ready=3", 4096, false)
		a.connect(b.asPeer(), uint8(retries))
		b.connect(a.asPeer(), 0)
		for _, want := range []verbs.Status{verbs.Success, verbs.Success, third} {
			b.offer(0, 8)
			a.post(a.towards(b, verbs.Send, 0, 8))
			a.expect(want)
		}
	}
}

func TestDroppedDatagrams(t *testing.T) {
	a, b := newEnd(t, "", 4096, true), newEnd(t, "drop-datagrams=3", 4096, true)
	to := kept(t, must(a.domain.NewAddressHandle(b.asPeer().Path)))
	for n := 1; n <= 7; n++ {
		b.offer(0, 100)
		a.post(verbs.Work{Local: a.span(0, n), To: to, Number: b.pair.Number(), QueueKey: 5})
	}
	for _, want := range []uint32{1, 2, 4, 5, 7} {
		if got := b.expect(verbs.Success).Bytes - verbs.DatagramPrefix; got != want {
			t.Fatalf("got datagram %d, want %d", got, want)
		}
	}
}

func TestScrambledWritesShowHoles(t *testing.T) {
	a, b := connected(t, "scramble", 4096)
	fill(a.memory, 0)
	a.post(a.towards(b, verbs.Write, 0, 4096))
	a.expect(verbs.Success)
	if !bytes.Equal(a.memory, b.memory) {
		t.Fatal("the write differs")
	}
	// With the lock held, this is the only one to serve the target.
	target := b.device.(*device)
	holes := 0
	for range 50 {
		target.mu.Lock()
		clear(b.memory)
		w := a.towards(b, verbs.Write, 0, 50)
		w.Inline = true
		a.post(w)
		for !bytes.Equal(a.memory[:50], b.memory[:50]) {
			if target.progress(); b.memory[0] == 0 && b.memory[49] != 0 {
				holes++
			}
		}
		target.mu.Unlock()
		a.expect(verbs.Success)
	}
	if holes == 0 {
		t.Error("the last byte never came before the first")
	}
}

func TestLostPackets(t *testing.T) {
	for _, faults := range [][2]string{{"unreachable", ""}, {"", "unreachable"}, {"", "port-down"}, {"cut-after=1", ""}} {
		a, b := newEnd(t, faults[0], 4096, false), newEnd(t, faults[1], 4096, false)
		a.connect(b.asPeer(), 0)
		b.connect(a.asPeer(), 0)
		a.post(a.towards(b, verbs.Write, 0, 8), a.towards(b, verbs.Write, 0, 8))
		a.expect(verbs.RetriesExhausted)
		a.expect(verbs.Flushed)
	}
}

func TestCutSparesEarlierWork(t *testing.T) {
	a, b := connected(t, "cut-after=3", 4096)
	w := a.towards(b, verbs.Write, 0, 8)
	a.post(w, w, w, w)
	for _, want := range []verbs.Status{verbs.Success, verbs.Success, verbs.RetriesExhausted, verbs.Flushed} {
		a.expect(want)
	}
}

func TestFatal(t *testing.T) {
	a, b := connected(t, "fatal-after=2", 4096)
	for _, want := range []verbs.Status{verbs.Success, verbs.Flushed, verbs.Flushed} {
		a.post(a.towards(b, verbs.Write, 0, 8))
		a.expect(want)
	}
	a.expectEvent(verbs.Fatal)
	_, err := a.device.NewDomain()
	wantErrno(t, err, unix.EIO)
}

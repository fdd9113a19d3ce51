package ib

import (
	"os"
	"runtime"
	"slices"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
	"gompi/impl/param"
)

func settingsWith(t *testing.T, env ...string) *param.Settings {
	settings, _, err := param.Load(append(append([]string{"GOMPI_IB_PROVIDER=soft"}, os.Environ()...), env...))
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func TestConformance(t *testing.T) {
	for _, faults := range []string{"", "scramble,not-ready=5,no-windows,no-inline,refuse-registration=2,roce"} {
		settings := settingsWith(t, "GOMPI_IB_SOFT_FAULTS="+faults)
		if faults != "" && settings.IBProvider != "soft" {
			continue
		}
		t.Run("faults="+faults, func(t *testing.T) {
			channeltest.Run(t, func(n int) (channels []channel.Channel) {
				for range n {
					channels = append(channels, New(settings, false))
				}
				return channels
			})
		})
	}
}

func TestChecksumSeesEveryByte(t *testing.T) {
	data := make([]byte, headerBytes+maxRingFrame)
	for n := 1; n <= len(data); n += 7 {
		sum := checksum(mem.AddrOf(data), n)
		for i := range n {
			if data[i]++; checksum(mem.AddrOf(data), n) == sum {
				t.Fatalf("byte %d of %d does not count", i, n)
			}
			data[i]--
		}
	}
}

func TestRetriesFitTheTimeout(t *testing.T) {
	for _, total := range []string{"1s", "30s", "1h"} {
		limit := settingsWith(t, "GOMPI_NET_TIMEOUT="+total).NetTimeout
		// An adapter waits between one and four times as long as it is told.
		longest := int64(4*(retries+1)*4096) << timeoutCode(limit)
		if longest > int64(limit) || 2*longest <= int64(limit) {
			t.Errorf("for %s the retries may take %d ns", total, longest)
		}
	}
}

// With 7, a job on Soft-RoCE would outlast a cut link by as long as its kernel remembers the neighbour.
func TestRetriesComeToAnEnd(t *testing.T) {
	if retries >= verbs.RetryForever {
		t.Errorf("Soft-RoCE never counts down from %d retries", retries)
	}
}

// idleLink is open, and has a ring at its peer. What it queues stays in its batch.
func idleLink(t *testing.T) *link {
	e := New(settingsWith(t, "GOMPI_IB_PROVIDER=soft"), false).(*endpoint)
	if _, _, err := e.Open(channel.Setup{Size: 2, Neighbours: 2}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.release() })
	l := e.link(1)
	l.open, l.out = true, outRing{ringGrant: ringGrant{base: 4096}, credits: ringSlots}
	return l
}

func TestTheFrameAfterAPutIsASend(t *testing.T) {
	l, data := idleLink(t), make([]byte, 100)
	frame := func() { l.Reserve(8); l.Hold(8) }
	frame()
	l.Put(mem.AddrOf(data), 8192, 1, len(data))
	frame()
	frame()
	var got []verbs.Operation
	for _, w := range l.batch {
		got = append(got, w.Operation)
	}
	if want := []verbs.Operation{verbs.Write, verbs.Write, verbs.Send, verbs.Write}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	runtime.KeepAlive(data)
}

func TestNoNoticeFollowsTheGoodbye(t *testing.T) {
	l := idleLink(t)
	l.leaving = true
	l.notify(goodbye)
	if l.accept(header{kind: ringRetracted}, 0); l.owed != 1<<goodbye {
		t.Errorf("the link owes the notices %b", l.owed)
	}
}

func TestStalledPeersLeaveBuffersForTheOthers(t *testing.T) {
	e := idleLink(t).from
	for peer := range channel.Peer(12) {
		l := e.link(peer)
		for l.open = true; l.takeBuffer() != noBuffer; {
		}
		if l.buffers == 0 {
			t.Fatalf("peer %d got no buffer", peer)
		}
	}
}

func TestAPeerThatWasGivenUpIsRefused(t *testing.T) {
	board := idleLink(t).from.board
	board.dial(1, "no address")
	for !board.hasNews.Load() {
		runtime.Gosched()
	}
	if _, err := board.makePair(1); err == nil {
		t.Error("its call would be answered, and its frames dropped")
	}
}

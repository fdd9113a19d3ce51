package ib

import (
	"testing"

	"gompi/bench/ibcounts"
	"gompi/tests/rig"
)

const mebibyte = 1 << 20

func traffic(t *testing.T) ibcounts.Program {
	t.Helper()
	t.Parallel()
	program, err := ibcounts.Build(rig.Prefix(t), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return program.With(soft)
}

func perMessage(t *testing.T, program ibcounts.Program, bytes int) map[string]float64 {
	t.Helper()
	counts, err := program.PerMessage(bytes)
	if err != nil {
		t.Fatal(err)
	}
	return counts
}

// Rings come and go as ranks sleep, so only without them is every count exact. A header has 24 or 56 bytes.
func TestCountsPerMessage(t *testing.T) {
	program := traffic(t).With("GOMPI_IB_RINGS=0", "GOMPI_IB_CACHE=odp")
	for _, c := range []struct {
		bytes                int
		work, copied, direct float64
	}{
		{8, 1, 8 + 24, 0},
		{4 << 10, 1, 4<<10 + 24, 0},
		{64 << 10, 8, 64<<10 + 8*56, 0},
		{mebibyte, 6, 3 * 56, mebibyte}, // offer, bind, grant, write, placed, invalidate
	} {
		got := perMessage(t, program, c.bytes)
		if got["work-requests"] != c.work || got["copied-bytes"] != c.copied || got["direct-bytes"] != c.direct || got["registrations"] != 0 {
			t.Errorf("got %v, want %+v and no registration", got, c)
		}
		// A post and a poll are the least. How many more there are is a matter of timing.
		if got["calls"] < 2 {
			t.Errorf("%d bytes took %v calls", c.bytes, got["calls"])
		}
	}
}

// A ring is granted after 32 frames, and costs a grant, a retraction, a release and a credit notice at most for each such run.
func TestSmallMessageIsOneFrameWithRingsToo(t *testing.T) {
	got := perMessage(t, traffic(t), 8)
	if got["frames"] != 1 || got["work-requests"] < 1 || got["work-requests"] > 1+4.0/32 {
		t.Error(got)
	}
}

func TestOneBufferIsRegisteredOnce(t *testing.T) {
	const sends = 1000
	program := traffic(t)
	for cache, want := range map[string]int{"odp": 1, "userfaultfd": 1, "off": sends} {
		t.Run(cache, func(t *testing.T) {
			needCache(t, cache)
			var registrations [2]int
			for times, sign := range map[int]int{0: -1, sends: 1} {
				reports, err := program.With("GOMPI_IB_CACHE="+cache).Run(2, ibcounts.OneWay, 65<<10, times)
				if err != nil {
					t.Fatal(err)
				}
				for rank, r := range reports {
					registrations[rank] += sign * r.Counts["registrations"]
				}
			}
			if registrations != [2]int{want, want} {
				t.Errorf("the sender and the receiver registered %v times, want %d", registrations, want)
			}
		})
	}
}

// The channel counts its buffers, and estimates what a driver pins for each queue pair.
func TestPinnedMemoryHardlyGrowsWithPeers(t *testing.T) {
	program, pinned := traffic(t), map[int]int{}
	for _, peers := range []int{8, 64} {
		report, err := program.WithPeers(peers)
		if err != nil || report.Counts["pairs"] != peers {
			t.Fatalf("want %d pairs: %v, %v", peers, report, err)
		}
		pinned[peers] = report.Counts["pinned-bytes"] + report.Counts["cached-bytes"]
	}
	if pinned[8] == 0 || 2*pinned[64] > 3*pinned[8] {
		t.Errorf("pinned bytes by peers: %v", pinned)
	}
}

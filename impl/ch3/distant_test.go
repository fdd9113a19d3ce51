package ch3

import (
	"testing"

	"gompi/impl/ch3/inproc"
	"gompi/impl/ch3/ring"
)

func overLargeRings(env ...string) jobOptions {
	return jobOptions{env: env, fabric: inproc.Options{Large: true}}
}

// sendEarly sends a message before its receive is posted, and reports whether it was eager.
func sendEarly(t *testing.T, ranks []rank, layout string, size int) bool {
	t.Helper()
	sender, receiver := ranks[0], ranks[1]
	out, in := layOut(t, layout, size).fill(size), layOut(t, "bytes", size)
	send := sender.Isend(sender.world, out.Buffer, 1, 0, Standard)
	settle(ranks)
	eager := sender.Done(send)
	receive := receiver.Irecv(receiver.world, in.Buffer, 0, 0)
	settle(ranks)
	if sender.collect(t, send).Err != nil || receiver.collect(t, receive).Err != nil || !in.holds(size, size) {
		t.Fatalf("%d %s bytes did not arrive", size, layout)
	}
	return eager
}

func TestOnlyLargeRingsWithCoresPassTheNarrowEagerLimit(t *testing.T) {
	for name, c := range map[string]struct {
		options jobOptions
		limit   int
	}{
		"large ring":      {overLargeRings("GOMPI_RING_LIMIT=1M"), 256 << 10},
		"single copy":     {overLargeRings("GOMPI_RING_LIMIT=20K"), 20 << 10},
		"no large ring":   {jobOptions{}, 64 << 10},
		"crowded":         {overLargeRings("GOMPI_HOST_CORES=1"), 64 << 10},
		"set lower":       {jobOptions{env: []string{"GOMPI_NARROW_EAGER_LIMIT=100"}}, 100},
		"above the other": {jobOptions{env: []string{"GOMPI_EAGER_LIMIT=5000"}}, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.env = append(c.options.env, "GOMPI_PROGRESS_THREAD=0")
			ranks := startJob(t, 2, c.options)
			if at, above := sendEarly(t, ranks, "bytes", c.limit), sendEarly(t, ranks, "bytes", c.limit+1); !at || above {
				t.Errorf("eager with %d bytes: %t, with one more: %t", c.limit, at, above)
			}
			endJob(t, ranks)
		})
	}
}

func TestDataReachesADistantReader(t *testing.T) {
	options := overLargeRings("GOMPI_PROGRESS_THREAD=0")
	options.fabric.Distant, options.fabric.MaxFrame = true, 4*ring.UncachedFrom
	ranks := startJob(t, 2, options)
	for _, layout := range []string{"bytes", "strided"} {
		for _, size := range []int{ring.UncachedFrom + 1, 3 * ring.UncachedFrom, 100_003, 300_001} {
			sendEarly(t, ranks, layout, size)
		}
	}
	endJob(t, ranks)
}

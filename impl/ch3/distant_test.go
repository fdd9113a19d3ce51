package ch3

import (
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/ring"
	"gompi/impl/mem"
)

// withOutlet makes a channel's links claim to be large rings.
type withOutlet struct {
	channel.Channel
	outlet *ring.Outlet
}

type outletLink struct {
	channel.Link
	outlet *ring.Outlet
}

func (c withOutlet) Connect(peer channel.Peer) (channel.Link, error) {
	link, err := c.Channel.Connect(peer)
	return outletLink{link, c.outlet}, err
}

func (l outletLink) Outlet() mem.Addr { return mem.Of(l.outlet) }

func overLargeRings(outlet ring.Outlet, env ...string) jobOptions {
	return jobOptions{env: env, wrap: func(c channel.Channel) channel.Channel { return withOutlet{c, &outlet} }}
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
		"large ring":      {overLargeRings(ring.Outlet{}, "GOMPI_RING_LIMIT=1M"), 256 << 10},
		"single copy":     {overLargeRings(ring.Outlet{}, "GOMPI_RING_LIMIT=20K"), 20 << 10},
		"no large ring":   {jobOptions{}, 64 << 10},
		"crowded":         {overLargeRings(ring.Outlet{}, "GOMPI_HOST_CORES=1"), 64 << 10},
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
	options := overLargeRings(ring.Outlet{Distant: true}, "GOMPI_PROGRESS_THREAD=0")
	options.fabric.MaxFrame = 4 * ring.UncachedFrom
	ranks := startJob(t, 2, options)
	for _, layout := range []string{"bytes", "strided"} {
		for _, size := range []int{ring.UncachedFrom + 1, 3 * ring.UncachedFrom, 100_003, 300_001} {
			sendEarly(t, ranks, layout, size)
		}
	}
	endJob(t, ranks)
}

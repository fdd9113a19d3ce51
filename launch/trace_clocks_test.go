package launch

import (
	"testing"
	"time"
)

func TestClocksFollowDrift(t *testing.T) {
	const second, trip = int64(time.Second), 100_000
	host := func(at int64) int64 { return 7*second + at + at/10_000 }
	var samples clockSamples
	for at := second; at < 100*second; at += second {
		samples.add(0, at-trip/2, host(at), at+trip/2)
		samples.add(0, at, host(at+trip), at+90*trip) // a slow answer says little
	}
	clock := fitClock(samples[0])
	for _, at := range []int64{0, 50 * second, 100 * second} {
		if off := clock.convert(host(at)) - at; max(off, -off) > 10 {
			t.Errorf("at %d it is off by %d", at, off)
		}
	}
}

func TestNoMessageArrivesBeforeItLeaves(t *testing.T) {
	sources := map[life]*witness{{rank: 0}: {clock: "a", began: 1}, {rank: 1}: {clock: "b", began: 1}, {rank: 2}: {clock: "c", began: 1}}
	messages := &arrows{list: []arrow{
		{arrowEnd{time: 1000, rank: 0}, arrowEnd{time: 900, rank: 1}},
		{arrowEnd{time: 950, rank: 1}, arrowEnd{time: 960, rank: 2}},
		{arrowEnd{time: 1000, rank: 2}, arrowEnd{time: 1200, rank: 0}},
	}}
	line := newTimeline(sources, nil, "a", messages)
	for a := range messages.whole {
		if line.place(int(a.head.rank), a.head.time) <= line.place(int(a.tail.rank), a.tail.time) {
			t.Errorf("%+v points back in time", a)
		}
	}
}

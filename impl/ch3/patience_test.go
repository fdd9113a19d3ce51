package ch3

import (
	"testing"
	"time"
)

func TestOnlyStarvedOrUncrowdedRanksSleepAfterASlowYield(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name        string
		ranks       int
		usedIn100ms time.Duration
		keepsOn     bool
	}{
		{"among ranks that compute", 8, 24 * ms, true},
		{"beside a busy stranger", 8, ms, false},
		{"with a core of its own", 2, 50 * ms, false},
	} {
		p := newPatience("auto", c.ranks, 2, nil)
		p.getsItsTurn(time.Second, 900*ms) // only what follows counts
		if got := p.getsItsTurn(time.Second+100*ms, 900*ms+c.usedIn100ms); got != c.keepsOn {
			t.Errorf("%s: keeps on yielding is %v, want %v", c.name, got, c.keepsOn)
		}
	}
}

func TestFutileLooksThinOutUntilOneFindsWork(t *testing.T) {
	var d Device
	interval, total := parked, time.Duration(0)
	looks := 0
	for ; total < time.Second; looks++ {
		interval = d.nextInterval(interval, programInside, false)
		total += interval
	}
	if looks > 25 || interval != lastLook {
		t.Errorf("%d futile looks in a second, the last after %v; want at most 25, and %v", looks, interval, lastLook)
	}
	if got := d.nextInterval(interval, workPending, true); got != firstLook {
		t.Errorf("after finding work the next look comes in %v, want %v", got, firstLook)
	}
}

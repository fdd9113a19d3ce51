package ch3

import (
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
	"gompi/impl/futex"
	"gompi/impl/param"
)

// patience says how a thread waits: it spins, then yields, then sleeps.
type patience struct {
	crowded  bool
	spins    int
	yieldFor time.Duration
	yield    func()

	ranksPerCore   int
	judgedAt, used time.Duration // the clock and the process's CPU time at the last slow yield
}

const (
	// About 50 µs. A yield with nobody to yield to still delays a message by 0.3 µs.
	spinsWithOwnCore = 2000
	// Waking from sleep takes some 50 µs, which is small against this.
	yieldWithOwnCore = 10 * time.Millisecond
	// Ranks that yield look busy, which keeps the kernel from moving work to their core.
	yieldWhenCrowded = 500 * time.Microsecond
	// A longer yield has let another rank work, so the core was not free, and counts only this much.
	idleYield = 20 * time.Microsecond

	// SlowYield shows a neighbour that computes, to whom each yield gives a whole
	// time slice. A sleeper gets the core back as soon as it is woken.
	SlowYield = time.Millisecond
	// SleepsAfterSlowYield is how long it is until yielding is tried again.
	SleepsAfterSlowYield = 256

	nudgeAfterYields = 10 * time.Microsecond
	nudgeAfterTests  = 200 * time.Microsecond

	// A channel may miss a frame that races with arming, so the first sleep is short.
	firstSleep = time.Millisecond
	laterSleep = time.Second
)

func newPatience(setting string, ranks, cores int, yield func()) patience {
	crowded := ranks > cores
	p := patience{crowded: crowded, yieldFor: yieldWithOwnCore, yield: yield, ranksPerCore: (ranks + cores - 1) / cores}
	if p.yield == nil {
		p.yield = futex.Yield
	}
	switch {
	case setting == "sleep":
		p.yieldFor = 0
	case setting == "spin" || setting == "auto" && !crowded:
		p.spins = spinsWithOwnCore
	case setting == "auto":
		p.yieldFor = yieldWhenCrowded
	}
	return p
}

// getsItsTurn judges a slow yield. Crowded ranks that compute are slow to give the core
// back too, but fair, and sleeping would move them from core to core.
func (p *patience) getsItsTurn(now, used time.Duration) bool {
	fair := (now - p.judgedAt) / time.Duration(p.ranksPerCore)
	got := used - p.used
	p.judgedAt, p.used = now, used
	return p.crowded && got > fair/4
}

func cpuTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t) // without it, every slow yield leads to sleep
	return time.Duration(t.Nano())
}

// laneYields is about as long as a small collective takes among crowded ranks.
func (p *patience) laneYields() int {
	if p.yieldFor == 0 {
		return 0
	}
	return 64
}

// hostCores returns how many cores the ranks of this host share. A launcher
// that binds ranks narrows their affinity but not its own.
func hostCores(settings *param.Settings) int {
	if settings.HostCores > 0 {
		return settings.HostCores
	}
	count := len(cores.Allowed())
	var launcher unix.CPUSet
	if unix.SchedGetaffinity(os.Getppid(), &launcher) == nil {
		count = max(count, launcher.Count())
	}
	if quota, limited := cores.Quota(); limited {
		count = min(count, int(math.Ceil(quota)))
	}
	return count
}

package ch3

import (
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/cores"
	"gompi/impl/futex"
	"gompi/impl/param"
	"gompi/impl/request"
)

// patience says how a thread waits: it spins, then yields, then sleeps.
type patience struct {
	crowded  bool
	spins    int
	yieldFor time.Duration
	yield    func()
}

const (
	// About 50 µs. A yield with nobody to yield to still delays a message by 0.3 µs.
	spinsWithOwnCore = 2000
	// Waking from sleep takes some 50 µs, which is small against this.
	yieldWithOwnCore = 10 * time.Millisecond
	// Ranks that yield look busy, which keeps the kernel from moving work to their core.
	yieldWhenCrowded = 500 * time.Microsecond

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

func newPatience(setting string, crowded bool, yield func()) patience {
	p := patience{crowded: crowded, yieldFor: yieldWithOwnCore, yield: yield}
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

// Poll does whatever can be done without waiting, and reports whether there was anything.
func (d *Device) Poll() bool { return d.progress(true) }

func (d *Device) progress(greedy bool) (moved bool) {
	d.greedy = greedy
	moved = d.channel.Poll()
	if d.engine.Backlog == 0 {
		return moved
	}
	moved = d.pumpBacklog() || moved
	for d.pulls.head != request.Null {
		d.pull(d.pop(&d.pulls))
		if moved = true; !greedy {
			break
		}
	}
	moved = d.resumeTasks() || moved
	if len(d.backlogged) == 0 && d.pulls.head == request.Null && len(d.tasks.deferred) == 0 {
		d.engine.Backlog = 0
	}
	return moved
}

// Await waits until a request is done.
func (d *Device) Await(id request.ID) {
	var w Waiter
	for r := d.Request(id); r.State != request.Done; {
		d.Advance(&w)
	}
}

// Wait waits for a request, frees it and returns its status.
func (d *Device) Wait(id request.ID) request.Status {
	d.Await(id)
	status := d.Status(id)
	d.free(id, d.Request(id))
	return status
}

// Waiter is the state of one wait. It starts as the zero value.
type Waiter struct {
	idle         int
	restingSince time.Duration
	nudged       bool
	token        uint32
}

func (w *Waiter) restart() { *w = Waiter{token: w.token} }

// Advance is one turn of a wait: the caller repeats it until its condition
// holds. It may let go of the Owner for a while.
func (d *Device) Advance(w *Waiter) {
	if d.progress(false) {
		// Steady traffic must not keep another thread out for good.
		if w.restart(); d.config.Owner.wanted() {
			d.giveWay()
		}
		return
	}
	w.idle++
	// A thread that spins beside other threads in MPI may hold up their core.
	if w.idle <= d.patience.spins && d.engine.Waiters == 0 && !d.config.Owner.wanted() {
		futex.Pause()
		return
	}
	d.rest(w)
}

func (d *Device) rest(w *Waiter) {
	if d.engine.Sleeps > 0 {
		d.engine.Sleeps--
		d.sleep(w)
		return
	}
	now := d.clock()
	if w.restingSince == 0 {
		w.restingSince = now
	}
	rested := now - w.restingSince
	if rested >= d.patience.yieldFor {
		d.sleep(w)
		return
	}
	if rested > nudgeAfterYields && !w.nudged && !d.patience.crowded {
		w.nudged = true
		d.nudge()
	}
	if d.giveWay(); d.clock()-now > SlowYield {
		d.engine.Sleeps = SleepsAfterSlowYield
	}
}

func (d *Device) clock() time.Duration { return time.Since(d.opened) }

func (d *Device) giveWay() {
	d.stepAside()
	d.patience.yield()
	d.stepBack()
}

func (d *Device) sleep(w *Waiter) {
	d.nudge()
	token := d.channel.Arm()
	if d.progress(false) {
		w.restart()
		return
	}
	timeout := firstSleep
	if token == w.token {
		timeout = laterSleep
	}
	w.token = token
	d.stepAside()
	d.channel.Sleep(token, timeout)
	d.stepBack()
}

func (d *Device) stepAside() {
	d.engine.Waiters++
	d.config.Owner.Unlock()
}

func (d *Device) stepBack() {
	d.config.Owner.Lock()
	d.engine.Waiters--
}

// wakeWaiters makes other threads look again at what they wait for.
func (d *Device) wakeWaiters() {
	if d.engine.Waiters != 0 {
		d.channel.Wake()
	}
}

// Idle follows a test that found nothing. A program that tests in a loop is
// waiting, and must not keep the rank that it waits for off the core.
func (d *Device) Idle() {
	if d.engine.Expecting != 0 || len(d.backlogged) != 0 {
		if now := d.clock(); d.testedSince == 0 {
			d.testedSince = now
		} else if now-d.testedSince > nudgeAfterTests {
			d.testedSince = 0
			d.nudge()
		}
	}
	if d.patience.spins == 0 || d.engine.Waiters != 0 || d.config.Owner.wanted() {
		d.giveWay()
	}
}

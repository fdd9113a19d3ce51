package ch3

import (
	"time"

	"gompi/impl/futex"
	"gompi/impl/request"
)

// Poll does whatever can be done without waiting, and reports whether there was anything.
func (d *Device) Poll() bool { return d.progress(true) }

func (d *Device) progress(greedy bool) (moved bool) {
	if d.engine.Held != 0 {
		d.endBurst()
	}
	moved = d.pollRoutes(greedy)
	if d.hasNews() {
		d.readNews()
		moved = true
	}
	if d.engine.Backlog == 0 {
		return moved
	}
	return d.workOffBacklog(greedy) || moved
}

func (d *Device) workOffBacklog(greedy bool) (moved bool) {
	moved = d.pumpBacklog()
	for d.pulls.head != request.Null {
		d.pull(d.pop(&d.pulls))
		if moved = true; !greedy {
			break
		}
	}
	moved = d.resumeTasks() || moved
	if len(d.backlogged) == 0 && d.pulls.head == request.Null && len(d.tasks.deferred) == 0 && d.engine.Held == 0 {
		d.engine.Backlog = 0
	}
	d.helper.served = d.helper.served || moved
	return moved
}

// Await waits until a request is done.
func (d *Device) Await(id request.ID) {
	w := Waiter{purpose: purpose{awaited: id}}
	for r := d.Request(id); r.State != request.Done; {
		d.Advance(&w)
	}
}

// Wait waits for a request, frees it and returns its status.
func (d *Device) Wait(id request.ID) request.Status {
	d.Await(id)
	d.burst.goesOn = false
	status := d.Status(id)
	d.free(id, d.Request(id))
	return status
}

// Waiter is the state of one wait. It starts as the zero value.
type Waiter struct {
	idle   int
	rested time.Duration
	nudged bool
	token  uint32
	purpose
}

func (w *Waiter) restart() { w.idle, w.rested, w.nudged = 0, 0, false }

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
	if carrier := d.config.Carrier; carrier != nil {
		d.beforeSleep(w, 0)
		carrier.Rest()
		d.afterSleep(w)
		return
	}
	if d.engine.Sleeps == SleepsAfterSlowYield && d.patience.getsItsTurn(d.clock(), cpuTime()) {
		d.engine.Sleeps = 0
	}
	if d.engine.Sleeps > 0 {
		d.engine.Sleeps--
		d.sleep(w)
		return
	}
	if w.rested >= d.patience.yieldFor {
		d.sleep(w)
		return
	}
	if w.rested > nudgeAfterYields && !w.nudged && !d.patience.crowded {
		w.nudged = true
		d.nudge()
	}
	start := d.clock()
	d.giveWay()
	took := d.clock() - start
	if took > SlowYield {
		d.engine.Sleeps = SleepsAfterSlowYield
	}
	if d.patience.crowded {
		took = min(took, idleYield)
	}
	w.rested += took
}

func (d *Device) clock() time.Duration { return time.Since(d.opened) }

func (d *Device) giveWay() {
	d.stepAside()
	d.patience.yield()
	d.stepBack()
}

func (d *Device) sleep(w *Waiter) {
	d.nudge()
	token := d.alarm.Arm()
	if d.progress(false) {
		w.restart()
		return
	}
	timeout := firstSleep
	if token == w.token {
		timeout = laterSleep
	}
	w.token = token
	d.doze(w, token, timeout)
}

func (d *Device) doze(w *Waiter, token uint32, timeout time.Duration) {
	timeout = d.beforeSleep(w, timeout)
	d.stepAside()
	d.alarm.Sleep(token, timeout)
	d.stepBack()
	d.afterSleep(w)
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
		d.alarm.Wake()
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

// Outside runs work, which may block and must not use the device, on a goroutine.
// Meanwhile it makes progress, and calls look many times a second.
func (d *Device) Outside(work, look func()) {
	if d.config.Carrier != nil { // how often it polls must not depend on time
		work()
		return
	}
	const lookEvery = 50 * time.Millisecond
	done, quiet := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	go func() {
		defer close(quiet)
		defer d.alarm.Wake()
		clock := time.NewTicker(lookEvery)
		defer clock.Stop()
		for {
			select {
			case <-done:
				return
			case <-clock.C:
				d.alarm.Wake()
			}
		}
	}()
	for w := (Waiter{purpose: purpose{outside: true}}); ; look() {
		select {
		case <-done:
			<-quiet // the alarm may be gone once this returns
			return
		default:
		}
		if d.sleep(&w); d.config.Owner.wanted() {
			d.giveWay()
		}
	}
}

package ch3

import (
	"cmp"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/futex"
)

// The progress thread borrows the engine while the program is outside MPI. It
// sleeps until it is called, so it costs nothing to programs that do not need it:
//
//   - A peer nudges it once that peer has waited a while for an answer.
//   - The program calls it on leaving MPI with work pending. It then looks in at
//     growing intervals, since most programs are back in a moment. One that keeps
//     leaving work, and finishing it, need not call again.
//
// Once it has found the program away and work pending, each frame wakes it.
//
// A network carries no nudges. There the first frame after a silence wakes the
// thread, which then looks in every few milliseconds until it is silent again.

const (
	firstLook = 250 * time.Microsecond
	// A thread that looks less often than this must be called for new work.
	attentiveLook = 4 * time.Millisecond
	lastLook      = 64 * time.Millisecond
	parked        = time.Hour
	// So many small messages cannot have filled a link, so nobody has waited for room.
	fewTrifles = 16
)

type helper struct {
	calls     *futex.Event // nil without a progress thread
	nudges    *futex.Event // the first channel's, if it has any
	attentive atomic.Bool  // it will look soon without being called
	leftWork  atomic.Bool  // the program has left MPI with work pending since the last look
	stopping  atomic.Bool
	stopped   chan struct{}
	borrowing bool
	slowdown  int // of its looks at a network, which must not use up cores that many ranks share
	// What progress has done since the thread last looked in.
	served    bool    // something that a peer may have waited for
	trifles   int     // small eager messages
	expecting []*peer // those that were sent something which needs an answer
}

// wantHelper starts the thread, unless it runs, is turned off or could never be called.
func (d *Device) wantHelper() {
	if h := &d.helper; h.calls == nil && d.config.Settings.ProgressThread && (h.nudges != nil || d.alarm.Watches()) {
		h.calls, h.stopped = cmp.Or(h.nudges, new(futex.Event)), make(chan struct{})
		d.newsWakes(h.calls)
		go d.help()
	}
}

func (d *Device) stopHelper() {
	if d.helper.calls != nil {
		d.helper.stopping.Store(true)
		d.callHelper()
		<-d.helper.stopped
		d.helper.calls = nil
	}
}

func (d *Device) callHelper() {
	d.helper.calls.Signal()
	d.alarm.Wake()
}

// Leaving must be called, with the Owner held, before a thread returns to the program.
func (d *Device) Leaving() {
	if d.engine.Held != 0 && !d.burst.goesOn {
		d.endBurst()
	}
	d.burst.goesOn = false
	if h := &d.helper; d.pending() && h.calls != nil {
		if !h.leftWork.Load() {
			h.leftWork.Store(true)
		}
		if !h.attentive.Load() {
			h.attentive.Store(true)
			d.callHelper()
		}
	}
}

// pending reports whether there is work that a peer may be waiting for.
func (d *Device) pending() bool { return d.engine.Backlog != 0 || d.tasks.watched > d.tasks.standing }

// finding is what a look at the engine shows.
type finding int

const (
	programInside finding = iota
	nothingToDo
	networkStirs // nothing to do, but it has not been silent for long
	workPending
)

func (d *Device) help() {
	h := &d.helper
	defer close(h.stopped)
	defer func() {
		if cause := recover(); cause != nil {
			d.config.PMI.Abort(1, fmt.Sprint("the progress thread failed: ", cause))
		}
	}()
	preferPromptness()
	interval, token := parked, uint32(0)
	for {
		before := token
		token = h.calls.Arm()
		if h.stopping.Load() {
			return
		}
		found, moved, arrivals := d.lookIn(token != before, interval >= lastLook && interval != parked)
		leftWork := h.leftWork.Swap(false)
		interval = d.nextInterval(interval, found, moved)
		switch {
		case h.stopping.Load():
		case found == networkStirs || found == programInside && d.alarm.Watches():
			if found == programInside {
				interval = min(interval, attentiveLook)
			}
			h.attentive.Store(true)
			h.calls.Sleep(token, min(interval, attentiveLook)*time.Duration(h.slowdown))
		case found == programInside || found == nothingToDo && leftWork:
			interval = min(interval, lastLook)
			h.attentive.Store(interval <= attentiveLook || leftWork)
			h.calls.Sleep(token, interval)
		case found == workPending:
			d.alarm.Sleep(arrivals, interval)
		default:
			interval = parked
			h.calls.Sleep(token, interval)
		}
	}
}

// nextInterval spaces the looks, each of which takes the core from the program for microseconds.
func (d *Device) nextInterval(last time.Duration, found finding, moved bool) time.Duration {
	switch {
	case moved || last == parked:
		return firstLook
	case found != workPending && !d.alarm.Watches():
		return min(max(2*last, attentiveLook), lastLook)
	}
	return min(2*last, laterSleep)
}

// preferPromptness asks for a short time slice, with which Linux 6.12 and later
// let this thread in ahead of one that computes on the same core.
func preferPromptness() {
	runtime.LockOSThread()
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil && attributes.Policy == unix.SCHED_NORMAL {
		attributes.Runtime = uint64(100 * time.Microsecond)
		_ = unix.SchedSetAttr(0, attributes, 0) // only speed depends on it
	}
}

// lookIn does what can be done. With work pending it returns a token to sleep on.
func (d *Device) lookIn(called, longSilence bool) (found finding, moved bool, arrivals uint32) {
	owner, h := d.config.Owner, &d.helper
	if !owner.Borrow() {
		return programInside, false, 0
	}
	defer owner.Unlock()
	// From here on, whoever leaves work behind must call.
	h.attentive.Store(false)
	h.borrowing, h.served, h.trifles = true, false, 0
	defer func() { h.borrowing = false }()
	for d.progress(true) {
		if moved = h.served || h.trifles > fewTrifles || called && !d.alarm.Watches(); owner.wanted() {
			return programInside, moved, 0
		}
	}
	// A thread that waits in MPI sees to everything itself. After real work more is likely to come.
	if moved = moved || h.served; d.engine.Waiters != 0 || !d.pending() && !moved {
		if d.alarm.Watches() && (!longSilence || moved || d.listenToNetwork()) {
			return networkStirs, moved, 0
		}
		return nothingToDo, moved, 0
	}
	d.nudge()
	arrivals = d.alarm.Arm()
	if d.progress(true) {
		d.alarm.Wake()
		moved = true
	}
	return workPending, moved, arrivals
}

// listenToNetwork lets the next frame call the thread, and reports whether one came meanwhile.
func (d *Device) listenToNetwork() (stirs bool) {
	d.alarm.Watch(d.helper.calls)
	return d.progress(true)
}

// expect notes that a peer has been sent something which it must act on.
func (d *Device) expect(p *peer) {
	if !p.expected {
		p.expected = true
		d.helper.expecting = append(d.helper.expecting, p)
		d.engine.Expecting = 1
	}
}

// nudge calls the progress threads of the peers that may be holding this rank up.
func (d *Device) nudge() {
	for _, p := range d.backlogged {
		d.expect(p)
	}
	for _, p := range d.helper.expecting {
		if p.expected = false; p.link != nil {
			p.link.Nudge()
		}
	}
	d.helper.expecting, d.engine.Expecting = d.helper.expecting[:0], 0
}

package ch3

import (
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
//     growing intervals, since most programs are back in a moment.
//
// Once it has found the program away and work pending, each frame wakes it.

const (
	firstLook = 250 * time.Microsecond
	// A thread that looks less often than this must be called for new work.
	attentiveLook = 4 * time.Millisecond
	lastLook      = 64 * time.Millisecond
	parked        = time.Hour
)

type helper struct {
	calls     *futex.Event // nil without a progress thread
	attentive atomic.Bool  // it will look soon without being called
	stopping  atomic.Bool
	stopped   chan struct{}
	borrowing bool
	expecting []*peer // those that were sent something which needs an answer
}

func (d *Device) startHelper(calls *futex.Event) {
	d.helper.calls, d.helper.stopped = calls, make(chan struct{})
	go d.help()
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
	d.channel.Wake()
}

// Leaving must be called, with the Owner held, before a thread returns to the program.
func (d *Device) Leaving() {
	if d.pending() && d.helper.calls != nil && !d.helper.attentive.Load() {
		d.helper.attentive.Store(true)
		d.callHelper()
	}
}

// pending reports whether there is work that a peer may be waiting for.
func (d *Device) pending() bool { return d.engine.Backlog != 0 || d.tasks.watched != 0 }

// finding is what a look at the engine shows.
type finding int

const (
	programInside finding = iota
	nothingToDo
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
	interval := parked
	for {
		token := h.calls.Arm()
		if h.stopping.Load() {
			return
		}
		found, moved, arrivals := d.lookIn()
		if moved || interval == parked {
			interval = firstLook
		} else {
			interval = min(2*interval, laterSleep)
		}
		switch {
		case h.stopping.Load():
		case found == programInside:
			interval = min(interval, lastLook)
			h.attentive.Store(interval <= attentiveLook)
			h.calls.Sleep(token, interval)
		case found == workPending:
			d.channel.Sleep(arrivals, interval)
		default:
			interval = parked
			h.calls.Sleep(token, interval)
		}
	}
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
func (d *Device) lookIn() (found finding, moved bool, arrivals uint32) {
	owner, h := d.config.Owner, &d.helper
	if !owner.borrow() {
		return programInside, false, 0
	}
	defer owner.Unlock()
	// From here on, whoever leaves work behind must call.
	h.attentive.Store(false)
	h.borrowing = true
	defer func() { h.borrowing = false }()
	for d.progress(true) {
		if moved = true; owner.wanted() {
			return programInside, moved, 0
		}
	}
	// A thread that waits in MPI sees to everything itself. After real work more is likely to come.
	if d.engine.Waiters != 0 || !d.pending() && !moved {
		return nothingToDo, moved, 0
	}
	d.nudge()
	arrivals = d.channel.Arm()
	if d.progress(true) {
		d.channel.Wake()
		moved = true
	}
	return workPending, moved, arrivals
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

package soft

import (
	"math/bits"
	"sync/atomic"
	"time"

	"gompi/impl/futex"
)

// Waking a thread for each message would cost more than all else. So while the
// program polls and traffic flows, the agent only dozes, and nobody wakes it.
// Once a doze has passed without either, or the program is about to sleep, it
// arms the bell.

const (
	doze = time.Millisecond
	// patrolPeriod is how often work under way is checked for a peer that has died.
	patrolPeriod = 50 * time.Millisecond
	longSleep    = time.Hour
)

// agenda is what tells the agent how to sleep. Times count from epoch.
type agenda struct {
	epoch      time.Time
	polled     bool          // since the agent last looked
	served     bool          // likewise
	alarm      time.Duration // the earliest of the pairs' and nextPatrol, or 0
	nextPatrol time.Duration
}

func (d *device) now() time.Duration { return time.Since(d.epoch) + 1 }

func (d *device) runAgent() {
	event := &d.home.bell.event
	for {
		d.mu.Lock()
		if d.closed {
			d.mu.Unlock()
			return
		}
		d.progress()
		d.soundAlarms()
		token, sleep, more := atomic.LoadUint32(&event.Word), doze, false
		if !d.polled || !d.served || d.home.bell.sleepers.Load() != 0 {
			token, sleep = event.Arm(), longSleep
			more = d.hasPending()
		}
		d.polled, d.served = false, false
		if d.alarm != 0 {
			sleep = min(sleep, d.alarm-d.now())
		}
		d.mu.Unlock()
		if !more && sleep > 0 {
			event.Sleep(token, sleep)
		} else if d.faults.scramble {
			futex.Yield()
		}
	}
}

// kick wakes the agent, even from a doze.
func (d *device) kick() {
	word := &d.home.bell.event.Word
	atomic.AddUint32(word, 2) // which leaves it armed or not
	futex.Wake(word, 1)
}

func (d *device) pendingWords() []atomic.Uint64 { return d.home.bell.pending[:(len(d.pairs)+63)/64] }

func (d *device) hasPending() bool {
	words := d.pendingWords()
	for i := range words {
		if words[i].Load() != 0 {
			return true
		}
	}
	return false
}

// progress serves each pair that has been rung for, once.
func (d *device) progress() {
	words := d.pendingWords()
	for i := range words {
		if words[i].Load() == 0 {
			continue
		}
		for set := words[i].Swap(0); set != 0; set &= set - 1 {
			if slot := i*64 + bits.TrailingZeros64(set); slot < len(d.pairs) && d.pairs[slot] != nil {
				d.pairs[slot].serve()
			}
		}
	}
}

func (d *device) wakeAt(t time.Duration) {
	if d.alarm == 0 || t < d.alarm {
		d.alarm = t
		d.kick()
	}
}

// wakeAt has the pair served at a time, or before. Whoever is served too early asks again.
func (p *pair) wakeAt(t time.Duration) {
	if p.alarm == 0 || t < p.alarm {
		p.alarm = t
	}
	p.device.wakeAt(p.alarm)
}

// isDue says whether a time has come, and otherwise has the pair served then.
func (p *pair) isDue(t time.Duration) bool {
	if p.device.now() >= t {
		return true
	}
	p.wakeAt(t)
	return false
}

func (d *device) startPatrol() {
	if d.nextPatrol == 0 {
		d.nextPatrol = d.now() + patrolPeriod
		d.wakeAt(d.nextPatrol)
	}
}

func (d *device) soundAlarms() {
	now := d.now()
	if d.alarm == 0 || now < d.alarm {
		return
	}
	if d.nextPatrol != 0 && now >= d.nextPatrol {
		d.patrol()
	}
	next := d.nextPatrol
	for _, p := range d.pairs {
		if p != nil && p.alarm != 0 && now >= p.alarm {
			p.alarm = 0
			p.serve()
		}
		if p != nil && p.alarm != 0 && (next == 0 || p.alarm < next) {
			next = p.alarm
		}
	}
	d.alarm = next
}

// patrol looks for the peers of pairs that have got no further since last time.
func (d *device) patrol() {
	d.nextPatrol = 0
	for _, p := range d.pairs {
		if p == nil || p.work.n == 0 || p.datagrams != nil {
			continue
		}
		if p.request(true); p.work.n == 0 {
			continue
		}
		if p.target != nil && p.tail == p.patrolTail && p.giveUp == 0 && !isAlive(p.peerLID) {
			p.noteSilence()
		}
		p.patrolTail = p.tail
		d.startPatrol()
	}
}

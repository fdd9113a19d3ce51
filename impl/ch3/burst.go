package ch3

import "time"

// A send through the kernel costs ten times the rest of a small message. So
// when a program starts many nonblocking sends in a row, the later ones wait in
// their link for each other. They leave with the program's next call that does
// not start a transfer, or else when the progress thread looks in.

const (
	// sentAtOnce lets a lone message go without delay, and a header with its body too.
	sentAtOnce = 2
	burstGap   = 50 * time.Microsecond
)

type burst struct {
	number  uint
	polls   uint          // the device's count at its latest send
	latest  time.Duration // when that was
	goesOn  bool          // the current call started a transfer
	holders []*peer
}

// commitOrHold ends the frame of a nonblocking send.
func (d *Device) commitOrHold(p *peer, length int) {
	b, now := &d.burst, d.clock()
	if b.polls != d.polls || now-b.latest > burstGap {
		b.number++
	}
	b.polls, b.latest, b.goesOn = d.polls, now, true
	if p.burstOf != b.number {
		p.burstOf, p.inARow = b.number, 0
	}
	if p.inARow++; p.inARow <= sentAtOnce || d.helper.calls == nil {
		p.link.Commit(length)
		b.latest = d.clock() // the gap that counts is the program's
		return
	}
	p.stream.Hold(length)
	if !p.holding {
		p.holding, d.engine.Held = true, 1
		d.burst.holders = append(d.burst.holders, p)
		d.noteBacklog()
	}
}

func (d *Device) endBurst() {
	for _, p := range d.burst.holders {
		p.holding = false
		p.flushLink()
	}
	d.burst.number++
	d.burst.holders, d.engine.Held, d.helper.served = d.burst.holders[:0], 0, true
}

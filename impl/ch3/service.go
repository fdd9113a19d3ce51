package ch3

import (
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/request"
)

// These calls are for a layer that serves its peers unasked, as windows do.

// Stand says that n more of the watched requests, or fewer if n is negative,
// are standing receives. Nobody waits for those, so they are no pending work.
func (d *Device) Stand(n int) { d.tasks.standing += n }

// Answer is Isend for a message that a peer is waiting for. It joins no burst.
func (d *Device) Answer(c *Context, buf datatype.Buffer, dest, tag int) request.ID {
	id := d.Isend(c, buf, dest, tag, Standard)
	if d.engine.Held != 0 {
		d.endBurst()
	}
	return id
}

// Ask is Answer for a message that the peer must act on even while it computes.
// If this process then waits for a while, it nudges the peer.
func (d *Device) Ask(c *Context, buf datatype.Buffer, dest, tag int) request.ID {
	id := d.Answer(c, buf, dest, tag)
	if p := d.peer(channel.Peer(c.Peers.Proc(dest))); p.id != d.self {
		d.expect(p)
	}
	return id
}

// Linger is one turn, counted from zero, of a wait for something that no message
// announces, such as a word in shared memory. It lets go of the Owner for a while.
func (d *Device) Linger(w *Waiter, turn int) {
	const yields, longestNap = 256, time.Millisecond
	if moved := d.progress(true); moved || turn < yields {
		d.giveWay()
		return
	}
	d.nudge()
	token := d.alarm.Arm()
	if d.progress(true) {
		return
	}
	d.doze(w, token, min(time.Duration(turn-yields+1)*10*time.Microsecond, longestNap))
}

// Near reports whether a process is of this job and on this host, and whether
// messages to it go through shared memory.
func (d *Device) Near(p group.Proc) (sameHost, sharedMemory bool) {
	if int(p) >= d.size {
		return false, false // it is of another job
	}
	sameHost = d.hosts.Of(int(p)) == d.hosts.Of(int(d.self))
	return sameHost, sameHost && d.firstRoute(channel.Peer(p)).Local
}

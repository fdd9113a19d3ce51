package ch3

import (
	"slices"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/request"
)

// stallTime is how long a wait has slept before the device takes note of it. Shorter ones cost nothing.
const stallTime = 200 * time.Millisecond

// Stall is a wait that has lasted.
type Stall struct {
	Serial  uint64
	Began   time.Time
	Turns   int  // how often its thread has found that it must go on waiting
	Outside bool // it waits for no rank, but for the disk or a connection
	// Awaited is the one request that it is for, if any, and Probe the message.
	Awaited request.ID
	Probe   *Transfer
	// Among are the requests of a wait for any of several. The waiting thread fills it in.
	Among []request.ID
	// Kept belongs to Config.Stalled.
	Kept any
}

// Transfer is a send, a receive or a message that waits for its match.
type Transfer struct {
	Request request.ID
	Kind    request.Kind
	Key     request.Key
	Peer    int // NoPeer for any
	Bytes   int
}

type stalls struct {
	serial uint64
	asleep []*Stall
}

// Probing returns the Waiter for a blocking probe.
func Probing(c *Context, source, tag int) Waiter {
	return Waiter{purpose: purpose{probed: c, source: int32(source), tag: int32(tag)}}
}

// purpose is what a wait is for. It outlasts any progress.
type purpose struct {
	awaited     request.ID
	source, tag int32
	outside     bool
	probed      *Context
	since       time.Duration // its first sleep
	stall       *Stall
}

// Stall returns nil until the wait has lasted.
func (w *Waiter) Stall() *Stall { return w.stall }

// beforeSleep returns the longest that the wait may now sleep. afterSleep must follow.
func (d *Device) beforeSleep(w *Waiter, timeout time.Duration) time.Duration {
	if d.config.Stalled == nil {
		return timeout
	}
	if w.stall == nil {
		now := d.clock()
		if w.since == 0 {
			w.since = now
		}
		if now-w.since < stallTime {
			return min(timeout, stallTime)
		}
		d.stalls.serial++
		w.stall = &Stall{Serial: d.stalls.serial, Began: d.opened.Add(w.since), Outside: w.outside, Awaited: w.awaited}
		if c := w.probed; c != nil {
			w.stall.Probe = &Transfer{Kind: request.Receive, Key: c.key(int(w.source), int(w.tag)), Peer: c.process(int(w.source))}
		}
	}
	w.stall.Turns++
	d.config.Stalled(w.stall)
	d.stalls.asleep = append(d.stalls.asleep, w.stall)
	return timeout
}

func (d *Device) afterSleep(w *Waiter) {
	if stall := w.stall; stall != nil {
		d.stalls.asleep = slices.DeleteFunc(d.stalls.asleep, func(other *Stall) bool { return other == stall })
	}
}

// Stalls returns those whose threads sleep at this moment.
func (d *Device) Stalls() []*Stall { return d.stalls.asleep }

// Rouse makes every waiting thread take another turn.
func (d *Device) Rouse() {
	if carrier := d.config.Carrier; carrier != nil {
		carrier.Rouse()
	} else {
		d.alarm.Wake()
	}
}

// Census is the state of all transfers. Nothing is on its way within a job whose devices
// are not Busy, and whose sums of Sent and Received, and of Asking and Holding, are equal.
type Census struct {
	Busy           bool   // it has work, or peers outside the job
	Sent, Received uint32 // envelopes, modulo 2³²
	Asking         int    // sends that wait for a peer's match
	Holding        int    // messages whose senders wait for a match here
	Waiting        int    // sends, receives and messages that have not matched
}

// Census visits every record, and passes on those that wait for a match. There may be millions.
func (d *Device) Census(waiting func(Transfer)) (c Census) {
	c.Busy = d.engine.Backlog != 0 || d.engine.Held != 0 || d.hasNews() || len(d.bridges) != 0 || d.engine.Failures != 0
	for id := range channel.Peer(d.size) {
		account := d.account(id) // the fast lane may be alone in knowing a peer
		c.Sent, c.Received = c.Sent+account.Sent, c.Received+account.Received
	}
	d.eachRecord(func(id request.ID, r *request.Request) {
		t, remote := Transfer{id, r.Kind, r.Key, int(r.Peer), r.Total}, r.Peer != d.self && r.Peer != NoPeer
		switch {
		case r.Kind == request.Message && r.Peer != NoPeer:
			if c.Busy = c.Busy || r.State == request.Moving; remote && r.RemoteID != request.Null {
				c.Holding++
			}
		case r.Kind == request.Send && r.State != request.Done:
			if c.Busy = c.Busy || r.State == request.Queued || r.Flags&(request.Streaming|request.Recalled) != 0; remote {
				c.Asking++
			}
		case r.Kind == request.Receive && r.State != request.Done && !forsaken(r):
			t.Bytes, c.Busy = r.Size, c.Busy || r.State != request.Posted
		default:
			return
		}
		c.Waiting++
		waiting(t)
	})
	return c
}

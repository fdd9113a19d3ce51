package ib

import (
	"encoding/binary"
	"math/bits"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// A receiver grants a ring to a peer that sends it many small frames. The peer
// then writes them to the ring's slots, which costs the receiver no completion
// and no call into C. When the ring is full, it sends as before.
//
// Adapters may place the bytes of a write in any order, so a slot counts only
// once its checksum is right. A write wakes nobody, so the receiver retracts its
// rings before it sleeps, and naps until their writers have released them.

const (
	ringSlots    = 128
	slotBytes    = 256
	maxRingFrame = slotBytes - frameOffset
	// busyFrames in a row, with no sleep between, earn a ring.
	busyFrames = 32
	// idlePolls without a frame lose it, if another peer waits for one.
	idlePolls = 1 << 14
	ringNap   = 2 * time.Millisecond
	// ringLag is how much later than a send an earlier write may show, at the very most.
	ringLag = time.Second
)

type ringGrant struct {
	base mem.Addr
	key  uint32
	_    uint32
}

const ringGrantBytes = int(unsafe.Sizeof(ringGrant{}))

// outRing is the writer's end. The zero value is no ring.
type outRing struct {
	ringGrant
	next, credits int
}

func (r *outRing) credit(slots int) {
	if r.base != 0 {
		r.credits = min(r.credits+slots, ringSlots)
	}
}

// aim turns the send of a buffer into a write to the next slot.
func (r *outRing) aim(w *verbs.Work, buffer mem.Addr, length int) {
	*mem.At[uint64](buffer) = checksum(buffer+checksumBytes, headerBytes+length)
	w.Operation, w.Remote, w.RemoteKey = verbs.Write, r.base.Plus(r.next*slotBytes), r.key
	w.Local.At, w.Local.N = buffer, frameOffset+length
	r.next = (r.next + 1) % ringSlots
	r.credits--
}

// checksum mixes each word in by steps that can be undone, so that a change to any one always shows.
func checksum(at mem.Addr, n int) uint64 {
	const odd = 0x9e3779b97f4a7c15
	mix := func(sum, word uint64) uint64 {
		sum = (sum ^ word) * odd
		return (sum ^ bits.RotateLeft64(sum, 23) ^ bits.RotateLeft64(sum, 41)) * odd
	}
	data, sum := at.Bytes(n), uint64(odd)
	for ; len(data) >= 8; data = data[8:] {
		sum = mix(sum, binary.LittleEndian.Uint64(data))
	}
	var tail [8]byte
	copy(tail[:], data)
	return mix(sum, binary.LittleEndian.Uint64(tail[:]))
}

// inRing is the reader's end.
type inRing struct {
	index      int
	base       mem.Addr
	next       int
	unreported int  // slots emptied since the writer last heard
	lastUsed   uint // in polls
	retracted  bool
}

type rings struct {
	pool
	all     []inRing
	active  []*link
	timer   int
	ticking bool
	sleeps  uint
}

func (e *endpoint) openRings() (err error) {
	r := &e.rings
	if r.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	e.atClose(func() error { return unix.Close(r.timer) })
	if r.all = make([]inRing, e.settings.IBRings); len(r.all) != 0 {
		r.pool, err = e.newPool(len(r.all), ringSlots*slotBytes, verbs.RemoteWrite)
	}
	return err
}

func (l *link) noteSmallFrame() {
	e := l.from
	if l.smallFrames++; l.sleepsSeen != e.rings.sleeps {
		l.sleepsSeen, l.smallFrames = e.rings.sleeps, 1
	}
	if l.smallFrames < busyFrames || e.closing {
		return
	}
	l.smallFrames = 0
	if len(e.rings.free) != 0 {
		l.grantRing()
		return
	}
	for _, other := range e.rings.active {
		if e.polls-other.in.lastUsed > idlePolls {
			other.retractRing()
			return
		}
	}
}

func (l *link) grantRing() {
	e, buffer := l.from, l.takeBuffer()
	if buffer == noBuffer {
		return
	}
	index := e.rings.take()
	ring := &e.rings.all[index]
	*ring = inRing{index: index, base: e.rings.at(index), lastUsed: e.polls}
	clear(ring.base.Bytes(ringSlots * slotBytes))
	*mem.At[ringGrant](e.outbound.at(buffer).Plus(frameOffset)) = ringGrant{base: ring.base, key: e.rings.remote}
	l.queueFrame(buffer, ringGranted, ringGrantBytes)
	l.Flush()
	l.in, e.rings.active = ring, append(e.rings.active, l)
	e.setup.Disarm() // a thread that sleeps must take it back
}

func (l *link) retractRing() {
	if !l.in.retracted {
		l.in.retracted = true
		l.notify(ringRetracted)
	}
}

func (l *link) freeRing() {
	if r := &l.from.rings; l.in != nil {
		r.give(l.in.index)
		l.in, r.active = nil, slices.DeleteFunc(r.active, func(other *link) bool { return other == l })
	}
}

// retractRings leaves the notices to the Poll that follows every Arm.
func (e *endpoint) retractRings() {
	r := &e.rings
	r.sleeps++
	for _, l := range r.active {
		l.retractRing()
	}
	var wake unix.ItimerSpec
	if len(r.active) != 0 {
		wake.Value = unix.NsecToTimespec(int64(ringNap))
	}
	if r.ticking || len(r.active) != 0 {
		_ = unix.TimerfdSettime(r.timer, 0, &wake, nil) // it fails only on bad arguments
	}
	r.ticking = len(r.active) != 0
}

func (e *endpoint) pollRings() (delivered bool) {
	for i := 0; i < len(e.rings.active); i++ {
		l := e.rings.active[i]
		for budget, found, more := ringSlots/2, true, true; found && more && budget > 0; budget-- {
			found, more = l.receiveFromRing()
			delivered = delivered || found
		}
	}
	return delivered
}

func (l *link) receiveFromRing() (found, more bool) {
	r := l.in
	if r == nil {
		return false, false
	}
	slot := r.base.Plus(r.next * slotBytes)
	word := mem.At[uint64](slot + checksumBytes)
	raw := atomic.LoadUint64(word)
	h := *(*header)(unsafe.Pointer(&raw))
	if h.kind != plainFrame || h.sequence != l.received || int(h.length) > maxRingFrame ||
		atomic.LoadUint64(mem.At[uint64](slot)) != checksum(slot+checksumBytes, headerBytes+int(h.length)) ||
		atomic.LoadUint64(word) != raw {
		return false, false
	}
	more = l.accept(h, slot.Plus(frameOffset))
	mem.Publish(word, 0) // after the frame has been read, since the slot is the writer's again
	r.next, r.lastUsed = (r.next+1)%ringSlots, l.from.polls
	if r.unreported++; r.unreported == ringSlots/2 {
		l.notify(creditsOnly)
	}
	return true, more
}

func (l *link) takeCredits() (slots uint8) {
	if l.in != nil {
		slots, l.in.unreported = uint8(l.in.unreported), 0
	}
	return slots
}

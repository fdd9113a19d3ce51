// Package ring is a lock-free queue of frames from one writer to one reader,
// in memory that both can see.
//
// A frame starts on a cache line with one word: its length, and a stamp made
// from its position in the stream. The reader polls that word, so the ready
// flag, a header and a small payload cross between cores as a single line. A
// frame that starts near the end runs on into slack after the ring instead of
// wrapping. The writer reads the reader's position only when it seems full.
//
// A frame appears whole or not at all, so a writer killed at any moment leaves
// the reader undisturbed.
package ring

import (
	"sync/atomic"

	"gompi/impl/mem"
)

// The layout of a ring's memory: Control, the frames, then the slack.
const (
	LineBytes    = 64
	PrefixBytes  = 8
	ControlBytes = 2 * LineBytes
)

// Shape gives a ring's dimensions.
type Shape struct {
	Bytes    int // a power of two
	MaxFrame int // at most half of Bytes
}

// Footprint returns how much zeroed, line-aligned memory such a ring needs.
func (s Shape) Footprint() int { return ControlBytes + s.Bytes + int(span(s.MaxFrame)) }

// Control is the part of a ring that the reader writes and the writer reads.
type Control struct {
	Head         uint64 // the reader's position
	WriterAsleep uint32 // the writer waits for room, and wants waking
}

func span(length int) uint64 { return uint64(length+PrefixBytes+LineBytes-1) &^ (LineBytes - 1) }

// stamp is never zero on the first lap, when the memory is.
func stamp(position uint64) uint32 { return uint32(position/LineBytes) + 1 }

// Writer is the sending end. It is pointer-free, so that C can drive it too.
type Writer struct {
	Frames   mem.Addr
	Mask     uint64
	Tail     uint64 // where the next frame goes
	Limit    uint64 // how far there was room when last checked
	MaxFrame int
}

// NewWriter returns the sending end of the ring at base.
func NewWriter(base mem.Addr, s Shape) Writer {
	return Writer{Frames: base + ControlBytes, Mask: uint64(s.Bytes - 1), Limit: uint64(s.Bytes), MaxFrame: s.MaxFrame}
}

func (w *Writer) control() *Control { return mem.At[Control](w.Frames - ControlBytes) }

func (w *Writer) prefix(position uint64) *uint64 {
	return mem.At[uint64](w.Frames + mem.Addr(position&w.Mask))
}

// Reserve returns where to write a frame of the given length, or 0 if the ring is full.
func (w *Writer) Reserve(length int) mem.Addr {
	end := w.Tail + span(length)
	if end > w.Limit {
		if w.Limit = atomic.LoadUint64(&w.control().Head) + w.Mask + 1; end > w.Limit {
			return 0
		}
	}
	return w.Frames + mem.Addr(w.Tail&w.Mask) + PrefixBytes
}

// Commit hands the reserved frame to the reader.
func (w *Writer) Commit(length int) {
	next := w.Tail + span(length)
	// Payload of an earlier lap may look just like the stamp the reader polls for next.
	if stale := w.prefix(next); uint32(atomic.LoadUint64(stale)) == stamp(next) {
		mem.Publish(stale, uint64(^stamp(next)))
	}
	mem.Publish(w.prefix(w.Tail), uint64(length)<<32|uint64(stamp(w.Tail)))
	w.Tail = next
}

// Drained reports whether the reader has released every frame.
func (w *Writer) Drained() bool { return atomic.LoadUint64(&w.control().Head) == w.Tail }

// AskForWake makes the reader's next Release report that the writer sleeps.
func (w *Writer) AskForWake() { atomic.StoreUint32(&w.control().WriterAsleep, 1) }

// Reader is the receiving end. It is pointer-free, so that C can drive it too.
type Reader struct {
	Frames mem.Addr
	Mask   uint64
	Head   uint64
	Peer   int32 // who writes, for the owner's use
}

// NewReader returns the receiving end of the ring at base.
func NewReader(base mem.Addr, s Shape, peer int32) Reader {
	return Reader{Frames: base + ControlBytes, Mask: uint64(s.Bytes - 1), Peer: peer}
}

// Peek returns the oldest frame, or address 0 if there is none.
func (r *Reader) Peek() (frame mem.Addr, length int) {
	at := r.Frames + mem.Addr(r.Head&r.Mask)
	prefix := atomic.LoadUint64((*uint64)(at.Pointer()))
	if uint32(prefix) != stamp(r.Head) {
		return 0, 0
	}
	return at + PrefixBytes, int(prefix >> 32)
}

// Release frees the frame that Peek returned, and says whether to wake the writer.
func (r *Reader) Release(length int) (wakeWriter bool) {
	r.Head += span(length)
	control := mem.At[Control](r.Frames - ControlBytes)
	mem.Publish(&control.Head, r.Head)
	return atomic.LoadUint32(&control.WriterAsleep) != 0 && atomic.SwapUint32(&control.WriterAsleep, 0) != 0
}

package ring

import (
	"gompi/impl/futex"
	"gompi/impl/mem"
)

// HeadBytes is how much of a frame shares a line with its prefix.
const HeadBytes = LineBytes - PrefixBytes

// SendUncached sends head and data as one frame by way of memory, and reads no line
// that the reader may hold. There must be room for the frame and one more line.
func (o *Outlet) SendUncached(head *[HeadBytes]byte, data []byte) {
	w, length := &o.Writer, HeadBytes+len(data)
	at, next := mem.Of(w.prefix(w.Tail)), w.Tail+span(length)
	// A line may arrive in pieces, so all but its stamp goes ahead.
	mem.StreamLine(at, uint64(^stamp(w.Tail)), head)
	mem.StreamLine(mem.Of(w.prefix(next)), uint64(^stamp(next)), head)
	mem.CopyUncached(at.Plus(LineBytes).Bytes(len(data)), data)
	mem.StreamLine(at, uint64(length)<<32|uint64(stamp(w.Tail)), head)
	w.Tail = next
	mem.At[futex.Event](o.Arrival).Signal()
}

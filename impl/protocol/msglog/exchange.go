package msglog

import (
	"encoding/binary"
	"fmt"

	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// A stream travels in chunks, as far as its receiver has allowed. In the first epoch
// both sides know where it starts. In a later one the sender asks.

// The tags of the courier's messages. All but chunk carry two offsets.
const (
	chunk  = iota
	ask    // where should my stream go on?
	resume // send yours from the first offset up to the second
	allow  // send yours up to the second offset
	seek   // the chunks that follow start at the first offset
	gone   // I no longer have the part between the offsets
)

const (
	chunkBytes = 64 << 10
	// allowance bounds what a receiver holds of one stream, beyond what it has used.
	allowance = 4 << 20
	unknown   = -1
)

// exchange is the two streams between this rank and one peer.
type exchange struct {
	courier *courier
	peer    int
	out     stream
	setUp   int // where the set-up ends in out
	buffer  []byte

	in     []byte // what has come
	used   int    // of in
	taken  int    // the offset of in[used]
	listed bool   // among the courier's ready ones

	conversation
}

// conversation is the part of an exchange that each epoch starts anew.
type conversation struct {
	cursor, limit int // in out
	asked         bool
	sending       request.ID
	pinned        *segment

	arriving, allowed int // in the peer's stream; allowed is 0 until the peer has asked
	goneFrom, goneTo  int
}

func newConversation(firstEpoch bool) conversation {
	if firstEpoch {
		return conversation{limit: allowance, allowed: allowance}
	}
	return conversation{cursor: unknown, arriving: unknown}
}

// Resume sends as much as may be sent.
func (e *exchange) Resume() {
	c := e.courier
	for e.sendIsOver() && e.cursor != unknown && e.cursor < min(e.out.end, e.limit) {
		g, gapEnd := e.out.find(e.cursor)
		if g == nil {
			c.tell(e.peer, gone, e.cursor, gapEnd)
			e.cursor = unknown
			return
		}
		n := min(g.start+g.length-e.cursor, e.limit-e.cursor, chunkBytes)
		e.sending = c.dev.Answer(&c.world, datatype.Bytes(e.bytesAtCursor(g, n), n), e.peer, chunk)
		if e.cursor += n; !c.dev.Done(e.sending) {
			c.dev.Notify(e.sending, e)
		}
	}
	if e.cursor == unknown && !e.asked && e.out.end > 0 {
		e.asked = true
		c.tell(e.peer, ask, 0, 0)
	}
}

func (e *exchange) bytesAtCursor(g *segment, n int) mem.Addr {
	if g.room != 0 {
		g.pinned, e.pinned = true, g
		return g.region.Addr().Plus(e.cursor - g.start)
	}
	if e.buffer == nil {
		e.buffer = make([]byte, chunkBytes)
	}
	if _, err := e.courier.store.file.ReadAt(e.buffer[:n], int64(g.filedAt+e.cursor-g.start)); err != nil {
		e.courier.fail(fmt.Errorf("cannot read the message log back: %w", err))
	}
	return mem.AddrOf(e.buffer)
}

func (e *exchange) sendIsOver() bool {
	c := e.courier
	if e.sending == request.Null {
		return true
	}
	if !c.dev.Done(e.sending) {
		return false
	}
	if !c.succeeded(e.sending) {
		e.limit = 0
	}
	if e.forgetSend(); c.epochs == nil { // nobody will ask for it again
		c.store.trim(&e.out, 0, e.cursor)
	}
	return true
}

func (e *exchange) forgetSend() {
	if e.pinned != nil {
		e.courier.store.unpin(e.pinned)
	}
	e.sending, e.pinned = request.Null, nil
}

func (e *exchange) hear(tag int, body []byte) {
	if tag == chunk {
		e.keep(body)
		return
	}
	first, second := int(binary.LittleEndian.Uint64(body)), int(binary.LittleEndian.Uint64(body[8:]))
	switch tag {
	case ask:
		e.askToResume()
	case resume:
		e.cursor, e.limit, e.asked = first, second, true
		e.courier.tell(e.peer, seek, first, 0)
		e.Resume()
	case allow:
		e.limit = second
		e.Resume()
	case seek:
		e.arriving = first
	case gone:
		e.goneFrom, e.goneTo = first, second
	}
}

// received is where what has come of the peer's stream ends.
func (e *exchange) received() int { return e.taken + len(e.in) - e.used }

func (e *exchange) askToResume() {
	e.allowed = e.taken + allowance
	e.courier.tell(e.peer, resume, e.received(), e.allowed)
}

// keep takes what a chunk adds. After a jump, some may be from elsewhere in the stream.
func (e *exchange) keep(data []byte) {
	known := e.received() - e.arriving
	if e.arriving += len(data); known < 0 || known >= len(data) {
		return
	}
	if e.used > 0 && len(e.in)+len(data) > cap(e.in) {
		e.in, e.used = e.in[:copy(e.in, e.in[e.used:])], 0
	}
	if e.in = append(e.in, data[known:]...); !e.listed {
		e.listed, e.courier.ready = true, append(e.courier.ready, e)
	}
}

// prefix goes before each frame in a stream. Frames are padded to a multiple of its size.
type prefix struct{ length, phase uint32 }

const prefixBytes = 8

func framed(length int) int { return prefixBytes + (length+prefixBytes-1)&^(prefixBytes-1) }

// nextFrame takes the peer's next frame, if that is whole and of no later phase. It lasts until the courier runs.
func (e *exchange) nextFrame(phase uint32) []byte {
	waiting := e.in[e.used:]
	if len(waiting) < prefixBytes {
		return nil
	}
	p := mem.At[prefix](mem.AddrOf(waiting))
	size := framed(int(p.length))
	if len(waiting) < size || p.phase > phase {
		return nil
	}
	if e.used, e.taken = e.used+size, e.taken+size; e.used == len(e.in) {
		e.in, e.used = e.in[:0], 0
	}
	if e.allowed != 0 && e.allowed-e.taken < allowance/2 {
		e.allowed = e.taken + allowance
		e.courier.tell(e.peer, allow, 0, e.allowed)
	}
	return waiting[prefixBytes : prefixBytes+p.length]
}

// forsaken reports whether the peer has said that it cannot send what comes next.
func (e *exchange) forsaken() bool { return e.goneFrom <= e.received() && e.received() < e.goneTo }

// jump goes on from later places in both streams.
func (e *exchange) jump(sent, taken int) {
	e.out.end, e.in, e.used, e.taken = sent, e.in[:0], 0, taken
	if e.allowed != 0 {
		e.askToResume()
	}
	e.Resume()
}

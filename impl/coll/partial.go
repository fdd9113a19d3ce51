package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// side says where another rank's operand stands in rank order.
type side bool

const (
	fromBelow side = true
	fromAbove side = false
)

// partial is a reduction in the making. It starts as the user's input, which it
// never writes unless that is also the output, and moves to the output with its
// first operand, so nothing is copied just to get started.
type partial struct {
	value     datatype.Buffer
	out       mem.Addr
	spare     mem.Addr
	haveOut   bool // otherwise scratch is taken on first need
	haveSpare bool
}

// into returns a partial that builds its result in out.
func into(in, out datatype.Buffer) partial {
	return partial{value: in, out: out.Addr, haveOut: true}
}

// inbox returns where to receive the next operand: the output itself if that is
// free and the operation can work that way round. It never overlaps p.value.
func (p *partial) inbox(x *exec, from side) datatype.Buffer {
	if !p.haveOut {
		p.out, p.haveOut = x.scratchLike(p.value).Addr, true
	}
	if p.out != p.value.Addr && (from == fromAbove || x.op.IsPredefined()) {
		return moved(p.value, p.out)
	}
	if !p.haveSpare {
		p.spare, p.haveSpare = x.scratchLike(p.value).Addr, true
	}
	return moved(p.value, p.spare)
}

// absorb adds the operand that has arrived at inbox.
func (p *partial) absorb(x *exec, inbox datatype.Buffer, from side) {
	left, right := p.value.Addr, inbox.Addr
	if from == fromBelow {
		left, right = right, left
	}
	p.value.Addr = p.out
	x.reduce(left, right, p.value)
}

// take receives a peer's operand and adds it.
func (p *partial) take(x *exec, peer int, from side) {
	inbox := p.inbox(x, from)
	x.recv(inbox, peer)
	p.absorb(x, inbox, from)
}

// trade is take with a send of buf, which may be p.value, alongside.
func (p *partial) trade(x *exec, buf datatype.Buffer, to, peer int, from side) {
	x.postSend(buf, to)
	p.take(x, peer, from)
}

// narrow drops all but count elements from element first on.
func (p *partial) narrow(first, count int) {
	p.out = slice(moved(p.value, p.out), first, count).Addr
	p.value = slice(p.value, first, count)
}

// sideOf returns the side on which a peer's operand stands.
func (x *exec) sideOf(peer int) side { return peer < x.rank }

// scratchLike returns scratch with the layout of buf, for operations to work on.
func (x *exec) scratchLike(buf datatype.Buffer) datatype.Buffer {
	const alignment = 64
	if buf.Count == 0 {
		return buf
	}
	lb, extent := buf.Type.Extent()
	low, length := buf.Type.TrueExtent()
	high := low + length
	// A user's function may assign whole structures, padding included.
	if lb <= low && high <= lb+extent {
		low, high = lb, lb+extent
	}
	last := (buf.Count - 1) * extent
	low, high = (low+min(0, last))&^(alignment-1), high+max(0, last)
	return moved(buf, x.scratch(high-low).Addr.Plus(-low))
}

// input returns a reduction's input: send, or recv where it is in place.
func input(send mem.Addr, recv datatype.Buffer) datatype.Buffer {
	if send == InPlace {
		return recv
	}
	return moved(recv, send)
}

// perStep returns how many elements of a buffer that is not empty fit in the
// given number of segments; at least one.
func (x *exec) perStep(buf datatype.Buffer, segments int) int {
	room := segments * x.segment()
	if buf.Size() <= room {
		return buf.Count
	}
	return max(1, room/buf.Type.Size())
}

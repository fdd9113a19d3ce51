package coll

import (
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// Direct is an operation that has a trace where every block goes straight to its
// rank, so that the steps are the same for all sizes.
type Direct int

// A rooted operation's trace is the root's. Any other rank then has one transfer, with the root.
const (
	DirectAlltoall Direct = iota
	DirectAllgather
	DirectBcast
	DirectReduce
	DirectKinds
)

// MaxDirectBlock is the largest block of one that combines nothing. The lane takes
// a block out of its ring all at once, so the smallest large ring must have room to spare.
const MaxDirectBlock = 128 << 10

// The buffers of a trace, which are never touched.
const tracedSend, tracedRecv = mem.Addr(1) << 40, mem.Addr(2) << 40

// ShareDirect adds an operation to a Shortcut that Share has filled in.
func (t *Team) ShareDirect(s *Shortcut, m Direct) {
	trace := &s.Direct[m]
	if trace.Least != 0 {
		return
	}
	trace.Least, trace.Most = MaxShortcutBlock, MaxShortcutBlock
	if t.ctx.Peers.Size() > len(trace.Steps)/2 {
		return
	}
	// Algorithms give way to each other only once as blocks grow, so both ends speak for all between.
	t.traceDirect(trace, m, MaxShortcutBlock)
	for _, least := range []int{1, tinyBlock + 1, shortBlock + 1} {
		if t.hasTrace(trace, m, least) {
			trace.Least = int32(least)
			break
		}
	}
	if m != DirectReduce && t.hasTrace(trace, m, MaxDirectBlock) {
		trace.Most = MaxDirectBlock
	}
}

func (t *Team) hasTrace(trace *Trace, m Direct, bytes int) bool {
	var other Trace
	t.traceDirect(&other, m, bytes)
	return other.Len == trace.Len && other.Steps == trace.Steps
}

func (t *Team) traceDirect(into *Trace, m Direct, bytes int) {
	send, recv := Equal(datatype.Bytes(tracedSend, bytes)), Equal(datatype.Bytes(tracedRecv, bytes))
	if m == DirectReduce {
		t.traceReduce(into, send.first, recv.first)
		return
	}
	algorithm := func(x *exec) {
		switch m {
		case DirectAlltoall:
			x.alltoall(&send, &recv)
		case DirectAllgather:
			x.allgather(send.first, &recv)
		default:
			x.bcast(send.first, x.rank)
		}
	}
	t.trace(into, algorithm, func(recording []step) (steps []Step) {
		sends := 0
		for _, r := range recording {
			switch own := recv.At(t.ctx.Rank); {
			case r.verb == doWait || r.verb == doCopy && r.buf == own: // the lane knows of that copy
			case r.verb == doSend && m != DirectAlltoall && r.buf == send.first:
				steps, sends = append(steps, Step{SendValue, r.peer}), sends+1
			case r.verb == doSend && m == DirectAlltoall && r.buf == send.At(int(r.peer)):
				steps, sends = append(steps, Step{SendBlock, r.peer}), sends+1
			case r.verb == doReceive && r.buf == recv.At(int(r.peer)):
				steps = append(steps, Step{ReceiveBlock, r.peer})
			default:
				return nil
			}
		}
		if sends != t.ctx.Peers.Size()-1 {
			return nil
		}
		return steps
	})
}

func (t *Team) traceReduce(into *Trace, in, out datatype.Buffer) {
	t.trace(into, func(x *exec) {
		if x.mayRotate() && x.segment() >= in.Size() {
			x.reduceTo(in, out, x.rank)
		}
	}, func(recording []step) []Step {
		steps := reductionSteps(recording)
		if len(steps) != t.ctx.Peers.Size()-1 || slices.ContainsFunc(steps, func(s Step) bool { return s.Action < CombineBelow }) {
			return nil
		}
		return steps
	})
}

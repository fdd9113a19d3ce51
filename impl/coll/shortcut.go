package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// A simple collective is a fixed series of transfers. The C fast lane
// plays it from a trace of the algorithm itself, so it knows no algorithm, and
// ranks need not agree on who takes the lane. If it has to stop halfway, the
// algorithm runs in Go with the finished transfers left out.

// Action is what a rank does in one Step.
type Action uint32

// The actions. A rank's value is its input until it has received something.
const (
	SendValue Action = iota
	ReceiveValue
	// CombineBelow and CombineAbove receive the left or the right operand of a reduction.
	CombineBelow
	CombineAbove
	// SendBlock and ReceiveBlock move the other rank's block of a buffer.
	SendBlock
	ReceiveBlock
)

// Step is one transfer.
type Step struct {
	Action Action
	Rank   int32
}

// Trace is the steps of one operation, or none if it has no such form.
type Trace struct {
	Len   int32
	Least int32 // the shortest block that it holds for
	Most  int32 // and the longest
	Steps [48]Step
}

// MaxShortcutBlock is the largest block that a Shortcut combines.
const MaxShortcutBlock = ch3.WholeLimit

// Progress is how far a team has come. It is pointer-free.
type Progress struct {
	Started uint32 // blocking operations so far, which gives each its own tag
	Played  uint32 // transfers of the next operation that are done already
}

// Shortcut is all that the fast lane needs of a team. It is pointer-free.
type Shortcut struct {
	Context   uint64 // 0 until the team has filled it in
	Progress  Progress
	Barrier   Trace
	Allreduce Trace
	Direct    [DirectKinds]Trace
}

// Share fills in s, and keeps the team's Progress there from now on.
func (t *Team) Share(s *Shortcut) {
	*s = Shortcut{Context: t.ctx.ID, Progress: *t.progress}
	t.trace(&s.Barrier, (*exec).barrier, reductionSteps)
	t.trace(&s.Allreduce, func(x *exec) { s.Allreduce.Most = int32(x.smallAllreduce()) }, reductionSteps)
	t.progress = &s.Progress
}

// trace records an algorithm and translates it, which gives nil if the lane cannot follow.
func (t *Team) trace(into *Trace, algorithm func(*exec), translate func([]step) []Step) {
	if into.Len = 0; t.local != nil || t.placed() != nil { // the lane reaches only this host
		return
	}
	s, nonblocking := new(Schedule), t.nonblocking
	err := t.record(s, func() error {
		var x exec
		x.begin(t, op.Sum)
		algorithm(&x)
		return x.end()
	})
	t.nonblocking = nonblocking // a trace is no operation, and ranks take theirs at different times
	if steps := translate(s.steps); err == nil && len(steps) <= len(into.Steps) {
		into.Len = int32(copy(into.Steps[:], steps))
	}
	s.Free()
}

func reductionSteps(recording []step) (steps []Step) {
	var inbox mem.Addr
	for _, recorded := range recording {
		switch recorded.verb {
		case doWait:
		case doSend:
			steps = append(steps, Step{SendValue, recorded.peer})
		case doReceive:
			steps, inbox = append(steps, Step{ReceiveValue, recorded.peer}), recorded.buf.Addr
		case doReduce:
			last := &steps[len(steps)-1]
			if last.Action = CombineAbove; recorded.src.Addr == inbox {
				last.Action = CombineBelow
			}
		default:
			return nil
		}
	}
	return steps
}

// smallAllreduce stands for every size up to the one it returns. Its buffers are never touched.
func (x *exec) smallAllreduce() int {
	choice := x.chooseAllreduce(1)
	if x.size == 1 || choice != useDoubling && choice != useFlat {
		return 0
	}
	bytes := min(MaxShortcutBlock, x.segment())
	for x.chooseAllreduce(bytes) != choice {
		bytes /= 2
	}
	x.allreduce(datatype.Bytes(tracedSend, bytes), datatype.Bytes(tracedRecv, bytes))
	return bytes
}

package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/op"
)

// A barrier or a small allreduce is a fixed series of transfers. The C fast lane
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
)

// Step is one transfer.
type Step struct {
	Action Action
	Rank   int32
}

// Trace is the steps of one operation, or none if it has no such form.
type Trace struct {
	Len   int32
	Steps [48]Step
}

// MaxShortcutBytes is the largest allreduce that a Shortcut serves.
const MaxShortcutBytes = 256

// Progress is how far a team has come. It is pointer-free.
type Progress struct {
	Started uint32 // operations so far, which gives each its own tag
	Played  uint32 // transfers of the next operation that are done already
}

// Shortcut is all that the fast lane needs of a team. It is pointer-free.
type Shortcut struct {
	Context   uint64 // 0 until the team has filled it in
	Progress  Progress
	Barrier   Trace
	Allreduce Trace
}

// Share fills in s, and keeps the team's Progress there from now on.
func (t *Team) Share(s *Shortcut) {
	*s = Shortcut{Context: t.ctx.ID, Progress: *t.progress}
	if t.local == nil {
		t.trace(&s.Barrier, (*exec).barrier)
		t.trace(&s.Allreduce, (*exec).smallAllreduce)
	}
	t.progress = &s.Progress // as it was before the traces
}

func (t *Team) trace(into *Trace, algorithm func(*exec)) {
	var x exec
	x.begin(t, op.Sum)
	x.trace, x.diverted = into, true
	algorithm(&x)
	if x.end() != nil || int(into.Len) > len(into.Steps) {
		into.Len = 0
	}
}

// smallAllreduce stands for every size up to MaxShortcutBytes. Its buffers are never touched.
func (x *exec) smallAllreduce() {
	choice := x.chooseAllreduce(MaxShortcutBytes)
	simple := choice == x.chooseAllreduce(1) && (choice == useDoubling || choice == useFlat)
	if simple && x.size > 1 && x.segment() >= MaxShortcutBytes {
		x.allreduce(datatype.Bytes(MaxShortcutBytes, 1), datatype.Bytes(2*MaxShortcutBytes, 1))
	}
}

// divert reports whether a transfer is only traced, or was done by the fast lane.
func (x *exec) divert(action Action, buf datatype.Buffer, peer int) bool {
	switch {
	case x.trace != nil:
		if int(x.trace.Len) < len(x.trace.Steps) {
			x.trace.Steps[x.trace.Len] = Step{action, int32(peer)}
		}
		x.trace.Len++
		x.tracedInbox = buf.Addr
	case x.played > 0:
		x.played--
	default:
		x.diverted = false
	}
	return x.diverted
}

// divertReduction turns the traced receive before it into a combining one.
func (x *exec) divertReduction(leftWasReceived bool) {
	if x.trace == nil || int(x.trace.Len) > len(x.trace.Steps) {
		return
	}
	step := &x.trace.Steps[x.trace.Len-1]
	if step.Action = CombineAbove; leftWasReceived {
		step.Action = CombineBelow
	}
}

package datatype

import (
	"slices"
	"sync"
)

// A step is a strided loop: count blocks, the first at disp and each stride
// bytes after the one before. A block holds size bytes of data, as one run or
// laid out by body. The zero step holds nothing.
//
// Steps share bodies and never change them, so a type's layout takes memory in
// proportion to its constructor's arguments, however much data it describes.
type step struct {
	disp, count, stride, size int
	body                      *program
}

// A program is a list of steps, or the leaner list of runs if it has no loop.
type program struct {
	steps  []step
	starts []int // each step's offset in the packed data

	runs    []run // ends with a sentinel
	runSize int   // the size that all runs share, or 0
}

// A run lies at disp in memory and at start in the packed data. It ends where
// the next one starts.
type run struct{ disp, start int }

const (
	// maxInline is the longest program that is copied into the one using it.
	maxInline = 16
	// maxUnroll is the longest loop that a program spells out as runs.
	maxUnroll = 4
)

func runOf(size int) step {
	if size == 0 {
		return step{}
	}
	return step{count: 1, size: size}
}

func (s step) isRun() bool { return s.count == 1 && s.body == nil }

func (s step) bytes() int { return s.count * s.size }

func (s step) shifted(by int) step {
	s.disp += by
	return s
}

// repeatable returns s in a shape where multiplying the count by n gives n
// copies of s, stride bytes apart.
func (s step) repeatable(stride int) step {
	switch {
	case s.count <= 1:
		s.stride = stride
	case s.count*s.stride != stride:
		var q sequence
		q.add(s)
		s = step{count: 1, stride: stride, size: s.bytes(), body: q.program()}
		q.release()
	}
	return s
}

// repeated returns n copies of s, stride bytes apart.
func (s step) repeated(n, stride int) step {
	if n == 1 {
		return s
	}
	return s.repeatable(stride).times(n)
}

// times returns n copies of a repeatable step.
func (s step) times(n int) step {
	s.count *= n
	switch {
	case s.count == 0:
		return step{}
	case s.body == nil && s.stride == s.size:
		return runOf(s.bytes()).shifted(s.disp)
	}
	return s
}

// block returns the layout of n successive elements.
func (t *Type) block(n int) step {
	if n == 1 {
		return t.one
	}
	return t.many.times(n)
}

// A sequence joins steps end to end, merging runs that touch.
type sequence struct {
	steps []step
	size  int
	added int
	last  step
	spare *[]step // where steps goes back to
}

// spareSteps keeps a program that makes a type for each message from making garbage too.
var spareSteps = sync.Pool{New: func() any { return new([]step) }}

const maxSpareSteps = 1 << 14

// release ends the use of a sequence. One that is never released is left to the collector.
func (q *sequence) release() {
	if q.spare != nil && cap(q.steps) <= maxSpareSteps {
		clear(q.steps)
		*q.spare = q.steps[:0]
		spareSteps.Put(q.spare)
	}
	*q = sequence{}
}

func (q *sequence) add(s step) {
	if s.count == 0 {
		return
	}
	q.size += s.bytes()
	q.added++
	q.last = s
	switch {
	case s.body == nil && s.count <= maxUnroll:
		for i := range s.count {
			q.push(runOf(s.size).shifted(s.disp + i*s.stride))
		}
	case s.count == 1 && len(s.body.steps)+len(s.body.runs) <= maxInline:
		for _, inner := range s.body.steps {
			q.push(inner.shifted(s.disp))
		}
		for i, runs := 1, s.body.runs; i < len(runs); i++ {
			q.push(runOf(runs[i].start - runs[i-1].start).shifted(s.disp + runs[i-1].disp))
		}
	default:
		q.push(s)
	}
}

func (q *sequence) push(s step) {
	if n := len(q.steps); n > 0 && s.isRun() {
		if last := &q.steps[n-1]; last.isRun() && last.disp+last.size == s.disp {
			last.size += s.size
			return
		}
	}
	if q.spare == nil {
		q.spare = spareSteps.Get().(*[]step)
		q.steps = *q.spare
	}
	q.steps = append(q.steps, s)
}

// step returns the whole sequence as one step.
func (q *sequence) step() step {
	switch {
	case q.added <= 1:
		return q.last
	case len(q.steps) == 1:
		return q.steps[0]
	case q.isRegular():
		return q.steps[0].repeated(len(q.steps), q.steps[1].disp-q.steps[0].disp)
	}
	return step{count: 1, size: q.size, body: q.program()}
}

// isRegular reports whether the steps are alike and evenly spaced.
func (q *sequence) isRegular() bool {
	stride := q.steps[1].disp - q.steps[0].disp
	for i, s := range q.steps[1:] {
		if s != q.steps[i].shifted(stride) {
			return false
		}
	}
	return true
}

func (q *sequence) program() *program {
	for _, s := range q.steps {
		if !s.isRun() {
			return programOfSteps(slices.Clone(q.steps))
		}
	}
	p := &program{runs: make([]run, len(q.steps)+1), runSize: q.steps[0].size}
	for i, s := range q.steps {
		p.runs[i].disp = s.disp
		p.runs[i+1].start = p.runs[i].start + s.size
		if s.size != p.runSize {
			p.runSize = 0
		}
	}
	return p
}

func programOfSteps(steps []step) *program {
	starts := make([]int, len(steps))
	for i := 1; i < len(steps); i++ {
		starts[i] = starts[i-1] + steps[i-1].bytes()
	}
	return &program{steps: steps, starts: starts}
}

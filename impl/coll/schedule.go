package coll

import (
	"math/bits"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// verb names a method of exec.
type verb uint8

const (
	doSend verb = iota
	doReceive
	doWait
	doReduce
	doCopy
	doFill
	doPack
	doUnpack
	doSpoil // scratch was not to be had
)

// step is one recorded verb with its arguments.
type step struct {
	verb   verb
	peer   int32
	buf    datatype.Buffer // what is sent or written
	src    datatype.Buffer // what is read; the left operand
	right  mem.Addr
	offset int
}

// Schedule is one rank's part in an operation, recorded so that it can be played
// without waiting. It refers to no array of the call's, and works on after the
// communicator, datatypes and operation are freed.
type Schedule struct {
	steps      []step
	unwaited   bool // some transfer is recorded after the last wait
	persistent bool
	spares     *Spares        // where it goes after playing, unless it is persistent
	context    uint64         // the communicator's
	contexts   [2]ch3.Context // a persistent operation's own
	areas      []reservation
	noScratch  error
	releaseOp  func()

	player
}

// reservation is scratch that serves whatever the algorithm holds at one depth.
type reservation struct {
	area
	depth int
}

// Spares holds finished schedules, so that steady nonblocking operations
// allocate nothing. The zero value is ready.
type Spares struct{ idle []*Schedule }

func (p *Spares) take() *Schedule {
	last := len(p.idle) - 1
	if last < 0 {
		return &Schedule{spares: p}
	}
	s := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return s
}

func (p *Spares) give(s *Schedule) {
	const maxIdle, maxSteps = 32, 256
	if len(p.idle) < maxIdle && cap(s.steps) <= maxSteps {
		clear(s.steps)
		*s = Schedule{spares: p, steps: s.steps[:0], areas: s.areas}
		p.idle = append(p.idle, s)
	}
}

// Start starts the one operation that call makes on t, instead of running it.
func (t *Team) Start(spares *Spares, call func() error) (request.ID, error) {
	s := spares.take()
	if err := t.record(s, call); err != nil {
		return request.Null, err
	}
	return s.Start(), nil
}

// Keep returns the one operation that call makes on t, instead of running it.
// Ranks may start such operations in different orders.
func (t *Team) Keep(call func() error) (*Schedule, error) {
	s := &Schedule{persistent: true}
	return s, t.record(s, call)
}

// record never waits or runs the program's code, so no other thread sees t.recording.
func (t *Team) record(s *Schedule, call func() error) error {
	t.recording = s
	defer func() { t.recording = nil }()
	return call()
}

func (s *Schedule) begin(x *exec, t *Team) {
	s.context = t.ctx.ID >> kindBits << kindBits
	if t.local != nil {
		x.cross, x.remoteSize = s.lane(t, &s.contexts[1]), t.ctx.Peers.Size()
		t = t.local
	}
	x.within, x.rank, x.size = s.lane(t, &s.contexts[0]), t.ctx.Rank, t.ctx.Peers.Size()
	x.placement = t.placed()
	x.recording, x.diverted = s, true
	s.x.dev = x.dev
}

// lane gives a persistent operation a context instead of a tag, because tags
// come round again while it lives. Context ids are hashes, so those that follow
// the team's are as free as any.
func (s *Schedule) lane(t *Team, own *ch3.Context) lane {
	if !s.persistent {
		return t.nextNonblockingLane()
	}
	t.kept++
	*own = t.ctx
	own.ID += t.kept << kindBits
	return lane{ctx: own}
}

// end readies the player's exec, which needs only what the verbs use.
func (s *Schedule) end(x *exec) {
	s.x.size, s.x.within, s.x.cross = x.size, x.within, x.cross
	s.x.op, s.x.direct, s.x.unbounded = x.op, x.direct, x.unbounded
	if x.op == nil || x.op.Hold == nil {
		return
	}
	for i := range s.steps {
		if s.steps[i].verb == doReduce {
			s.releaseOp = x.op.Hold(s.steps[i].buf.Type)
			return
		}
	}
}

func (s *Schedule) add(next step) {
	s.steps = append(s.steps, next)
	s.unwaited = s.unwaited || next.verb == doSend || next.verb == doReceive
}

func (s *Schedule) addWait() {
	if s.unwaited {
		s.steps, s.unwaited = append(s.steps, step{verb: doWait}), false
	}
}

// reserve returns n bytes for the algorithm's depth'th scratch area. Steps are
// played in order, so one segment's area serves the next too. An area that is
// outgrown is followed by one of at least twice its size.
func (s *Schedule) reserve(depth, n int) mem.Addr {
	if s.noScratch != nil {
		return 0
	}
	size := n
	for _, r := range s.areas {
		if r.depth != depth {
			continue
		}
		if r.size >= n {
			return r.addr
		}
		size = 1 << bits.Len(uint(n-1))
	}
	addr, err := s.x.dev.Scratch().Get(size)
	if err != nil {
		s.noScratch = err
		s.add(step{verb: doSpoil})
		return 0
	}
	s.areas = append(s.areas, reservation{area{addr, size}, depth})
	return addr
}

// Free gives back what a schedule holds. It must not be playing. Free may run
// the program's code.
func (s *Schedule) Free() {
	for _, r := range s.areas {
		s.x.dev.Scratch().Put(r.addr, r.size)
	}
	release := s.releaseOp
	if s.areas, s.releaseOp = s.areas[:0], nil; release != nil {
		release()
	}
}

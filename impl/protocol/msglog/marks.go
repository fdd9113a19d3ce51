package msglog

import (
	"math"
	"slices"
	"sync/atomic"

	"gompi/impl/control"
)

// A run falls into phases: the set-up, and then from one checkpoint to the next. A
// frame waits until its receiver has reached the sender's phase. So each phase can
// be replayed from the frames that the peers sent in it, and the others can be dropped.

// Mark is a checkpoint as the journal has it.
type Mark struct {
	Checkpoint int    // its number
	State      []byte // what the caller has kept with it

	at, next  int // where its record starts and ends
	previous  int
	polls     uint64
	phase     uint32
	clock     float64
	positions []position
}

// position is how far the streams between this rank and a peer had come.
type position struct{ peer, sent, taken int }

type marks struct {
	phase     uint32
	setUpEnd  int // in the journal
	latest    *Mark
	committed *Mark // the newest one whose checkpoint is whole
	landing   bool  // it is looking for one to jump to
	jumped    bool
	concluded bool // latest is over, but for the program's callbacks
	resuming  bool // the program has not communicated since those
	silent    bool // nor sent data
	trimmed   int  // bytes of the journal
}

func (m *Mark) encode() []byte {
	out := appendNumbers(nil, m.Checkpoint, m.previous, int(m.polls), int(m.phase), int(math.Float64bits(m.clock)), len(m.positions))
	for _, p := range m.positions {
		out = appendNumbers(out, p.peer, p.sent, p.taken)
	}
	return append(out, m.State...)
}

func decodeMark(r *reader) *Mark {
	f := fields{rest: r.data}
	m := &Mark{at: r.record.at, next: r.at, Checkpoint: f.number(), previous: f.number(), polls: uint64(f.number()),
		phase: uint32(f.number()), clock: math.Float64frombits(uint64(f.number()))}
	for n := f.number(); n > 0 && !f.bad; n-- {
		m.positions = append(m.positions, position{f.number(), f.number(), f.number()})
	}
	m.State = append([]byte(nil), f.rest...)
	return m
}

// EndSetUp says that the program has reached the point from which it can go on at a checkpoint.
// All ranks call it, and only the first call counts. A restarted rank offers its marks to load, the
// newest first. If that takes one, the rank is from then on where it was after Checkpoint.
func (l *Log) EndSetUp(load func(*Mark) bool) (jumped bool) {
	if l.marks.phase > 0 {
		return false
	}
	old := l.expect(setUp, 0)
	if old == nil {
		l.write(setUp, 0, nil)
	}
	if l.beginPhase(); l.courier != nil {
		for e := range l.courier.used {
			e.setUp = e.out.end
		}
		l.marks.setUpEnd = l.journal.end()
	}
	if old == nil {
		return false
	}
	l.marks.setUpEnd = l.past.reader.at
	l.marks.landing = true
	defer func() { l.marks.landing = false }()
	for _, m := range l.landings() {
		if load(m) {
			l.jump(m)
			return true
		}
	}
	l.advance()
	return false
}

// landings returns the marks to jump to, the best first. Only what the rank has sent since a mark shows
// whether it goes straight on from there. With nothing to hold it against, a barrier or an exchange
// after the restore would reach the peers unnoticed, so the replay then starts one step further back.
func (l *Log) landings() []*Mark {
	all := slices.Collect(l.oldMarks)
	switch {
	case len(all) == 0 || uint64(all[0].at) <= l.journal.head.Followed || len(l.courier.exchanges) == 1:
		return all
	case all[0].previous == 0:
		return nil
	}
	return append(all[1:], all[0])
}

// follow makes the marks up to an offset fit to be jumped to, and reports whether that is news.
func (l *Log) follow(at uint64) bool {
	if l.journal == nil || at <= l.journal.head.Followed {
		return false
	}
	atomic.StoreUint64(&l.journal.head.Followed, at)
	return true
}

func (l *Log) oldMarks(visit func(*Mark) bool) {
	if l.journal == nil {
		return
	}
	for at := int(l.journal.head.LastMark); at != 0; {
		r := newReader(l.file, at, l.past.end, 0)
		if r.next() != nil { // it has been trimmed
			return
		}
		m := decodeMark(r)
		if at = m.previous; !visit(m) {
			return
		}
	}
}

func (l *Log) beginPhase() {
	if l.marks.phase++; l.courier != nil {
		for e := range l.courier.used {
			l.courier.store.cut(&e.out)
		}
	}
}

func (l *Log) jump(m *Mark) {
	l.polls, l.clock = m.polls, clock{last: m.clock}
	l.marks.phase, l.marks.latest, l.marks.jumped = m.phase+1, m, true
	l.replayFrom(m.next)
	for _, p := range m.positions {
		l.courier.with(p.peer).jump(p.sent, p.taken)
	}
	l.tellOutput(control.OutputAfterJump)
}

// Checkpoint marks the place where a rank has received all that was sent to it, and has
// saved its state. All ranks call it, before any can know that the checkpoint is whole.
func (l *Log) Checkpoint(number int, state []byte) {
	if l.marks.phase == 0 { // without a call of restore, there is no way to jump
		return
	}
	l.communicates()
	if old := l.expect(marked, 0); old != nil {
		l.marks.latest = decodeMark(l.past.reader)
		l.advance()
	} else if l.journal != nil {
		l.marks.latest = l.writeMark(number, state)
	}
	if l.beginPhase(); l.journal != nil {
		atomic.StoreUint64(&l.journal.head.LastMark, max(l.journal.head.LastMark, uint64(l.marks.latest.at)))
	}
	l.tellOutput(control.OutputAtCheckpoint)
}

func (l *Log) writeMark(number int, state []byte) *Mark {
	m := &Mark{Checkpoint: number, State: state, at: l.journal.end(), previous: int(l.journal.head.LastMark),
		polls: l.polls, phase: l.marks.phase, clock: l.clock.last}
	for e := range l.courier.used {
		m.positions = append(m.positions, position{e.peer, e.out.end, e.taken})
	}
	l.write(marked, 0, m.encode())
	return m
}

// Concluded follows Checkpoint or a jump, before the program goes on. A whole checkpoint trims
// the log up to the one before it, from which a rank must replay if its newest file is damaged.
func (l *Log) Concluded(whole bool) {
	m := &l.marks
	if m.concluded = m.latest != nil; !whole || l.courier == nil {
		return
	}
	if before := m.committed; before != nil {
		for _, p := range before.positions {
			e := l.courier.with(p.peer)
			l.courier.store.trim(&e.out, e.setUp, p.sent)
		}
		if l.config.Device.Settings.Record == "" {
			punch(l.file, m.setUpEnd, before.at)
			m.trimmed = before.at - m.setUpEnd
		}
	}
	m.committed = m.latest
}

// Returning follows the callbacks of a checkpoint or a jump, which may communicate.
func (l *Log) Returning() {
	if m := &l.marks; m.concluded {
		m.concluded, m.resuming, m.silent = false, true, true
	}
}

// Resuming reports whether the program has not communicated since its latest checkpoint, or its jump to that.
func (l *Log) Resuming() bool { return l.marks.resuming }

// communicates ends the time after a checkpoint in which a restarted program may print other lines than before.
func (l *Log) communicates() {
	if l.marks.resuming {
		l.marks.resuming = false
		l.tellOutput(control.OutputResumes)
	}
}

func (l *Log) tellOutput(topic control.Topic) {
	if l.config.Device.Settings.Recover {
		l.config.Flush()
		if _, err := l.config.Control.Ask(control.Note{Topic: topic, Code: l.marks.latest.at}); err != nil {
			l.config.fail(err)
		}
	}
}

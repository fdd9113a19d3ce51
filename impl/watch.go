package impl

import (
	"fmt"
	"hash/maphash"
	"slices"
	"syscall"
	"time"

	"gompi/impl/callstack"
	"gompi/impl/ch3"
	"gompi/impl/control"
	"gompi/launch/survey"
	"gompi/launch/wire"
)

// Under gompi's mpiexec a rank says when it has waited for a while, and describes itself when asked.

const (
	// retellTime is how soon a wait is reported again if it was no deadlock.
	retellTime = time.Second
	// answerTime is how long a survey waits for the engine, and for the sleepers to take a turn.
	answerTime = 300 * time.Millisecond
)

// stallNotes is what is kept with a ch3.Stall.
type stallNotes struct {
	stack  callstack.Stack
	thread int
	tellAt time.Time // zero once mpiexec knows
}

// watchStalls adjusts the device that is about to open.
func (p *Process) watchStalls(config *ch3.Config) error {
	link, err := p.controlLink()
	if link == nil {
		return err
	}
	config.Stalled = p.stalled
	for _, topic := range []control.Topic{survey.Count, survey.Describe} {
		link.Handle(topic, func(n control.Note) { go p.answerSurvey(n) })
	}
	link.Handle(survey.LetGo, func(n control.Note) { go p.letSendsGo(n) })
	return nil
}

// stalled runs on the waiting thread, before each of its sleeps.
func (p *Process) stalled(s *ch3.Stall) {
	if s.Kept == nil {
		notes := &stallNotes{thread: syscall.Gettid(), tellAt: s.Began}
		if s.Kept = notes; p.config.CallStack != nil {
			notes.stack = p.config.CallStack()
		}
	}
	if notes := s.Kept.(*stallNotes); !s.Outside && !notes.tellAt.IsZero() && time.Now().After(notes.tellAt) {
		notes.tellAt = time.Time{}
		_ = p.control.Send(control.Note{Topic: survey.Stalled}) // without mpiexec the rank ends anyway
	}
}

// borrowing tries look, with the lock held, until it is content or the time is up.
func (p *Process) borrowing(limit time.Duration, look func(late bool) (content bool)) {
	defer func() {
		if cause := recover(); cause != nil {
			p.endJob(1, fmt.Sprint("cannot tell mpiexec what this rank is doing: ", cause))
		}
	}()
	for deadline := time.Now().Add(limit); ; time.Sleep(200 * time.Microsecond) {
		late, content := time.Now().After(deadline), false
		if p.owner.Borrow() {
			content = look(late)
			p.owner.Unlock()
		}
		if content || late {
			return
		}
	}
}

// answerSurvey first has each sleeper look again at what it waits for, which may have come without waking it.
func (p *Process) answerSurvey(question control.Note) {
	state := survey.State{Activity: survey.Communicating}
	var turns map[*ch3.Stall]int
	p.borrowing(answerTime, func(late bool) bool {
		if p.dev == nil {
			state.Activity = survey.Finalized
			return true
		}
		if turns == nil {
			turns = map[*ch3.Stall]int{}
			for _, s := range p.dev.Stalls() {
				turns[s] = s.Turns
			}
			p.dev.Rouse()
		}
		looked := len(p.dev.Stalls()) == len(turns) &&
			!slices.ContainsFunc(p.dev.Stalls(), func(s *ch3.Stall) bool { return turns[s] == 0 || s.Turns == turns[s] })
		if looked || late {
			state = p.stateForSurvey(looked, question.Topic == survey.Describe)
		}
		return looked
	})
	_ = p.control.Send(control.Note{Topic: question.Topic, Code: question.Code, Data: state.Encode()}) // as above
}

var stampSeed = maphash.MakeSeed()

func (p *Process) stateForSurvey(looked, details bool) survey.State {
	s, stalls := survey.State{Activity: survey.Waiting, HoldsBack: p.checking.holdsBack()}, p.dev.Stalls()
	var census ch3.Census
	if details {
		s.Waits = p.describeWaits(stalls)
		census = p.dev.Census(p.describer(&s, stalls))
	} else if looked && len(stalls) > 0 { // else the counts do not matter, and the rank has work to do
		census = p.dev.Census(func(ch3.Transfer) {})
	}
	s.Stuck = looked && len(stalls) > 0 && !census.Busy
	s.Sent, s.Received, s.Asking, s.Holding = int(census.Sent), int(census.Received), census.Asking, census.Holding
	if len(stalls) == 0 {
		if s.Activity = survey.Computing; p.dev.Engine().Waiters != 0 || p.logging.log != nil && p.logging.log.Waits() {
			s.Activity = survey.Communicating
		}
	}
	var serials, switches uint64
	var threads []int
	for _, stall := range stalls {
		serials, s.Stuck = serials+stall.Serial, s.Stuck && !stall.Outside
		notes := stall.Kept.(*stallNotes)
		notes.tellAt, threads = time.Now().Add(retellTime), append(threads, notes.thread)
	}
	if s.Stuck && p.dev.Threads() {
		switches, s.Stuck = othersParked(threads)
	}
	s.Stamp = int(maphash.Comparable(stampSeed, [...]uint64{serials, switches, uint64(s.Sent), uint64(s.Received), uint64(census.Waiting)}) >> 1)
	return s
}

func (p *Process) letSendsGo(n control.Note) {
	var receivers survey.Receivers
	if wire.Decode([]byte(n.Data), receivers.Layout) != nil {
		return
	}
	doing := map[int]string{}
	for _, r := range receivers {
		doing[r.Rank] = r.Doing
	}
	p.borrowing(answerTime, func(bool) bool {
		if p.dev != nil {
			p.checking.letGo(func(rank int) string { return doing[rank] })
			p.dev.Rouse()
		}
		return true
	})
}

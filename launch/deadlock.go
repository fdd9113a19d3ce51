package launch

import (
	"slices"
	"time"

	"gompi/impl/control"
	"gompi/impl/param"
	"gompi/launch/survey"
	"gompi/launch/wire"
)

// Once every rank has said that it waits, mpiexec surveys them twice. If all are stuck both
// times, nothing is on its way, and none has done anything in between, that is so for good.

const (
	// patientSurveyTime bounds a survey that nobody is waiting for.
	patientSurveyTime = 20 * time.Second
	// respiteTime lies between the two. It lets a signal that the ranks were waiting for come first.
	respiteTime = 2 * time.Second
)

type deadlocks struct {
	stalled  map[int]bool // since the last survey
	looking  bool
	reported []survey.State
}

func (j *Job) onDeadlock() string {
	settings, _, _ := param.Load(j.Programs[0].Env) // mpiexec has checked them
	return settings.OnDeadlock
}

func (s *supervisor) rankStalled(number int) {
	d := &s.deadlocks
	if d.stalled == nil {
		d.stalled = map[int]bool{}
	}
	d.stalled[number] = true
	s.lookForDeadlock()
}

func (s *supervisor) lookForDeadlock() {
	d := &s.deadlocks
	if d.looking || s.ending || len(d.stalled) < s.plan.Size() {
		return
	}
	d.looking = true
	clear(d.stalled)
	finish := func() {
		d.looking = false
		s.lookForDeadlock()
	}
	s.survey(survey.Count, patientSurveyTime, func(first []survey.State) {
		if !survey.Frozen(first) || survey.Same(d.reported, first) {
			finish()
			return
		}
		wait := respiteTime
		if holdsBack(first) {
			wait = 0
		}
		s.after(wait, func() {
			s.survey(survey.Describe, patientSurveyTime, func(second []survey.State) {
				if survey.Frozen(second) && survey.Same(first, second) && !s.ending {
					s.deadlocked(second)
				}
				finish()
			})
		})
	})
}

func holdsBack(states []survey.State) bool {
	return slices.ContainsFunc(states, func(state survey.State) bool { return state.HoldsBack })
}

func (s *supervisor) deadlocked(states []survey.State) {
	if holdsBack(states) {
		for number, state := range states {
			if receivers := survey.ReceiversOf(states, number); state.HoldsBack {
				s.tell(number, control.Note{Topic: survey.LetGo, Data: string(wire.Encode(receivers.Layout))})
			}
		}
		return
	}
	switch s.deadlocks.reported = states; s.plan.onDeadlock() {
	case "abort":
		s.endNow(ExitFailure, survey.Deadlock(states))
	case "report":
		s.announce(survey.Deadlock(states))
	}
}

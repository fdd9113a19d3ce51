package launch

import (
	"slices"
	"sync"
	"time"

	"gompi/impl/callstack"
	"gompi/impl/control"
	"gompi/launch/survey"
	"gompi/launch/symbols"
)

// surveys is the state of mpiexec's questions to all ranks.
type surveys struct {
	latest int
	open   map[int]*round

	resolving sync.Mutex
	resolver  symbols.Resolver // for the ranks of this host
}

type round struct {
	states  []survey.State
	missing int
	done    func([]survey.State)
}

// survey calls done once all ranks have answered, or else at the limit.
func (s *supervisor) survey(topic control.Topic, limit time.Duration, done func([]survey.State)) {
	if s.surveys.latest++; s.surveys.open == nil {
		s.surveys.open = map[int]*round{}
	}
	number, size := s.surveys.latest, s.plan.Size()
	s.surveys.open[number] = &round{make([]survey.State, size), size, done}
	s.after(limit, func() { s.closeRound(number) })
	s.tellAll(control.Note{Topic: topic, Code: number})
}

func (s *supervisor) closeRound(number int) {
	if r := s.surveys.open[number]; r != nil {
		delete(s.surveys.open, number)
		r.done(r.states)
	}
}

func isSurvey(n control.Note) bool { return n.Topic == survey.Count || n.Topic == survey.Describe }

// standIn answers a survey for a rank that cannot, and reports whether it has.
func (s *supervisor) standIn(r *rank, n control.Note) bool {
	var state survey.State
	switch {
	case !isSurvey(n):
		return false
	case r.exited:
		state.Activity = survey.Exited
	case r.stage == finalized:
		state.Activity = survey.Finalized
	case r.outbox.link == nil || r.fencing:
		state.Activity = survey.Starting
	default:
		return false
	}
	s.passOnState(r, control.Note{Topic: n.Topic, Rank: r.number, Code: n.Code, Data: state.Encode()})
	return true
}

// passOnState adds what only the rank's host knows, such as its source lines.
func (s *supervisor) passOnState(r *rank, n control.Note) {
	state, err := survey.Decode(n.Data)
	if err != nil || n.Topic == survey.Count {
		s.tellRoot(n)
		return
	}
	if state.Host, state.PID = expand("%h", r.number, &s.plan.here), r.pid; r.exited {
		state.PID = 0
	}
	go func() {
		s.surveys.resolving.Lock()
		for i := range state.Waits {
			w := &state.Waits[i]
			if frames := callstack.Decode(w.Stack); len(frames) > 0 {
				site := s.surveys.resolver.Site(frames)
				w.Stack, w.Call, w.Site = "", site.Call, site.String()
			}
		}
		s.surveys.resolving.Unlock()
		n.Data = state.Encode()
		s.post(func() { s.tellRoot(n) })
	}()
}

// serveSurveys acts in mpiexec on a note, and reports whether it knows the topic.
func (s *supervisor) serveSurveys(n control.Note) bool {
	if n.Topic == survey.Stalled {
		s.rankStalled(n.Rank)
		return true
	}
	if r := s.surveys.open[n.Code]; isSurvey(n) && r != nil && n.Rank < len(r.states) && r.states[n.Rank].Activity == survey.Silent {
		if state, err := survey.Decode(n.Data); err == nil {
			r.states[n.Rank], r.missing = state, r.missing-1
		}
		if r.missing == 0 {
			s.closeRound(n.Code)
		}
	}
	return isSurvey(n)
}

// statusAtTimeout gives then what the ranks were doing, as further lines, if any of them has used gompi.
func (s *supervisor) statusAtTimeout(then func(lines string)) {
	s.survey(survey.Describe, timeoutSurveyTime, func(states []survey.State) {
		if slices.ContainsFunc(states, func(state survey.State) bool {
			return state.Activity != survey.Starting && state.Activity != survey.Exited
		}) {
			then("\n" + survey.Status(states))
		} else {
			then("")
		}
	})
}

// timeoutSurveyTime is all that ranks which do not answer add to a job that has timed out.
const timeoutSurveyTime = 1500 * time.Millisecond

package launch

import (
	"fmt"

	"gompi/impl/control"
)

// survivors is what mpiexec knows of failures in a job whose other ranks run on.
// It alone orders deaths and decisions, so no rank's death can split an agreement.
type survivors struct {
	dead       map[int]bool
	spread     map[string]bool // notes that all ranks have been sent
	agreements map[uint64]*agreement
}

// agreement is one that is not yet decided.
type agreement struct {
	votes  map[int]control.Vote // of living ranks
	latest control.Vote         // the one that knows of the most deaths
}

// tellSurvivors follows the departure of a rank on this host. One that has finalized has met all others.
func (s *supervisor) tellSurvivors(r *rank) {
	if s.plan.KeepSurvivors && r.stage != finalized {
		s.tellRoot(control.Note{Topic: control.Died, Rank: r.number, Code: r.number})
	}
}

// serveSurvivor acts in mpiexec on a note, and reports whether it knows the topic.
func (s *supervisor) serveSurvivor(n control.Note) bool {
	v := &s.survivors
	if v.dead == nil {
		*v = survivors{map[int]bool{}, map[string]bool{}, map[uint64]*agreement{}}
	}
	switch n.Topic {
	case control.Died:
		if !s.ending && v.bury(n.Rank) { // in a job that is being ended there is nothing to survive
			s.tellAll(control.Note{Topic: control.Died, Code: n.Rank})
		}
	case control.Revoked, control.Broken:
		if key := string(n.Topic) + n.Data; !v.spread[key] {
			v.spread[key] = true
			s.tellAll(n)
		}
	case control.Agree:
		vote, err := control.Unpack[control.Vote](n)
		if err != nil {
			s.fail(ends, ExitFailure, fmt.Sprintf("rank %d: %v", n.Rank, err))
			break
		}
		decision, voters := v.count(n.Rank, vote)
		for _, number := range voters {
			s.tell(number, control.Note{Topic: control.Agree, Data: control.Pack(decision)})
		}
	default:
		return false
	}
	return true
}

// bury reports whether the death is news.
func (v *survivors) bury(number int) bool {
	if v.dead[number] {
		return false
	}
	v.dead[number] = true
	for name, a := range v.agreements {
		if delete(a.votes, number); len(a.votes) == 0 {
			delete(v.agreements, name)
		}
	}
	return true
}

// count takes a vote. If that decides its agreement, it returns whom to tell.
func (v *survivors) count(number int, vote control.Vote) (decision control.Decision, voters []int) {
	a := v.agreements[vote.Agreement]
	if v.dead[number] || a == nil && vote.Repeated { // the decision has crossed it
		return decision, nil
	}
	if a == nil {
		a = &agreement{votes: map[int]control.Vote{}}
		v.agreements[vote.Agreement] = a
	}
	if a.votes[number] = vote; vote.Deaths >= a.latest.Deaths {
		a.latest = vote
	}
	if int(a.latest.Deaths) != len(v.dead) || int(a.latest.Living) != len(a.votes) {
		return decision, nil
	}
	delete(v.agreements, vote.Agreement)
	decision = control.Decision{Agreement: vote.Agreement, Deaths: a.latest.Deaths, Acknowledged: vote.Acknowledged, Flags: vote.Flags}
	for voter, other := range a.votes {
		decision.Acknowledged = min(decision.Acknowledged, other.Acknowledged)
		decision.Flags[0] &= other.Flags[0]
		decision.Flags[1] &= other.Flags[1]
		voters = append(voters, voter)
	}
	return decision, voters
}

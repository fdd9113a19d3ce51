package impl

import (
	"slices"
	"time"

	"gompi/impl/callstack"
	"gompi/impl/ch3"
	"gompi/impl/group"
	"gompi/impl/request"
	"gompi/launch/survey"
)

func (p *Process) describeWaits(stalls []*ch3.Stall) (waits []survey.Wait) {
	for _, stall := range stalls[:min(len(stalls), survey.MaxWaits)] {
		wait := survey.Wait{Lasted: time.Since(stall.Began), Outside: stall.Outside}
		if p.life.exiting { // its stack holds no MPI call, and its caller is the C library
			wait.Call = "exit, after its last session"
		} else {
			wait.Stack = callstack.Encode(stall.Kept.(*stallNotes).stack.Frames())
		}
		waits = append(waits, wait)
	}
	return waits
}

// describer returns what enters a transfer in the program's queues, and in the waits that are for it.
func (p *Process) describer(s *survey.State, stalls []*ch3.Stall) func(ch3.Transfer) {
	for i := range s.Waits {
		if probe := stalls[i].Probe; probe != nil {
			s.Waits[i].For = []survey.Transfer{p.forSurvey(*probe)}
		}
	}
	return func(t ch3.Transfer) {
		if p.isStanding(t) {
			return
		}
		shown := p.forSurvey(t)
		for i := range s.Waits {
			if p.awaits(stalls[i], t) {
				s.Waits[i].For = appendFew(s.Waits[i].For, shown)
			}
		}
		switch {
		case shown.Collective:
		case t.Kind == request.Message:
			s.Messages, s.Arrived = s.Messages+1, appendFew(s.Arrived, shown)
		case t.Kind == request.Send:
			s.Sends, s.Pending = s.Sends+1, appendFew(s.Pending, shown)
		default:
			s.Receives, s.Pending = s.Receives+1, appendFew(s.Pending, shown)
		}
	}
}

func appendFew(list []survey.Transfer, t survey.Transfer) []survey.Transfer {
	if len(list) == survey.MaxTransfers {
		return list
	}
	return append(list, t)
}

// isStanding recognises the receive with which a window serves its peers, and that of --check.
func (p *Process) isStanding(t ch3.Transfer) bool {
	c := p.commOf(t.Key.Context)
	return t.Key.Context == checkingContext() || c != nil && c.window != nil && t.Peer == ch3.NoPeer && t.Key.Context == c.ctx.ID
}

// activeAmong returns the operations under way, sorted.
func (p *Process) activeAmong(ids []request.ID) (active []request.ID) {
	for _, id := range ids {
		if id = p.active(id); id != request.Null {
			active = append(active, id)
		}
	}
	slices.Sort(active)
	return active
}

// awaits falls back on all that is pending, for a wait that names no request.
func (p *Process) awaits(stall *ch3.Stall, t ch3.Transfer) bool {
	switch {
	case stall.Outside || stall.Probe != nil || t.Kind == request.Message:
		return false
	case stall.Among != nil:
		_, found := slices.BinarySearch(stall.Among, t.Request)
		few := stall.Among[:min(len(stall.Among), survey.MaxTransfers)] // this runs for each transfer
		return found || slices.ContainsFunc(few, func(id request.ID) bool { return p.isStepOf(id, t) })
	}
	return stall.Awaited == request.Null || stall.Awaited == t.Request || p.isStepOf(stall.Awaited, t)
}

// isStepOf reports whether a request is a task, such as a collective, that the transfer may belong to.
func (p *Process) isStepOf(id request.ID, t ch3.Transfer) bool {
	r := p.dev.Request(id)
	return r.Kind == request.Task && (t.Key.Context^r.Key.Context)&^contextKindBits == 0 &&
		(t.Key.Context&contextKindBits != 0 || !p.dev.IsCollective(id))
}

func (p *Process) forSurvey(t ch3.Transfer) survey.Transfer {
	const contextBits = 1<<62 - 1
	shown := survey.Transfer{
		Sends: t.Kind == request.Send, Collective: true, Peer: t.Peer, Rank: survey.Any,
		Tag: int(t.Key.Tag), Bytes: t.Bytes, Context: int(t.Key.Context >> 2 & contextBits),
	}
	c := p.commOf(t.Key.Context)
	switch {
	case c == nil:
		shown.Comm = "the library's own messages"
	case c.window != nil:
		shown.Comm = "a window"
	default:
		shown.Comm, shown.Collective = c.name, t.Key.Context != c.ctx.ID
		if t.Peer != ch3.NoPeer && !shown.Collective {
			shown.Rank = max(c.ctx.Peers.Rank(group.Proc(t.Peer)), survey.Any)
		}
	}
	return shown
}

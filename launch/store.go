package launch

import (
	"fmt"

	"gompi/impl/pmi"
	"gompi/launch/wire"
)

// store is one process's share of the PMI state of a world of ranks. Puts go up to
// mpiexec, which holds them all. An agent holds only what has passed it since the
// last fence, and asks its parent for the rest when a rank wants it.
type store struct {
	published map[string]string // known everywhere from the start, and never sent
	values    map[string]string
	asked     map[string][]answer // gets that wait for the parent
	fencing   []*rank
	// departure tells of the first rank that can join no more fences.
	departure     string
	departureSent bool
}

type answer func(value string, found bool)

func newStore(p *plan, secret string) *store {
	st := &store{published: map[string]string{pmi.SecretKey: secret}, values: map[string]string{}, asked: map[string][]answer{}}
	for i := 0; i < len(p.published); i += 2 {
		st.published[p.published[i]] = p.published[i+1]
	}
	return st
}

func (s *supervisor) put(key, value string) {
	s.store.values[key] = value
	if s.parent != nil {
		s.parent.Send(wire.Message{Kind: wire.Put, Text: key, Data: value})
	}
}

func (s *supervisor) get(key string, reply answer) {
	if value, found := s.store.values[key]; found || s.parent == nil {
		reply(value, found)
		return
	}
	if s.store.asked[key] = append(s.store.asked[key], reply); len(s.store.asked[key]) == 1 {
		s.parent.Send(wire.Message{Kind: wire.Get, Text: key})
	}
}

func valueMessage(key, value string, found bool) wire.Message {
	m := wire.Message{Kind: wire.Value, Text: key, Data: value}
	if found {
		m.Code = 1
	}
	return m
}

// learn takes the parent's answer to a get.
func (s *supervisor) learn(key, value string, found bool) {
	if found {
		s.store.values[key] = value
	}
	for _, reply := range s.store.asked[key] {
		reply(value, found)
	}
	delete(s.store.asked, key)
}

func (s *supervisor) fence(r *rank) error {
	if r.fencing {
		return fmt.Errorf("it is in a fence already; did two MPI programs start as rank %d?", r.number)
	}
	r.fencing = true
	s.store.fencing = append(s.store.fencing, r)
	s.advanceFence()
	s.checkFence()
	return nil
}

// advanceFence acts once all ranks here and below are in the fence.
func (s *supervisor) advanceFence() {
	switch {
	case len(s.store.fencing) < len(s.plan.here.Ranks) || s.anyBranch(func(b *branch) bool { return !b.fenced }):
	case s.parent != nil:
		s.parent.Send(wire.Message{Kind: wire.Fence})
	default:
		s.release()
	}
}

func (s *supervisor) release() {
	if s.parent != nil {
		clear(s.store.values) // any of them may have been put anew
	}
	for _, b := range s.branches {
		b.fenced = false
	}
	s.broadcast(wire.Message{Kind: wire.Release})
	for _, r := range s.store.fencing {
		r.fencing = false
		s.refuse(r, r.link.reply("barrier_out"))
	}
	s.store.fencing = s.store.fencing[:0]
}

func (s *supervisor) depart(r *rank, how string) {
	s.tellSurvivors(r)
	when := [...]string{
		notInitialized: "without calling MPI_Init",
		initialized:    "without calling MPI_Finalize",
		finalized:      "after MPI_Finalize",
	}[r.stage]
	s.noteDeparture(s.placed(fmt.Sprintf("rank %d %s %s, while other ranks wait for it", r.number, how, when)))
}

// noteDeparture has mpiexec tell all hosts of the first departure. By that way,
// it cannot overtake the release of a fence that the rank took part in.
func (s *supervisor) noteDeparture(text string) {
	if s.store.departureSent {
		return
	}
	if s.store.departureSent = true; s.parent != nil {
		s.parent.Send(wire.Message{Kind: wire.Departure, Text: text})
	} else {
		s.learnDeparture(text)
	}
}

func (s *supervisor) learnDeparture(text string) {
	s.store.departure, s.store.departureSent = text, true
	s.broadcast(wire.Message{Kind: wire.Departure, Text: text})
	s.checkFence()
}

// checkFence ends a job that waits for a rank that will never come.
func (s *supervisor) checkFence() {
	if s.store.departure != "" && len(s.store.fencing)+s.epochs.published > 0 {
		s.report(ends, ExitFailure, s.store.departure)
	}
}

package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/group"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// MoveKind is what a Move does.
type MoveKind uint8

// The kinds of Move.
const (
	Send    MoveKind = iota // starts a send
	Receive                 // starts a receive
	Wait                    // completes all that is started
	Work                    // copies or reduces within the rank
)

// Move is a step of a schedule, without its addresses.
type Move struct {
	Kind  MoveKind
	Peer  int32
	Bytes int
}

// Planner records what the ranks of a job would do, each with a core of its own.
// It needs no job and touches no buffer, so any size of either can be counted.
type Planner struct {
	dev       ch3.Device // never opened: a recording only takes scratch from it
	settings  *param.Settings
	world     *group.Group
	placement *placement
	steps     []step
}

// NewPlanner takes the host of each rank.
func NewPlanner(s *param.Settings, hosts []int) *Planner {
	world := group.Range(0, len(hosts))
	return &Planner{settings: s, world: world, placement: place(world, pmi.NewHosts(hosts))}
}

// Close gives back the planner's memory.
func (p *Planner) Close() { p.dev.Scratch().Close() }

// Plan appends to moves a rank's part in the one operation that call makes. It
// also returns the bytes of scratch that the rank would hold.
func (p *Planner) Plan(moves []Move, rank int, call func(*Team) error) (_ []Move, scratch int, err error) {
	t := NewTeam(&p.dev, p.settings, nil, 0, rank, p.world, nil)
	t.placement = p.placement
	s := &Schedule{steps: p.steps[:0]}
	defer s.Free()
	if err = t.record(s, func() error { return call(t) }); err == nil {
		err = s.noScratch
	}
	p.steps = s.steps
	for _, r := range s.areas {
		scratch += r.size
	}
	return s.appendMoves(moves), scratch, err
}

// appendMoves spells out the waits that maxPosted causes, and joins adjacent work.
func (s *Schedule) appendMoves(moves []Move) []Move {
	posted, working := 0, false
	for i := range s.steps {
		switch st := &s.steps[i]; st.verb {
		case doSpoil:
		case doWait:
			moves, posted, working = append(moves, Move{Kind: Wait}), 0, false
		case doSend, doReceive:
			if posted == maxPosted && !s.x.unbounded {
				moves, posted = append(moves, Move{Kind: Wait}), 0
			}
			kind := Send
			if st.verb == doReceive {
				kind = Receive
			}
			moves, posted, working = append(moves, Move{kind, st.peer, st.buf.Size()}), posted+1, false
		default:
			if !working {
				moves, working = append(moves, Move{Kind: Work}), true
			}
			moves[len(moves)-1].Bytes += min(st.buf.Size(), st.src.Size())
		}
	}
	return moves
}

package impl

import (
	"encoding/binary"
	"maps"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/protocol/msglog"
)

// checkpointJournal joins checkpoints to the message log. With each it keeps the counters
// that number messages and communicators, which the other ranks go on from.
type checkpointJournal struct {
	*msglog.Log
	proc *Process
}

// These are stored in recordings, in this order: one keptProcess, its peers, its communicators.
type (
	keptProcess struct{ Run, Minted, Peers, Comms uint64 }
	keptComm    struct {
		Context, Children, Agreements uint64
		Team, LocalTeam               coll.Serials
	}
)

func (j checkpointJournal) Checkpoint(number int, run uint64) {
	p := j.proc
	peers := p.dev.SettledCounts()
	var comms []keptComm
	for _, id := range slices.Sorted(maps.Keys(p.contexts.comms)) {
		if c := p.contexts.comms[id]; !c.freed {
			comms = append(comms, keptComm{id, c.children, c.failures.agreements, c.team.Serials(), c.team.Local().Serials()})
		}
	}
	var state []byte
	for _, part := range []any{keptProcess{run, p.contexts.minted, uint64(len(peers)), uint64(len(comms))}, peers, comms} {
		state, _ = binary.Append(state, binary.LittleEndian, part) // all have a fixed size
	}
	j.Log.Checkpoint(number, state)
}

func (j checkpointJournal) EndSetUp(load func(number int, run uint64) bool) bool {
	j.proc.dev.SettledCounts() // a jump would pass over the answers to the set-up's sends
	return j.Log.EndSetUp(func(m *msglog.Mark) bool {
		state := m.State
		read := func(part any) {
			n, _ := binary.Decode(state, binary.LittleEndian, part) // this rank wrote it, with a checksum
			state = state[n:]
		}
		var kept keptProcess
		if read(&kept); !load(m.Checkpoint, kept.Run) {
			return false
		}
		peers, comms := make([]ch3.PeerCounts, kept.Peers), make([]keptComm, kept.Comms)
		read(peers)
		read(comms)
		p := j.proc
		p.dev.SetCounts(peers)
		p.contexts.minted = kept.Minted
		for _, old := range comms {
			if c := p.contexts.comms[old.Context]; c != nil {
				c.children, c.failures.agreements = old.Children, old.Agreements
				c.team.SetSerials(old.Team)
				c.team.Local().SetSerials(old.LocalTeam)
			}
		}
		return true
	})
}

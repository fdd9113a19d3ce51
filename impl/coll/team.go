// Package coll holds the algorithms of MPI's collective operations.
//
// Each algorithm is a method of exec and acts only through its verbs. Which
// verbs it calls depends on ranks, settings and packed sizes, never on the data
// or on an earlier failure, so every rank always plays its whole part. That is
// also why a recording of the verbs can be played later, which is all that a
// nonblocking or persistent operation is. Callers check the arguments.
package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/request"
)

// InPlace is MPI_IN_PLACE as a buffer address.
const InPlace = ^mem.Addr(0)

// The low bits of a context id keep collective traffic apart from the user's.
const (
	collectiveBit = 1
	localPhaseBit = 2
	kindBits      = 2
)

// Team is one rank's view of the processes of a communicator.
//
// On an intercommunicator, a root is a rank of the remote group, request.Root
// or request.ProcNull.
type Team struct {
	dev      *ch3.Device
	settings *param.Collectives
	ctx      ch3.Context
	local    *Team // nil unless the team spans two groups
	progress *Progress
	private  Progress // where progress points, until the team shares it

	placement  *placement  // nil on one host
	placements *Placements // where to get placement, if that is still to do

	recording   *Schedule // takes the next operation, which then does not run
	nonblocking uint32    // nonblocking operations so far
	broadcasts  uint64    // blocking ones so far
	kept        uint64    // persistent operations so far
}

// NewTeam returns the team of the communicator with the given context id.
// remote is nil for an intracommunicator.
func NewTeam(d *ch3.Device, s *param.Settings, known *Placements, id uint64, rank int, local, remote *group.Group) *Team {
	over := func(id uint64, peers *group.Group) *Team {
		t := &Team{dev: d, settings: &s.Collectives, ctx: ch3.Context{ID: id, Rank: rank, Peers: peers}}
		t.progress = &t.private
		if d.Hosts().Count() > 1 {
			t.placements = known
		}
		return t
	}
	if remote == nil {
		return over(id|collectiveBit, local)
	}
	t := over(id|collectiveBit, remote)
	t.local = over(id|localPhaseBit, local)
	return t
}

// SpanJobs is for a new team with processes of several jobs. Those differ in
// their settings, hosts and crowding, so none of that may choose its algorithms.
func (t *Team) SpanJobs(defaults *param.Collectives) {
	for _, team := range []*Team{t, t.Local()} {
		team.settings, team.placements, team.ctx.SpansJobs = defaults, nil, true
	}
}

// placed works the placement out on first use, so that making a communicator stays cheap.
func (t *Team) placed() *placement {
	if t.placements != nil {
		t.lookUpPlacement()
	}
	return t.placement
}

func (t *Team) lookUpPlacement() {
	t.placement, t.placements = t.placements.of(t.ctx.Peers, t.dev.Hosts()), nil
}

// Local returns the local group as a team of its own.
func (t *Team) Local() *Team {
	if t.local == nil {
		return t
	}
	return t.local
}

// Blocking and nonblocking operations are numbered apart, each in half of the
// tags. As in MPICH, ranks may then interleave the two kinds differently.
const serialMask = request.MaxTag >> 1

func (t *Team) nextLane() lane {
	t.progress.Started++
	return lane{ctx: &t.ctx, tag: int(t.progress.Started & serialMask)}
}

func (t *Team) nextNonblockingLane() lane {
	t.nonblocking++
	return lane{ctx: &t.ctx, tag: int(t.nonblocking&serialMask) + serialMask + 1}
}

// Serials is how many operations of each kind a team has numbered.
type Serials struct{ Blocking, Nonblocking, Broadcasts, Persistent uint64 }

// Serials returns the team's.
func (t *Team) Serials() Serials {
	return Serials{uint64(t.progress.Started), uint64(t.nonblocking), t.broadcasts, t.kept}
}

// SetSerials is for a rank that skips operations which the others have done.
func (t *Team) SetSerials(s Serials) {
	t.progress.Started, t.nonblocking, t.broadcasts, t.kept = uint32(s.Blocking), uint32(s.Nonblocking), s.Broadcasts, s.Persistent
}

package ch3

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
)

// Survival is for a job that goes on when ranks die. Only the launcher says who
// has died, so all ranks learn of the same deaths in the same order.
type Survival struct {
	// Pool is a barrier of the living that returns the union of their bits.
	Pool func(bits int) int
	// Spread has every rank of the job call HearOfBreak.
	Spread func(Break)
	// Died follows each death, inside some thread's progress.
	Died func(group.Proc)
}

// deaths is what the device knows of them.
type deaths struct {
	inOrder []group.Proc
	posted  atomic.Bool // there is one, though perhaps not yet in inOrder
}

const (
	// lastWordsPolls bounds the polls before a burial, since others may keep sending.
	lastWordsPolls = 1024
	// suspicionTime is far longer than the launcher needs to announce a death.
	suspicionTime = 10 * time.Second
)

var errDied = errors.New("it has died")

// HearOfDeath is for any goroutine. What the rank sent before is still delivered, as far as it is here.
func (d *Device) HearOfDeath(rank int) {
	d.deaths.posted.Store(true)
	d.Post(func() {
		for i := 0; i < lastWordsPolls && d.pollRoutes(true); i++ {
		}
		p := d.peer(channel.Peer(rank))
		if link, can := p.link.(channel.Severable); can {
			link.Sever()
		}
		d.deaths.inOrder = append(d.deaths.inOrder, group.Proc(rank))
		d.fail(p, errDied)
		d.config.Survival.Died(group.Proc(rank))
	})
}

// Deaths returns the ranks of the job that have died, in the order that all ranks see.
func (d *Device) Deaths() []group.Proc { return d.deaths.inOrder }

// AnyDeath reports whether a rank of the job has died. Unlike Deaths it needs no progress.
func (d *Device) AnyDeath() bool { return d.deaths.posted.Load() }

// Lacks reports whether a member of g has died.
func (d *Device) Lacks(g *group.Group) bool { return slices.ContainsFunc(d.deaths.inOrder, g.Contains) }

func peerFailure(who string, cause error) error {
	if errors.Is(cause, errDied) {
		return errs.New(errs.ProcFailed, "%s has died: MPIX_Comm_shrink makes a communicator without it", who)
	}
	return errs.New(errs.ProcAborted, "%s cannot be reached: %v", who, cause)
}

// suspect holds back all traffic to a peer that is out of reach, until the launcher
// says that it has died. If it lives the fault is the network's, which no job
// survives. It reports false where peers are not given that time.
func (d *Device) suspect(p *peer, cause error) bool {
	if d.config.Survival == nil || p.route.bridge != nil || p.failure != nil {
		return false
	}
	p.link, p.stream, p.batch, p.placing, p.unpoured, p.Outlet = fullLink{}, nil, nil, nil, 0, 0
	time.AfterFunc(suspicionTime, func() { d.Post(func() { d.lose(p, cause) }) })
	return true
}

// fullLink never has room.
type fullLink struct{}

func (fullLink) MaxFrame() int                { return channel.MinFrame }
func (fullLink) Reserve(int) mem.Addr         { return 0 }
func (fullLink) Commit(int)                   {}
func (fullLink) Nudge()                       {}
func (fullLink) Bulk() channel.Bulk           { return nil }
func (fullLink) Stream() channel.Stream       { return nil }
func (fullLink) Placement() channel.Placement { return nil }
func (fullLink) Outlet() mem.Addr             { return 0 }

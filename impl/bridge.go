package impl

import (
	"cmp"
	"errors"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/gate"
	"gompi/impl/group"
)

// bridge carries an intercommunicator that spans jobs, and all that derives from it.
type bridge struct {
	*ch3.Bridge
	users   int  // communicators that are not freed
	parted  bool // one of them was disconnected, so it closes with the last
	session bool // it outlasts MPI_Finalize
}

// SpansJobs reports whether the communicator has a process of another job.
func (c *Comm) SpansJobs() bool { return c.bridge != nil }

// peersOver returns the device's peers for a group, which may be nil.
func (p *Process) peersOver(b *bridge, g *group.Group) *group.Group {
	if b == nil || g == nil {
		return g
	}
	peers := g.Procs()
	for rank, proc := range peers {
		peers[rank] = b.Peer(p.memberOf(proc))
	}
	return group.Of(peers)
}

// meeting is the making of an intercommunicator, as one of its groups sees it.
type meeting struct {
	local  *Comm
	leader int
	talk   parley // at the leader
	remote *group.Group
}

// pool returns the values, which hold no pointers, of the local group and then
// of the remote one. If the leaders cannot talk, it fails on every process.
func pool[T any](m *meeting, own T) ([]T, error) {
	c := m.local
	ours, err := allgatherValue(c.team, own, c.Size())
	theirs := make([]T, m.remote.Size())
	if c.Rank() == m.leader && err == nil {
		err = trade(m.talk, ours, theirs)
	}
	if err = c.hearLeader(m.leader, err); err != nil {
		return nil, err
	}
	err = c.team.Bcast(rawBuffer(theirs), m.leader)
	return append(ours, theirs...), err
}

// proposal is what a process brings to a new bridge. The first member's secret and id count.
type proposal struct {
	network uint64
	id      uint64
	secret  gate.Secret
}

// bridgeCard has room for a host name and the most addresses that a listener gives. It is empty after a failure.
type bridgeCard [1024]byte

// buildBridge returns a bridge between both groups, and the intercommunicator's context id.
func (m *meeting) buildBridge() (*bridge, uint64, error) {
	c, p := m.local, m.local.proc
	proposals, err := pool(m, proposal{networkIdentity(), p.mintAcrossJobs(), gate.NewSecret()})
	if err != nil {
		return nil, 0, err
	}
	members := append(p.membersOf(c.local), p.membersOf(m.remote)...)
	plan := ch3.BridgePlan{Members: slices.SortedFunc(slices.Values(members), ch3.Member.Compare)}
	first := proposals[slices.Index(members, plan.Members[0])]
	plan.Secret, plan.Context = first.secret, first.id
	plan.OneHost = !slices.ContainsFunc(proposals, func(other proposal) bool { return other.network != first.network })

	opened, text, openErr := p.dev.OpenBridge(plan)
	var own bridgeCard
	copy(own[:], text)
	cards, err := pool(m, own)
	if err == nil && slices.Contains(cards, bridgeCard{}) {
		err = errs.New(errs.Other, "a process cannot listen for the other job: %v", cmp.Or(openErr, errElsewhere))
	}
	if err == nil {
		texts := make([]string, len(members))
		for i, member := range members {
			n, _ := slices.BinarySearchFunc(plan.Members, member, ch3.Member.Compare)
			texts[n] = unix.ByteSliceToString(cards[i][:])
		}
		err = m.agree(opened.Greet(texts))
	}
	if err != nil {
		if opened != nil {
			_ = opened.Close() // the first error says more
		}
		return nil, 0, err
	}
	b := &bridge{Bridge: opened, session: c.session != nil}
	p.bridges = append(p.bridges, b)
	return b, first.id, nil
}

var errElsewhere = errors.New("the error of that process gives the cause")

// agree fails on all processes of both groups if any has failed.
func (m *meeting) agree(own error) error {
	failures, err := pool(m, errs.ClassOf(own))
	if err == nil && slices.Max(failures) != errs.Success {
		return errs.New(errs.Other, "a process cannot reach the other job: %v", cmp.Or(own, errElsewhere))
	}
	return err
}

// networkIdentity is equal for the processes that share a loopback interface.
func networkIdentity() uint64 {
	host, _ := os.Hostname() // any of the three may be missing
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	return hashText(host + string(boot) + namespace)
}

// closeIdleBridges follows the freeing of c, and closes those that the program has disconnected from.
// A communicator that was only freed keeps its bridge while it has requests or matched messages.
func (c *Comm) closeIdleBridges() (err error) {
	if c.bridge == nil {
		return nil
	}
	p := c.proc
	busy := map[*bridge]bool{}
	for context := range p.dev.ContextsInUse() {
		if user := p.commOf(context); user != nil && !user.disconnected {
			busy[user.bridge] = true
		}
	}
	for _, user := range p.contexts.retired {
		if user.p2p.claimed > 0 {
			busy[user.bridge] = true
		}
	}
	for _, b := range p.takeBridges(func(b *bridge) bool { return b.parted && b.users == 0 && !busy[b] }) {
		err = cmp.Or(err, b.Close())
		if p.others.partings++; p.others.partings%partingsPerCollection == 0 {
			go runtime.GC()
		}
	}
	return err
}

// Left to itself, the collector lets the remains of bridges pile up to some 16 MB.
const partingsPerCollection = 16

func (p *Process) takeBridges(chosen func(*bridge) bool) (taken []*ch3.Bridge) {
	p.bridges = slices.DeleteFunc(p.bridges, func(b *bridge) bool {
		if !chosen(b) {
			return false
		}
		taken = append(taken, b.Bridge)
		return true
	})
	return taken
}

// leaveOtherJobs waits for the jobs that are still connected. The bridges close with the device.
func (p *Process) leaveOtherJobs(keepSessions bool) {
	if !keepSessions {
		for name := range p.ports {
			_ = p.ClosePort(name) // it is open
		}
	}
	p.dev.Farewell(p.takeBridges(func(b *bridge) bool { return !keepSessions || !b.session }))
}

package impl

import (
	"cmp"
	"runtime"
	"unsafe"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/pmi"
)

// introduction is what the leaders tell each other, and then their own groups,
// ahead of the list of processes.
type introduction struct {
	version uint64
	id      uint64
	size    int
}

// meetingVersion stands for all that passes between jobs.
const meetingVersion = 0x67_6f_6d_70_69_00_00_01

// parley sends out to the other leader, and fills in from it.
type parley func(out, in []byte) error

// trade is a parley for values that hold no pointers.
func trade[T any](talk parley, out, in []T) error { return talk(rawBytes(out), rawBytes(in)) }

func rawBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), rawBuffer(values).Count)
}

// IntercommCreate is MPI_Intercomm_create, with c as the local communicator.
// peer, remoteLeader and tag matter only at the local leader; elsewhere peer
// may be nil.
func (c *Comm) IntercommCreate(localLeader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := c.requireIntra("local_comm"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Intercomm_create")
	return c.join(localLeader, func() (parley, error) {
		if peer == nil {
			return nil, errs.New(errs.Comm, "argument peer_comm is not a communicator: the local leader must pass a valid one")
		}
		if err := cmp.Or(c.checkRemoteLeader(cmp.Or(peer.remote, peer.local), remoteLeader), checkCreationTag(tag)); err != nil {
			return nil, err
		}
		return c.proc.parleyWith(peer.sideContext(forIntercommCreate), remoteLeader, tag), nil
	})
}

// join makes an intercommunicator of c's group and that of the leader whom the
// local leader reaches through meet. If meet gives nobody, it returns nil.
func (c *Comm) join(localLeader int, meet func() (parley, error)) (*Comm, error) {
	if localLeader < 0 || localLeader >= c.Size() {
		return nil, errs.Invalid(errs.Rank, "local_leader", localLeader, "must be from 0 to %d", c.Size()-1)
	}
	m, news := &meeting{local: c, leader: localLeader}, make([]introduction, 1)
	var members []ch3.Member
	var err error
	if c.Rank() == localLeader {
		if m.talk, err = meet(); m.talk != nil {
			news[0], members, err = c.meetLeader(m.talk)
		}
	}
	if err = c.hearLeader(localLeader, err); err != nil {
		return nil, err
	}
	if err = c.team.Bcast(rawBuffer(news), localLeader); err != nil || news[0].size == 0 {
		return nil, err
	}
	if members == nil {
		members = make([]ch3.Member, news[0].size)
	}
	if err = c.team.Bcast(rawBuffer(members), localLeader); err != nil {
		return nil, err
	}
	if m.remote, err = c.proc.groupOf(members); err != nil {
		return nil, err
	}
	if c.local.Intersection(m.remote).Size() > 0 {
		return nil, errs.New(errs.Comm, "the local and the remote group share a process: they must be disjoint")
	}
	if c.proc.withinJob(c.local, m.remote) {
		return c.deriveOver(nil, news[0].id, c.local, m.remote)
	}
	b, id, err := m.buildBridge()
	if err != nil {
		return nil, err
	}
	return c.deriveOver(b, id, c.local, m.remote)
}

// hearLeader spreads the leader's failure, so that its group does not wait in vain.
func (c *Comm) hearLeader(leader int, own error) error {
	failure := []errs.Class{errs.ClassOf(own)}
	if err := cmp.Or(own, c.team.Bcast(rawBuffer(failure), leader)); err != nil || failure[0] == errs.Success {
		return err
	}
	return errs.New(failure[0], "the call failed at the root or local leader, rank %d of the local group: "+
		"check the arguments that name the other side there", leader)
}

// meetLeader returns the remote group, and a context id that is new within a job.
func (c *Comm) meetLeader(talk parley) (introduction, []ch3.Member, error) {
	ours, heard := introduction{meetingVersion, c.proc.mintContext(), c.Size()}, make([]introduction, 1)
	if err := trade(talk, []introduction{ours}, heard); err != nil {
		return introduction{}, nil, err
	}
	theirs := heard[0]
	stranger := errs.New(errs.Other, "the other side is not this version of gompi, or is in another call")
	if theirs.version != meetingVersion || theirs.size < 1 || theirs.size > pmi.MaxRanks {
		return introduction{}, nil, stranger
	}
	members := make([]ch3.Member, theirs.size)
	err := trade(talk, c.proc.membersOf(c.local), members)
	if err == nil && !c.proc.plausible(members) {
		err = stranger
	}
	theirs.id = deriveContext(0, forPair, min(ours.id, theirs.id), max(ours.id, theirs.id))
	return theirs, members, err
}

func (c *Comm) checkRemoteLeader(peers *group.Group, remoteLeader int) error {
	if remoteLeader < 0 || remoteLeader >= peers.Size() {
		return errs.Invalid(errs.Rank, "remote_leader", remoteLeader, "must be from 0 to %d", peers.Size()-1)
	}
	if c.local.Contains(peers.Proc(remoteLeader)) {
		return errs.Invalid(errs.Rank, "remote_leader", remoteLeader,
			"that process is in the local group, but the two groups must be disjoint")
	}
	return nil
}

// parleyWith talks to a rank of ctx.
func (p *Process) parleyWith(ctx *ch3.Context, rank, tag int) parley {
	return func(out, in []byte) error {
		send := p.dev.Isend(ctx, rawBuffer(out), rank, tag, ch3.Standard)
		received := p.dev.Recv(ctx, rawBuffer(in), rank, tag)
		sent := p.dev.Wait(send)
		runtime.KeepAlive(out)
		return cmp.Or(received.Err, sent.Err)
	}
}

// IntercommMerge is MPI_Intercomm_merge. If both groups pass the same high,
// the one whose first process is lower in MPI_COMM_WORLD comes first. Between
// jobs the order is arbitrary.
func (c *Comm) IntercommMerge(high bool) (*Comm, error) {
	if err := c.requireInter("intercomm"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Intercomm_merge")
	id := c.nextChild(0)
	var own choice
	if high {
		own.key = 1
	}
	local, remote, err := gatherFromBoth(c, own)
	if err != nil {
		return nil, err
	}
	if !unanimous(local) || !unanimous(remote) {
		return nil, errs.New(errs.Arg, "argument high differs within a group: all its processes must pass the same value")
	}
	first, second := c.local, c.remote
	if cmp.Or(cmp.Compare(own.key, remote[0].key), c.proc.memberOf(first.Proc(0)).Compare(c.proc.memberOf(second.Proc(0)))) > 0 {
		first, second = second, first
	}
	return c.derive(id, first.Union(second), nil)
}

func unanimous(choices []choice) bool {
	for _, c := range choices {
		if c != choices[0] {
			return false
		}
	}
	return true
}

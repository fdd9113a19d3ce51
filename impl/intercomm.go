package impl

import (
	"cmp"
	"runtime"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
)

// introduction is what the leaders tell each other, and then their own groups,
// ahead of the list of processes.
type introduction struct {
	id      uint64
	size    int
	failure errs.Class // of the leader, so that its group does not wait in vain
}

// IntercommCreate is MPI_Intercomm_create, with c as the local communicator.
// peer, remoteLeader and tag matter only at the local leader; elsewhere peer
// may be nil.
func (c *Comm) IntercommCreate(localLeader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	if err := c.requireIntra("local_comm"); err != nil {
		return nil, err
	}
	return c.join(localLeader, func() (introduction, []group.Proc, error) {
		if peer == nil {
			return introduction{}, nil, errs.New(errs.Comm, "argument peer_comm is not a communicator: the local leader must pass a valid one")
		}
		if err := cmp.Or(c.checkRemoteLeader(peer.ctx.Peers, remoteLeader), checkCreationTag(tag)); err != nil {
			return introduction{}, nil, err
		}
		return c.meetLeader(peer.sideContext(forIntercommCreate), remoteLeader, tag)
	})
}

// join makes an intercommunicator of c's group and the one that the local
// leader learns of from meet. If that is empty, it returns nil.
func (c *Comm) join(localLeader int, meet func() (introduction, []group.Proc, error)) (*Comm, error) {
	if localLeader < 0 || localLeader >= c.Size() {
		return nil, errs.Invalid(errs.Rank, "local_leader", localLeader, "must be from 0 to %d", c.Size()-1)
	}
	news := make([]introduction, 1)
	var procs []group.Proc
	var leaderErr error
	if c.Rank() == localLeader {
		news[0], procs, leaderErr = meet()
		news[0].failure = errs.ClassOf(leaderErr)
	}
	if err := cmp.Or(leaderErr, c.team.Bcast(rawBuffer(news), localLeader)); err != nil {
		return nil, err
	}
	if news[0].failure != errs.Success {
		return nil, errs.New(news[0].failure, "the call failed at the local leader, rank %d of the local group: "+
			"check the arguments that name the remote leader there", localLeader)
	}
	if news[0].size == 0 {
		return nil, nil
	}
	if procs == nil {
		procs = make([]group.Proc, news[0].size)
	}
	if err := c.team.Bcast(rawBuffer(procs), localLeader); err != nil {
		return nil, err
	}
	remote := group.Of(procs)
	if c.local.Intersection(remote).Size() > 0 {
		return nil, errs.New(errs.Comm, "the local and the remote group share a process: they must be disjoint")
	}
	return c.derive(news[0].id, c.local, remote)
}

// meetLeader returns the new context id and the remote group.
func (c *Comm) meetLeader(ctx *ch3.Context, remoteLeader, tag int) (introduction, []group.Proc, error) {
	dev := c.proc.dev
	ours := introduction{id: c.proc.mintContext(), size: c.Size()}
	heard, err := swapWith(dev, ctx, remoteLeader, tag, []introduction{ours}, 1)
	if err != nil {
		return introduction{}, nil, err
	}
	theirs := heard[0]
	procs, err := swapWith(dev, ctx, remoteLeader, tag, c.local.Procs(), theirs.size)
	id := deriveContext(0, forPair, min(ours.id, theirs.id), max(ours.id, theirs.id))
	return introduction{id: id, size: theirs.size}, procs, err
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

// swapWith sends out to rank and receives count values from it.
func swapWith[T any](dev *ch3.Device, ctx *ch3.Context, rank, tag int, out []T, count int) ([]T, error) {
	in := make([]T, count)
	send := dev.Isend(ctx, rawBuffer(out), rank, tag, ch3.Standard)
	received := dev.Recv(ctx, rawBuffer(in), rank, tag)
	sent := dev.Wait(send)
	runtime.KeepAlive(out)
	return in, cmp.Or(received.Err, sent.Err)
}

// IntercommMerge is MPI_Intercomm_merge. If both groups pass the same high,
// the one whose first process is lower in MPI_COMM_WORLD comes first.
func (c *Comm) IntercommMerge(high bool) (*Comm, error) {
	if err := c.requireInter("intercomm"); err != nil {
		return nil, err
	}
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
	if cmp.Or(cmp.Compare(own.key, remote[0].key), cmp.Compare(first.Proc(0), second.Proc(0))) > 0 {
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

package impl

import (
	"cmp"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// MaxStringtag is the room for a string tag with C's terminator.
const MaxStringtag = 256

// Origin is what a communicator without a parent starts from.
type Origin struct {
	Session    *Session // of the group; nil in the World Model
	Stringtag  string
	MaxTag     int // the limit on its length, if not MaxStringtag
	Info       *Info
	Errhandler *Errhandler
}

func (o Origin) check() error {
	switch {
	case len(o.Stringtag) > cmp.Or(o.MaxTag, MaxStringtag):
		return errs.New(errs.Arg, "argument stringtag has %d characters: the limit is %d", len(o.Stringtag), cmp.Or(o.MaxTag, MaxStringtag))
	case o.Session != nil && o.Session.finalizing:
		return errs.New(errs.Group, "the group is from a session that has been finalized: get one from a live session")
	}
	return o.Errhandler.checkObject(CommObject)
}

// checkWithinJob refuses what only a parent communicator could reach.
func (p *Process) checkWithinJob(g *group.Group) error {
	if !p.withinJob(g) {
		return errs.New(errs.Group, "the group has a process of another job: "+
			"use MPI_Comm_create_group or MPI_Intercomm_create with a communicator that holds it")
	}
	return nil
}

// CommCreateFromGroup is MPI_Comm_create_from_group.
func (p *Process) CommCreateFromGroup(g *group.Group, o Origin) (*Comm, error) {
	if err := cmp.Or(o.check(), p.checkWithinJob(g)); err != nil || g.Size() == 0 {
		return nil, err
	}
	rank := p.GroupRank(g)
	if rank == request.Undefined {
		return nil, errs.New(errs.Group, "this process is not in the group: only its members may make the call, "+
			"and the others may pass MPI_GROUP_EMPTY")
	}
	var members uint64
	for i := range g.Size() {
		members = mix(members, uint64(g.Proc(i)))
	}
	ctx := &ch3.Context{ID: deriveContext(0, forFromGroup, hashText(o.Stringtag), members), Rank: rank, Peers: g}
	id, err := p.spreadContext(ctx, g, g, 0)
	if err != nil {
		return nil, err
	}
	c, err := p.newComm(id, g, nil, o.Errhandler)
	if err != nil {
		return nil, err
	}
	c.handlerChosen = true
	if c.session = o.Session; c.session != nil {
		c.session.hasComms = true
	}
	c.SetInfo(o.Info)
	return c, nil
}

// IntercommCreateFromGroups is MPI_Intercomm_create_from_groups. remote and
// remoteLeader matter only at the local leader; elsewhere remote may be nil.
func (p *Process) IntercommCreateFromGroups(local *group.Group, localLeader int, remote *group.Group, remoteLeader int,
	o Origin,
) (*Comm, error) {
	if local.Size() == 0 {
		return nil, o.check()
	}
	half, err := p.CommCreateFromGroup(local, o)
	if err != nil {
		return nil, err
	}
	defer half.discard()
	c, err := half.join(localLeader, func() (parley, error) {
		switch {
		case remote == nil:
			return nil, errs.New(errs.Group, "argument remote_group is not a group: the local leader must pass a valid one")
		case remote.Size() == 0:
			return nil, nil
		}
		if err := cmp.Or(half.checkRemoteLeader(remote, remoteLeader), p.checkWithinJob(remote)); err != nil {
			return nil, err
		}
		everyone := group.Range(0, p.job.Size)
		ctx := &ch3.Context{ID: deriveContext(0, forFromGroups, hashText(o.Stringtag), 0), Rank: p.job.Rank, Peers: everyone}
		return p.parleyWith(ctx, int(remote.Proc(remoteLeader)), 0), nil
	})
	if c != nil {
		c.SetInfo(o.Info)
	}
	return c, err
}

// Disconnect is MPI_Comm_disconnect.
func (c *Comm) Disconnect() error {
	if err := c.checkFreeable(); err != nil {
		return err
	}
	c.checkKind("MPI_Comm_disconnect")
	err := c.cancelUnmatched()
	c.proc.settle("MPI_Comm_disconnect", func(other *Comm) bool { return other == c })
	if err = cmp.Or(err, c.team.Barrier()); c.bridge != nil {
		c.disconnected, c.bridge.parted = true, true
		c.disablePersistent()
	}
	c.spawned.release()
	return cmp.Or(err, c.Free())
}

// cancelUnmatched ends the receives for which no rank has sent anything. A rank
// that has some gets an empty message from each peer, behind all its others.
func (c *Comm) cancelUnmatched() error {
	dev, side, nothing := c.proc.dev, c.sideContext(forDisconnect), datatype.Bytes(0, 0)
	waiting := dev.Unmatched(c.ctx.ID) != nil
	peersWaiting, remote, err := gatherFromBoth(c, waiting)
	if err != nil {
		dev.Break(ch3.Break{Context: side.ID, From: request.AnyTag}) // others may wait for the empty message
		return err
	}
	if c.remote != nil {
		peersWaiting = remote
	}
	for rank, waits := range peersWaiting {
		if waits {
			err = cmp.Or(err, dev.Send(side, nothing, rank, 0, ch3.Standard))
		}
	}
	if !waiting {
		return err
	}
	for rank := range peersWaiting {
		err = cmp.Or(err, dev.Recv(side, nothing, rank, 0).Err)
	}
	for _, id := range dev.Unmatched(c.ctx.ID) {
		dev.Cancel(id)
	}
	return err
}

package impl

import (
	"cmp"
	"strings"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/protocol"
	"gompi/impl/request"
)

// Comm is a communicator. A nil *Comm that a constructor returns without an
// error is MPI_COMM_NULL.
type Comm struct {
	Handle int32 // for the binding's use

	builtin bool
	freeing bool // its attributes are being deleted
	freed   bool
	// disconnected says that its requests need no other process any more.
	disconnected bool
	hints        hints
	// handlerChosen says that the program set the error handler, here or on an ancestor.
	handlerChosen bool

	proc     *Process
	session  *Session // nil in the World Model
	ctx      ch3.Context
	p2p      commP2P
	failures commFailures
	team     *coll.Team
	local    *group.Group
	remote   *group.Group // nil in an intracommunicator
	bridge   *bridge      // nil within one job; else ctx.Peers holds its peers, which are not the Procs of the groups

	children   uint64 // collective creations so far
	name       string
	errhandler *Errhandler
	attrs      attributes
	cart       *cartesian
	graph      *graph
	window     *Win        // whose traffic it carries
	spawned    *spawnedJob // at the root of the spawn that made it
}

// newComm makes a communicator within the job. The process must be a member of local.
func (p *Process) newComm(id uint64, local, remote *group.Group, handler *Errhandler) (*Comm, error) {
	if !p.withinJob(local, remote) {
		return nil, errs.New(errs.Comm, "this call cannot take a communicator with processes of several jobs")
	}
	return p.newCommOver(nil, id, local, remote, handler)
}

// newCommOver takes the bridge that reaches the processes of other jobs, if there are any.
func (p *Process) newCommOver(b *bridge, id uint64, local, remote *group.Group, handler *Errhandler) (*Comm, error) {
	c := &Comm{proc: p, local: local, remote: remote, errhandler: handler, bridge: b}
	near, far := p.peersOver(b, local), p.peersOver(b, remote)
	c.ctx = ch3.Context{ID: id, Rank: local.Rank(p.me()), Peers: cmp.Or(far, near), SpansJobs: b != nil}
	if err := p.contexts.add(c); err != nil {
		return nil, err
	}
	c.team = coll.NewTeam(p.dev, p.settings, &p.placements, id, c.ctx.Rank, near, far)
	if b != nil {
		c.team.SpanJobs(p.others.defaults)
		b.users++
		b.Vital = true
	}
	handler.Retain()
	c.catchUp()
	p.protocols.CommMade(c.forProtocols())
	return c, nil
}

func (c *Comm) forProtocols() protocol.Comm {
	return protocol.Comm{Context: c.ctx.ID, Local: c.local, Remote: c.remote}
}

// derive makes a communicator that inherits c's error handler, or returns nil
// if the process is not in local. Its processes must all be in c.
func (c *Comm) derive(id uint64, local, remote *group.Group) (*Comm, error) {
	return c.deriveOver(c.bridgeFor(local, remote), id, local, remote)
}

// bridgeFor returns c's bridge if some of its processes need it, or nil.
func (c *Comm) bridgeFor(local, remote *group.Group) *bridge {
	if c.bridge == nil || c.proc.withinJob(local, remote) {
		return nil
	}
	return c.bridge
}

func (c *Comm) deriveOver(b *bridge, id uint64, local, remote *group.Group) (*Comm, error) {
	if err := c.checkNotRevoked(); err != nil {
		return nil, err
	}
	return c.bequeath(b, id, local, remote)
}

// bequeath is deriveOver for a communicator that may be revoked.
func (c *Comm) bequeath(b *bridge, id uint64, local, remote *group.Group) (*Comm, error) {
	if !local.Contains(c.proc.me()) {
		return nil, nil
	}
	child, err := c.proc.newCommOver(b, id, local, remote, c.errhandler)
	if err == nil {
		child.session, child.handlerChosen = c.session, c.handlerChosen
	}
	return child, err
}

// Session returns the session that c derives from, or nil in the World Model.
func (c *Comm) Session() *Session { return c.session }

// Size is MPI_Comm_size.
func (c *Comm) Size() int { return c.local.Size() }

// Rank is MPI_Comm_rank.
func (c *Comm) Rank() int { return c.ctx.Rank }

// Group is MPI_Comm_group.
func (c *Comm) Group() *group.Group { return c.local }

// TestInter is MPI_Comm_test_inter.
func (c *Comm) TestInter() bool { return c.remote != nil }

// RemoteSize is MPI_Comm_remote_size.
func (c *Comm) RemoteSize() (int, error) {
	if err := c.requireInter("comm"); err != nil {
		return 0, err
	}
	return c.remote.Size(), nil
}

// RemoteGroup is MPI_Comm_remote_group.
func (c *Comm) RemoteGroup() (*group.Group, error) { return c.remote, c.requireInter("comm") }

// Compare is MPI_Comm_compare.
func (c *Comm) Compare(other *Comm) group.Relation {
	switch {
	case c == other:
		return group.Ident
	case c.TestInter() != other.TestInter():
		return group.Unequal
	}
	relation := max(group.Congruent, c.local.Compare(other.local))
	if c.remote != nil {
		relation = max(relation, c.remote.Compare(other.remote))
	}
	return relation
}

// Free is MPI_Comm_free. Pending requests still complete. If a delete callback
// fails, the communicator stays valid.
func (c *Comm) Free() error {
	if err := c.checkFreeable(); err != nil {
		return err
	}
	c.freeing = true
	err := c.attrs.deleteAll(c.proc, c)
	c.freeing = false
	if err != nil {
		return err
	}
	c.Buffering().giveUp()
	c.discard()
	return cmp.Or(c.checkAllReceived(), c.closeIdleBridges())
}

// checkAllReceived reports a message that no request can receive any more, as
// MPICH does. It is no reason to end a job, so a fatal handler is not told.
func (c *Comm) checkAllReceived() error {
	dev, kind := c.proc.dev, c.proc.Answerable(c).errhandler.Kind
	if kind == ErrorsAreFatal || kind == ErrorsAbort || dev.Engine().Unexpected.Len() == 0 || c.Troubled() {
		return nil
	}
	message, found := dev.Peek(&c.ctx, request.AnySource, request.AnyTag)
	if !found || c.hasRequests() {
		return nil
	}
	return errs.New(errs.Other, "the communicator is freed, but a message from rank %d with tag %d was never received",
		message.Source, message.Tag)
}

func (c *Comm) checkFreeable() error {
	switch {
	case c.builtin:
		return errs.New(errs.Comm, "argument comm is MPI_COMM_WORLD or MPI_COMM_SELF, which cannot be freed")
	case c.freeing || c.freed:
		return errs.New(errs.Comm, "argument comm has been freed already")
	}
	return nil
}

func (c *Comm) discard() {
	if c.freed = true; c.bridge != nil {
		c.bridge.users--
		c.bridge.Vital = c.bridge.Vital && c.bridge.users > 0
	}
	c.proc.protocols.CommFreed(c.forProtocols())
	c.proc.retire(c)
}

// Freed reports whether Free has succeeded, so that Handle is out of date.
func (c *Comm) Freed() bool { return c.freed }

// MaxObjectName is the room for an object's name with C's terminator.
const MaxObjectName = 128

// SetName is MPI_Comm_set_name.
func (c *Comm) SetName(name string) { c.name = objectName(name) }

// GetName is MPI_Comm_get_name.
func (c *Comm) GetName() string { return c.name }

// objectName cuts a name to size and drops trailing spaces, which do not count.
func objectName(name string) string {
	return strings.Clone(strings.TrimRight(truncate(name, MaxObjectName-1), " "))
}

func (c *Comm) requireIntra(argument string) error {
	if c.remote != nil {
		return errs.New(errs.Comm, "argument %s is an intercommunicator: this call needs an intracommunicator, "+
			"such as MPI_Intercomm_merge makes", argument)
	}
	return nil
}

func (c *Comm) requireInter(argument string) error {
	if c.remote == nil {
		return errs.New(errs.Comm, "argument %s is an intracommunicator: this call needs an intercommunicator", argument)
	}
	return nil
}

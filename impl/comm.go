package impl

import (
	"strings"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// Comm is a communicator. A nil *Comm that a constructor returns without an
// error is MPI_COMM_NULL.
type Comm struct {
	Handle int32 // for the binding's use

	builtin bool
	freeing bool // its attributes are being deleted
	freed   bool
	hints   hints
	// handlerChosen says that the program set the error handler, here or on an ancestor.
	handlerChosen bool

	proc    *Process
	session *Session // nil in the World Model
	ctx     ch3.Context
	p2p     commP2P
	team    *coll.Team
	local   *group.Group
	remote  *group.Group // nil in an intracommunicator

	children   uint64 // collective creations so far
	name       string
	errhandler *Errhandler
	attrs      attributes
	cart       *cartesian
	graph      *graph
}

// newComm makes a communicator. The process must be a member of local.
func (p *Process) newComm(id uint64, local, remote *group.Group, handler *Errhandler) (*Comm, error) {
	c := &Comm{proc: p, local: local, remote: remote, errhandler: handler}
	c.ctx = ch3.Context{ID: id, Rank: local.Rank(p.me()), Peers: local}
	if remote != nil {
		c.ctx.Peers = remote
	}
	if err := p.contexts.add(c); err != nil {
		return nil, err
	}
	c.team = coll.NewTeam(p.dev, p.settings, id, c.ctx.Rank, local, remote)
	handler.Retain()
	return c, nil
}

// derive makes a communicator that inherits c's error handler, or returns nil
// if the process is not in local.
func (c *Comm) derive(id uint64, local, remote *group.Group) (*Comm, error) {
	if !local.Contains(c.proc.me()) {
		return nil, nil
	}
	child, err := c.proc.newComm(id, local, remote, c.errhandler)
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
	return c.checkAllReceived()
}

// checkAllReceived reports a message that no request can receive any more, as
// MPICH does. It is no reason to end a job, so a fatal handler is not told.
func (c *Comm) checkAllReceived() error {
	dev, kind := c.proc.dev, c.proc.Answerable(c).errhandler.Kind
	if kind == ErrorsAreFatal || kind == ErrorsAbort || dev.Engine().Unexpected.Len() == 0 {
		return nil
	}
	message, found := dev.Peek(&c.ctx, request.AnySource, request.AnyTag)
	if !found || dev.ContextsInUse()[c.ctx.ID] {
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
	c.freed = true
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

package impl

import (
	"cmp"
	"math/bits"
	"slices"
	"unsafe"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Dup is MPI_Comm_dup. It sends no messages.
func (c *Comm) Dup() (*Comm, error) {
	c.checkKind("MPI_Comm_dup")
	return c.dup()
}

func (c *Comm) dup() (*Comm, error) {
	dup, err := c.derive(c.nextChild(0), c.local, c.remote)
	if err != nil {
		return nil, err
	}
	dup.cart, dup.graph = c.cart, c.graph
	if dup.attrs, err = c.attrs.copyAll(c.proc, c); err != nil {
		dup.discard()
		return nil, err
	}
	return dup, nil
}

// choice is what one process passes to MPI_Comm_split.
type choice struct{ color, key int }

// Split is MPI_Comm_split. As in MPICH, a negative color other than
// request.Undefined is a color like any other.
func (c *Comm) Split(color, key int) (*Comm, error) {
	c.checkKind("MPI_Comm_split")
	return c.split(color, key)
}

func (c *Comm) split(color, key int) (*Comm, error) {
	local, remote, err := gatherFromBoth(c, choice{color, key})
	if err != nil {
		c.nextChild(color) // it may have succeeded on other ranks
		return nil, err
	}
	return c.splitBy(color, local, remote)
}

// splitBy makes the communicator of a color from the choices of both groups.
func (c *Comm) splitBy(color int, local, remote []choice) (*Comm, error) {
	id := c.nextChild(color)
	if color == request.Undefined {
		return nil, nil
	}
	var peers *group.Group
	if c.remote != nil {
		if peers = chosen(c.remote, remote, color); peers.Size() == 0 {
			return nil, nil
		}
	}
	return c.derive(id, chosen(c.local, local, color), peers)
}

// gatherFromBoth returns the values, which hold no pointers, of both groups by rank.
func gatherFromBoth[T any](c *Comm, own T) (local, remote []T, err error) {
	team := c.team
	if c.remote != nil {
		if remote, err = allgatherValue(team, own, c.remote.Size()); err != nil {
			return nil, nil, err
		}
		team = team.Local()
	}
	local, err = allgatherValue(team, own, c.local.Size())
	return local, remote, err
}

func allgatherValue[T any](team *coll.Team, own T, size int) ([]T, error) {
	all := make([]T, size+1)
	all[size] = own
	err := team.Allgather(rawBuffer(all[size:]), rawBuffer(all[:1]))
	return all[:size], err
}

// chosen returns the members of g with the given color, by key and then by rank.
func chosen(g *group.Group, choices []choice, color int) *group.Group {
	var ranks []int
	for rank, c := range choices {
		if c.color == color {
			ranks = append(ranks, rank)
		}
	}
	slices.SortFunc(ranks, func(a, b int) int {
		return cmp.Or(cmp.Compare(choices[a].key, choices[b].key), cmp.Compare(a, b))
	})
	procs := make([]group.Proc, len(ranks))
	for i, rank := range ranks {
		procs[i] = g.Proc(rank)
	}
	return group.Of(procs)
}

// Create is MPI_Comm_create. On an intracommunicator it sends no messages, and
// processes may pass different groups if those are disjoint.
func (c *Comm) Create(g *group.Group) (*Comm, error) {
	c.checkKind("MPI_Comm_create")
	invalid := c.checkSubgroup(g)
	rank := c.proc.GroupRank(g)
	color := request.Undefined
	if invalid == nil && rank != request.Undefined {
		color = 0
	}
	// A process with a bad group still does its part, to stay in step with the others.
	if c.remote != nil {
		created, err := c.split(color, rank)
		return created, cmp.Or(invalid, err)
	}
	if revoked := c.checkNotRevoked(); color == request.Undefined || revoked != nil {
		c.nextChild(color)
		return nil, cmp.Or(invalid, revoked)
	}
	return c.derive(c.nextChild(c.local.Rank(g.Proc(0))), g, nil)
}

// CreateGroup is MPI_Comm_create_group. Only the members of g take part.
func (c *Comm) CreateGroup(g *group.Group, tag int) (*Comm, error) {
	if err := cmp.Or(c.requireIntra("comm"), checkCreationTag(tag), c.checkSubgroup(g)); err != nil {
		return nil, err
	}
	if !g.Contains(c.proc.me()) {
		return nil, nil
	}
	id, err := c.proc.spreadContext(c.sideContext(forCreateGroup), c.local, g, tag)
	if err != nil {
		return nil, err
	}
	return c.derive(id, g, nil)
}

// spreadContext returns a new id on every member of g, a subset of all, whose
// ranks ctx uses. The first mints it, and the rest get it down a binomial tree.
// Zero stands for an id that a death has kept from coming.
func (p *Process) spreadContext(ctx *ch3.Context, all, g *group.Group, tag int) (_ uint64, err error) {
	rank, id := p.GroupRank(g), make([]uint64, 1)
	if rank == 0 {
		id[0] = p.mintFor(ctx)
	} else {
		parent := rank - 1<<(bits.Len(uint(rank))-1)
		if err = p.dev.Recv(ctx, rawBuffer(id), all.Rank(g.Proc(parent)), tag).Err; err != nil {
			id[0] = 0
		} else if id[0] == 0 {
			err = errs.New(errs.ProcFailed, "a member of the group has died: leave out those that MPIX_Comm_get_failed names")
		}
	}
	for step := 1 << bits.Len(uint(rank)); rank+step < g.Size(); step *= 2 {
		err = cmp.Or(err, p.dev.Send(ctx, rawBuffer(id), all.Rank(g.Proc(rank+step)), tag, ch3.Standard))
	}
	return id[0], err
}

// sideContext has c's ranks, but none of the user's receives can match in it.
func (c *Comm) sideContext(why purpose) *ch3.Context {
	return &ch3.Context{ID: deriveContext(c.ctx.ID, why, 0, 0), Rank: c.ctx.Rank, Peers: c.ctx.Peers, SpansJobs: c.ctx.SpansJobs}
}

func (c *Comm) checkSubgroup(g *group.Group) error {
	if !g.SubsetOf(c.local) {
		return errs.New(errs.Group, "argument group has a process that is not in the communicator: "+
			"it must be a subset of the group of comm")
	}
	return nil
}

func checkCreationTag(tag int) error {
	if tag < 0 || tag > request.MaxTag {
		return errs.Invalid(errs.Tag, "tag", tag, "must be from 0 to %d", request.MaxTag)
	}
	return nil
}

// rawBuffer describes the bytes of values, which hold no pointers and no padding. The caller
// keeps values alive while the buffer is in use.
func rawBuffer[T any](values []T) datatype.Buffer {
	var one T
	return datatype.Bytes(mem.AddrOf(values), len(values)*int(unsafe.Sizeof(one)))
}

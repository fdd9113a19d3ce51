package impl_test

import (
	"slices"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

// onIntercomm joins the odd ranks of seven, as side 1, to the even ones in
// reverse, as side 0. Each side's leader is its rank 1.
func onIntercomm(t *testing.T, body func(p *impl.Process, inter *impl.Comm, side int, sides [2][]group.Proc)) {
	sides := [2][]group.Proc{{6, 4, 2, 0}, {1, 3, 5}}
	mpitest.Run(t, 7, mpitest.Options{Delays: true}, func(p *impl.Process) {
		defer watchForStrayMessages(t, p, p.World())()
		side := p.World().Rank() % 2
		local := succeeded(p.World().Create(group.Of(sides[side])))
		var peer *impl.Comm
		if local.Rank() == 1 {
			peer = p.World()
		}
		body(p, succeeded(local.IntercommCreate(1, peer, int(sides[1-side][1]), 7)), side, sides)
	})
}

func TestIntercommCreateAndDup(t *testing.T) {
	onIntercomm(t, func(p *impl.Process, inter *impl.Comm, side int, sides [2][]group.Proc) {
		dup := succeeded(inter.Dup())
		wantMembers(t, p, inter, sides[side], sides[1-side])
		wantMembers(t, p, dup, sides[side], sides[1-side])
		wantSame(t, "RemoteSize", succeeded(dup.RemoteSize()), len(sides[1-side]))
		wantSame(t, "Compare", inter.Compare(dup), group.Congruent)
		mpitest.WantClass(t, failureOf(inter.CreateGroup(inter.Group(), 0)), errs.Comm)
		mpitest.WantClass(t, failureOf(inter.CartCreate(nil, nil, false)), errs.Comm)
	})
}

func TestIntercommMerge(t *testing.T) {
	onIntercomm(t, func(p *impl.Process, inter *impl.Comm, side int, sides [2][]group.Proc) {
		wantMembers(t, p, succeeded(inter.IntercommMerge(side == 1)), slices.Concat(sides[0], sides[1]), nil)
		wantMembers(t, p, succeeded(inter.IntercommMerge(side == 0)), slices.Concat(sides[1], sides[0]), nil)
		wantMembers(t, p, succeeded(inter.IntercommMerge(true)), slices.Concat(sides[1], sides[0]), nil)
		mpitest.WantClass(t, failureOf(inter.IntercommMerge(p.World().Rank() == 2)), errs.Arg)
	})
}

func TestIntercommSplit(t *testing.T) {
	colors := []int{1, 1, 1, request.Undefined, 2, 1, 1} // color 2 is on one side only
	want := [2][]group.Proc{{6, 2, 0}, {5, 1}}
	onIntercomm(t, func(p *impl.Process, inter *impl.Comm, side int, _ [2][]group.Proc) {
		rank := p.World().Rank()
		c := succeeded(inter.Split(colors[rank], -rank))
		if colors[rank] != 1 {
			wantSame(t, "the communicator", c, nil)
			return
		}
		wantMembers(t, p, c, want[side], want[1-side])
	})
}

func TestIntercommCreateFromSubgroups(t *testing.T) {
	want := [2][]group.Proc{{0, 4}, {3}}
	onIntercomm(t, func(p *impl.Process, inter *impl.Comm, side int, _ [2][]group.Proc) {
		g := group.Of(want[side])
		if c := succeeded(inter.Create(g)); p.GroupRank(g) == request.Undefined {
			wantSame(t, "the communicator", c, nil)
		} else {
			wantMembers(t, p, c, want[side], want[1-side])
		}
		wantSame(t, "the communicator with an empty side", succeeded(inter.Create(g.Prefix(side))), nil)
	})
}

func TestIntercommCreateFailsOnEveryRank(t *testing.T) {
	mpitest.Run(t, 4, mpitest.Options{}, func(p *impl.Process) {
		world := p.World()
		half := succeeded(world.Split(world.Rank()/2, 0))
		other := 2 - world.Rank()/2*2
		mpitest.WantClass(t, failureOf(half.IntercommCreate(2, world, other, 0)), errs.Rank)
		mpitest.WantClass(t, failureOf(half.IntercommCreate(0, world, 4, 0)), errs.Rank)
		mpitest.WantClass(t, failureOf(half.IntercommCreate(0, nil, other, 0)), errs.Comm)
		mpitest.WantClass(t, failureOf(half.IntercommCreate(0, world, other, -5)), errs.Tag)
		mpitest.WantClass(t, failureOf(world.IntercommCreate(0, world, 1, 0)), errs.Rank)
		mpitest.WantClass(t, failureOf(world.IntercommMerge(false)), errs.Comm)
		mpitest.WantClass(t, failureOf(world.RemoteSize()), errs.Comm)
	})
}

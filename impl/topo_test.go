package impl_test

import (
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

func TestCartesianGrid(t *testing.T) {
	const null = request.ProcNull
	dims, periods := []int{2, 3}, []bool{false, true}
	mpitest.Run(t, 7, mpitest.Options{}, func(p *impl.Process) {
		rank := p.World().Rank()
		grid := succeeded(p.World().CartCreate(dims, periods, true))
		if rank == 6 {
			wantSame(t, "the communicator", grid, nil)
			wantSame(t, "CartMap", succeeded(p.World().CartMap(dims, periods)), request.Undefined)
			return
		}
		grid = succeeded(grid.Dup())
		wantSame(t, "TopoTest", grid.TopoTest(), impl.CartTopology)
		row, column := rank/3, rank%3
		all := func(results ...any) []any { return results }
		wantSame(t, "CartGet", all(grid.CartGet(5)), all(dims, periods, []int{row, column}, nil))
		wantSame(t, "CartCoords", succeeded(grid.CartCoords(5, 2)), []int{1, 2})
		wantSame(t, "CartRank", succeeded(grid.CartRank([]int{1, -7})), 5)
		wantSame(t, "the shift along a row", all(grid.CartShift(1, -4)), all(row*3+(column+1)%3, row*3+(column+2)%3, nil))
		wantSame(t, "the shift down", all(grid.CartShift(0, 1)), [][]any{{null, rank + 3, nil}, {rank - 3, null, nil}}[row])

		mpitest.WantClass(t, failureOf(grid.CartRank([]int{2, 0})), errs.Arg)
		mpitest.WantClass(t, failureOf(grid.CartCoords(6, 2)), errs.Rank)
		mpitest.WantClass(t, failureOf(grid.CartCoords(0, 1)), errs.Arg)
		_, _, err := grid.CartShift(2, 1)
		mpitest.WantClass(t, err, errs.Arg)
		wantSame(t, "TopoTest after Split", succeeded(grid.Split(0, 0)).TopoTest(), impl.NoTopology)
	})
}

func TestCartSub(t *testing.T) {
	mpitest.Run(t, 12, mpitest.Options{}, func(p *impl.Process) {
		reversed := succeeded(p.World().Split(0, -p.World().Rank()))
		grid := succeeded(reversed.CartCreate([]int{2, 3, 2}, []bool{true, false, false}, false))
		sub := succeeded(grid.CartSub([]bool{true, false, true}))
		corner := group.Proc(11 - grid.Rank()/2%3*2)
		wantMembers(t, p, sub, []group.Proc{corner, corner - 1, corner - 6, corner - 7}, nil)
		dims, periods, coords, err := sub.CartGet(2)
		wantSame(t, "CartGet", []any{dims, periods, coords, err},
			[]any{[]int{2, 2}, []bool{true, false}, []int{grid.Rank() / 6, grid.Rank() % 2}, nil})
		point := succeeded(grid.CartSub(make([]bool, 3)))
		wantSame(t, "having a grid without dimensions", point != nil, grid.Rank() == 0)
	})
}

func TestDegenerateGrids(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		world, periods := p.World(), make([]bool, 4)
		mpitest.WantClass(t, failureOf(world.CartCreate([]int{3}, periods, false)), errs.Arg)
		mpitest.WantClass(t, failureOf(world.CartCreate([]int{1 << 16, 1 << 16, 1 << 16, 1 << 16}, periods, false)), errs.Arg)
		mpitest.WantClass(t, failureOf(world.CartCreate([]int{-1, -1}, periods, false)), errs.Dims)
		mpitest.WantClass(t, failureOf(world.CartdimGet()), errs.Topology)
		wantSame(t, "an empty grid", succeeded(world.CartCreate([]int{2, 0}, periods, false)), nil)
		point := succeeded(world.CartCreate(nil, nil, false))
		if world.Rank() != 0 {
			wantSame(t, "the communicator", point, nil)
			return
		}
		wantSame(t, "CartRank", succeeded(point.CartRank(nil)), 0)
		wantSame(t, "CartdimGet", succeeded(succeeded(point.CartSub(nil)).CartdimGet()), 0)
		_, _, err := point.CartShift(0, 1)
		mpitest.WantClass(t, err, errs.Topology)
	})
}

func TestGraph(t *testing.T) {
	index, edges := []int{3, 3, 4}, []int{2, 2, 0, 0}
	mpitest.Run(t, 4, mpitest.Options{}, func(p *impl.Process) {
		world := p.World()
		mpitest.WantClass(t, failureOf(world.GraphCreate(make([]int, 5), nil, false)), errs.Arg)
		mpitest.WantClass(t, failureOf(world.GraphCreate([]int{2, 1}, edges, false)), errs.Arg)
		mpitest.WantClass(t, failureOf(world.GraphCreate([]int{1}, []int{4}, false)), errs.Arg)
		mpitest.WantClass(t, failureOf(world.GraphNeighborsCount(0)), errs.Topology)
		wantSame(t, "an empty graph", succeeded(world.GraphCreate(nil, nil, false)), nil)
		wantSame(t, "GraphMap", succeeded(world.GraphMap(index, edges)), []int{0, 1, 2, request.Undefined}[world.Rank()])
		c := succeeded(world.GraphCreate(index, edges, false))
		if world.Rank() == 3 {
			wantSame(t, "the communicator", c, nil)
			return
		}
		c = succeeded(c.Dup())
		wantMembers(t, p, c, []group.Proc{0, 1, 2}, nil)
		all := func(results ...any) []any { return results }
		wantSame(t, "TopoTest", c.TopoTest(), impl.GraphTopology)
		wantSame(t, "GraphdimsGet", all(c.GraphdimsGet()), all(3, 4, nil))
		wantSame(t, "GraphGet", all(c.GraphGet(9, 2)), all(index, edges[:2], nil))
		wantSame(t, "GraphNeighbors", succeeded(c.GraphNeighbors(0, 9)), edges[:3])
		wantSame(t, "GraphNeighborsCount", succeeded(c.GraphNeighborsCount(1)), 0)
		mpitest.WantClass(t, failureOf(c.GraphNeighbors(3, 9)), errs.Rank)
	})
}

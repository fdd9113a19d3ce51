package impl

import (
	"fmt"
	"slices"

	"gompi/impl/coll"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// Topology is a kind of virtual topology.
type Topology int

// The results of TopoTest.
const (
	NoTopology        Topology = request.Undefined
	GraphTopology     Topology = 1
	CartTopology      Topology = 2
	DistGraphTopology Topology = 3
)

// TopoTest is MPI_Topo_test.
func (c *Comm) TopoTest() Topology {
	switch {
	case c.cart != nil:
		return CartTopology
	case c.graph != nil && c.graph.distributed:
		return DistGraphTopology
	case c.graph != nil:
		return GraphTopology
	}
	return NoTopology
}

// cartesian is an immutable grid, numbered in row-major order.
type cartesian struct {
	dims      []int
	periods   []bool
	neighbors coll.Neighborhood // this rank's
}

func (t *cartesian) coords(rank int) []int {
	coords := make([]int, len(t.dims))
	for i, extent := range slices.Backward(t.dims) {
		coords[i], rank = rank%extent, rank/extent
	}
	return coords
}

// stride is the distance in ranks between neighbours along a dimension.
func (t *cartesian) stride(dimension int) int {
	stride := 1
	for _, extent := range t.dims[dimension+1:] {
		stride *= extent
	}
	return stride
}

// wrap brings coord into the grid, if it is there or the dimension is periodic.
func (t *cartesian) wrap(dimension, coord int) (int, bool) {
	extent := t.dims[dimension]
	wrapped := (coord%extent + extent) % extent
	return wrapped, wrapped == coord || t.periods[dimension]
}

// CartCreate is MPI_Cart_create. Ranks keep their order, which reorder allows,
// so it sends no messages.
func (c *Comm) CartCreate(dims []int, periods []bool, _ bool) (*Comm, error) {
	if err := c.requireIntra("comm_old"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Cart_create")
	id := c.nextChild(0)
	size, err := c.gridSize(dims, errs.Arg)
	if err != nil {
		return nil, err
	}
	if err := checkPerDimension("periods", len(periods), len(dims)); err != nil {
		return nil, err
	}
	return c.deriveGrid(id, c.local.Prefix(size), &cartesian{dims: slices.Clone(dims), periods: slices.Clone(periods[:len(dims)])})
}

func (c *Comm) deriveGrid(id uint64, members *group.Group, grid *cartesian) (*Comm, error) {
	created, err := c.derive(id, members, nil)
	if created != nil {
		created.cart = grid
		var ranks []int
		for dimension := range grid.dims {
			ranks = append(ranks, created.shifted(dimension, -1), created.shifted(dimension, 1))
		}
		grid.neighbors = coll.Neighborhood{Sources: ranks, Destinations: ranks, Grid: true}
	}
	return created, err
}

// gridSize reports a grid larger than c with the given class, which differs
// from call to call in MPICH.
func (c *Comm) gridSize(dims []int, tooLarge errs.Class) (int, error) {
	size := 1
	for i, extent := range dims {
		if extent < 0 {
			return 0, errs.Invalid(errs.Dims, fmt.Sprintf("dims[%d]", i), extent, "must not be negative")
		}
		size = min(size*min(extent, c.Size()+1), c.Size()+1) // saturates instead of overflowing
	}
	if size > c.Size() {
		return 0, errs.Invalid(tooLarge, "dims", dims, "the grid must fit the communicator's %d processes", c.Size())
	}
	return size, nil
}

// CartMap is MPI_Cart_map.
func (c *Comm) CartMap(dims []int, _ []bool) (int, error) {
	if err := c.requireIntra("comm"); err != nil {
		return 0, err
	}
	size, err := c.gridSize(dims, errs.Dims)
	return c.rankAmongFirst(size), err
}

func (c *Comm) rankAmongFirst(n int) int {
	if c.Rank() >= n {
		return request.Undefined
	}
	return c.Rank()
}

// CartdimGet is MPI_Cartdim_get.
func (c *Comm) CartdimGet() (int, error) {
	if c.cart == nil {
		return 0, errs.New(errs.Topology, "argument comm has no Cartesian topology: use one from MPI_Cart_create")
	}
	return len(c.cart.dims), nil
}

// requireRoom checks that c is a grid whose coordinates fit in maxdims values.
func (c *Comm) requireRoom(maxdims int) error {
	ndims, err := c.CartdimGet()
	if err == nil && maxdims < ndims {
		return errs.Invalid(errs.Arg, "maxdims", maxdims, "must be at least the grid's %d dimensions", ndims)
	}
	return err
}

// requirePerDimension checks that c is a grid and that an array covers it.
func (c *Comm) requirePerDimension(array string, length int) error {
	ndims, err := c.CartdimGet()
	if err != nil {
		return err
	}
	return checkPerDimension(array, length, ndims)
}

func checkPerDimension(array string, length, ndims int) error {
	if length < ndims {
		return errs.New(errs.Arg, "argument %s has %d values: it needs one for each of %d dimensions", array, length, ndims)
	}
	return nil
}

// CartGet is MPI_Cart_get. The caller must not change dims or periods.
func (c *Comm) CartGet(maxdims int) (dims []int, periods []bool, coords []int, err error) {
	if err := c.requireRoom(maxdims); err != nil {
		return nil, nil, nil, err
	}
	return c.cart.dims, c.cart.periods, c.cart.coords(c.Rank()), nil
}

// CartCoords is MPI_Cart_coords.
func (c *Comm) CartCoords(rank, maxdims int) ([]int, error) {
	if err := c.requireRoom(maxdims); err != nil {
		return nil, err
	}
	if err := c.checkMember(rank); err != nil {
		return nil, err
	}
	return c.cart.coords(rank), nil
}

func (c *Comm) checkMember(rank int) error {
	if rank < 0 || rank >= c.Size() {
		return errs.Invalid(errs.Rank, "rank", rank, "must be from 0 to %d", c.Size()-1)
	}
	return nil
}

// CartRank is MPI_Cart_rank.
func (c *Comm) CartRank(coords []int) (int, error) {
	if err := c.requirePerDimension("coords", len(coords)); err != nil {
		return 0, err
	}
	rank := 0
	for i, extent := range c.cart.dims {
		coord, inside := c.cart.wrap(i, coords[i])
		if !inside {
			return 0, errs.Invalid(errs.Arg, fmt.Sprintf("coords[%d]", i), coords[i],
				"must be from 0 to %d, as the dimension is not periodic", extent-1)
		}
		rank = rank*extent + coord
	}
	return rank, nil
}

// CartShift is MPI_Cart_shift.
func (c *Comm) CartShift(direction, disp int) (source, dest int, err error) {
	ndims, err := c.CartdimGet()
	switch {
	case err != nil:
		return 0, 0, err
	case ndims == 0:
		return 0, 0, errs.New(errs.Topology, "argument comm is a grid without dimensions, so it has no direction to shift in")
	case direction < 0 || direction >= ndims:
		return 0, 0, errs.Invalid(errs.Arg, "direction", direction, "must be from 0 to %d", ndims-1)
	}
	return c.shifted(direction, -disp), c.shifted(direction, disp), nil
}

func (c *Comm) shifted(dimension, disp int) int {
	stride := c.cart.stride(dimension)
	from := c.Rank() / stride % c.cart.dims[dimension]
	to, inside := c.cart.wrap(dimension, from+disp)
	if !inside {
		return request.ProcNull
	}
	return c.Rank() + (to-from)*stride
}

// CartSub is MPI_Cart_sub. It sends no messages. As in MPICH, keeping no
// dimension gives rank 0 a grid without dimensions and the others nothing.
func (c *Comm) CartSub(remainDims []bool) (*Comm, error) {
	if err := c.requirePerDimension("remain_dims", len(remainDims)); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Cart_sub")
	sub := &cartesian{}
	corner, offsets := 0, []int{0}
	for i, coord := range c.cart.coords(c.Rank()) {
		extent, stride := c.cart.dims[i], c.cart.stride(i)
		if !remainDims[i] {
			corner += coord * stride
			continue
		}
		sub.dims, sub.periods = append(sub.dims, extent), append(sub.periods, c.cart.periods[i])
		offsets = extendOffsets(offsets, extent, stride)
	}
	if len(sub.dims) == 0 {
		corner = 0
	}
	procs := make([]group.Proc, len(offsets))
	for i, offset := range offsets {
		procs[i] = c.local.Proc(corner + offset)
	}
	return c.deriveGrid(c.nextChild(corner), group.Of(procs), sub)
}

// extendOffsets adds a fastest-varying dimension to the rank offsets of a subgrid.
func extendOffsets(offsets []int, extent, stride int) []int {
	extended := make([]int, 0, len(offsets)*extent)
	for _, offset := range offsets {
		for step := range extent {
			extended = append(extended, offset+step*stride)
		}
	}
	return extended
}

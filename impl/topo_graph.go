package impl

import (
	"cmp"
	"fmt"
	"slices"

	"gompi/impl/coll"
	"gompi/impl/errs"
)

// graph is an immutable graph topology.
type graph struct {
	neighbors coll.Neighborhood // this rank's
	unusable  error             // why collectives cannot use those

	// Unless it is distributed, node i's neighbours end at edges[index[i]].
	index []int
	edges []int

	distributed, weighted bool
	inWeights, outWeights []int
}

func newGraph(index, edges []int, rank int) *graph {
	g := &graph{index: slices.Clone(index), edges: slices.Clone(edges)}
	ranks := g.neighborsOf(rank)
	g.neighbors = coll.Neighborhood{Sources: ranks, Destinations: ranks}
	if len(ranks) > 0 && slices.Max(ranks) >= len(index) {
		g.unusable = errs.New(errs.Topology, "argument comm has an edge to rank %d, which is not among its %d nodes: "+
			"correct the edges given to MPI_Graph_create", slices.Max(ranks), len(index))
	}
	return g
}

func (g *graph) neighborsOf(rank int) []int {
	start := 0
	if rank > 0 {
		start = g.index[rank-1]
	}
	return g.edges[start:g.index[rank]]
}

// GraphCreate is MPI_Graph_create. Ranks keep their order, which reorder
// allows, so it sends no messages.
func (c *Comm) GraphCreate(index, edges []int, _ bool) (*Comm, error) {
	if err := c.requireIntra("comm_old"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Graph_create")
	id := c.nextChild(0)
	nedges, err := c.checkGraph(index, edges)
	if err != nil {
		return nil, err
	}
	created, err := c.derive(id, c.local.Prefix(len(index)), nil)
	if created != nil {
		created.graph = newGraph(index, edges[:nedges], created.Rank())
	}
	return created, err
}

// GraphMap is MPI_Graph_map.
func (c *Comm) GraphMap(index, edges []int) (int, error) {
	_, err := c.checkGraph(index, edges)
	return c.rankAmongFirst(len(index)), cmp.Or(c.requireIntra("comm"), err)
}

// checkGraph follows MPICH in letting an edge name any rank of c, even one
// that is not a node.
func (c *Comm) checkGraph(index, edges []int) (nedges int, err error) {
	if len(index) > c.Size() {
		return 0, errs.Invalid(errs.Arg, "nnodes", len(index), "must be at most the communicator's size, %d", c.Size())
	}
	for i, end := range index {
		if end < nedges {
			return 0, errs.Invalid(errs.Arg, fmt.Sprintf("index[%d]", i), end,
				"must be at least %d, as index is a running count of edges", nedges)
		}
		nedges = end
	}
	if len(edges) < nedges {
		return 0, errs.New(errs.Arg, "argument edges has %d values, but index counts %d", len(edges), nedges)
	}
	for i, node := range edges[:nedges] {
		if node < 0 || node >= c.Size() {
			return 0, errs.Invalid(errs.Arg, fmt.Sprintf("edges[%d]", i), node, "must be from 0 to %d", len(index)-1)
		}
	}
	return nedges, nil
}

func (c *Comm) requireGraph() error {
	if c.TopoTest() != GraphTopology {
		return errs.New(errs.Topology, "argument comm has no graph topology: use one from MPI_Graph_create")
	}
	return nil
}

// GraphdimsGet is MPI_Graphdims_get.
func (c *Comm) GraphdimsGet() (nnodes, nedges int, err error) {
	if err := c.requireGraph(); err != nil {
		return 0, 0, err
	}
	return len(c.graph.index), len(c.graph.edges), nil
}

// GraphGet is MPI_Graph_get. It returns as much as fits, which the caller must
// not change.
func (c *Comm) GraphGet(maxindex, maxedges int) (index, edges []int, err error) {
	if err := c.requireGraph(); err != nil {
		return nil, nil, err
	}
	index, indexErr := firstValues(c.graph.index, "maxindex", maxindex)
	edges, edgesErr := firstValues(c.graph.edges, "maxedges", maxedges)
	return index, edges, cmp.Or(indexErr, edgesErr)
}

// GraphNeighborsCount is MPI_Graph_neighbors_count.
func (c *Comm) GraphNeighborsCount(rank int) (int, error) {
	neighbors, err := c.graphNeighbors(rank)
	return len(neighbors), err
}

// GraphNeighbors is MPI_Graph_neighbors. It returns as many as fit, which the
// caller must not change.
func (c *Comm) GraphNeighbors(rank, maxneighbors int) ([]int, error) {
	neighbors, err := c.graphNeighbors(rank)
	if err != nil {
		return nil, err
	}
	return firstValues(neighbors, "maxneighbors", maxneighbors)
}

func (c *Comm) graphNeighbors(rank int) ([]int, error) {
	if err := cmp.Or(c.requireGraph(), c.checkMember(rank)); err != nil {
		return nil, err
	}
	return c.graph.neighborsOf(rank), nil
}

func firstValues(values []int, argument string, room int) ([]int, error) {
	if room < 0 {
		return nil, errs.Invalid(errs.Arg, argument, room, "must not be negative")
	}
	return values[:min(room, len(values))], nil
}

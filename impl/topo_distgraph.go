package impl

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Edges is a list of edges of a distributed graph, by the ranks at their far ends.
type Edges struct {
	Ranks    []int
	Weights  []int // one for each rank, if Weighted
	Weighted bool
}

func (e *Edges) add(rank, weight int) {
	if e.Ranks = append(e.Ranks, rank); e.Weighted {
		e.Weights = append(e.Weights, weight)
	}
}

// DistGraphCreateAdjacent is MPI_Dist_graph_create_adjacent. Ranks keep their
// order, so it sends no messages. As in MPICH, a neighbour may be MPI_PROC_NULL.
func (c *Comm) DistGraphCreateAdjacent(in, out Edges) (*Comm, error) {
	if err := c.requireIntra("comm_old"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Dist_graph_create_adjacent")
	id := c.nextChild(0)
	if err := cmp.Or(
		c.checkEnds(in.Ranks, "sources", true), checkWeights(in, "sourceweights"),
		c.checkEnds(out.Ranks, "destinations", true), checkWeights(out, "destweights"),
	); err != nil {
		return nil, err
	}
	if in.Weighted != out.Weighted && len(in.Ranks) > 0 && len(out.Ranks) > 0 {
		return nil, errs.New(errs.Topology, "only one of the arguments sourceweights and destweights is MPI_UNWEIGHTED: pass it for both or neither")
	}
	// Where they disagree, the side that has edges decides.
	weighted := in.Weighted
	if len(in.Ranks) == 0 && len(out.Ranks) > 0 {
		weighted = out.Weighted
	}
	in.Weighted, out.Weighted = weighted, weighted
	return c.deriveDistGraph(id, in, out)
}

// DistGraphCreate is MPI_Dist_graph_create: the next degrees[i] of edges start
// at sources[i]. Both ends list repeated edges in the same order.
func (c *Comm) DistGraphCreate(sources, degrees []int, edges Edges) (*Comm, error) {
	if err := c.requireIntra("comm_old"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_Dist_graph_create")
	id := c.nextChild(0)
	if err := cmp.Or(
		c.checkEnds(sources, "sources", false), checkDegrees(degrees, len(sources), len(edges.Ranks)),
		c.checkEnds(edges.Ranks, "destinations", false), checkWeights(edges, "weights"),
	); err != nil {
		return nil, err
	}
	ends, err := c.deliverEnds(c.endsByRank(sources, degrees, edges))
	if err != nil {
		return nil, err
	}
	in, out := Edges{Weighted: edges.Weighted}, Edges{Weighted: edges.Weighted}
	for _, end := range ends {
		if end.incoming != 0 {
			in.add(end.other, end.weight)
		} else {
			out.add(end.other, end.weight)
		}
	}
	return c.deriveDistGraph(id, in, out)
}

// edgeEnd tells a rank of one of its edges. A bool would leave padding, which differs in a replay.
type edgeEnd struct{ other, weight, incoming int }

func (c *Comm) endsByRank(sources, degrees []int, edges Edges) [][]edgeEnd {
	ends, next := make([][]edgeEnd, c.Size()), 0
	for i, from := range sources {
		for range degrees[i] {
			to, weight := edges.Ranks[next], 1
			if edges.Weighted {
				weight = edges.Weights[next]
			}
			ends[from] = append(ends[from], edgeEnd{to, weight, 0})
			ends[to] = append(ends[to], edgeEnd{from, weight, 1})
			next++
		}
	}
	return ends
}

// deliverEnds sends each rank its ends, and returns this one's by rising sender.
func (c *Comm) deliverEnds(byRank [][]edgeEnd) ([]edgeEnd, error) {
	endBytes := rawBuffer(make([]edgeEnd, 1)).Size()
	sendBytes, recvBytes := make([]int, c.Size()), make([]int, c.Size())
	for rank, ends := range byRank {
		sendBytes[rank] = len(ends) * endBytes
	}
	sent, received := coll.Equal(rawBuffer(sendBytes[:1])), coll.Equal(rawBuffer(recvBytes[:1]))
	if err := c.team.Alltoall(&sent, &received); err != nil {
		return nil, err
	}
	sendStarts, _ := endToEnd(sendBytes)
	recvStarts, total := endToEnd(recvBytes)
	theirs, own := slices.Concat(byRank...), make([]edgeEnd, total/endBytes)
	sent = coll.Varying(mem.AddrOf(theirs), sendBytes, sendStarts, datatype.Byte)
	received = coll.Varying(mem.AddrOf(own), recvBytes, recvStarts, datatype.Byte)
	err := c.team.Alltoall(&sent, &received)
	runtime.KeepAlive(theirs)
	return own, err
}

// endToEnd returns where blocks of the given lengths start when they have no gaps.
func endToEnd(lengths []int) (starts []int, total int) {
	starts = make([]int, len(lengths))
	for i, length := range lengths {
		starts[i] = total
		total += length
	}
	return starts, total
}

func (c *Comm) deriveDistGraph(id uint64, in, out Edges) (*Comm, error) {
	created, err := c.derive(id, c.local, nil)
	if created != nil {
		created.graph = &graph{
			neighbors:   coll.Neighborhood{Sources: slices.Clone(in.Ranks), Destinations: slices.Clone(out.Ranks)},
			distributed: true, weighted: in.Weighted,
			inWeights: slices.Clone(in.Weights), outWeights: slices.Clone(out.Weights),
		}
	}
	return created, err
}

func (c *Comm) checkEnds(ranks []int, argument string, allowNull bool) error {
	for i, rank := range ranks {
		if (rank < 0 || rank >= c.Size()) && (!allowNull || rank != request.ProcNull) {
			return errs.Invalid(errs.Rank, fmt.Sprintf("%s[%d]", argument, i), rank, "must be from 0 to %d", c.Size()-1)
		}
	}
	return nil
}

func checkWeights(e Edges, argument string) error {
	if e.Weighted && len(e.Weights) != len(e.Ranks) {
		return errs.New(errs.Arg, "argument %s has %d weights for %d edges: pass one for each, or MPI_UNWEIGHTED",
			argument, len(e.Weights), len(e.Ranks))
	}
	return checkNotNegative(e.Weights, argument)
}

func checkDegrees(degrees []int, sources, edges int) error {
	if err := checkNotNegative(degrees, "degrees"); err != nil {
		return err
	}
	if _, total := endToEnd(degrees); len(degrees) != sources || total != edges {
		return errs.New(errs.Arg, "argument degrees counts %d edges from %d sources, but there are %d from %d", total, len(degrees), edges, sources)
	}
	return nil
}

func checkNotNegative(values []int, argument string) error {
	if i := slices.IndexFunc(values, func(v int) bool { return v < 0 }); i >= 0 {
		return errs.Invalid(errs.Arg, fmt.Sprintf("%s[%d]", argument, i), values[i], "must not be negative")
	}
	return nil
}

// DistGraphNeighborsCount is MPI_Dist_graph_neighbors_count.
func (c *Comm) DistGraphNeighborsCount() (indegree, outdegree int, weighted bool, err error) {
	if c.TopoTest() != DistGraphTopology {
		return 0, 0, false, errs.New(errs.Topology, "argument comm has no distributed graph topology: "+
			"use one from MPI_Dist_graph_create or MPI_Dist_graph_create_adjacent")
	}
	indegree, outdegree = c.Degrees()
	return indegree, outdegree, c.graph.weighted, nil
}

// DistGraphNeighbors is MPI_Dist_graph_neighbors. It returns as many as fit,
// which the caller must not change.
func (c *Comm) DistGraphNeighbors(maxindegree, maxoutdegree int) (in, out Edges, err error) {
	if _, _, _, err := c.DistGraphNeighborsCount(); err != nil {
		return in, out, err
	}
	g := c.graph
	in, inErr := g.firstEdges(g.neighbors.Sources, g.inWeights, "maxindegree", maxindegree)
	out, outErr := g.firstEdges(g.neighbors.Destinations, g.outWeights, "maxoutdegree", maxoutdegree)
	return in, out, cmp.Or(inErr, outErr)
}

func (g *graph) firstEdges(ranks, weights []int, argument string, room int) (Edges, error) {
	ranks, err := firstValues(ranks, argument, room)
	return Edges{ranks, weights[:min(len(ranks), len(weights))], g.weighted}, err
}

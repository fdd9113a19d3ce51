package impl

import (
	"cmp"

	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// In a neighbourhood collective, the send arrays have an entry for each
// destination and the receive arrays one for each source.

func (c *Comm) neighborhood() (*coll.Neighborhood, error) {
	switch {
	case c.cart != nil:
		return &c.cart.neighbors, nil
	case c.graph != nil:
		return &c.graph.neighbors, c.graph.unusable
	}
	return nil, errs.New(errs.Topology, "argument comm has no topology, so it has no neighbours: "+
		"use one from MPI_Cart_create, MPI_Graph_create or MPI_Dist_graph_create")
}

// Degrees returns how many sources and destinations this rank has in c's topology, if any.
func (c *Comm) Degrees() (in, out int) {
	n, err := c.neighborhood()
	if err != nil {
		return 0, 0
	}
	return len(n.Sources), len(n.Destinations)
}

// NeighborAllgather is MPI_Neighbor_allgather. recv.Count is per source.
func (c *Comm) NeighborAllgather(send, recv datatype.Buffer) error {
	n, out, in := c.checkNeighbors()
	out.equalBlocks(out.degree > 0, send, sendNames())
	received := in.equalBlocks(in.degree > 0, recv, recvNames())
	if err := cmp.Or(out.err, in.err); err != nil {
		return err
	}
	if checks := c.checks(); checks != nil {
		checkNeighborhood(checks, "MPI_Neighbor_allgather", n, func(int) datatype.Buffer { return send }, received)
	}
	return c.team.NeighborAllgather(n, send, &received)
}

// NeighborAllgatherv is MPI_Neighbor_allgatherv.
func (c *Comm) NeighborAllgatherv(send datatype.Buffer, recvbuf mem.Addr, recvcounts, displs []int, recvtype *datatype.Type) error {
	n, out, in := c.checkNeighbors()
	out.equalBlocks(out.degree > 0, send, sendNames())
	received := in.varyingBlocks(in.degree > 0, recvbuf, recvcounts, displs, recvtype, recvNames().arrays("displs"))
	if err := cmp.Or(out.err, in.err); err != nil {
		return err
	}
	if checks := c.checks(); checks != nil {
		checkNeighborhood(checks, "MPI_Neighbor_allgatherv", n, func(int) datatype.Buffer { return send }, received)
	}
	return c.team.NeighborAllgather(n, send, &received)
}

// NeighborAlltoall is MPI_Neighbor_alltoall. Both counts are per neighbour.
func (c *Comm) NeighborAlltoall(send, recv datatype.Buffer) error {
	n, out, in := c.checkNeighbors()
	sent := out.equalBlocks(out.degree > 0, send, sendNames())
	received := in.equalBlocks(in.degree > 0, recv, recvNames())
	return c.neighborAlltoall("MPI_Neighbor_alltoall", n, &sent, &received, cmp.Or(out.err, in.err))
}

// NeighborAlltoallv is MPI_Neighbor_alltoallv.
func (c *Comm) NeighborAlltoallv(sendbuf mem.Addr, sendcounts, sdispls []int, sendtype *datatype.Type,
	recvbuf mem.Addr, recvcounts, rdispls []int, recvtype *datatype.Type,
) error {
	n, out, in := c.checkNeighbors()
	sent := out.varyingBlocks(out.degree > 0, sendbuf, sendcounts, sdispls, sendtype, sendNames().arrays("sdispls"))
	received := in.varyingBlocks(in.degree > 0, recvbuf, recvcounts, rdispls, recvtype, recvNames().arrays("rdispls"))
	return c.neighborAlltoall("MPI_Neighbor_alltoallv", n, &sent, &received, cmp.Or(out.err, in.err))
}

// NeighborAlltoallw is MPI_Neighbor_alltoallw. A type whose count is zero may be nil.
func (c *Comm) NeighborAlltoallw(sendbuf mem.Addr, sendcounts, sdispls []int, sendtypes []*datatype.Type,
	recvbuf mem.Addr, recvcounts, rdispls []int, recvtypes []*datatype.Type,
) error {
	n, out, in := c.checkNeighbors()
	sent := out.mixedBlocks(out.degree > 0, sendbuf, sendcounts, sdispls, sendtypes, sendNames().arrays("sdispls"))
	received := in.mixedBlocks(in.degree > 0, recvbuf, recvcounts, rdispls, recvtypes, recvNames().arrays("rdispls"))
	return c.neighborAlltoall("MPI_Neighbor_alltoallw", n, &sent, &received, cmp.Or(out.err, in.err))
}

func (c *Comm) neighborAlltoall(name string, n *coll.Neighborhood, sent, received *coll.Blocks, fault error) error {
	if fault != nil {
		return fault
	}
	if checks := c.checks(); checks != nil {
		checkNeighborhood(checks, name, n, sent.At, *received)
	}
	return c.team.NeighborAlltoall(n, sent, received)
}

// checkNeighbors begins the checks of the send and the receive arguments. A side
// without neighbours has no significant ones.
func (c *Comm) checkNeighbors() (n *coll.Neighborhood, out, in collectiveCheck) {
	if n, out.err = c.neighborhood(); out.err == nil {
		out.degree, in.degree = len(n.Destinations), len(n.Sources)
	}
	return n, out, in
}

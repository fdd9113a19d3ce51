package impl

import (
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// The collectives check their own arguments, because which ones are significant
// depends on the rank. The others may hold anything, a nil type included. Arrays
// have an entry for each rank of the remote group if there is one.

// InPlace is MPI_IN_PLACE as a buffer address.
const InPlace = coll.InPlace

// Nonblocking starts the collective that call makes on c, instead of running it:
//
//	id, err := c.Nonblocking(func() error { return c.Bcast(buf, root) })
//
// Arrays among its arguments are not used after the return.
func (c *Comm) Nonblocking(call func() error) (request.ID, error) {
	if checks := c.checks(); checks != nil {
		return c.checkedNonblocking(checks, call)
	}
	return c.team.Start(&c.proc.schedules, call)
}

// Persistent is Nonblocking for an inactive request that Start runs any number of times.
func (c *Comm) Persistent(call func() error) (request.ID, error) {
	if err := c.checkNotRevoked(); err != nil {
		return request.Null, err
	}
	if checks := c.checks(); checks != nil {
		return c.checkedPersistent(checks, call)
	}
	s, err := c.team.Keep(call)
	if err != nil {
		return request.Null, err
	}
	return c.newPersistent(func() (request.ID, error) { return s.Start(), nil }, s.Free), nil
}

// Barrier is MPI_Barrier.
func (c *Comm) Barrier() error {
	c.checkKind("MPI_Barrier")
	return c.team.Barrier()
}

// Bcast is MPI_Bcast.
func (c *Comm) Bcast(buf datatype.Buffer, root int) error {
	k := collectiveCheck{comm: c}
	if part := k.root(root); part.root || part.leaf {
		k.buffer(buf, argumentNames{buf: "buffer", count: "count", datatype: "datatype"})
	}
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		c.checkBcast(checks, buf, root)
	}
	return c.team.Bcast(buf, root)
}

// Gather is MPI_Gather. recv.Count is per rank.
func (c *Comm) Gather(send, recv datatype.Buffer, root int) error {
	k := collectiveCheck{comm: c}
	part := k.root(root)
	blocks := k.equalBlocks(part.root, recv, recvNames())
	k.ownBlock(part, send, sendNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(c.evenly(c.rooted("MPI_Gather", send, &blocks, root)))
	}
	return c.team.Gather(send, recv, root)
}

// Gatherv is MPI_Gatherv.
func (c *Comm) Gatherv(send datatype.Buffer, recvbuf mem.Addr, recvcounts, displs []int, recvtype *datatype.Type, root int) error {
	k := collectiveCheck{comm: c}
	part := k.root(root)
	blocks := k.varyingBlocks(part.root, recvbuf, recvcounts, displs, recvtype, recvNames().arrays("displs"))
	k.ownBlock(part, send, sendNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(c.rooted("MPI_Gatherv", send, &blocks, root))
	}
	return c.team.Gatherv(send, &blocks, root)
}

// Scatter is MPI_Scatter. send.Count is per rank.
func (c *Comm) Scatter(send, recv datatype.Buffer, root int) error {
	k := collectiveCheck{comm: c}
	part := k.root(root)
	blocks := k.equalBlocks(part.root, send, sendNames())
	k.ownBlock(part, recv, recvNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(c.evenly(reversed(c.rooted("MPI_Scatter", recv, &blocks, root))))
	}
	return c.team.Scatter(send, recv, root)
}

// Scatterv is MPI_Scatterv.
func (c *Comm) Scatterv(sendbuf mem.Addr, sendcounts, displs []int, sendtype *datatype.Type, recv datatype.Buffer, root int) error {
	k := collectiveCheck{comm: c}
	part := k.root(root)
	blocks := k.varyingBlocks(part.root, sendbuf, sendcounts, displs, sendtype, sendNames().arrays("displs"))
	k.ownBlock(part, recv, recvNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(reversed(c.rooted("MPI_Scatterv", recv, &blocks, root)))
	}
	return c.team.Scatterv(&blocks, recv, root)
}

// Allgather is MPI_Allgather. recv.Count is per rank.
func (c *Comm) Allgather(send, recv datatype.Buffer) error {
	k := collectiveCheck{comm: c}
	blocks := k.equalBlocks(true, recv, recvNames())
	k.ownBlock(role{root: true, leaf: true}, send, sendNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		c.checkAllgather(checks, "MPI_Allgather", send, blocks)
	}
	return c.team.Allgatherv(send, &blocks)
}

// Allgatherv is MPI_Allgatherv.
func (c *Comm) Allgatherv(send datatype.Buffer, recvbuf mem.Addr, recvcounts, displs []int, recvtype *datatype.Type) error {
	k := collectiveCheck{comm: c}
	blocks := k.varyingBlocks(true, recvbuf, recvcounts, displs, recvtype, recvNames().arrays("displs"))
	k.ownBlock(role{root: true, leaf: true}, send, sendNames(), &blocks)
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		c.checkAllgather(checks, "MPI_Allgatherv", send, blocks)
	}
	return c.team.Allgatherv(send, &blocks)
}

// Alltoall is MPI_Alltoall. Both counts are per rank.
func (c *Comm) Alltoall(send, recv datatype.Buffer) error {
	k := collectiveCheck{comm: c}
	sent := k.equalBlocks(!k.inPlace(send.Addr), send, sendNames())
	received := k.equalBlocks(true, recv, recvNames())
	return c.alltoall(&k, "MPI_Alltoall", send.Addr, recv.Addr, &sent, &received)
}

// Alltoallv is MPI_Alltoallv.
func (c *Comm) Alltoallv(sendbuf mem.Addr, sendcounts, sdispls []int, sendtype *datatype.Type,
	recvbuf mem.Addr, recvcounts, rdispls []int, recvtype *datatype.Type,
) error {
	k := collectiveCheck{comm: c}
	sent := k.varyingBlocks(!k.inPlace(sendbuf), sendbuf, sendcounts, sdispls, sendtype, sendNames().arrays("sdispls"))
	received := k.varyingBlocks(true, recvbuf, recvcounts, rdispls, recvtype, recvNames().arrays("rdispls"))
	return c.alltoall(&k, "MPI_Alltoallv", sendbuf, recvbuf, &sent, &received)
}

// Alltoallw is MPI_Alltoallw. A type whose count is zero may be nil.
func (c *Comm) Alltoallw(sendbuf mem.Addr, sendcounts, sdispls []int, sendtypes []*datatype.Type,
	recvbuf mem.Addr, recvcounts, rdispls []int, recvtypes []*datatype.Type,
) error {
	k := collectiveCheck{comm: c}
	sent := k.mixedBlocks(!k.inPlace(sendbuf), sendbuf, sendcounts, sdispls, sendtypes, sendNames().arrays("sdispls"))
	received := k.mixedBlocks(true, recvbuf, recvcounts, rdispls, recvtypes, recvNames().arrays("rdispls"))
	return c.alltoall(&k, "MPI_Alltoallw", sendbuf, recvbuf, &sent, &received)
}

func (c *Comm) alltoall(k *collectiveCheck, name string, sendbuf, recvbuf mem.Addr, sent, received *coll.Blocks) error {
	if sendbuf == recvbuf && k.err == nil && c.remote == nil && c.identicalBlocks(sent, received) {
		k.aliased("sendbuf")
	}
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		c.checkAlltoall(checks, name, k.inPlace(sendbuf), *sent, *received)
	}
	return c.team.Alltoall(sent, received)
}

// identicalBlocks reports whether a and b describe the same data, and some.
func (c *Comm) identicalBlocks(a, b *coll.Blocks) bool {
	bytes := 0
	for rank := range c.Size() {
		if a.At(rank) != b.At(rank) {
			return false
		}
		bytes += a.At(rank).Size()
	}
	return bytes > 0
}

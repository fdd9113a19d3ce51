package impl

import (
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// In a reduction, the send buffer has the count and type of recv.

// Reduce is MPI_Reduce.
func (c *Comm) Reduce(sendbuf mem.Addr, recv datatype.Buffer, o *op.Op, root int) error {
	k := collectiveCheck{comm: c}
	if part := k.root(root); part.root || part.leaf {
		k.reduction(part, sendbuf, recv, o)
	}
	if k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		call := reduction("MPI_Reduce", c.partIn(root), sendbuf, recv.Count, recv, o)
		call.Root = root
		checks.compare(call)
	}
	return c.team.Reduce(sendbuf, recv, o, root)
}

// Allreduce is MPI_Allreduce.
func (c *Comm) Allreduce(sendbuf mem.Addr, recv datatype.Buffer, o *op.Op) error {
	k := collectiveCheck{comm: c}
	if k.reduction(role{root: true, leaf: true}, sendbuf, recv, o); k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(reduction("MPI_Allreduce", role{root: true, leaf: true}, sendbuf, recv.Count, recv, o))
	}
	return c.team.Allreduce(sendbuf, recv, o)
}

// Scan is MPI_Scan.
func (c *Comm) Scan(sendbuf mem.Addr, recv datatype.Buffer, o *op.Op) error {
	k := collectiveCheck{comm: c, err: c.requireIntra("comm")}
	if k.reduction(role{root: true, leaf: true}, sendbuf, recv, o); k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(reduction("MPI_Scan", role{root: true, leaf: true}, sendbuf, recv.Count, recv, o))
	}
	return c.team.Scan(sendbuf, recv, o)
}

// Exscan is MPI_Exscan. Rank 0 needs a receive buffer only to work in place.
func (c *Comm) Exscan(sendbuf mem.Addr, recv datatype.Buffer, o *op.Op) error {
	k := collectiveCheck{comm: c, err: c.requireIntra("comm")}
	receives := c.Rank() > 0 || sendbuf == InPlace || sendbuf == recv.Addr
	if k.reduction(role{root: receives, leaf: true}, sendbuf, recv, o); k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(reduction("MPI_Exscan", role{root: c.Rank() > 0, leaf: true}, sendbuf, recv.Count, recv, o))
	}
	return c.team.Exscan(sendbuf, recv, o)
}

// ReduceScatterBlock is MPI_Reduce_scatter_block. recv.Count is per rank.
func (c *Comm) ReduceScatterBlock(sendbuf mem.Addr, recv datatype.Buffer, o *op.Op) error {
	k := collectiveCheck{comm: c}
	k.count(recv.Count, "recvcount", noIndex)
	if k.scatteredReduction(sendbuf, recv, recv.Count*c.Size(), o); k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		checks.compare(reduction("MPI_Reduce_scatter_block", role{root: true, leaf: true}, sendbuf, recv.Count*c.Size(), recv, o))
	}
	return c.team.ReduceScatter(sendbuf, recv, nil, o)
}

// ReduceScatter is MPI_Reduce_scatter. recvcounts has an entry for each rank of
// the local group.
func (c *Comm) ReduceScatter(sendbuf, recvbuf mem.Addr, recvcounts []int, t *datatype.Type, o *op.Op) error {
	k := collectiveCheck{comm: c}
	if k.array(len(recvcounts), c.Size(), "recvcounts"); k.err != nil {
		return k.err
	}
	total := 0
	for rank, count := range recvcounts[:c.Size()] {
		k.count(count, "recvcounts", rank)
		total += count
	}
	recv := datatype.Buffer{Addr: recvbuf, Count: recvcounts[c.Rank()], Type: t}
	if k.scatteredReduction(sendbuf, recv, total, o); k.err != nil {
		return k.err
	}
	if checks := c.checks(); checks != nil {
		call := reduction("MPI_Reduce_scatter", role{root: true, leaf: true}, sendbuf, total, recv, o)
		if c.remote == nil {
			call.Counts = slices.Clone(recvcounts[:c.Size()])
		}
		checks.compare(call)
	}
	return c.team.ReduceScatter(sendbuf, recv, recvcounts, o)
}

// ReduceLocal is MPI_Reduce_local: inout becomes inbuf op inout.
func (p *Process) ReduceLocal(inbuf mem.Addr, inout datatype.Buffer, o *op.Op) error {
	var k collectiveCheck
	k.count(inout.Count, "count", noIndex)
	if k.operation(o, inout.Type); k.err != nil {
		return k.err
	}
	k.address(datatype.Buffer{Addr: inbuf, Count: inout.Count, Type: inout.Type}, inbuf, "inbuf")
	k.address(inout, inout.Addr, "inoutbuf")
	switch {
	case k.err != nil || inout.Size() == 0:
		return k.err
	case inbuf == inout.Addr:
		return errs.New(errs.Buffer, "arguments inbuf and inoutbuf are the same buffer: they must not overlap")
	}
	o.Apply(inbuf, inout.Addr, inout.Count, inout.Type)
	return nil
}

func (k *collectiveCheck) operation(o *op.Op, t *datatype.Type) {
	if k.datatype(t, "datatype", noIndex); k.err != nil {
		return
	}
	if o == nil {
		k.err = errs.New(errs.Op, "argument op is MPI_OP_NULL or not an operation: pass a predefined one or one from MPI_Op_create")
		return
	}
	k.err = o.Check(t)
}

func (k *collectiveCheck) reduction(part role, sendbuf mem.Addr, recv datatype.Buffer, o *op.Op) {
	k.count(recv.Count, "count", noIndex)
	k.operands(part, sendbuf, recv, recv.Count, o)
}

func (k *collectiveCheck) scatteredReduction(sendbuf mem.Addr, recv datatype.Buffer, total int, o *op.Op) {
	if k.inPlace(sendbuf) {
		recv.Count = total
	}
	k.operands(role{root: true, leaf: true}, sendbuf, recv, total, o)
}

func (k *collectiveCheck) operands(part role, sendbuf mem.Addr, recv datatype.Buffer, sendcount int, o *op.Op) {
	if k.operation(o, recv.Type); k.err != nil {
		return
	}
	if part.root {
		k.address(recv, recv.Addr, "recvbuf")
	}
	if !part.leaf || part.root && k.inPlace(sendbuf) {
		return
	}
	send := datatype.Buffer{Addr: sendbuf, Count: sendcount, Type: recv.Type}
	k.address(send, sendbuf, "sendbuf")
	if part.root && sendbuf == recv.Addr && send.Size() > 0 && k.comm.remote == nil {
		k.aliased("sendbuf")
	}
}

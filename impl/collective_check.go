package impl

import (
	"fmt"

	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// collectiveCheck keeps the first fault in the arguments of a collective call.
type collectiveCheck struct {
	comm   *Comm // nil where arrays refer to neighbours instead
	degree int   // how many of those
	err    error
}

// role is a rank's part in a collective. The root holds the blocks of all, or
// the result; a leaf holds one block, or an operand. On an intracommunicator the
// root is a leaf too, and on an intercommunicator a rank may be neither.
type role struct{ root, leaf bool }

// argumentNames are the standard's names for the arguments that describe a buffer.
type argumentNames struct{ buf, count, datatype, displs string }

func sendNames() argumentNames {
	return argumentNames{buf: "sendbuf", count: "sendcount", datatype: "sendtype"}
}

func recvNames() argumentNames {
	return argumentNames{buf: "recvbuf", count: "recvcount", datatype: "recvtype"}
}

func (n argumentNames) arrays(displs string) argumentNames {
	n.displs = displs
	return n
}

// noIndex marks an argument that is not an entry of an array.
const noIndex = -1

// entryName turns "sendtype" or "sendtypes", and 2, into "sendtypes[2]".
func entryName(name string, index int) string {
	if index == noIndex {
		return name
	}
	return fmt.Sprintf("%s[%d]", pluralName(name), index)
}

func pluralName(name string) string {
	if name[len(name)-1] == 's' {
		return name
	}
	return name + "s"
}

// addressedSize returns the size of the group that roots and arrays refer to.
func (k *collectiveCheck) addressedSize() int {
	if k.comm == nil {
		return k.degree
	}
	return k.comm.ctx.Peers.Size()
}

func (k *collectiveCheck) root(root int) role {
	inter, size := k.comm.remote != nil, k.addressedSize()
	switch {
	case root >= 0 && root < size:
		return role{root: !inter && root == k.comm.Rank(), leaf: true}
	case !inter:
		k.err = errs.Invalid(errs.Root, "root", root, "must be a rank of the communicator, from 0 to %d", size-1)
	case root == request.Root:
		return role{root: true}
	case root != request.ProcNull:
		k.err = errs.Invalid(errs.Root, "root", root,
			"must be MPI_ROOT, MPI_PROC_NULL or a rank of the remote group, from 0 to %d", size-1)
	}
	return role{}
}

// inPlace reports whether addr is MPI_IN_PLACE on a communicator that allows it.
func (k *collectiveCheck) inPlace(addr mem.Addr) bool { return addr == InPlace && k.comm.remote == nil }

func (k *collectiveCheck) count(count int, name string, index int) {
	if count < 0 && k.err == nil {
		k.err = errs.Invalid(errs.Count, entryName(name, index), count, "must not be negative")
	}
}

func (k *collectiveCheck) datatype(t *datatype.Type, name string, index int) {
	switch {
	case k.err != nil:
	case t == nil:
		k.err = errs.Invalid(errs.Type, entryName(name, index), "MPI_DATATYPE_NULL", "pass a predefined or committed datatype")
	case !t.Committed():
		k.err = errs.Invalid(errs.Type, entryName(name, index), fmt.Sprintf("%#x", uint32(t.Handle)),
			"must be a datatype that has been committed with MPI_Type_commit, and not freed")
	}
}

// address checks where a block of the buffer at base lies. Its count and type
// must have been checked.
func (k *collectiveCheck) address(block datatype.Buffer, base mem.Addr, name string) {
	const nullPage = 4096
	if base != 0 && base != InPlace || k.err != nil || block.Size() == 0 {
		return
	}
	if base == InPlace {
		k.err = errs.Invalid(errs.Buffer, name, "MPI_IN_PLACE", "pass a buffer, as MPI_IN_PLACE is only for the send buffer "+
			"(in a scatter, the receive buffer) of a collective over a whole intracommunicator, at the root if there is one")
	} else if lb, _ := block.Type.TrueExtent(); block.Addr.Plus(lb) < nullPage {
		k.err = errs.Invalid(errs.Buffer, name, "a null pointer",
			"pass a buffer, or use MPI_BOTTOM with a datatype of absolute addresses")
	}
}

func (k *collectiveCheck) array(length, need int, name string) {
	if length < need && k.err == nil {
		k.err = errs.Invalid(errs.Arg, pluralName(name), "a null pointer", "must be an array of %d entries", need)
	}
}

func (k *collectiveCheck) aliased(replace string) {
	if k.err == nil {
		k.err = errs.New(errs.Buffer, "arguments sendbuf and recvbuf name the same memory: "+
			"to work in place, pass MPI_IN_PLACE as %s", replace)
	}
}

func (k *collectiveCheck) buffer(buf datatype.Buffer, names argumentNames) {
	k.count(buf.Count, names.count, noIndex)
	k.datatype(buf.Type, names.datatype, noIndex)
	k.address(buf, buf.Addr, names.buf)
}

// ownBlock checks a rank's single block in a gather or scatter, after all blocks.
func (k *collectiveCheck) ownBlock(part role, own datatype.Buffer, names argumentNames, all *coll.Blocks) {
	if !part.leaf || part.root && k.inPlace(own.Addr) {
		return
	}
	k.buffer(own, names)
	if part.root && k.err == nil && k.comm.remote == nil && own == all.At(k.comm.Rank()) && own.Size() > 0 {
		k.aliased(names.buf)
	}
}

func (k *collectiveCheck) equalBlocks(significant bool, first datatype.Buffer, names argumentNames) coll.Blocks {
	if significant {
		k.buffer(first, names)
	}
	return coll.Equal(first)
}

func (k *collectiveCheck) varyingBlocks(significant bool, addr mem.Addr, counts, displs []int, t *datatype.Type, names argumentNames) coll.Blocks {
	blocks := coll.Varying(addr, counts, displs, t)
	if !significant {
		return blocks
	}
	size := k.addressedSize()
	k.array(len(counts), size, names.count)
	k.array(len(displs), size, names.displs)
	k.datatype(t, names.datatype, noIndex)
	for rank := 0; rank < size && k.err == nil; rank++ {
		k.count(counts[rank], names.count, rank)
		k.address(blocks.At(rank), addr, names.buf)
	}
	return blocks
}

func (k *collectiveCheck) mixedBlocks(significant bool, addr mem.Addr, counts, displs []int, types []*datatype.Type, names argumentNames) coll.Blocks {
	blocks := coll.Mixed(addr, counts, displs, types)
	if !significant {
		return blocks
	}
	size := k.addressedSize()
	k.array(len(counts), size, names.count)
	k.array(len(displs), size, names.displs)
	k.array(len(types), size, names.datatype)
	for rank := 0; rank < size && k.err == nil; rank++ {
		if k.count(counts[rank], names.count, rank); counts[rank] > 0 {
			k.datatype(types[rank], names.datatype, rank)
			k.address(blocks.At(rank), addr, names.buf)
		}
	}
	return blocks
}

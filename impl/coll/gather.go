package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// Gather collects every rank's send at the root. recv.Count is per rank.
func (t *Team) Gather(send, recv datatype.Buffer, root int) error {
	var x exec
	x.begin(t, nil)
	blocks := Equal(recv)
	x.gather(send, &blocks, root)
	return x.end()
}

// Gatherv is Gather for blocks whose sizes only the root knows.
func (t *Team) Gatherv(send datatype.Buffer, recv *Blocks, root int) error {
	var x exec
	x.begin(t, nil)
	x.gatherLinear(send, recv, root)
	return x.end()
}

func (x *exec) gather(send datatype.Buffer, recv *Blocks, root int) {
	if x.inter() {
		x.gatherLinear(send, recv, root)
		return
	}
	sizes := repeated(send)
	if x.rank == root {
		sizes = *recv
	}
	if p := x.rootedByHost(x.settings.Gather, sizes.first.Size()); p != nil {
		x.gatherByHost(p, send, recv, sizes.first.Size(), root)
		return
	}
	choice := x.chooseRooted(x.settings.Gather, sizes.first.Size())
	if choice == useLinear {
		x.gatherLinear(send, recv, root)
		return
	}
	t := x.tree(choice.shape(), root)
	if send.Addr == InPlace && x.rank == root {
		send = recv.At(root)
	}
	packed := x.gatherTree(send, &sizes, t, x.scratch(sizes.bytes(x.rank, t.reach, x.size)))
	if x.rank == root {
		x.unpackBlocks(recv, root, packed)
	}
}

// rootPeer turns the user's root into a peer, or nobody where this rank only
// looks on.
func (x *exec) rootPeer(root int) int {
	switch {
	case root == request.ProcNull:
		return nobody
	case root == request.Root:
		return x.rank
	case x.inter():
		return x.remote(root)
	}
	return root
}

func (x *exec) gatherLinear(send datatype.Buffer, recv *Blocks, root int) {
	x.direct = true
	switch peer := x.rootPeer(root); peer {
	case nobody:
	case x.rank:
		first, n := x.addressed()
		for i := range n {
			if first+i != x.rank {
				x.postRecv(recv.At(i), first+i)
			}
		}
		if !x.inter() && send.Addr != InPlace {
			x.copy(recv.At(x.rank), send)
		}
		x.wait()
	default:
		x.send(send, peer)
	}
}

// gatherTree collects the blocks of this rank's subtree at the start of packed
// and passes them up. It returns the bytes they fill. Of sizes it uses no address.
func (x *exec) gatherTree(own datatype.Buffer, sizes *Blocks, t tree, packed datatype.Buffer) datatype.Buffer {
	filled := sizes.At(x.rank).Size()
	x.fill(slice(packed, 0, filled), own)
	for child := 1; child < t.reach; child = t.after(child) {
		n := sizes.bytes(x.around(child), t.after(child)-child, x.size)
		x.postRecv(slice(packed, filled, n), x.around(child))
		filled += n
	}
	x.wait()
	packed.Count = filled
	if t.parent != nobody {
		x.send(packed, t.parent)
	}
	return packed
}

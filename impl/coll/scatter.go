package coll

import "gompi/impl/datatype"

// Scatter hands each rank its block of the root's send. send.Count is per rank.
func (t *Team) Scatter(send, recv datatype.Buffer, root int) error {
	var x exec
	x.begin(t, nil)
	blocks := Equal(send)
	x.scatter(&blocks, recv, root)
	return x.end()
}

// Scatterv is Scatter for blocks whose sizes only the root knows.
func (t *Team) Scatterv(send *Blocks, recv datatype.Buffer, root int) error {
	var x exec
	x.begin(t, nil)
	x.scatterLinear(send, recv, root)
	return x.end()
}

func (x *exec) scatter(send *Blocks, recv datatype.Buffer, root int) {
	if x.inter() {
		x.scatterLinear(send, recv, root)
		return
	}
	block := recv
	if x.rank == root {
		block = send.first
	}
	if p := x.rootedByHost(x.settings.Scatter, block.Size()); p != nil {
		x.scatterByHost(p, send, recv, block.Size(), root)
		return
	}
	choice := x.chooseRooted(x.settings.Scatter, block.Size())
	if choice == useLinear {
		x.scatterLinear(send, recv, root)
		return
	}
	t, n := x.tree(choice.shape(), root), block.Size()
	packed := x.scratch(t.reach * n)
	if x.rank == root {
		x.packBlocks(packed, send, root)
	}
	x.recv(packed, t.parent)
	for child := t.before(t.reach); child > 0; child = t.before(child) {
		x.postSend(slice(packed, child*n, (t.after(child)-child)*n), x.around(child))
	}
	if recv.Addr != InPlace {
		x.copy(recv, slice(packed, 0, n))
	}
	x.wait()
}

func (x *exec) scatterLinear(send *Blocks, recv datatype.Buffer, root int) {
	x.direct = true
	if peer := x.rootPeer(root); peer != x.rank {
		x.recv(recv, peer)
		return
	}
	first, n := x.addressed()
	for i := range n {
		if first+i != x.rank {
			x.postSend(send.At(i), first+i)
		}
	}
	if !x.inter() && recv.Addr != InPlace {
		x.copy(recv, send.At(x.rank))
	}
	x.wait()
}

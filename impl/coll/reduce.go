package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/request"
)

// Reduce leaves the reduction of every rank's send in the root's recv. send has
// the layout of recv, whose address only the root uses.
func (t *Team) Reduce(send mem.Addr, recv datatype.Buffer, o *op.Op, root int) error {
	var x exec
	x.begin(t, o)
	x.reduceTo(input(send, recv), recv, root)
	return x.end()
}

func (x *exec) reduceTo(in, out datatype.Buffer, root int) {
	if root == request.ProcNull || in.Size() == 0 {
		return
	}
	if x.placement != nil && !x.inter() {
		if p := x.reducesByHost(x.settings.Reduce); p != nil {
			x.reduceByHost(p, in, out, root)
			return
		}
	}
	choice, segments := x.chooseReduce(in.Size()), 1
	if choice == useHalving && !x.inter() {
		segments = 2
	}
	step := x.perStep(in, segments)
	for first, mark := 0, x.mark(); first < in.Count; first += step {
		in, out := clip(in, first, step), clip(out, first, step)
		switch {
		case root == request.Root:
			x.recv(out, x.remote(0))
		case !x.inter():
			x.reduceLocal(choice, in, out, root)
		default:
			if sum := x.reduceToLeader(in); x.rank == 0 {
				x.send(sum, x.remote(root))
			}
		}
		x.release(mark)
	}
}

func (x *exec) reduceLocal(choice algorithm, in, out datatype.Buffer, root int) {
	p := partial{value: in}
	if x.rank == root {
		p = into(in, out)
	}
	switch {
	case x.size == 1:
		x.copy(out, in)
	case choice == useHalving && x.large():
		x.reduceHalvingByTree(in, out, root)
	case choice == useHalving:
		x.reduceHalving(&p, out, root)
	case root == 0 || x.mayRotate():
		x.reduceTree(&p, x.tree(choice.shape(), root))
	default: // only a tree from rank 0 is in rank order
		x.reduceTree(&p, x.tree(choice.shape(), 0))
		switch x.rank {
		case 0:
			x.send(p.value, root)
		case root:
			x.recv(out, 0)
		}
	}
}

// reduceToLeader returns, on local rank 0, where the local group's reduction is.
func (x *exec) reduceToLeader(in datatype.Buffer) datatype.Buffer {
	sum, whole := partial{value: in}, x.view
	if p := x.reducesByHost(x.settings.Reduce); p != nil {
		x.view = whole.onHost(p)
		if x.reduceTree(&sum, x.tree(x.bestTree().shape(), 0)); x.rank != 0 {
			x.view = whole
			return sum.value
		}
		x.view = whole.onRail(p, 0)
	}
	x.reduceTree(&sum, x.tree(x.bestTree().shape(), 0))
	x.view = whole
	return sum.value
}

// reduceTree leaves the result with the tree's root, which is rank 0 unless mayRotate.
func (x *exec) reduceTree(p *partial, t tree) {
	if x.settings.Reproducible {
		x.core().fold(x, p)
		return
	}
	for child := 1; child < t.reach; child = t.after(child) {
		p.take(x, x.around(child), fromAbove)
	}
	if t.parent != nobody {
		x.send(p.value, t.parent)
	}
}

// reduceHalving is a reduce-scatter and then a gather.
func (x *exec) reduceHalving(p *partial, out datatype.Buffer, root int) {
	c := x.core()
	if member := c.join(x, p); member != nobody {
		c.halve(x, p, member)
		if x.rank != root {
			x.send(p.value, root)
		}
	}
	if x.rank != root {
		return
	}
	for member := range c.size {
		if rank := c.rankOf(member); rank != root {
			x.postRecv(portion(out, member, c.size), rank)
		}
	}
	x.wait()
}

package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// Allreduce leaves the reduction of every rank's send in every rank's recv,
// with the same bits. send has the layout of recv.
func (t *Team) Allreduce(send mem.Addr, recv datatype.Buffer, o *op.Op) error {
	var x exec
	x.begin(t, o)
	x.allreduce(input(send, recv), recv)
	return x.end()
}

func (x *exec) allreduce(in, out datatype.Buffer) {
	switch {
	case out.Size() == 0:
		return
	case x.inter():
		x.allreduceInter(in, out)
		return
	case x.size == 1:
		x.copy(out, in)
		return
	}
	if p := x.reducesByHost(x.settings.Allreduce); p != nil {
		x.allreduceByHost(p, in, out)
		return
	}
	choice, segments := x.chooseAllreduce(out.Size()), 1
	switch choice {
	case useRing:
		segments = x.size
	case useHalving:
		segments = 2
	}
	step := x.perStep(out, segments)
	for first, mark := 0, x.mark(); first < out.Count; first += step {
		in, out := clip(in, first, step), clip(out, first, step)
		switch choice {
		case useDoubling:
			x.allreduceDoubling(in, out)
		case useHalving:
			x.allreduceHalving(in, out)
		case useRing:
			x.allreduceRing(in, out)
		default:
			p, t := into(in, out), x.tree(flat, 0)
			x.reduceTree(&p, t)
			x.bcastTree(out, t)
		}
		x.release(mark)
	}
}

// allreduceDoubling has both partners of a step compute the same expression,
// lower rank on the left, so they get the same bits.
func (x *exec) allreduceDoubling(in, out datatype.Buffer) {
	p, c := into(in, out), x.core()
	if member := c.join(x, &p); member != nobody {
		for bit := 1; bit < c.size; bit *= 2 {
			partner := c.rankOf(member ^ bit)
			p.trade(x, p.value, partner, partner, x.sideOf(partner))
		}
	}
	c.share(x, out)
}

// allreduceHalving is a reduce-scatter and then its reverse, an allgather.
func (x *exec) allreduceHalving(in, out datatype.Buffer) {
	p, c := into(in, out), x.core()
	if member := c.join(x, &p); member != nobody {
		c.halve(x, &p, member)
		for bit := c.size / 2; bit > 0; bit /= 2 {
			partner := c.rankOf(member ^ bit)
			x.exchange(portion(out, member, 2*bit), partner, portion(out, member^bit, 2*bit), partner)
		}
	}
	c.share(x, out)
}

// allreduceRing sends each block round the ring once to collect operands and
// once more to spread the result. The operation must commute.
func (x *exec) allreduceRing(in, out datatype.Buffer) {
	ins, outs := split(in, x.size), split(out, x.size)
	from := fromAbove // whichever order spares a copy
	if in.Addr == out.Addr {
		from = fromBelow
	}
	passed := ins.At(x.around(-1))
	for step, mark := 2, x.mark(); step <= x.size; step++ {
		p := into(ins.At(x.around(-step)), outs.At(x.around(-step)))
		p.trade(x, passed, x.around(1), x.around(-1), from)
		passed = p.value
		x.release(mark)
	}
	x.ring(&outs, nobody)
}

func (x *exec) allreduceInter(in, out datatype.Buffer) {
	step := x.perStep(out, 1)
	for first, mark := 0, x.mark(); first < out.Count; first += step {
		out := clip(out, first, step)
		if sum := x.reduceToLeader(clip(in, first, step)); x.rank == 0 {
			x.exchange(sum, x.remote(0), out, x.remote(0))
		}
		x.release(mark)
		x.bcastLocal(out, 0)
	}
}

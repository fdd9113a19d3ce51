package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// Scan leaves in recv the reduction over the ranks up to and including this one.
// send has the layout of recv. The team must be a single group.
func (t *Team) Scan(send mem.Addr, recv datatype.Buffer, o *op.Op) error {
	var x exec
	x.begin(t, o)
	x.scan(input(send, recv), recv, false)
	return x.end()
}

// Exscan is Scan without this rank's own operand. Rank 0's recv is not written.
func (t *Team) Exscan(send mem.Addr, recv datatype.Buffer, o *op.Op) error {
	var x exec
	x.begin(t, o)
	x.scan(input(send, recv), recv, true)
	return x.end()
}

func (x *exec) scan(in, out datatype.Buffer, exclusive bool) {
	if in.Size() == 0 {
		return
	}
	choice := x.chooseScan(in.Size(), in.Count)
	chain, step := choice == useChain, x.perStep(in, 1)
	for first, mark := 0, x.mark(); first < in.Count; first += step {
		in, out := clip(in, first, step), clip(out, first, step)
		switch {
		case choice == useHalving:
			x.scanHalving(in, out, exclusive)
		case exclusive && chain:
			x.exscanChain(in, out)
		case exclusive:
			x.exscanDoubling(in, out)
		case chain:
			x.scanChain(in, out)
		default:
			x.scanDoubling(in, out, 0)
		}
		x.release(mark)
	}
}

// above returns the rank that is distance higher, or nobody.
func (x *exec) above(distance int) int {
	if x.rank+distance >= x.size {
		return nobody
	}
	return x.rank + distance
}

func (x *exec) scanChain(in, out datatype.Buffer) {
	p := into(in, out)
	if x.rank > 0 {
		p.take(x, x.rank-1, fromBelow)
	}
	x.postSend(p.value, x.above(1))
	x.copy(out, p.value)
	x.wait()
}

// scanDoubling is a scan over the ranks from lowest on.
func (x *exec) scanDoubling(in, out datatype.Buffer, lowest int) {
	p := into(in, out)
	for distance := 1; distance < x.size-lowest; distance *= 2 {
		x.postSend(p.value, x.above(distance))
		if x.rank-distance >= lowest {
			p.take(x, x.rank-distance, fromBelow)
		}
	}
	x.copy(out, p.value)
	x.wait()
}

func (x *exec) exscanChain(in, out datatype.Buffer) {
	if x.rank > 0 && x.above(1) != nobody {
		sum := x.scratchLike(in)
		if in.Addr == out.Addr {
			x.copy(sum, in)
			in = sum
		}
		x.recv(out, x.rank-1)
		x.reduce(out.Addr, in.Addr, sum)
		x.send(sum, x.rank+1)
		return
	}
	x.exchange(in, x.above(1), out, x.rank-1) // rank 0 receives from nobody
}

// exscanDoubling moves every operand up one rank and scans those.
func (x *exec) exscanDoubling(in, out datatype.Buffer) {
	shifted := out
	if x.rank > 0 && in.Addr == out.Addr {
		shifted = x.scratchLike(in)
	}
	x.exchange(in, x.above(1), shifted, x.rank-1)
	if x.rank > 0 {
		x.scanDoubling(shifted, out, 1)
	}
}

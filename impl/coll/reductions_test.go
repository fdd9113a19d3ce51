package coll_test

import (
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

func add(a, b uint64) uint64 { return a + b }

// compose chains the maps x → high·x + low. It is associative, and any change
// of order changes the result.
func compose(f, g uint64) uint64 {
	fHigh, fLow, gHigh, gLow := uint32(f>>32), uint32(f), uint32(g>>32), uint32(g)
	return uint64(fHigh*gHigh)<<32 | uint64(fHigh*gLow+fLow)
}

// userOp applies f to words in the given layout, whose type is displaced by shift.
func userOp(f func(a, b uint64) uint64, commutes bool, l layout, shift int) *op.Op {
	return op.New(func(in, inout mem.Addr, count int, _ *datatype.Type) {
		for i := range count * l.width() {
			offset := shift + l.place(i)*wordBytes
			right := mem.At[uint64](inout.Plus(offset))
			*right = f(*mem.At[uint64](in.Plus(offset)), *right)
		}
	}, commutes)
}

// reduction is a random operation, with buffers for n words.
type reduction struct {
	*trial
	f    func(a, b uint64) uint64
	op   *op.Op
	n    int
	send mem.Addr
	recv *store
}

func (c *trial) reduction(n int, inPlace bool) reduction {
	r := reduction{trial: c, f: add, op: op.Sum, n: n, send: impl.InPlace}
	kind, layouts := c.shared.IntN(4), pick(c.shared, [][]layout{narrow, wide})
	if kind == 0 {
		r.recv = c.store(plain, n)
	} else {
		if r.recv = c.store(pick(c.own, layouts), n); c.own.IntN(8) == 0 {
			r.recv.atBottom()
		}
		if kind > 1 {
			r.f = compose
		}
		r.op = userOp(r.f, kind == 1, r.recv.layout, r.recv.shift)
	}
	input := r.recv
	if !inPlace {
		input = c.store(r.recv.layout, n)
		r.send = input.addr().Plus(-r.recv.shift)
	}
	input.put(0, c.data(c.me(), 0, n))
	return r
}

// over is the model: a reduction from left to right.
func (r reduction) over(processes []int) []uint64 {
	result := r.data(processes[0], 0, r.n)
	for _, process := range processes[1:] {
		for i, word := range r.data(process, 0, r.n) {
			result[i] = r.f(result[i], word)
		}
	}
	return result
}

func tryReduce(c *trial) error {
	root := c.pickRoot()
	r := c.reduction(c.length(), c.inPlace && root.root)
	recv := r.recv.buffer(r.n)
	switch {
	case root.root:
		r.recv.expect(0, r.over(c.others))
	case root.leaf:
		recv.Addr = ignored().Addr
	default:
		recv, r.op = ignored(), nil
	}
	if !root.leaf {
		r.send = 0
	}
	return c.comm.Reduce(r.send, recv, r.op, root.argument)
}

func tryAllreduce(c *trial) error {
	r := c.reduction(c.length(), c.inPlace)
	r.recv.expect(0, r.over(c.others))
	return c.comm.Allreduce(r.send, r.recv.buffer(r.n), r.op)
}

func tryReduceScatter(c *trial, varying bool) error {
	// Both groups of an intercommunicator must have the same total.
	each := c.length()
	if c.inter {
		each = min(each, 6) * len(c.others)
	}
	total, lengths := each*len(c.local), make([]int, len(c.local))
	left, start := total, 0
	for i, process := range c.local {
		if lengths[i] = each; varying {
			if lengths[i] = min(left, c.length(process)); i == len(lengths)-1 {
				lengths[i] = left
			}
		}
		if left -= lengths[i]; i < c.rank {
			start += lengths[i]
		}
	}
	r, own := c.reduction(total, c.inPlace), lengths[c.rank]
	r.recv.expect(0, r.over(c.others)[start:start+own])
	if varying {
		return c.comm.ReduceScatter(r.send, r.recv.addr(), r.recv.elements(lengths), r.recv.typ, r.op)
	}
	return c.comm.ReduceScatterBlock(r.send, r.recv.buffer(own), r.op)
}

func tryScan(c *trial, exclusive bool) error {
	r := c.reduction(c.length(), c.inPlace)
	if !exclusive {
		r.recv.expect(0, r.over(c.local[:c.rank+1]))
		return c.comm.Scan(r.send, r.recv.buffer(r.n), r.op)
	}
	if c.rank > 0 {
		r.recv.expect(0, r.over(c.local[:c.rank]))
	}
	return c.comm.Exscan(r.send, r.recv.buffer(r.n), r.op)
}

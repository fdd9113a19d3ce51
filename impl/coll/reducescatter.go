package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// ReduceScatter reduces every rank's send and leaves the next counts[i]
// elements of the result in the recv of local rank i. With nil counts, every
// rank gets recv.Count.
func (t *Team) ReduceScatter(send mem.Addr, recv datatype.Buffer, counts []int, o *op.Op) error {
	var x exec
	x.begin(t, o)
	x.reduceScatter(input(send, recv), recv, shares{counts: counts, each: recv.Count})
	return x.end()
}

// shares says how many elements each rank gets.
type shares struct {
	counts []int
	each   int
	deal   deal // decides instead, if it has rails
}

func (s shares) of(rank int) int {
	if s.deal.rails > 0 {
		_, count := s.deal.of(rank)
		return count
	}
	if s.counts == nil {
		return s.each
	}
	return s.counts[rank]
}

// All algorithms may work in place. They go through the input in steps, and an
// element of the result lands no further into the buffer than its operand was,
// so it overwrites only what is already used.
func (x *exec) reduceScatter(in, out datatype.Buffer, s shares) {
	start, longest := 0, 0 // of this rank's share, and of any
	in.Count = 0
	for rank := range x.size {
		if rank == x.rank {
			start = in.Count
		}
		in.Count += s.of(rank)
		longest = max(longest, s.of(rank))
	}
	switch p := x.reducesByHost(x.settings.ReduceScatter); {
	case in.Size() == 0:
	case x.halvesShares(in.Size()):
		step := x.perStep(in, 2)
		for first, mark := 0, x.mark(); first < in.Count; first += step {
			x.reduceScatterHalving(p, clip(in, first, step), out, s, first, start)
			x.release(mark)
		}
	case p != nil && !x.inter() && x.op.Commutes() && in.Size() > x.atMostSegment(shortVector):
		x.reduceScatterByHost(p, in, out, s, longest)
	case x.inter() || x.chooseReduceScatter(in.Size()) == useReduceScatterv:
		step := x.perStep(in, 1)
		for first, mark := 0, x.mark(); first < in.Count; first += step {
			x.reduceThenScatter(clip(in, first, step), out, s, first, start)
			x.release(mark)
		}
	default:
		step := x.perStep(slice(in, 0, longest), 1)
		for first, mark := 0, x.mark(); first < longest; first += step {
			x.reduceScatterPairwise(in, clip(out, first, step), s, start, first, step)
			x.release(mark)
		}
	}
}

// reduceThenScatter handles the part of the input that begins at element first.
// This rank's share begins at element start.
func (x *exec) reduceThenScatter(part, out datatype.Buffer, s shares, first, start int) {
	overlap := func(start, count int) (low, n int) {
		low = max(start, first)
		return low, min(start+count, first+part.Count) - low
	}
	sum := x.reduceToLeader(part)
	if x.inter() && x.rank == 0 {
		theirs := x.scratchLike(part)
		x.exchange(sum, x.remote(0), theirs, x.remote(0))
		sum = theirs
	}
	low, n := overlap(start, out.Count)
	switch {
	case x.size > manyRanks && part.Size() <= shortVector, part.Size() <= shortBlock && x.byHost(x.settings.ReduceScatter) != nil:
		// Sending everyone everything spares rank 0 a message to each.
		if x.rank != 0 {
			sum = x.scratchLike(part)
		}
		x.bcastLocal(sum, 0)
	case x.rank == 0:
		for rank, begin := 1, 0; rank < x.size; rank++ {
			begin += s.of(rank - 1)
			if low, n := overlap(begin, s.of(rank)); n > 0 {
				x.postSend(slice(sum, low-first, n), rank)
			}
		}
	case n > 0:
		x.recv(slice(out, low-start, n), 0)
		return
	}
	if n > 0 {
		x.copy(slice(out, low-start, n), slice(sum, low-first, n))
	}
	x.wait()
}

// reduceScatterPairwise handles up to count elements of every share, from its
// element first on. Operands come from ever lower ranks and then, wrapping
// round, from the highest down; where order matters those are kept apart and
// joined at the end.
func (x *exec) reduceScatterPairwise(in, out datatype.Buffer, s shares, start, first, count int) {
	own := clip(slice(in, start, s.of(x.rank)), first, count)
	lower, upper := into(own, out), partial{}
	if inPlace := slice(in, first, 0).Addr == out.Addr; inPlace && start > 0 {
		lower = partial{value: own} // out still holds the operands of other ranks
	}
	ordered := !x.op.Commutes()
	for step := 1; step < x.size; step++ {
		to, from := x.around(step), x.around(-step)
		start += s.of(x.around(step - 1))
		if to == 0 {
			start = 0
		}
		if theirs := clip(slice(in, start, s.of(to)), first, count); theirs.Count > 0 {
			x.postSend(theirs, to)
		}
		switch {
		case own.Count == 0:
			x.wait()
		case !ordered || from < x.rank:
			lower.take(x, from, fromBelow)
		case from == x.size-1:
			sum := x.scratchLike(own)
			x.recv(sum, from)
			upper = into(sum, sum)
		default:
			upper.take(x, from, fromBelow)
		}
	}
	if upper.haveOut {
		x.reduce(lower.value.Addr, upper.value.Addr, upper.value)
		lower = upper
	}
	x.copy(out, lower.value)
}

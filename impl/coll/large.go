package coll

import (
	"math/bits"

	"gompi/impl/datatype"
)

// The algorithms here move each byte about once, as the rings do, but in a
// logarithmic number of rounds and messages.

// spread is allgatherBruck without scratch, for blocks that lie end to end. Block
// 0 is the root's, and the others follow in a circle. held says how many blocks
// a rank has at the start, from its own on.
func (x *exec) spread(blocks *Blocks, root int, held func(rank int) int) {
	own := wrap(x.rank-root, x.size)
	for have := 1; have < x.size; have *= 2 {
		n := min(have, x.size-have)
		if to := x.around(-have); held(to) < have+n {
			if x.postSend(blocks.run(own, min(own+n, x.size)), to); own+n > x.size {
				x.postSend(blocks.run(0, own+n-x.size), to)
			}
		}
		if from, first := x.around(have), wrap(own+have, x.size); held(x.rank) < have+n {
			if x.postRecv(blocks.run(first, min(first+n, x.size)), from); first+n > x.size {
				x.postRecv(blocks.run(0, first+n-x.size), from)
			}
		}
		x.wait()
	}
}

// run returns the blocks from first up to end, which must come from Equal or split.
func (b *Blocks) run(first, end int) datatype.Buffer {
	first, end = first*b.stride, end*b.stride
	if b.limit > 0 {
		first, end = min(first, b.limit), min(end, b.limit)
	}
	return slice(b.first, first, end-first)
}

// scatterAndSpread broadcasts blocks by scattering them down a binomial tree. A
// rank is not sent again what passed through it then, so the root's are not written.
func (x *exec) scatterAndSpread(blocks *Blocks, root int) {
	t, own := x.tree(binomial, root), wrap(x.rank-root, x.size)
	x.recv(blocks.run(own, own+t.reach), t.parent)
	for child := t.before(t.reach); child > 0; child = t.before(child) {
		x.postSend(blocks.run(own+child, own+t.after(child)), x.around(child))
	}
	x.wait()
	x.spread(blocks, root, func(rank int) int {
		if place := wrap(rank-root, x.size); place > 0 {
			return min(place&-place, x.size-place)
		}
		return x.size
	})
}

// reduceHalvingByTree is reduceHalving with a gather that retraces the halving,
// which spares the root a message from every rank.
func (x *exec) reduceHalvingByTree(in, out datatype.Buffer, root int) {
	c := x.core()
	if x.rank != root && c.rankOf(c.memberOf(x.rank)) == x.rank {
		out = x.scratchLike(in)
	}
	p, sink := into(in, out), c.memberOf(root)
	if member := c.join(x, &p); member != nobody {
		c.halve(x, &p, member)
		for bit := c.size / 2; bit > 0; bit /= 2 {
			partner := c.rankOf(member ^ bit)
			if (member^sink)&bit != 0 {
				x.send(portion(out, member, 2*bit), partner)
				return
			}
			x.recv(portion(out, member^bit, 2*bit), partner)
		}
	}
	if c.memberOf(x.rank) == sink && c.rankOf(sink) != root {
		c.share(x, out)
	}
}

// memberOf returns the member that is a rank or stands in for it.
func (c core) memberOf(rank int) int { return max(rank/2, rank-c.pairs) }

// delivery takes the portions that halving leaves with the members to the ranks
// whose shares they are. Positions count elements of the whole input.
type delivery struct {
	core   core
	among  view            // whose ranks the members are
	member int             // this rank's, or nobody
	sum    datatype.Buffer // its portion
	shares shares
	out    datatype.Buffer
	start  int // of this rank's share
}

// reduceScatterHalving handles the part of the input that begins at element first.
// With a placement it halves within hosts first, while the data is longest.
func (x *exec) reduceScatterHalving(hosts *placement, part, out datatype.Buffer, s shares, first, start int) {
	whole, p, c := x.view, partial{value: part}, x.core()
	if hosts != nil {
		x.view = whole.inOrder(hosts)
	}
	member := c.join(x, &p)
	if member != nobody {
		c.halve(x, &p, member)
	}
	d := delivery{core: c, among: x.view, member: member, sum: p.value, shares: s, out: out, start: start}
	x.view = whole
	x.deliver(&d, 0, 1, first, part.Count)
	x.wait()
}

// deliver posts this rank's transfers of the count elements from first on, which
// are with the members whose bits below bit are those of low. All ranks post by
// rising position, so the waits that maxPosted causes cannot form a circle.
func (x *exec) deliver(d *delivery, low, bit, first, count int) {
	from, end := max(first, d.start), min(first+count, d.start+d.out.Count)
	holds := d.member != nobody && d.member&(bit-1) == low
	switch {
	case count == 0 || !holds && from >= end:
	case bit < d.core.size:
		x.deliver(d, low, 2*bit, first, count/2)
		x.deliver(d, low|bit, 2*bit, first+count/2, count-count/2)
	case holds:
		x.handOver(d, first)
	default:
		x.postRecv(slice(d.out, from-d.start, end-from), d.among.widen(d.core.rankOf(low)))
	}
}

// handOver gives away this rank's portion, which begins at element first.
func (x *exec) handOver(d *delivery, first int) {
	last := first + d.sum.Count
	for rank, start := 0, 0; start < last; rank++ {
		next := start + d.shares.of(rank)
		switch from, end := max(first, start), min(last, next); {
		case from >= end:
		case rank == x.rank:
			x.copy(slice(d.out, from-start, end-from), slice(d.sum, from-first, end-from))
		default:
			x.postSend(slice(d.sum, from-first, end-from), rank)
		}
		start = next
	}
}

// scanHalving has the members work out what lies below each of them. The even
// rank of a pair then passes its own result on to the odd one.
func (x *exec) scanHalving(in, out datatype.Buffer, exclusive bool) {
	c, total, below := x.core(), in, out
	member := c.memberOf(x.rank)
	if c.rankOf(member) != x.rank {
		if x.send(in, x.rank-1); exclusive {
			x.recv(out, x.rank-1)
		} else {
			p := into(in, out)
			p.take(x, x.rank-1, fromBelow)
		}
		return
	}
	if c.paired(x.rank) {
		total = x.scratchLike(in)
		x.recv(total, x.rank+1)
		x.reduce(in.Addr, total.Addr, total)
	}
	if !exclusive || in.Addr == out.Addr {
		below = x.scratchLike(in)
	}
	room := x.scratchLike(slice(in, 0, 2*(in.Count+bits.Len(uint(c.size))))) // halves may round up
	x.sumBelow(c, member, 1, total, below, room)

	through := out
	if exclusive {
		through = total
	}
	if member == 0 {
		through = in
	} else if !exclusive || c.paired(x.rank) {
		x.reduce(below.Addr, in.Addr, through)
	}
	if c.paired(x.rank) {
		x.send(through, x.rank+1)
	}
	if !exclusive {
		x.copy(out, through)
	} else if member > 0 {
		x.copy(out, below)
	}
}

// sumBelow takes the total of the group of bit members that this one is in, and
// fills below with that of all lower groups, if there are any. Two groups that
// form a larger one each pass on half of the elements.
func (x *exec) sumBelow(c core, member, bit int, total, below, room datatype.Buffer) {
	if bit == c.size {
		return
	}
	upper, partner := member&bit != 0, c.rankOf(member^bit)
	kept, n := half(total.Count, upper)
	given, rest := half(total.Count, !upper)
	low, high, joint := slice(total, kept, n), slice(room, 0, n), slice(room, n, n)
	if x.exchange(slice(total, given, rest), partner, high, partner); upper {
		low, high = high, low
	}
	if 2*bit < c.size {
		x.reduce(low.Addr, high.Addr, joint)
	}
	own, other := slice(below, kept, n), slice(below, given, rest)
	x.sumBelow(c, member, 2*bit, joint, own, slice(room, 2*n, room.Count-2*n))
	switch lowest := member < 2*bit; {
	case lowest && upper:
		x.copy(own, low)
		x.recv(other, partner)
	case lowest:
		x.send(low, partner)
	case upper:
		x.exchange(own, partner, other, partner)
		x.reduce(own.Addr, low.Addr, own)
	default:
		x.reduce(own.Addr, low.Addr, joint)
		x.exchange(joint, partner, other, partner)
	}
}

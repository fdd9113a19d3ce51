package coll

import (
	"math/bits"

	"gompi/impl/datatype"
)

// core is the largest power of two of the ranks. The first ranks pair up to
// make it: the even one of each pair stands in for both. Members are numbered
// in rank order.
type core struct {
	size  int
	pairs int
}

func (x *exec) core() core {
	size := 1 << (bits.Len(uint(x.size)) - 1)
	return core{size: size, pairs: x.size - size}
}

func (c core) paired(rank int) bool { return rank < 2*c.pairs }

func (c core) rankOf(member int) int { return member + min(member, c.pairs) }

// join reduces each pair onto its even rank. It returns this rank's member
// number, or nobody.
func (c core) join(x *exec, p *partial) int {
	switch {
	case !c.paired(x.rank):
		return x.rank - c.pairs
	case x.rank%2 == 1:
		x.send(p.value, x.rank-1)
		return nobody
	}
	p.take(x, x.rank+1, fromAbove)
	return x.rank / 2
}

// share passes the result from the even rank of each pair to the odd one.
func (c core) share(x *exec, result datatype.Buffer) {
	switch {
	case !c.paired(x.rank):
	case x.rank%2 == 1:
		x.recv(result, x.rank-1)
	default:
		x.send(result, x.rank+1)
	}
}

// fold reduces onto rank 0 with the grouping of recursive doubling and halving:
// first the pairs, then a balanced tree over the members.
func (c core) fold(x *exec, p *partial) {
	member := c.join(x, p)
	for bit := 1; member != nobody && bit < c.size; bit *= 2 {
		partner := c.rankOf(member ^ bit)
		if member&bit != 0 {
			x.send(p.value, partner)
			return
		}
		p.take(x, partner, fromAbove)
	}
}

// halve is a reduce-scatter among the members, which leaves p with
// portion(whole, member, c.size). Near partners come first, so that operands
// are always neighbours in rank order.
func (c core) halve(x *exec, p *partial, member int) {
	for bit := 1; bit < c.size; bit *= 2 {
		n, partner := p.value.Count, c.rankOf(member^bit)
		first, count := half(n, member&bit == 0)
		given := slice(p.value, first, count)
		p.narrow(half(n, member&bit != 0))
		p.trade(x, given, partner, partner, x.sideOf(partner))
	}
}

// half returns the lower or upper half of n elements.
func half(n int, upper bool) (first, count int) {
	if upper {
		return n / 2, n - n/2
	}
	return 0, n / 2
}

// portion returns what a member keeps of buf once it is cut in so many parts.
func portion(buf datatype.Buffer, member, parts int) datatype.Buffer {
	for bit := 1; bit < parts; bit *= 2 {
		first, count := half(buf.Count, member&bit != 0)
		buf = slice(buf, first, count)
	}
	return buf
}

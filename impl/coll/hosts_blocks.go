package coll

import "gompi/impl/datatype"

// The algorithms here have a block for each rank. They join the blocks of a host
// into one message, or let a block cross to a host only once. Packed blocks lie
// in the placement's order, in a circle from this rank's host.

// gatherByHost collects blocks of n bytes on each host, and then up a tree of hosts.
func (x *exec) gatherByHost(p *placement, send datatype.Buffer, recv *Blocks, n, root int) {
	whole, rail := x.view, p.railOf(root)
	host, index := p.find(x.rank)
	mates, leader := p.ranksOn(host), p.carrier(host, rail)
	if index != leader {
		x.send(send, int(mates[leader]))
		return
	}
	if send.Addr == InPlace && x.rank == root {
		send = recv.At(root)
	}
	x.view = whole.onRail(p, rail)
	t := x.tree(flat, int(p.host[root]))
	packed := x.scratch(n * p.population(host, t.reach))
	for child := 1; child < t.reach; child = t.after(child) {
		x.postRecv(x.subtree(packed, t, child, n), x.around(child))
	}
	parent := t.parent
	if parent != nobody {
		parent = x.widen(parent)
	}
	x.view = whole
	for i, rank := range mates {
		if i != index {
			x.postRecv(slice(packed, i*n, n), int(rank))
		}
	}
	x.fill(slice(packed, index*n, n), send)
	x.wait()
	if parent != nobody {
		x.send(packed, parent)
	} else {
		x.unpackByHost(p, recv, host, packed)
	}
}

// scatterByHost is the reverse of gatherByHost.
func (x *exec) scatterByHost(p *placement, send *Blocks, recv datatype.Buffer, n, root int) {
	whole, rail := x.view, p.railOf(root)
	host, index := p.find(x.rank)
	mates, leader := p.ranksOn(host), p.carrier(host, rail)
	if index != leader {
		x.recv(recv, int(mates[leader]))
		return
	}
	x.view = whole.onRail(p, rail)
	t := x.tree(flat, int(p.host[root]))
	packed := x.scratch(n * p.population(host, t.reach))
	if whole.rank == root {
		for i := range whole.size {
			x.copy(slice(packed, i*n, n), send.At(p.nth(host, i)))
		}
	}
	x.recv(packed, t.parent)
	for child := t.before(t.reach); child > 0; child = t.before(child) {
		x.postSend(x.subtree(packed, t, child, n), x.around(child))
	}
	x.view = whole
	for i, rank := range mates {
		if i != index {
			x.postSend(slice(packed, i*n, n), int(rank))
		}
	}
	if recv.Addr != InPlace {
		x.copy(recv, slice(packed, index*n, n))
	}
	x.wait()
}

// subtree returns the blocks, of n bytes each, of the hosts under a child on a rail.
func (x *exec) subtree(packed datatype.Buffer, t tree, child, n int) datatype.Buffer {
	p := x.across
	return slice(packed, n*p.population(x.rank, child), n*p.population(x.around(child), t.after(child)-child))
}

func (x *exec) unpackByHost(p *placement, blocks *Blocks, host int, packed datatype.Buffer) {
	offset := 0
	for i := range p.order {
		block := blocks.At(p.nth(host, i))
		x.copy(block, slice(packed, offset, block.Size()))
		offset += block.Size()
	}
}

// bytesOn returns the packed size of the blocks of n hosts from first on, in a circle.
func (p *placement) bytesOn(blocks *Blocks, first, n int) int {
	ranks := p.population(first, n)
	if blocks.equal() {
		return ranks * blocks.first.Size()
	}
	total := 0
	for i := range ranks {
		total += blocks.At(p.nth(first, i)).Size()
	}
	return total
}

// allgatherOnOneRail gathers on each host, goes on as allgatherBruck does with a
// host's blocks for one, and broadcasts on each host.
func (x *exec) allgatherOnOneRail(p *placement, blocks *Blocks, packed datatype.Buffer) {
	whole, host, own := x.view, x.onHost(p), blocks.At(x.rank)
	if x.view = host; x.rank > 0 {
		x.send(own, 0)
	} else {
		filled := own.Size()
		x.copy(slice(packed, 0, filled), own)
		for i := 1; i < x.size; i++ {
			n := blocks.At(x.widen(i)).Size()
			x.postRecv(slice(packed, filled, n), i)
			filled += n
		}
		x.wait()
		x.view = whole.onRail(p, 0)
		for have := 1; have < x.size; have *= 2 {
			n := min(have, x.size-have)
			out, in := p.bytesOn(blocks, x.rank, n), p.bytesOn(blocks, x.around(have), n)
			x.exchange(slice(packed, 0, out), x.around(-have), slice(packed, filled, in), x.around(have))
			filled += in
		}
	}
	x.view = host
	x.bcastLocal(packed, 0)
	x.view = whole
	x.unpackByHost(p, blocks, int(p.host[x.rank]), packed)
}

// allgatherByHost sends each block to one rank of every host, whose ranks take
// turns at that, and passes it round there.
//
// Here and below, a rank may post more than maxPosted transfers, but only with a
// host that is many times fuller than its own, so such waits cannot form a circle.
func (x *exec) allgatherByHost(p *placement, blocks *Blocks) {
	host, index := p.find(x.rank)
	mates := p.ranksOn(host)
	for distance := range p.hosts() {
		to, from := p.ranksOn(wrap(host+distance, p.hosts())), p.ranksOn(wrap(host-distance, p.hosts()))
		if distance > 0 {
			x.postSend(blocks.At(x.rank), int(to[index%len(to)]))
			for i := index; i < len(from); i += len(mates) {
				x.postRecv(blocks.At(int(from[i])), int(from[i]))
			}
			x.wait()
		}
		for first := 0; first < len(from); first += len(mates) {
			x.passRound(blocks, from[first:], mates, index)
		}
	}
}

// passRound is a ring in which mate i starts with the block of owners[i], if there is one.
func (x *exec) passRound(blocks *Blocks, owners, mates []int32, index int) {
	n := len(mates)
	for step := range n - 1 {
		if out := wrap(index-step, n); out < len(owners) {
			x.postSend(blocks.At(int(owners[out])), int(mates[wrap(index+1, n)]))
		}
		if in := wrap(index-step-1, n); in < len(owners) {
			x.postRecv(blocks.At(int(owners[in])), int(mates[wrap(index-1, n)]))
		}
		x.wait()
	}
}

// alltoallByHost has every rank get one message from each host. The ranks of a
// host take turns, through the placement's order, at making those messages.
func (x *exec) alltoallByHost(p *placement, send, recv *Blocks) {
	host, index := p.find(x.rank)
	n, mates := recv.first.Size(), len(p.ranksOn(host))
	packed, messages := x.scratch(x.size*n), x.scratch(turns(x.size, mates, index)*mates*n)
	x.collectTurns(p, send, packed, messages, n)

	position, whole := int(p.starts[host])+index, mates*n
	window := max(1, maxPosted/(1+turns(p.rails, p.fewest, 0)))
	for distance := range p.hosts() {
		to, from := wrap(host+distance, p.hosts()), wrap(host-distance, p.hosts())
		senders := p.ranksOn(from)
		inbox := slice(packed, p.population(host, wrap(from-host, p.hosts()))*n, len(senders)*n)
		if sender := int(senders[position%len(senders)]); sender != x.rank {
			x.postRecv(inbox, sender)
		}
		for turn := turns(int(p.starts[to]), mates, index); turn < turns(int(p.starts[to+1]), mates, index); turn++ {
			if rank, message := int(p.order[turn*mates+index]), slice(messages, turn*whole, whole); rank == x.rank {
				x.copy(inbox, message)
			} else {
				x.postSend(message, rank)
			}
		}
		if (distance+1)%window == 0 {
			x.wait()
		}
	}
	x.wait()
	x.unpackByHost(p, recv, host, packed)
}

// turns returns how many of the first n turns fall to one of so many mates.
func turns(n, mates, index int) int { return (n + mates - 1 - index) / mates }

// collectTurns fills messages with the blocks, of n bytes, that this host has for
// each rank whose turn falls to this one. It uses out for what it gives away.
func (x *exec) collectTurns(p *placement, send *Blocks, out, messages datatype.Buffer, n int) {
	whole, mark, in := x.view, x.mark(), x.scratch(messages.Count)
	x.view = x.onHost(p)
	own, filled := turns(whole.size, x.size, x.rank), 0
	for step := range x.size {
		to, from, start := x.around(step), x.around(-step), filled
		for i := to; i < whole.size; i += x.size {
			x.fill(slice(out, filled, n), send.At(int(p.order[i])))
			filled += n
		}
		if given, inbox := slice(out, start, filled-start), slice(in, from*own*n, own*n); step == 0 {
			x.copy(inbox, given)
		} else {
			x.postSend(given, to)
			x.postRecv(inbox, from)
		}
		if (step+1)%(maxPosted/2) == 0 {
			x.wait()
		}
	}
	x.wait()
	for turn := range own {
		for mate := range x.size {
			x.copy(slice(messages, (turn*x.size+mate)*n, n), slice(in, (mate*own+turn)*n, n))
		}
	}
	x.view = whole
	x.release(mark)
}

// pieces is the same stretch of every rank's share of a reduce-scatter's input.
type pieces struct {
	in           datatype.Buffer
	shares       shares
	starts       []int // of the shares, unless they are equal
	first, count int
}

// of returns the piece of ranks[i], or nothing if there is no such rank.
func (c *pieces) of(ranks []int32, i int) datatype.Buffer {
	if i >= len(ranks) {
		return slice(c.in, 0, 0)
	}
	rank := int(ranks[i])
	start := rank * c.shares.each
	if c.starts != nil {
		start = c.starts[rank]
	}
	return clip(slice(c.in, start, c.shares.of(rank)), c.first, c.count)
}

// reduceScatterByHost reduces each share within every host, whose ranks take
// turns at that, so that one operand a host crosses. The operation must commute.
func (x *exec) reduceScatterByHost(p *placement, in, out datatype.Buffer, s shares, longest int) {
	c := pieces{in: in, shares: s, count: x.perStep(slice(in, 0, longest), 1)}
	if s.counts != nil {
		c.starts = make([]int, x.size)
		for rank := 1; rank < x.size; rank++ {
			c.starts[rank] = c.starts[rank-1] + s.counts[rank-1]
		}
	}
	for mark := x.mark(); c.first < longest; c.first += c.count {
		x.copy(clip(out, c.first, c.count), x.reducePieces(p, &c))
		x.release(mark)
	}
}

// reducePieces returns where the reduction of this rank's piece is.
func (x *exec) reducePieces(p *placement, c *pieces) datatype.Buffer {
	host, index := p.find(x.rank)
	mates := p.ranksOn(host)
	own := c.of(mates, index)
	sum := into(own, x.scratchLike(own))
	sum.spare, sum.haveSpare = x.scratchLike(own).Addr, true
	x.reduceAmong(mates, index, &sum, c, mates)
	for distance, mark := 1, x.mark(); distance < p.hosts(); distance++ {
		to, from := p.ranksOn(wrap(host+distance, p.hosts())), p.ranksOn(wrap(host-distance, p.hosts()))
		// Both ends of a transfer come to it in the same round, so none waits in a circle.
		for round, due := 0, index/len(from); round*len(mates) < len(to) || round <= due; round++ {
			if first := round * len(mates); first < len(to) {
				theirs := partial{value: c.of(to, first+index)}
				if x.reduceAmong(mates, index, &theirs, c, to[first:]); theirs.value.Count > 0 {
					x.postSend(theirs.value, int(to[first+index]))
				}
			}
			if round == due && own.Count > 0 {
				sum.take(x, int(from[index%len(from)]), fromAbove)
			}
			x.wait()
			x.release(mark)
		}
	}
	return sum.value
}

// reduceAmong gives mate i the host's operands for the piece of owners[i].
func (x *exec) reduceAmong(mates []int32, index int, sum *partial, c *pieces, owners []int32) {
	for step := 1; step < len(mates); step++ {
		to, from := wrap(index+step, len(mates)), wrap(index-step, len(mates))
		if piece := c.of(owners, to); piece.Count > 0 {
			x.postSend(piece, int(mates[to]))
		}
		if sum.value.Count > 0 {
			sum.take(x, int(mates[from]), fromAbove)
		}
		x.wait()
	}
}

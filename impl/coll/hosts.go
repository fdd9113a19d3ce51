package coll

import "gompi/impl/datatype"

// The algorithms here run others, first within each host and then between hosts
// or the other way round. Short data takes one rail. Long data is cut among all
// rails, so that every rank reduces, copies and sends a part.

// barrierByHost also serves an intercommunicator, whose groups meet through their ranks 0.
func (x *exec) barrierByHost(p *placement) {
	whole, host := x.view, x.onHost(p)
	x.view = host
	within := x.tree(flat, 0)
	x.arrive(within)
	if host.rank == 0 {
		if x.view = whole.onRail(p, 0); whole.remoteSize == 0 {
			x.barrier()
		} else {
			rail, across := x.view, x.tree(flat, 0)
			x.arrive(across)
			if x.view = whole; x.rank == 0 {
				x.exchange(empty(), x.remote(0), empty(), x.remote(0))
			}
			x.view = rail
			x.bcastTree(empty(), across)
		}
	}
	x.view = host
	x.bcastTree(empty(), within)
	x.view = whole
}

func (x *exec) bcastByHost(p *placement, buf datatype.Buffer, root int) {
	if x.worthRails(p, buf.Size()) {
		x.bcastOnRails(p, buf, root)
		return
	}
	whole, host, rail := x.view, x.onHost(p), p.railOf(root)
	leader := p.carrier(int(p.host[x.rank]), rail)
	if host.rank == leader {
		x.view = whole.onRail(p, rail)
		x.bcastLocal(buf, int(p.host[root]))
	}
	x.view = host
	x.bcastLocal(buf, leader)
	x.view = whole
}

// bcastOnRails scatters on the root's host, and ends with an allgather on each.
func (x *exec) bcastOnRails(p *placement, buf datatype.Buffer, root int) {
	whole, host := x.view, x.onHost(p)
	rootHost, source := p.find(root)
	if p.host[x.rank] != p.host[root] {
		source = nobody
	}
	step := p.segments() * x.segment()
	for offset, mark := 0, x.mark(); offset < buf.Size(); offset += step {
		bytes, staged := x.packedRange(buf, offset, min(step, buf.Size()-offset))
		if staged && whole.rank == root {
			x.pack(bytes, buf, offset)
		}
		d := deal{bytes.Count, p.rails, host.size}
		blocks := dealt(bytes, d)
		if x.view = host; source != nobody {
			x.handOut(&blocks, source)
		}
		for rail := d.firstRail(host.rank); rail < d.firstRail(host.rank+1); rail++ {
			x.view = whole.onRail(p, rail)
			x.bcast(d.rail(bytes, rail), rootHost)
		}
		x.view = host
		x.ring(&blocks, source)
		if staged && whole.rank != root {
			x.unpack(buf, offset, bytes)
		}
		x.release(mark)
	}
	x.view = whole
}

func (d deal) rail(buf datatype.Buffer, rail int) datatype.Buffer {
	start, count := d.between(rail, rail+1)
	return slice(buf, start, count)
}

// segments is how many an algorithm on all rails handles in one step.
func (p *placement) segments() int { return min(p.rails, manyRanks) }

func (x *exec) reduceByHost(p *placement, in, out datatype.Buffer, root int) {
	if whole := x.view; x.halvesByHost(p, in.Size()) {
		x.view = whole.inOrder(p)
		x.reduceTo(in, out, p.position(root))
		x.view = whole
		return
	}
	onRails, segments := x.worthRails(p, in.Size()), 2
	if onRails {
		segments = p.segments()
	}
	whole, step := x.view, x.perStep(in, segments)
	for first, mark := 0, x.mark(); first < in.Count; first += step {
		if in, out := clip(in, first, step), clip(out, first, step); onRails {
			x.reduceOnRails(p, in, out, root)
		} else {
			x.reduceOnOneRail(p, in, out, root)
		}
		x.view = whole
		x.release(mark)
	}
}

// reduceOnOneRail leaves the view narrowed, as do the three that follow.
func (x *exec) reduceOnOneRail(p *placement, in, out datatype.Buffer, root int) {
	whole, rail := x.view, p.railOf(root)
	leader := p.carrier(int(p.host[x.rank]), rail)
	if x.view = x.onHost(p); x.size > 1 {
		if x.rank == leader && whole.rank != root {
			out = x.scratchLike(in)
		}
		x.reduceTo(in, out, leader)
		in = out
	}
	if x.rank == leader {
		x.view = whole.onRail(p, rail)
		x.reduceTo(in, out, int(p.host[root]))
	}
}

func (x *exec) reduceOnRails(p *placement, in, out datatype.Buffer, root int) {
	whole, host := x.view, x.onHost(p)
	d := deal{in.Count, p.rails, host.size}
	start, count := d.of(host.rank)
	sum := slice(out, start, count)
	if x.rank != root {
		sum = x.scratchLike(sum)
	}
	x.view = host
	x.reduceDealt(in, sum, d)
	rootHost, sink := p.find(root)
	for rail := d.firstRail(host.rank); rail < d.firstRail(host.rank+1); rail++ {
		first, n := d.between(rail, rail+1)
		part := slice(sum, first-start, n)
		x.view = whole.onRail(p, rail)
		x.reduceTo(part, part, rootHost)
	}
	switch x.view = host; {
	case whole.rank == root:
		blocks := dealt(out, d)
		for i := 1; i < x.size; i++ {
			x.postRecv(blocks.At(x.around(i)), x.around(i))
		}
		x.wait()
	case p.host[whole.rank] == p.host[root]:
		x.send(sum, sink)
	}
}

func (x *exec) allreduceOnOneRail(p *placement, in, out datatype.Buffer) {
	whole, host := x.view, x.onHost(p)
	if x.view = host; x.size > 1 {
		x.reduceTo(in, out, 0)
		in = out
	}
	if host.rank == 0 {
		x.view = whole.onRail(p, 0)
		x.allreduce(in, out)
	}
	x.view = host
	x.bcast(out, 0)
}

func (x *exec) allreduceOnRails(p *placement, in, out datatype.Buffer) {
	whole, host := x.view, x.onHost(p)
	d := deal{in.Count, p.rails, host.size}
	blocks := dealt(out, d)
	x.view = host
	x.reduceDealt(in, blocks.At(x.rank), d)
	for rail := d.firstRail(host.rank); rail < d.firstRail(host.rank+1); rail++ {
		x.view = whole.onRail(p, rail)
		x.allreduce(d.rail(out, rail), d.rail(out, rail))
	}
	x.view = host
	x.ring(&blocks, nobody)
}

func (x *exec) allreduceByHost(p *placement, in, out datatype.Buffer) {
	if whole := x.view; x.halvesByHost(p, in.Size()) {
		x.view = whole.inOrder(p)
		x.allreduce(in, out)
		x.view = whole
		return
	}
	onRails, segments := x.worthRails(p, in.Size()), 2
	if onRails {
		segments = p.segments()
	}
	whole, step := x.view, x.perStep(in, segments)
	for first := 0; first < in.Count; first += step {
		if in, out := clip(in, first, step), clip(out, first, step); onRails {
			x.allreduceOnRails(p, in, out)
		} else {
			x.allreduceOnOneRail(p, in, out)
		}
		x.view = whole
	}
}

// reduceDealt leaves in sum the reduction of the part of in that is dealt to this rank.
func (x *exec) reduceDealt(in, sum datatype.Buffer, d deal) {
	mark := x.mark()
	start, _ := d.of(x.rank)
	x.reduceScatterPairwise(in, sum, shares{deal: d}, start, 0, in.Count)
	x.release(mark)
}

package coll_test

import (
	"gompi/impl"
	"gompi/impl/datatype"
)

// placement says, in words, where the block of each addressed rank lies.
type placement struct {
	lengths, starts []int
	total           int
}

// place lays blocks end to end or, for a v call, in any order with gaps.
func (c *trial) place(varying bool, length func(process int) int) placement {
	n := len(c.others)
	p := placement{lengths: make([]int, n), starts: make([]int, n)}
	order := span(0, n)
	if varying {
		order = c.own.Perm(n)
	}
	for _, i := range order {
		p.lengths[i] = c.length()
		if varying {
			p.lengths[i] = length(c.others[i])
			p.total += 2 * c.own.IntN(2)
		}
		p.starts[i] = p.total
		p.total += p.lengths[i]
	}
	return p
}

func (c *trial) lengthOf(process int) int { return c.length(process) }

func (c *trial) ownLength(varying bool) int {
	if varying {
		return c.lengthOf(c.me())
	}
	return c.length()
}

// blocks holds the arguments that describe the blocks of all ranks.
type blocks struct {
	datatype.Buffer
	counts, displs []int
}

func (p placement) in(s *store) blocks {
	return blocks{s.buffer(p.lengths[0]), s.elements(p.lengths), s.elements(p.starts)}
}

func tryBcast(c *trial) error {
	r, buf := c.pickRoot(), ignored()
	data := c.data(r.process, 0, c.length())
	if r.root || r.leaf {
		s := c.anyStore(len(data))
		if s.expect(0, data); r.root {
			s.put(0, data)
		}
		buf = s.buffer(len(data))
	}
	return c.comm.Bcast(buf, r.argument)
}

// gatherArguments prepares a gather at the ranks for which root is true.
func gatherArguments(c *trial, varying, root, leaf bool) (datatype.Buffer, blocks) {
	send, recv := ignored(), blocks{Buffer: ignored()}
	own := c.data(c.me(), 0, c.ownLength(varying))
	if root {
		p := c.place(varying, c.lengthOf)
		s := c.anyStore(p.total)
		for i, process := range c.others {
			s.expect(p.starts[i], c.data(process, 0, p.lengths[i]))
		}
		if recv = p.in(s); c.inPlace {
			s.put(p.starts[c.rank], own)
			return inPlace(), recv
		}
	}
	if leaf {
		s := c.anyStore(len(own))
		s.put(0, own)
		send = s.buffer(len(own))
	}
	return send, recv
}

func tryGather(c *trial, varying bool) error {
	r := c.pickRoot()
	send, recv := gatherArguments(c, varying, r.root, r.leaf)
	if varying {
		return c.comm.Gatherv(send, recv.Addr, recv.counts, recv.displs, recv.Type, r.argument)
	}
	return c.comm.Gather(send, recv.Buffer, r.argument)
}

func tryAllgather(c *trial, varying bool) error {
	send, recv := gatherArguments(c, varying, true, true)
	if varying {
		return c.comm.Allgatherv(send, recv.Addr, recv.counts, recv.displs, recv.Type)
	}
	return c.comm.Allgather(send, recv.Buffer)
}

func tryScatter(c *trial, varying bool) error {
	r, send, recv := c.pickRoot(), blocks{Buffer: ignored()}, ignored()
	if r.root {
		p := c.place(varying, c.lengthOf)
		s := c.anyStore(p.total)
		for i, process := range c.others {
			s.put(p.starts[i], c.data(r.process, process, p.lengths[i]))
		}
		send = p.in(s)
	}
	if n := c.ownLength(varying); r.root && c.inPlace {
		recv = inPlace()
	} else if r.leaf {
		s := c.anyStore(n)
		s.expect(0, c.data(r.process, c.me(), n))
		recv = s.buffer(n)
	}
	if varying {
		return c.comm.Scatterv(send.Addr, send.counts, send.displs, send.Type, recv, r.argument)
	}
	return c.comm.Scatter(send.Buffer, recv, r.argument)
}

// pairLength is the size of a block from one process to another. In place, both
// directions have the same.
func (c *trial) pairLength(from, to int) int {
	if c.inPlace {
		return c.length(min(from, to), max(from, to))
	}
	return c.length(from, to)
}

func tryAlltoall(c *trial, varying bool) error {
	in := c.place(varying, func(process int) int { return c.pairLength(process, c.me()) })
	received := c.anyStore(in.total)
	out, sent, send := in, received, blocks{Buffer: inPlace()}
	if !c.inPlace {
		out = c.place(varying, func(process int) int { return c.pairLength(c.me(), process) })
		sent = c.anyStore(out.total)
		send = out.in(sent)
	}
	for i, process := range c.others {
		sent.put(out.starts[i], c.data(c.me(), process, out.lengths[i]))
		received.expect(in.starts[i], c.data(process, c.me(), in.lengths[i]))
	}
	recv := in.in(received)
	if varying {
		return c.comm.Alltoallv(send.Addr, send.counts, send.displs, send.Type, recv.Addr, recv.counts, recv.displs, recv.Type)
	}
	return c.comm.Alltoall(send.Buffer, recv.Buffer)
}

// mixedBlocks are blocks in stores of their own, addressed from MPI_BOTTOM.
type mixedBlocks struct {
	counts, displs []int
	types          []*datatype.Type
}

func (m *mixedBlocks) add(buf datatype.Buffer) {
	if buf.Count == 0 {
		buf.Type = nil
	}
	m.counts, m.displs, m.types = append(m.counts, buf.Count), append(m.displs, int(buf.Addr)), append(m.types, buf.Type)
}

func tryAlltoallw(c *trial) error {
	var send, recv mixedBlocks
	for _, process := range c.others {
		out, in := c.pairLength(c.me(), process), c.pairLength(process, c.me())
		received := c.anyStore(in)
		recv.add(received.buffer(in))
		sent := received
		if !c.inPlace {
			sent = c.anyStore(out)
			send.add(sent.buffer(out))
		}
		sent.put(0, c.data(c.me(), process, out))
		received.expect(0, c.data(process, c.me(), in))
	}
	if c.inPlace {
		return c.comm.Alltoallw(impl.InPlace, nil, nil, nil, 0, recv.counts, recv.displs, recv.types)
	}
	return c.comm.Alltoallw(0, send.counts, send.displs, send.types, 0, recv.counts, recv.displs, recv.types)
}

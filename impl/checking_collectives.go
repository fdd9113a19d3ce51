package impl

import (
	"slices"

	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/protocol/check"
	"gompi/impl/request"
)

// These describe collectives, whose arguments are valid, to the checker.

func (k *commChecks) compare(call *check.Collective) {
	if call.Form = k.form; k.form != check.Blocking {
		k.call = call
	}
	k.Collective(call)
}

// inForm runs call for one of the forms that have a request, and returns what it was.
func (k *commChecks) inForm(form check.Form, call func() error) (made *check.Collective, err error) {
	k.form = form
	err = call()
	made, k.form, k.call = k.call, check.Blocking, nil
	return made, err
}

func (c *Comm) checkedNonblocking(k *commChecks, call func() error) (request.ID, error) {
	var made *check.Collective
	id, err := c.team.Start(&c.proc.schedules, func() (err error) {
		made, err = k.inForm(check.Nonblocking, call)
		return err
	})
	if err == nil {
		k.Started(id, made)
	}
	return id, err
}

func (c *Comm) checkedPersistent(k *commChecks, call func() error) (request.ID, error) {
	var made *check.Collective
	s, err := c.team.Keep(func() (err error) {
		made, err = k.inForm(check.Persistent, call)
		return err
	})
	if err != nil {
		return request.Null, err
	}
	return c.newPersistent(func() (request.ID, error) {
		id := s.Start()
		k.Started(id, made)
		return id, nil
	}, s.Free), nil
}

// checkKind is for a collective without data to compare, such as one that makes a communicator.
func (c *Comm) checkKind(name string) {
	if k := c.checks(); k != nil {
		k.compare(&check.Collective{Name: name, Root: check.NoRoot})
	}
}

func (c *Comm) partIn(root int) role { return (&collectiveCheck{comm: c}).root(root) }

func (c *Comm) checkBcast(k *commChecks, buf datatype.Buffer, root int) {
	call := &check.Collective{Name: "MPI_Bcast", Root: root}
	if part := c.partIn(root); part.root {
		call.Same, call.Reads = buf, []datatype.Buffer{buf}
	} else if part.leaf {
		call.Same, call.Writes = buf, []datatype.Buffer{buf}
	}
	k.compare(call)
}

// blocksOfAll pairs each rank with its block.
func (c *Comm) blocksOfAll(at func(rank int) datatype.Buffer) []check.Block {
	blocks := make([]check.Block, c.ctx.Peers.Size())
	for rank := range blocks {
		blocks[rank] = check.Block{Rank: rank, Data: at(rank)}
	}
	return blocks
}

func dataOf(blocks []check.Block) (buffers []datatype.Buffer) {
	for _, b := range blocks {
		buffers = append(buffers, b.Data)
	}
	return buffers
}

// rooted describes a gather, in which each leaf's own goes to its place among the root's all.
func (c *Comm) rooted(name string, own datatype.Buffer, all *coll.Blocks, root int) *check.Collective {
	call, part := &check.Collective{Name: name, Root: root}, c.partIn(root)
	if part.root {
		call.Expects = c.blocksOfAll(all.At)
		call.Writes = dataOf(call.Expects)
	}
	if part.leaf && own.Addr == InPlace && part.root {
		own = all.At(root)
	} else if part.leaf {
		call.Reads = []datatype.Buffer{own}
	}
	if part.leaf {
		call.Sends = []check.Block{{Rank: root, Data: own}}
	}
	return call
}

// reversed turns a gather into a scatter.
func reversed(call *check.Collective) *check.Collective {
	call.Sends, call.Expects, call.Reads, call.Writes = call.Expects, call.Sends, call.Writes, call.Reads
	return call
}

// evenly is for a call whose blocks are all alike. Beside one of them, a rank needs only what it sends itself.
func (c *Comm) evenly(call *check.Collective) *check.Collective {
	if blocks := slices.Concat(call.Expects, call.Sends); len(blocks) > 0 {
		call.Same = blocks[0].Data
	}
	foreign := func(b check.Block) bool { return c.remote != nil || b.Rank != c.Rank() }
	call.Sends, call.Expects = slices.DeleteFunc(call.Sends, foreign), slices.DeleteFunc(call.Expects, foreign)
	return call
}

func (c *Comm) checkAllgather(k *commChecks, name string, send datatype.Buffer, recv coll.Blocks) {
	call := &check.Collective{Name: name, Root: check.NoRoot, Expects: c.blocksOfAll(recv.At)}
	if call.Writes = dataOf(call.Expects); send.Addr == InPlace && c.remote == nil {
		send = recv.At(c.Rank())
	} else {
		call.Reads = []datatype.Buffer{send}
	}
	if call.Sends = c.blocksOfAll(func(int) datatype.Buffer { return send }); name == "MPI_Allgather" && c.remote == nil {
		c.evenly(call)
	}
	k.compare(call)
}

func (c *Comm) checkAlltoall(k *commChecks, name string, inPlace bool, send, recv coll.Blocks) {
	call := &check.Collective{Name: name, Root: check.NoRoot, Expects: c.blocksOfAll(recv.At)}
	if call.Writes = dataOf(call.Expects); inPlace {
		call.Sends = slices.Clone(call.Expects)
	} else {
		call.Sends = c.blocksOfAll(send.At)
		call.Reads = dataOf(call.Sends)
	}
	if name == "MPI_Alltoall" && c.remote == nil {
		c.evenly(call)
	}
	k.compare(call)
}

// checkNeighborhood lists the blocks in the order in which repeated edges match.
func checkNeighborhood(k *commChecks, name string, n *coll.Neighborhood, send func(int) datatype.Buffer, recv coll.Blocks) {
	call := &check.Collective{Name: name, Root: check.NoRoot}
	for i, rank := range n.Destinations {
		if rank != request.ProcNull {
			call.Sends = append(call.Sends, check.Block{Rank: rank, Data: send(i)})
		}
	}
	for i := range n.Sources {
		if n.Grid {
			i ^= 1
		}
		if rank := n.Sources[i]; rank != request.ProcNull {
			call.Expects = append(call.Expects, check.Block{Rank: rank, Data: recv.At(i)})
		}
	}
	call.Reads, call.Writes = dataOf(call.Sends), dataOf(call.Expects)
	k.compare(call)
}

// reduction describes one whose operands have count elements.
func reduction(name string, part role, sendbuf mem.Addr, count int, recv datatype.Buffer, o *op.Op) *check.Collective {
	call := &check.Collective{Name: name, Root: check.NoRoot}
	if !part.root && !part.leaf {
		return call
	}
	call.Same, call.Op = datatype.Buffer{Addr: sendbuf, Count: count, Type: recv.Type}, o.Name()
	if !o.IsPredefined() {
		if call.Op = "a user's operation"; !o.Commutes() {
			call.Op += check.NotCommutative
		}
	}
	if part.root {
		call.Writes = []datatype.Buffer{recv}
	}
	if part.leaf && sendbuf != InPlace {
		call.Reads = []datatype.Buffer{call.Same}
	}
	return call
}

package coll

import "gompi/impl/datatype"

// Allgather gives every rank the send of every rank. recv.Count is per rank.
func (t *Team) Allgather(send, recv datatype.Buffer) error {
	blocks := Equal(recv)
	return t.Allgatherv(send, &blocks)
}

// Allgatherv is Allgather for any blocks.
func (t *Team) Allgatherv(send datatype.Buffer, recv *Blocks) error {
	var x exec
	x.begin(t, nil)
	x.allgather(send, recv)
	return x.end()
}

func (x *exec) allgather(send datatype.Buffer, recv *Blocks) {
	choice, total := usePairwise, 0
	if !x.inter() {
		if send.Addr == InPlace {
			send = recv.At(x.rank)
		}
		total = recv.bytes(0, x.size, x.size)
		choice = x.chooseAllgather(total, recv.equal())
	}
	p := x.byHost(x.settings.Allgather)
	if x.inter() || choice == usePairwise && p == nil {
		toAll := repeated(send)
		x.pairwise(&toAll, recv)
		return
	}
	// The others pass on whole blocks, so they start from the one in recv.
	x.copy(recv.At(x.rank), send)
	switch {
	case total == 0:
	case p != nil && total <= min(x.atMostSegment(shortBlock)*x.size, maxStaged):
		x.allgatherOnOneRail(p, recv, x.scratch(total))
	case p != nil:
		x.allgatherByHost(p, recv)
	case choice == useRing:
		x.ring(recv, nobody)
	case choice == useDoubling:
		x.spread(recv, 0, func(int) int { return 1 })
	case choice == useBruck:
		x.allgatherBruck(recv, x.scratch(total))
	default:
		t, packed := x.tree(flat, 0), x.scratch(total)
		x.gatherTree(recv.At(x.rank), recv, t, packed)
		x.bcastTree(packed, t)
		x.unpackBlocks(recv, 0, packed)
	}
}

// allgatherBruck doubles, in each step, the run of blocks that a rank holds
// from its own on.
func (x *exec) allgatherBruck(blocks *Blocks, packed datatype.Buffer) {
	own := blocks.At(x.rank)
	filled := own.Size()
	x.copy(slice(packed, 0, filled), own)
	for have := 1; have < x.size; have *= 2 {
		n := min(have, x.size-have)
		out, in := blocks.bytes(x.rank, n, x.size), blocks.bytes(x.around(have), n, x.size)
		x.exchange(slice(packed, 0, out), x.around(-have), slice(packed, filled, in), x.around(have))
		filled += in
	}
	x.unpackBlocks(blocks, x.rank, packed)
}

// ring passes each rank's block round to all the others. The rank complete, if
// any, has every block already, and its buffer is not written.
func (x *exec) ring(blocks *Blocks, complete int) {
	next, previous := x.around(1), x.around(-1)
	if next == complete {
		next = nobody
	}
	if x.rank == complete {
		previous = nobody
	}
	for step := range x.size - 1 {
		x.exchange(blocks.At(x.around(-step)), next, blocks.At(x.around(-step-1)), previous)
	}
}

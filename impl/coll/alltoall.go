package coll

import "gompi/impl/datatype"

// Alltoall sends block i of send to rank i, and receives rank i's into block i
// of recv. Either both are Equal on every rank or neither is.
func (t *Team) Alltoall(send, recv *Blocks) error {
	var x exec
	x.begin(t, nil)
	x.alltoall(send, recv)
	return x.end()
}

func (x *exec) alltoall(send, recv *Blocks) {
	equal := recv.equal() && !x.inter()
	if equal && x.placement != nil && recv.first.Size() > 0 {
		if p := x.joinsByHost(x.settings.Alltoall, recv.first.Size()); p != nil && p.hosts() <= manyRanks {
			if send.inPlace() {
				send = recv
			}
			x.alltoallByHost(p, send, recv)
			return
		}
	}
	switch {
	case equal && recv.first.Size() > 0 && x.chooseAlltoall(recv.first.Size()) == useBruck:
		if send.inPlace() {
			send = recv
		}
		x.alltoallBruck(send, recv)
	case x.inter() || !send.inPlace():
		x.pairwise(send, recv)
	default:
		x.swapBlocks(recv, equal && recv.bytes(0, x.size, x.size) <= x.segment())
	}
}

// pairwise sends each block straight to its rank. Every rank starts with a
// different partner, and a window of partners is in flight at a time.
func (x *exec) pairwise(send, recv *Blocks) {
	const window = maxPosted / 2
	x.direct = true
	first, n := x.addressed()
	circle := max(n, x.size)
	for start := 0; start < circle; start += window {
		end := min(start+window, circle)
		for step := start; step < end; step++ {
			if to := wrap(x.rank+step, circle); to < n && first+to != x.rank {
				if block := send.At(to); block.Size() > 0 {
					x.postSend(block, first+to)
				}
			}
		}
		for step := start; step < end; step++ {
			if from := wrap(x.rank-step, circle); from < n && first+from != x.rank {
				if block := recv.At(from); block.Size() > 0 {
					x.postRecv(block, first+from)
				}
			}
		}
		if start == 0 && !x.inter() {
			x.copy(recv.At(x.rank), send.At(x.rank))
		}
		x.wait()
	}
}

// swapBlocks is the exchange in place. With stageAll it copies every block out
// first, so that no rank has to wait for its partners in turn.
func (x *exec) swapBlocks(blocks *Blocks, stageAll bool) {
	var staged datatype.Buffer
	if stageAll {
		staged = x.scratch(blocks.bytes(0, x.size, x.size))
		x.packBlocks(staged, blocks, 0)
	}
	for step := range x.size {
		partner := wrap(step-x.rank, x.size) // whose partner in this step is this rank
		block := blocks.At(partner)
		switch {
		case partner == x.rank || block.Size() == 0:
		case stageAll:
			x.postSend(slice(staged, partner*block.Size(), block.Size()), partner)
			x.postRecv(block, partner)
		default:
			x.swap(block, partner)
		}
		if (step+1)%(maxPosted/2) == 0 {
			x.wait()
		}
	}
	x.wait()
}

// swap trades the contents of buf with a partner, a segment at a time.
func (x *exec) swap(buf datatype.Buffer, partner int) {
	for offset, mark := 0, x.mark(); offset < buf.Size(); offset += x.segment() {
		out := x.scratch(min(x.segment(), buf.Size()-offset))
		x.pack(out, buf, offset)
		in, staged := x.packedRange(buf, offset, out.Count)
		x.exchange(out, partner, in, partner)
		if staged {
			x.unpack(buf, offset, in)
		}
		x.release(mark)
	}
}

// alltoallBruck keeps in slot i a block that travels i ranks in all. It makes
// one hop for each bit of i.
func (x *exec) alltoallBruck(send, recv *Blocks) {
	n := recv.first.Size()
	slots, out, in := x.scratch(x.size*n), x.scratch(x.size/2*n), x.scratch(x.size/2*n)
	for i := range x.size {
		x.fill(slice(slots, i*n, n), send.At(x.around(i)))
	}
	for hop := 1; hop < x.size; hop *= 2 {
		moving := 0
		for i := hop; i < x.size; i += 2 * hop {
			run := min(hop, x.size-i) * n
			x.copy(slice(out, moving, run), slice(slots, i*n, run))
			moving += run
		}
		x.exchange(slice(out, 0, moving), x.around(hop), slice(in, 0, moving), x.around(-hop))
		for i, taken := hop, 0; i < x.size; i += 2 * hop {
			run := min(hop, x.size-i) * n
			x.copy(slice(slots, i*n, run), slice(in, taken, run))
			taken += run
		}
	}
	for i := range x.size {
		x.copy(recv.At(x.around(-i)), slice(slots, i*n, n))
	}
}

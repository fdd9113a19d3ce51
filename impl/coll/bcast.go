package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// Bcast copies the root's buf to that of every other rank.
func (t *Team) Bcast(buf datatype.Buffer, root int) error {
	var x exec
	x.begin(t, nil)
	if x.recording == nil {
		x.multicast(t, buf, root)
	}
	x.bcast(buf, root)
	return x.end()
}

func (x *exec) bcast(buf datatype.Buffer, root int) {
	switch {
	case root == request.ProcNull || buf.Size() == 0:
	case !x.inter():
		x.bcastLocal(buf, root)
	case root == request.Root:
		x.send(buf, x.remote(0))
	default:
		if x.rank == 0 {
			x.recvWhole(buf, x.remote(root))
		}
		x.bcastLocal(buf, 0)
	}
}

func (x *exec) bcastLocal(buf datatype.Buffer, root int) {
	if p := x.byHost(x.settings.Bcast); p != nil {
		x.bcastByHost(p, buf, root)
	} else if choice := x.chooseBcast(buf.Size()); choice.scatters() {
		x.bcastScatterAllgather(choice, buf, root)
	} else {
		x.bcastTree(buf, x.tree(choice.shape(), root))
	}
}

// scatters reports whether a broadcast cuts its data into a block for each rank.
func (a algorithm) scatters() bool { return a == useScatterAllgather || a == useScatterDoubling }

// bcastTree serves the farthest child first, since it has the most left to do.
func (x *exec) bcastTree(buf datatype.Buffer, t tree) {
	x.recvWhole(buf, t.parent)
	if t.reach == 1 {
		return
	}
	for child := t.before(t.reach); child > 1; child = t.before(child) {
		x.postSend(buf, x.around(child))
	}
	x.send(buf, x.around(1))
}

// bcastScatterAllgather cuts packed bytes, not elements, because ranks may
// describe the data with different types.
func (x *exec) bcastScatterAllgather(choice algorithm, buf datatype.Buffer, root int) {
	step := min(x.size, manyRanks) * x.segment()
	for offset, mark := 0, x.mark(); offset < buf.Size(); offset += step {
		bytes, staged := x.packedRange(buf, offset, min(step, buf.Size()-offset))
		blocks := split(bytes, x.size)
		if staged && x.rank == root {
			x.pack(bytes, buf, offset)
		}
		if choice == useScatterDoubling {
			x.scatterAndSpread(&blocks, root)
		} else {
			x.handOut(&blocks, root)
			x.ring(&blocks, root)
		}
		if staged && x.rank != root {
			x.unpack(buf, offset, bytes)
		}
		x.release(mark)
	}
}

// handOut copies each rank's block from the root's buffer to the same place in its own.
func (x *exec) handOut(blocks *Blocks, root int) {
	if x.rank != root {
		x.recv(blocks.At(x.rank), root)
		return
	}
	for i := 1; i < x.size; i++ {
		x.postSend(blocks.At(x.around(i)), x.around(i))
	}
	x.wait()
}

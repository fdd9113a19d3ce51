package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// Bcast copies the root's buf to that of every other rank.
func (t *Team) Bcast(buf datatype.Buffer, root int) error {
	var x exec
	x.begin(t, nil)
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
			x.recv(buf, x.remote(root))
		}
		x.bcastLocal(buf, 0)
	}
}

func (x *exec) bcastLocal(buf datatype.Buffer, root int) {
	if choice := x.chooseBcast(buf.Size()); choice == useScatterAllgather {
		x.bcastScatterAllgather(buf, root)
	} else {
		x.bcastTree(buf, x.tree(choice.shape(), root))
	}
}

// bcastTree serves the farthest child first, since it has the most left to do.
func (x *exec) bcastTree(buf datatype.Buffer, t tree) {
	x.recv(buf, t.parent)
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
func (x *exec) bcastScatterAllgather(buf datatype.Buffer, root int) {
	step := min(x.size, manyRanks) * x.segment()
	for offset, mark := 0, x.mark(); offset < buf.Size(); offset += step {
		bytes, staged := x.packedRange(buf, offset, min(step, buf.Size()-offset))
		blocks := split(bytes, x.size)
		if x.rank == root {
			if staged {
				x.pack(bytes, buf, offset)
			}
			for i := 1; i < x.size; i++ {
				x.postSend(blocks.At(x.around(i)), x.around(i))
			}
			x.wait()
		} else {
			x.recv(blocks.At(x.rank), root)
		}
		x.ring(&blocks, root)
		if staged && x.rank != root {
			x.unpack(buf, offset, bytes)
		}
		x.release(mark)
	}
}

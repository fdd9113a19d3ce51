package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// Neighborhood is whom a rank receives from and sends to, block by block. A rank
// may be request.ProcNull. Repeated edges match in order.
type Neighborhood struct {
	Sources, Destinations []int
	// Grid says that blocks come in pairs, down and up one dimension. What is sent
	// down arrives from above, even where both neighbours are the same rank.
	Grid bool
}

// NeighborAllgather sends send to every destination, and receives block i of
// recv from source i.
func (t *Team) NeighborAllgather(n *Neighborhood, send datatype.Buffer, recv *Blocks) error {
	toAll := repeated(send)
	return t.NeighborAlltoall(n, &toAll, recv)
}

// NeighborAlltoall sends block i of send to destination i, and receives block i
// of recv from source i.
func (t *Team) NeighborAlltoall(n *Neighborhood, send, recv *Blocks) error {
	var x exec
	x.begin(t, nil)
	// In an irregular graph, no order of windows is sure to be free of deadlock.
	x.direct, x.unbounded = true, true
	for i, rank := range n.Destinations {
		if rank != request.ProcNull {
			x.postSend(send.At(i), rank)
		}
	}
	for i := range n.Sources {
		if n.Grid {
			i ^= 1
		}
		if rank := n.Sources[i]; rank != request.ProcNull {
			x.postRecv(recv.At(i), rank)
		}
	}
	return x.end()
}

package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// multicast lets a datagram race a blocking broadcast's tree. The root sends it
// here, and the others look for it in recvWhole.
func (x *exec) multicast(t *Team, buf datatype.Buffer, root int) {
	if t.broadcasts++; root == request.ProcNull {
		return // its buffer means nothing, and may have no type
	}
	size := buf.Size()
	if !x.dev.Multicasts(size, x.inter() || x.networked()) || t.ctx.SpansJobs {
		return
	}
	// The tree must carry the data in one piece, and to more than one rank.
	if size > x.segment() || algorithm(x.settings.Bcast).scatters() || x.size+x.remoteSize <= 2 {
		return
	}
	b := ch3.Broadcast{Context: t.ctx.ID, Serial: t.broadcasts}
	if root == request.Root || !x.inter() && root == x.rank {
		b.Root = x.dev.Self()
		x.dev.Multicast(b, buf)
	} else {
		b.Root = int(t.ctx.Peers.Proc(root))
		x.awaited = b
	}
}

// recvWhole is recv for all the data of a broadcast.
func (x *exec) recvWhole(buf datatype.Buffer, peer int) {
	if x.awaited.Serial == 0 || peer == nobody {
		x.recv(buf, peer)
		return
	}
	l, rank := x.route(peer)
	status := x.dev.RecvBroadcast(x.awaited, l.ctx, buf, rank, l.tag)
	if status.Err != nil {
		x.transferFailed(status)
	}
	x.due += buf.Size() - status.Bytes
	x.wait()
}

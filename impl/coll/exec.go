package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/param"
	"gompi/impl/request"
)

const (
	// maxPosted bounds the transfers in flight. One more first waits for them
	// all, which is safe in a fan-in or fan-out. An algorithm that posts in both
	// directions must stay within the bound, or set unbounded.
	maxPosted = 64
	// maxHeld is the most scratch areas any algorithm holds at once.
	maxHeld = 8
	// nobody is a peer with whom a transfer does nothing.
	nobody = -1
)

// lane is where one operation's messages travel.
type lane struct {
	ctx *ch3.Context
	tag int
}

type area struct {
	addr mem.Addr
	size int
}

// exec carries out one collective operation on one rank. It lives on the
// caller's stack and does each verb at once, or records it in a Schedule. The
// verbs in this file are an algorithm's only access to the device and to memory.
//
// Peers 0 to size-1 are the local group; remote names the others.
type exec struct {
	view
	settings *param.Collectives
	op       *op.Op
	// direct says that each message goes from one user buffer to another. A short
	// one is then accepted, as MPICH accepts it, and a failure spoils no other.
	direct bool
	// unbounded lifts maxPosted from a direct operation.
	unbounded bool
	spansJobs bool

	dev           *ch3.Device
	within, cross lane
	awaited       ch3.Broadcast // whose datagram may come, or zero

	err error
	// spoiled says that this rank lacks data it should pass on. It then sends
	// empty messages, so that the ranks that depend on it fail too.
	spoiled bool

	// diverted says that the verbs do not act for now: they are being recorded,
	// or the fast lane has played them.
	diverted  bool
	played    uint32
	recording *Schedule

	posted    [maxPosted]request.ID
	numPosted int
	receives  uint64       // which of posted are receives
	due       int          // the bytes those should bring
	spilled   []request.ID // posted before those, if unbounded
	held      [maxHeld]area
	numHeld   int
}

func (x *exec) begin(t *Team, o *op.Op) {
	x.dev, x.settings, x.op, x.spansJobs = t.dev, t.settings, o, t.ctx.SpansJobs
	if t.recording != nil {
		t.recording.begin(x, t)
		return
	}
	if t.local != nil {
		x.cross, x.remoteSize = t.nextLane(), t.ctx.Peers.Size()
		t = t.local
	}
	x.within, x.rank, x.size = t.nextLane(), t.ctx.Rank, t.ctx.Peers.Size()
	x.placement = t.placed()
	if x.played = t.progress.Played; x.played != 0 {
		x.diverted, t.progress.Played = true, 0
	}
	x.checkOpen()
}

// end completes the operation and returns its first failure.
func (x *exec) end() error {
	x.wait()
	x.release(0)
	if x.recording != nil {
		x.recording.end(x)
	}
	return x.err
}

func (x *exec) inter() bool { return x.remoteSize > 0 }

// crowded reports whether context switches are the main cost, as they never are between hosts.
func (x *exec) crowded() bool { return x.jobCrowded() && !x.networked() }

func (x *exec) jobCrowded() bool { return x.dev.Crowded() && !x.spansJobs }

func (x *exec) segment() int { return int(x.settings.Segment) }

// remote returns the peer that is the given rank of the remote group.
func (x *exec) remote(rank int) int { return x.size + rank }

// addressed returns the group that the user's ranks and arrays refer to.
func (x *exec) addressed() (firstPeer, size int) {
	if x.inter() {
		return x.remote(0), x.remoteSize
	}
	return 0, x.size
}

// around returns the local rank that is distance on from this one, in a circle.
// The distance is between -size and size.
func (x *exec) around(distance int) int { return wrap(x.rank+distance, x.size) }

// wrap is i modulo n for -n <= i < 2n, without the cost of a division.
func wrap(i, n int) int {
	switch {
	case i < 0:
		return i + n
	case i >= n:
		return i - n
	}
	return i
}

func (x *exec) route(peer int) (lane, int) {
	if x.narrowed {
		return x.within, x.widen(peer)
	}
	if peer >= x.size {
		return x.cross, peer - x.size
	}
	return x.within, peer
}

func empty() datatype.Buffer { return datatype.Bytes(0, 0) }

func (x *exec) unlessSpoiled(buf datatype.Buffer) datatype.Buffer {
	if x.spoiled {
		return empty()
	}
	return buf
}

// postSend starts a send that the next wait completes.
func (x *exec) postSend(buf datatype.Buffer, peer int) {
	if peer == nobody || x.diverted && x.divert(doSend, buf, peer) {
		return
	}
	if x.numPosted == maxPosted {
		x.makeRoom()
	}
	l, rank := x.route(peer)
	x.posted[x.numPosted] = x.dev.Isend(l.ctx, x.unlessSpoiled(buf), rank, l.tag, ch3.Standard)
	x.numPosted++
}

// postRecv starts a receive that the next wait completes.
func (x *exec) postRecv(buf datatype.Buffer, peer int) {
	if peer == nobody || x.diverted && x.divert(doReceive, buf, peer) {
		return
	}
	if x.numPosted == maxPosted {
		x.makeRoom()
	}
	l, rank := x.route(peer)
	x.posted[x.numPosted] = x.dev.Irecv(l.ctx, x.unlessSpoiled(buf), rank, l.tag)
	x.receives |= 1 << x.numPosted
	x.due += buf.Size()
	x.numPosted++
}

// divert reports whether a transfer is only recorded, or was done by the fast lane.
func (x *exec) divert(v verb, buf datatype.Buffer, peer int) bool {
	switch {
	case x.recording != nil:
		x.recording.add(step{verb: v, buf: buf, peer: int32(x.widen(peer))})
	case x.played > 0:
		x.played--
	default:
		x.diverted = false
	}
	return x.diverted
}

func (x *exec) makeRoom() {
	if !x.unbounded {
		x.wait()
		return
	}
	x.spilled = append(x.spilled, x.posted[:]...)
	x.numPosted, x.receives = 0, 0
}

// wait completes all that is posted.
func (x *exec) wait() {
	if x.recording != nil {
		x.recording.addWait()
		return
	}
	for ; len(x.spilled) > 0; x.spilled = x.spilled[1:] {
		if status := x.dev.Wait(x.spilled[0]); status.Err != nil {
			x.transferFailed(status)
		}
	}
	for i, id := range x.posted[:x.numPosted] {
		status := x.dev.Wait(id)
		if status.Err != nil {
			x.transferFailed(status)
		}
		if x.receives&(1<<i) != 0 {
			x.due -= status.Bytes
		}
	}
	if x.due > 0 {
		x.cameShort(x.due)
	}
	x.numPosted, x.receives, x.due = 0, 0, 0
}

// send is postSend and wait, without a request.
func (x *exec) send(buf datatype.Buffer, peer int) {
	if !x.diverted || !x.divert(doSend, buf, peer) {
		l, rank := x.route(peer)
		if err := x.dev.Send(l.ctx, x.unlessSpoiled(buf), rank, l.tag, ch3.Standard); err != nil {
			x.report(err)
		}
	}
	x.wait()
}

// recv is postRecv and wait, without a request.
func (x *exec) recv(buf datatype.Buffer, peer int) {
	if peer != nobody && (!x.diverted || !x.divert(doReceive, buf, peer)) {
		l, rank := x.route(peer)
		status := x.dev.Recv(l.ctx, x.unlessSpoiled(buf), rank, l.tag)
		if status.Err != nil {
			x.transferFailed(status)
		}
		x.due += buf.Size() - status.Bytes
	}
	x.wait()
}

// exchange sends and receives at once. The send goes first, since the other
// rank is waiting for it.
func (x *exec) exchange(out datatype.Buffer, to int, in datatype.Buffer, from int) {
	x.postSend(out, to)
	x.recv(in, from)
}

// reduce sets out to left op right. out may be either operand; if it is left,
// right may be overwritten.
func (x *exec) reduce(left, right mem.Addr, out datatype.Buffer) {
	switch {
	case x.spoiled || out.Count == 0:
	case x.recording != nil:
		x.recording.add(step{verb: doReduce, buf: out, src: moved(out, left), right: right})
	case x.diverted:
	case out.Addr == left && !x.op.IsPredefined():
		x.op.Apply(left, right, out.Count, out.Type)
		datatype.Copy(out, moved(out, right))
	default:
		x.op.Combine(left, right, out.Addr, out.Count, out.Type)
	}
}

// copy moves data within this rank, as a message to itself would.
func (x *exec) copy(dst, src datatype.Buffer) {
	if x.spoiled || dst == src {
		return
	}
	if x.recording != nil {
		x.recording.add(step{verb: doCopy, buf: dst, src: src})
		return
	}
	if src.Size() > dst.Size() {
		x.report(errs.New(errs.Truncate, "this rank sends itself %d bytes but has room for %d: %s",
			src.Size(), dst.Size(), matchAdvice))
	}
	datatype.Copy(dst, src)
}

// fill is copy into scratch that is passed on whole, so the sizes must agree.
func (x *exec) fill(dst, src datatype.Buffer) {
	if x.recording != nil {
		x.recording.add(step{verb: doFill, buf: dst, src: src})
		return
	}
	x.copy(dst, src)
	if missing := dst.Size() - src.Size(); missing > 0 {
		x.cameShort(missing)
	}
}

// pack fills the bytes dst with src's packed data from offset on.
func (x *exec) pack(dst, src datatype.Buffer, offset int) {
	if x.recording != nil {
		x.recording.add(step{verb: doPack, buf: dst, src: src, offset: offset})
	} else if !x.spoiled {
		src.Pack(dst.Addr.Bytes(dst.Count), offset)
	}
}

// unpack is the reverse of pack.
func (x *exec) unpack(dst datatype.Buffer, offset int, src datatype.Buffer) {
	if x.recording != nil {
		x.recording.add(step{verb: doUnpack, buf: dst, src: src, offset: offset})
	} else if !x.spoiled {
		dst.Unpack(src.Addr.Bytes(src.Count), offset)
	}
}

// scratch returns n bytes that last until their release or the operation's end.
func (x *exec) scratch(n int) datatype.Buffer {
	if x.spoiled || n == 0 {
		return datatype.Bytes(0, n)
	}
	if x.recording != nil {
		addr := x.recording.reserve(x.numHeld, n)
		x.numHeld++
		return datatype.Bytes(addr, n)
	}
	addr, err := x.dev.Scratch().Get(n)
	if err != nil {
		x.report(err)
		x.spoiled = true
		return datatype.Bytes(0, n)
	}
	x.held[x.numHeld] = area{addr, n}
	x.numHeld++
	return datatype.Bytes(addr, n)
}

// mark returns a value for release.
func (x *exec) mark() int { return x.numHeld }

// release gives back the scratch taken since mark. No transfer may be using it.
func (x *exec) release(mark int) {
	if x.recording != nil {
		x.numHeld = mark
	}
	for x.numHeld > mark {
		x.numHeld--
		x.dev.Scratch().Put(x.held[x.numHeld].addr, x.held[x.numHeld].size)
	}
}

const matchAdvice = "the counts and datatypes of a collective call must describe the same amount of data at sender and receiver"

func (x *exec) report(err error) {
	if x.err == nil {
		x.err = err
	}
	if errs.ClassOf(err) == errs.ProcFailed {
		x.breakLanes()
	}
}

func (x *exec) transferFailed(status request.Status) {
	err := status.Err
	if errs.ClassOf(err) == errs.Truncate {
		err = errs.New(errs.Truncate, "rank %d sent more data than this rank has room for: %s", status.Source, matchAdvice)
	}
	x.report(err)
	x.spoiled = x.spoiled || !x.direct
}

func (x *exec) cameShort(missing int) {
	if x.direct || x.spoiled {
		return
	}
	x.report(errs.New(errs.Other, "%d bytes fewer arrived than expected, because another rank failed in this call or passed a smaller count: %s",
		missing, matchAdvice))
	x.spoiled = true
}

package tcp

import (
	"errors"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
)

// record starts each frame on the wire, in the byte order of amd64 and arm64.
// The frame follows, padded to 8 bytes, and then its run. One without a frame says goodbye.
type record struct{ frame, run uint32 }

const (
	recordBytes = 8
	maxFrame    = 32<<10 + 56
	// A link has a buffer for a direction only while bytes wait in it.
	bufferBytes = 128 << 10
	// heldBytes make a packet large enough.
	heldBytes = 32 << 10

	noSocket = -1
)

func padded(length int) int { return (length + 7) &^ 7 }

// buffer holds bytes from start to end.
type buffer struct {
	base       mem.Addr
	start, end int
}

func (b *buffer) bytes() span { return span{b.base.Plus(b.start), b.end - b.start} }

type link struct {
	from   *endpoint
	peer   channel.Peer
	socket int
	host   string
	place  netip.AddrPort

	out      buffer
	unpoured int
	blocked  bool // there is no socket yet, or epoll will say when it has room
	leaving  bool // the goodbye is queued

	in       buffer
	unfilled int  // how much of a run has yet to come
	afterRun bool // the last frame had one, so the next may too
	paused   bool // the sink has asked to stop, and whole records remain

	broken bool // nothing more can be sent
	ended  bool // nor will anything more be received
}

func (l *link) MaxFrame() int                { return maxFrame }
func (l *link) Bulk() channel.Bulk           { return nil }
func (l *link) Stream() channel.Stream       { return l }
func (l *link) Placement() channel.Placement { return nil }
func (l *link) Outlet() mem.Addr             { return 0 }

// Nudge leaves it to the peer's descriptor to wake its progress thread.
func (l *link) Nudge() {}

func (l *link) provide(b *buffer) bool {
	base, err := l.from.buffers.Get(bufferBytes)
	if *b = (buffer{base: base}); err != nil {
		l.end(err)
	}
	return err == nil
}

func (l *link) release(b *buffer) {
	if b.base != 0 {
		l.from.buffers.Put(b.base, bufferBytes)
	}
	*b = buffer{}
}

func (l *link) Reserve(length int) mem.Addr {
	if l.socket == noSocket || l.broken || l.unpoured != 0 || l.out.base == 0 && !l.provide(&l.out) {
		return 0
	}
	// Less than heldBytes wait unless the socket is full.
	if l.out.end+recordBytes+padded(length) > bufferBytes {
		return 0
	}
	frame := l.out.base.Plus(l.out.end + recordBytes)
	*mem.At[uint64](frame.Plus(padded(length) - 8)) = 0
	return frame
}

func (l *link) Begin(length, n int) {
	*mem.At[record](l.out.base.Plus(l.out.end)) = record{uint32(length), uint32(n)}
	l.out.end += recordBytes + padded(length)
	l.unpoured = n
}

func (l *link) Hold(length int) {
	if l.Begin(length, 0); l.out.end >= heldBytes {
		l.Flush()
	}
}

func (l *link) Commit(length int) {
	l.Begin(length, 0)
	l.Flush()
}

func (l *link) Flush() {
	if l.out.end != 0 {
		l.Pour(0, 0)
	}
}

func (l *link) Pour(data mem.Addr, n int) (taken int) {
	if l.blocked || l.broken {
		return 0
	}
	queued := l.out.bytes()
	sent, errno := send(l.socket, queued, span{data, n})
	if l.out.start += min(sent, queued.n); l.out.start == l.out.end {
		l.release(&l.out)
	}
	taken = max(sent-queued.n, 0)
	l.unpoured -= taken
	switch {
	case errno == unix.EFAULT:
		l.end(errors.New("a send's buffer is not all readable memory: check its address and count"))
	case errno == unix.EPIPE || errno == unix.ECONNRESET:
		// Reading will find the end too, and before it perhaps a goodbye.
		l.broken = true
	case errno != 0 && !passing(errno):
		l.end(errno)
	case sent < queued.n+n:
		l.setBlocked(true)
	}
	return taken
}

func (l *link) setBlocked(blocked bool) {
	events := uint32(unix.EPOLLIN)
	if l.blocked = blocked; blocked {
		l.from.rejoinEpoll()
		events |= unix.EPOLLOUT
	}
	if err := l.from.watch(unix.EPOLL_CTL_MOD, l.socket, l.socket, events); err != nil {
		l.end(err)
	}
}

func (l *link) unblock() {
	l.setBlocked(false)
	l.Flush()
}

// grace lets the launcher, which knows why a process died, speak first.
const grace = time.Second

// end gives up the socket, and reports the cause if there is one.
func (l *link) end(cause error) {
	e := l.from
	if l.socket != noSocket {
		// A forked child may hold the socket too, so closing it is not enough.
		_ = e.watch(unix.EPOLL_CTL_DEL, l.socket, 0, 0)
		e.bySocket[l.socket] = nil
		if silence := e.board.hangUp(l.peer); silence != nil {
			e.board.report(l.peer, silence, 0)
		} else if cause != nil {
			e.board.report(l.peer, cause, min(grace, e.settings.NetTimeout/8))
		}
	}
	if e.busy == l {
		e.busy = nil
	}
	if e.conduit.user == l {
		e.conduit.close()
	}
	l.socket, l.broken, l.ended = noSocket, true, true
}

// takeLeave says goodbye, and reports whether all that was sent has arrived.
func (l *link) takeLeave() (done bool) {
	if l.socket == noSocket {
		return true
	}
	// Unread bytes would hold up a peer that is leaving too.
	const anyAmount = 1 << 30
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(l.socket), 0, anyAmount, unix.MSG_DONTWAIT|unix.MSG_TRUNC, 0, 0)
	if errno == 0 && n == 0 || errno != 0 && !passing(errno) || l.broken {
		l.end(nil)
		return true
	}
	if l.blocked = false; !l.leaving && l.Reserve(8) != 0 {
		l.leaving = true
		l.Begin(0, 0)
	}
	if l.Flush(); l.out.end != 0 || !l.leaving && l.unpoured == 0 {
		return false
	}
	// The goodbye itself need not be waited for.
	unacknowledged, err := unix.IoctlGetInt(l.socket, unix.SIOCOUTQ)
	if done = err != nil || int32(unacknowledged) <= recordBytes; done {
		l.end(nil)
	}
	return done
}

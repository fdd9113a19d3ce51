package tcp

import (
	"encoding/binary"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
)

const (
	// A read stops here where a run is likely to follow, which then lands in place.
	cautiousRead = 512
	// Other reads stay within the cache.
	boldRead = 64 << 10
	// readsPerPoll lets a run land in one Poll, and starves nobody.
	readsPerPoll = 4
)

// receive reads what has arrived and delivers it.
func (l *link) receive() (delivered bool) {
	for range readsPerPoll {
		got, full := l.read()
		if !got {
			break
		}
		l.from.noteTraffic(l)
		l.deliver()
		if delivered = true; l.paused {
			l.from.unread = append(l.from.unread, l)
			l.from.setup.Disarm() // epoll shows nothing of what has been read
			break
		}
		if !full || l.unfilled == 0 {
			break
		}
	}
	return delivered
}

// read reports whether any bytes came, and whether they filled all the room.
func (l *link) read() (got, full bool) {
	if l.socket == noSocket || l.in.base == 0 && !l.provide(&l.in) {
		return false, false
	}
	sink, direct := l.from.setup.Sink, span{}
	spare := span{l.in.base.Plus(l.in.end), boldRead}
	if l.unfilled != 0 {
		direct.at, direct.n = sink.Room(l.peer)
		direct.n = min(direct.n, l.unfilled)
	}
	if l.afterRun && l.in.end == 0 && direct.n == l.unfilled {
		spare.n = cautiousRead
	}
	n, errno := receive(l.socket, direct, spare)
	if landed := min(n, direct.n); landed != 0 {
		l.unfilled -= landed
		sink.Fill(l.peer, direct.at, landed)
	}
	if l.in.end += max(n-direct.n, 0); l.in.end == 0 {
		l.release(&l.in)
	}
	switch {
	case errno == unix.EFAULT:
		l.end(errors.New("a receive's buffer is not all writable memory: check its address and count"))
	case errno != 0 && !passing(errno):
		l.end(errno)
	case errno == 0 && n == 0:
		l.end(errors.New("the process there has ended"))
	}
	return n != 0, n == direct.n+spare.n
}

// deliver hands the sink what is in the buffer, up to the end of the last whole frame.
func (l *link) deliver() (delivered bool) {
	sink, in := l.from.setup.Sink, &l.in
	l.paused = false
	for more := true; in.start < in.end; delivered = true {
		waiting := in.bytes()
		if l.unfilled != 0 {
			n := min(waiting.n, l.unfilled)
			in.start, l.unfilled = in.start+n, l.unfilled-n
			sink.Fill(l.peer, waiting.at, n)
			continue
		}
		r, whole := l.nextRecord(waiting)
		if !whole {
			break
		}
		if l.paused = !more; l.paused {
			return delivered
		}
		// A run of odd length shifts what follows. The record leaves room to shift it back.
		frame, length := waiting.at+recordBytes, int(r.frame)
		if aligned := frame &^ 7; aligned != frame {
			copy(aligned.Bytes(length), frame.Bytes(length))
			frame = aligned
		}
		in.start += recordBytes + padded(length)
		l.unfilled, l.afterRun = int(r.run), r.run != 0
		more = sink.Deliver(l.peer, frame, length)
	}
	if rest := in.bytes(); rest.n == 0 {
		l.release(in)
	} else if in.start != 0 {
		in.start, in.end = 0, copy(in.base.Bytes(rest.n), rest.at.Bytes(rest.n))
	}
	return delivered
}

// nextRecord ends the link at a goodbye, and at what no peer would send.
func (l *link) nextRecord(waiting span) (r record, whole bool) {
	if waiting.n < recordBytes {
		return r, false
	}
	raw := waiting.at.Bytes(recordBytes)
	switch r = (record{binary.NativeEndian.Uint32(raw), binary.NativeEndian.Uint32(raw[4:])}); {
	case r == record{}:
		l.end(nil)
		if sink, cares := l.from.setup.Sink.(channel.LeaveSink); cares {
			sink.Left(l.peer)
		}
	case r.frame == 0 || r.frame > maxFrame || r.run > channel.MaxRun:
		l.end(fmt.Errorf("it announced a frame of %d bytes and a run of %d, which breaks the protocol", r.frame, r.run))
	default:
		return r, waiting.n >= recordBytes+padded(int(r.frame))
	}
	l.in.start = l.in.end
	return r, false
}

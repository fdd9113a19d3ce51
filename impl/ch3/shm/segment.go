package shm

import (
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/ring"
	"gompi/impl/futex"
	"gompi/impl/mem"
)

// A segment is a header, then the large rings, then a slot per sender. It is
// sparse: only what has been used takes memory.
const (
	headerBytes = 4 << 10
	slotBytes   = 16 << 10
	maxSenders  = 4096

	slotsOffset  = headerBytes + largeRoom
	segmentBytes = slotsOffset + maxSenders*slotBytes
)

var smallShape = ring.Shape{Bytes: 8 << 10, MaxFrame: 3<<10 + 56}

// Words that different cores write are kept two lines apart, since processors
// fetch lines in pairs.
type apart [2*ring.LineBytes - 8]byte

type header struct {
	identity uint64 // random, and repeated on the card
	rings    largeRings
	_        apart
	arrival  futex.Event
	_        apart
	nudges   futex.Event
	_        apart
	bell     atomic.Uint64 // bit n: a slot whose number is n modulo 64 may hold frames
	_        apart
	ticket   channel.Ticket
	_        apart
	slots    atomic.Uint32 // how many are claimed
	larges   atomic.Uint32
}

// slot starts each sender's part of the segment. Its small ring follows.
type slot struct {
	sender channel.Peer
	large  uint32 // the large ring that an empty frame switches to
	_      apart
}

const slotRingOffset = mem.Addr(unsafe.Sizeof(slot{}))

func slotOffset(n uint32) int { return slotsOffset + int(n)*slotBytes }

// mappings owns the parts of segments that a process has mapped.
type mappings [][]byte

func (m *mappings) add(fd, offset, length, flags int) (mem.Addr, error) {
	skip := offset % os.Getpagesize()
	bytes, err := unix.Mmap(fd, int64(offset-skip), skip+length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|flags)
	if err != nil {
		return 0, os.NewSyscallError("mmap", err)
	}
	*m = append(*m, bytes)
	return mem.AddrOf(bytes).Plus(skip), nil
}

func (m *mappings) close() {
	for _, bytes := range *m {
		_ = unix.Munmap(bytes) // cannot fail on what we mapped
	}
	*m = nil
}

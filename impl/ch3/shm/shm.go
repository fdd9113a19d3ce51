// Package shm is the channel between processes of one host.
//
// Each process owns one memfd segment, into which its peers write. A sender
// claims a slot there, with a small ring, and rings a bell after each frame;
// idle senders cost the receiver nothing. A busy sender claims one of a few
// large rings, which the receiver polls directly. An empty frame in the small
// ring marks the switch, so order holds across it. No ring has two writers.
package shm

import (
	"fmt"
	"math/bits"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/ring"
	"gompi/impl/cores"
	"gompi/impl/gate"
	"gompi/impl/mem"
	"gompi/impl/param"
)

type endpoint struct {
	singleCopy   bool
	ringSize     int
	ringStores   string
	setup        channel.Setup
	fd           int
	door         *door
	segment      mem.Addr
	header       *header
	inbox        *ring.Inbox
	small        []ring.Reader // by slot
	neighbours   map[channel.Peer]*neighbour
	full         []*link
	largeOutlets int
	outlets      mem.Pool
	mappings     mappings
}

// New returns a channel that is not yet open.
func New(settings *param.Settings) channel.Channel {
	return &endpoint{
		singleCopy: settings.SingleCopy, ringSize: int(settings.RingSize), ringStores: settings.RingStores,
		fd: -1, neighbours: map[channel.Peer]*neighbour{},
	}
}

func (e *endpoint) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	e.setup = setup
	if err := e.create(); err != nil {
		_ = e.Close()
		return "", channel.Capabilities{}, fmt.Errorf("cannot set up shared memory: %w", err)
	}
	if e.singleCopy && setup.Neighbours > 1 {
		// Under Yama only ancestors may read a process's memory, unless it says otherwise.
		_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	}
	own := card{identity: e.header.identity, pid: os.Getpid(), fd: e.fd, header: e.segment}
	return own.String(), channel.Capabilities{Arrivals: &e.header.arrival, Inbox: mem.Of(e.inbox), Nudges: &e.header.nudges}, nil
}

func (e *endpoint) create() (err error) {
	if e.fd, err = unix.MemfdCreate(segmentName, unix.MFD_CLOEXEC); err != nil {
		return os.NewSyscallError("memfd_create", err)
	}
	if err = unix.Ftruncate(e.fd, segmentBytes); err != nil {
		return fmt.Errorf("%w: the limit on file size (ulimit -f) must be at least %d MiB",
			os.NewSyscallError("ftruncate", err), segmentBytes>>20+1)
	}
	if e.segment, err = e.mappings.add(e.fd, 0, segmentBytes, 0); err != nil {
		return err
	}
	// A core dump would otherwise fill in every unused slot.
	_ = unix.Madvise(e.mappings[0], unix.MADV_DONTDUMP)
	e.header = mem.At[header](e.segment)
	e.header.identity = gate.Unique()
	e.header.rings = chooseRings(e.ringSize, e.setup.Neighbours-1, cores.AMD())
	inbox, err := e.outlets.Get(int(unsafe.Sizeof(ring.Inbox{})))
	if err != nil {
		return err
	}
	e.inbox = mem.At[ring.Inbox](inbox)
	*e.inbox = ring.Inbox{Bell: mem.Of(&e.header.bell)}
	e.door, err = openDoor(e.header.identity, e.fd)
	return err
}

func (e *endpoint) Poll() (delivered bool) {
	if e.header.bell.Load() != 0 {
		delivered = e.answerBell()
	}
	for i := range e.inbox.Readers[:e.inbox.Count] {
		r := &e.inbox.Readers[i]
		for budget, more := ring.PollBudget, true; more && budget > 0; budget-- {
			frame, length := r.Peek()
			if frame == 0 {
				break
			}
			delivered = true
			more = e.setup.Sink.Deliver(r.Peer, frame, length)
			e.release(r, length)
		}
	}
	return delivered
}

func (e *endpoint) release(r *ring.Reader, length int) {
	if !r.Release(length) {
		return
	}
	if writer, err := e.neighbour(r.Peer); err == nil {
		writer.header.arrival.Signal()
	}
}

func (e *endpoint) answerBell() (delivered bool) {
	rung := e.header.bell.Swap(0)
	for claimed := min(e.header.slots.Load(), maxSenders); uint32(len(e.small)) < claimed; {
		base := e.segment.Plus(slotOffset(uint32(len(e.small))))
		e.small = append(e.small, ring.NewReader(base+slotRingOffset, smallShape, 0))
	}
	for ; rung != 0; rung &= rung - 1 {
		for n := bits.TrailingZeros64(rung); n < len(e.small); n += 64 {
			delivered = e.drainSlot(uint32(n)) || delivered
		}
	}
	return delivered
}

func (e *endpoint) drainSlot(n uint32) (delivered bool) {
	r, s := &e.small[n], mem.At[slot](e.segment.Plus(slotOffset(n)))
	for budget, more := ring.PollBudget, true; ; budget-- {
		frame, length := r.Peek()
		if frame == 0 {
			return delivered
		}
		if !more || budget == 0 {
			e.header.bell.Or(1 << (n % 64))
			return delivered
		}
		delivered = true
		r.Peer = s.sender
		if length == 0 {
			rings := e.header.rings
			e.inbox.Readers[e.inbox.Count] = ring.NewReader(e.segment.Plus(rings.offset(s.large)), rings.shape(), r.Peer)
			e.inbox.Count++
		} else {
			more = e.setup.Sink.Deliver(r.Peer, frame, length)
		}
		e.release(r, length)
	}
}

func (e *endpoint) Arm() {
	for _, l := range e.full {
		l.outlet.Writer.AskForWake()
	}
}

func (e *endpoint) Close() error {
	if e.door != nil {
		e.door.close()
	}
	e.mappings.close()
	e.outlets.Close()
	if e.fd < 0 {
		return nil
	}
	return os.NewSyscallError("close", unix.Close(e.fd))
}

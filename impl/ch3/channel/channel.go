// Package channel is the seam between the ch3 device and whatever moves its
// bytes. A channel carries opaque frames, reliably and in order per peer. The
// device owns matching and protocols.
//
// The device calls a channel and its links from one thread at a time, except
// for Yield.
package channel

import (
	"errors"

	"gompi/impl/futex"
	"gompi/impl/gate"
	"gompi/impl/mem"
)

// Peer is an index in the device's peer table.
type Peer = int32

// MinFrame is the least MaxFrame that a link may offer.
const MinFrame = 57

// Setup is what a channel learns when it opens.
type Setup struct {
	Self Peer
	// Size counts the job's processes, and Neighbours those on this host, this one included.
	Size, Neighbours int
	// Crowded says that the neighbours outnumber their cores.
	Crowded bool
	// Secret is the job's. A channel that is confined to one host may not get it.
	Secret gate.Secret
	// Card returns what a peer's Open returned.
	Card func(Peer) (string, error)
	Sink Sink
	// Disarm is for a channel that has work, or may get some, which its descriptor
	// will not show until the next Arm. Whoever relies on the last one looks again.
	Disarm func()
	// Warn, if set, shows the user a line.
	Warn func(string)
}

// Channel is one process's end of a transport.
type Channel interface {
	// Open returns the business card with which peers connect.
	Open(Setup) (card string, offers Capabilities, err error)
	// Connect returns the link to a peer, without that peer's help. It is
	// called at most once per peer, possibly from within Deliver.
	Connect(Peer) (Link, error)
	// Poll delivers what has arrived and sends what had to wait. It reports
	// whether anything was delivered. Only Poll calls the Sink.
	Poll() bool
	// Arm announces a sleep. From then on, whatever gives Poll work, or room to a
	// link that was full, must show in Arrivals or Descriptor. The caller polls
	// and retries full links once more before it sleeps.
	Arm()
	// Close frees everything. Committed frames still arrive.
	Close() error
}

// Capabilities is what a channel offers beyond the interface. Each may be zero.
// With neither Arrivals nor Descriptor, a waiting process naps and polls.
type Capabilities struct {
	// Arrivals is signalled by peers. They may miss an Arm that races with a frame.
	Arrivals *futex.Event
	// Descriptor is readable while Poll has work. It wakes the progress thread too.
	Descriptor int
	// Nudges is signalled when a peer calls Nudge. It wakes the progress thread.
	Nudges *futex.Event
	// Yield lets other ranks run, where the system call is not the way to.
	Yield func()
	// Inbox is a ring.Inbox that the fast lane may poll.
	Inbox mem.Addr
	// Report describes the channel's own counters, for GOMPI_STATS.
	Report func() string
	// Multicast reaches the whole job at once.
	Multicast Multicast
}

// Multicast sends datagrams to all processes of the job, perhaps also this one.
// They may be lost, repeated or reordered, but none is altered or a stranger's.
type Multicast interface {
	// Listen has Poll pass datagrams to hear, 8-byte aligned and valid until it returns.
	Listen(hear func(datagram mem.Addr, length int))
	MaxDatagram() int
	// Reserve returns 8-byte-aligned room for MaxDatagram bytes, or 0. Poll may make room.
	Reserve() mem.Addr
	// Commit sends the datagram just reserved.
	Commit(length int)
}

// Link carries frames to one peer. It never queues without bound.
type Link interface {
	// MaxFrame is the longest frame. It never shrinks.
	MaxFrame() int
	// Reserve returns 8-byte-aligned room for a frame of at least one byte, or
	// 0 if the link is full. It may be full until its connection is made.
	Reserve(length int) mem.Addr
	// Commit sends the frame just reserved.
	Commit(length int)
	// Nudge signals the peer's Nudges, unless it is known to have taken every frame.
	Nudge()
	// Bulk returns nil if the peer's memory cannot be reached.
	Bulk() Bulk
	// Stream returns nil if the link has no use for it.
	Stream() Stream
	// Placement returns nil if the link cannot write to the peer's memory.
	Placement() Placement
	// Outlet returns a ring.Outlet that the fast lane and the device may write to without Commit, or 0.
	Outlet() mem.Addr
}

// Abandonable is a Channel whose Close waits for its peers.
type Abandonable interface {
	// Abandon is Close without that wait. Committed frames may be lost.
	Abandon() error
}

// Severable is a Link that would not soon notice by itself that its peer has died.
type Severable interface {
	// Sever ends the link at once, without a word to the Sink. Close does not wait for it.
	Sever()
}

// Batch is for links that send several frames at the price of one.
type Batch interface {
	// Hold is Commit, but the frame may wait for the next Commit, Pour or Flush.
	Hold(length int)
	Flush()
}

// Placement lets an adapter move data from one process's memory to another's.
// All that it starts is ordered with the link's frames, and may wait for Flush as they do.
type Placement interface {
	Batch
	// Expose lets the peer write n bytes, at most PlacementBytes. It gives ErrFull
	// while the link is, and another error for memory that must be filled by copying.
	Expose(at mem.Addr, n int) (key uint32, err error)
	// Revoke ends the oldest Expose. At most MaxExposed may be open.
	Revoke()
	// Put starts to write as much as there is room for. The rest must be put next.
	// Once it has taken the last byte, the Sink will hear Placed.
	Put(local, remote mem.Addr, key uint32, n int) (taken int)
}

// The limits of Placement.
const (
	PlacementBytes = 1 << 20
	MaxExposed     = 4
)

// ErrFull is Expose's way to say that the link is full.
var ErrFull = errors.New("the link is full")

// ErrAbsent, within the error of Open, says that the host lacks the channel's hardware, which is no fault.
var ErrAbsent = errors.New("there is no hardware for it")

// ErrUnreached, within the error of Connect or Failed, says that the channel has
// carried nothing to that peer, so that another may take its place.
var ErrUnreached = errors.New("no connection was made")

// Stream is for links where each send and each copy is dear.
type Stream interface {
	Batch
	// Begin is Hold, and announces a run of n bytes after the frame. The link is
	// full until Pour has taken them all.
	Begin(length, n int)
	// Pour sends as much of the run as there is room for, straight from data.
	Pour(data mem.Addr, n int) (taken int)
	// Lend is Pour, but may read data until the peer has received it. A run is
	// poured or lent as a whole.
	Lend(data mem.Addr, n int) (taken int)
}

// MaxRun is the longest run.
const MaxRun = 1 << 30

// Bulk copies straight between the memory of two processes.
//
// A process about to read may ask its peer to write part of the data at the
// same time. The peer may be busy, so they settle who copies that part with a
// ticket: exactly one of Withdraw and Accept succeeds.
type Bulk interface {
	Read(local, remote mem.Addr, n int) error
	Write(local, remote mem.Addr, n int) error
	// Issue returns a new ticket. The last must be withdrawn or accepted.
	Issue() (ticket uint64)
	// Withdraw takes back this process's ticket.
	Withdraw(ticket uint64) bool
	// Accept takes the peer's ticket.
	Accept(ticket uint64) bool
}

// Sink is the device as a channel sees it.
type Sink interface {
	// Deliver consumes a frame, which is 8-byte aligned and valid until it
	// returns. If more is false, that peer's next frame should wait for the
	// next Poll: looking for it would delay a caller who has what it came for.
	// A channel that has already read it may deliver it.
	Deliver(from Peer, frame mem.Addr, length int) (more bool)
	// Room says where the next bytes of a peer's run may be read to. n may be 0.
	Room(from Peer) (at mem.Addr, n int)
	// Fill consumes the next bytes of a run, which lie in the Room or anywhere else.
	Fill(from Peer, data mem.Addr, n int)
	// Placed says that the data of the oldest Put to a peer has left its buffer.
	Placed(to Peer)
	// Failed says that nothing more will come from a peer or reach it.
	Failed(peer Peer, cause error)
}

// LeaveSink is a Sink whose peers may close their ends while this one stays open.
type LeaveSink interface {
	// Left says that a peer has closed in good order, after all that it sent.
	Left(peer Peer)
}

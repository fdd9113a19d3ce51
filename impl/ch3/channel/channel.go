// Package channel is the seam between the ch3 device and whatever moves its
// bytes. A channel carries opaque frames, reliably and in order per peer. The
// device owns matching and protocols.
//
// The device calls a channel and its links from one thread at a time, except
// for Sleep, Wake and Yield.
package channel

import (
	"time"

	"gompi/impl/futex"
	"gompi/impl/mem"
)

// Peer is an index in the device's peer table.
type Peer = int32

// MinFrame is the least MaxFrame that a link may offer.
const MinFrame = 57

// Setup is what a channel learns when it opens.
type Setup struct {
	Self Peer
	// Neighbours is how many processes of the job share this host, this one included.
	Neighbours int
	// Card returns what a peer's Open returned.
	Card func(Peer) (string, error)
	Sink Sink
}

// Channel is one process's end of a transport.
type Channel interface {
	// Open returns the business card with which peers connect.
	Open(Setup) (card string, offers Capabilities, err error)
	// Connect returns the link to a peer, without that peer's help. It is
	// called at most once per peer, possibly from within Deliver.
	Connect(Peer) (Link, error)
	// Poll delivers frames that have arrived, and reports whether there were any.
	Poll() bool
	// Arm announces a sleep. The caller then polls and retries full links once
	// more, and calls Sleep if nothing moved.
	Arm() (token uint32)
	// Sleep returns at the first of: a frame arrives, a link that was full has
	// room, Wake is called, the timeout. Only what races with the Arm that
	// first gave this token may be missed, so the first Sleep on a token should
	// be short. It may return early.
	Sleep(token uint32, timeout time.Duration)
	// Wake ends the Sleeps of this process.
	Wake()
	// Close frees everything. Committed frames still arrive.
	Close() error
}

// Capabilities is what a channel offers beyond the interface. Each may be zero.
type Capabilities struct {
	// Yield lets other ranks run, where the system call is not the way to.
	Yield func()
	// Inbox is a ring.Inbox that the fast lane may poll.
	Inbox mem.Addr
	// Nudges is signalled when a peer calls Nudge. Without it there is no progress thread.
	Nudges *futex.Event
}

// Link carries frames to one peer. It never queues without bound.
type Link interface {
	// MaxFrame is the longest frame. It never shrinks.
	MaxFrame() int
	// Reserve returns 8-byte-aligned room for a frame of at least one byte, or
	// 0 if the link is full.
	Reserve(length int) mem.Addr
	// Commit sends the frame just reserved.
	Commit(length int)
	// Nudge signals the peer's Nudges, unless it is known to have taken every frame.
	Nudge()
	// Bulk returns nil if the peer's memory cannot be reached.
	Bulk() Bulk
	// Outlet returns a ring.Outlet that the fast lane may write to, or 0.
	Outlet() mem.Addr
}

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
	Deliver(from Peer, frame mem.Addr, length int) (more bool)
	// Failed says that nothing more will come from a peer or reach it.
	Failed(peer Peer, cause error)
}

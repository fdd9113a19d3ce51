// Package verbs is the seam between the InfiniBand channel and whatever drives
// an adapter. Names differ from libibverbs', but the rules are those of its
// manual pages. Package verbstest holds every provider to them.
//
// Any goroutine may call any method. Posting to one queue and polling one queue
// allocate nothing. A refusal wraps the errno that libibverbs would give, and an
// object cannot be closed while another depends on it.
package verbs

import "gompi/impl/mem"

// Provider finds adapters.
type Provider interface {
	// List names the devices. None is no error.
	List() ([]string, error)
	Open(name string) (Device, error)
}

// Device is an open adapter.
type Device interface {
	Limits() Limits
	// Port describes a port, counted from 1.
	Port(number int) (Port, error)
	NewDomain() (Domain, error)
	NewCompletionQueue(depth int) (CompletionQueue, error)
	// Descriptor is readable while NextEvent has something.
	Descriptor() int
	// NextEvent takes and acknowledges an asynchronous event. It does not wait.
	NextEvent() (event Event, found bool)
	// Calls counts the crossings into C so far, or what would be one.
	Calls() int
	Close() error
}

// Domain is a protection domain: keys work only on its own queue pairs.
type Domain interface {
	// Register pins memory, unless access has OnDemand.
	Register(at mem.Addr, n int, access Access) (Region, error)
	// NewWindow returns a memory window of type 2, not yet bound.
	NewWindow() (Window, error)
	NewSharedQueue(depth int) (SharedQueue, error)
	// NewPair returns a queue pair in the reset state.
	NewPair(PairConfig) (Pair, error)
	NewAddressHandle(Path) (AddressHandle, error)
	Close() error
}

// Region is registered memory.
type Region interface {
	Keys() (local, remote uint32)
	Close() error
}

// Window gives the peer of one queue pair a part of a region, between a Bind and an Invalidate.
// Some devices refuse to close a pair while a window is bound to it.
type Window interface {
	// Key is the first key. Each Bind names a new one: see NextKey.
	Key() uint32
	Close() error
}

// NextKey returns the key for a window's next Bind.
func NextKey(key uint32) uint32 { return key&^0xff | (key+1)&0xff }

// AddressHandle is where a datagram goes.
type AddressHandle interface{ Close() error }

// Receiver takes buffers for sends to land in.
type Receiver interface {
	// PostReceives posts in one call. On an error, the first so many were posted.
	PostReceives([]Receive) (posted int, err error)
}

// SharedQueue holds the receive buffers of many queue pairs.
type SharedQueue interface {
	Receiver
	Close() error
}

// Pair is a queue pair. It passes through Init, ReadyToReceive and ReadyToSend in that order.
type Pair interface {
	Number() uint32
	// MaxInline is how many bytes Inline may carry, which may be less than was asked for.
	MaxInline() int
	// Init takes the remote access that a reliable pair allows, or a datagram pair's key.
	Init(port int, access Access, queueKey uint32) error
	// ReadyToReceive takes the peer of a reliable pair. A datagram pair ignores it.
	ReadyToReceive(Peer) error
	// ReadyToSend uses only the first packet number of a datagram pair.
	ReadyToSend(Sending) error
	// Fail moves the pair to the error state, which flushes its work.
	Fail() error
	// Receiver is for a pair without a shared queue.
	Receiver
	// Post posts in one call. On an error, the first so many were posted. A place
	// in the queue is free once a completion for it, or for later work, has been polled.
	Post([]Work) (posted int, err error)
	// Attach lets a datagram pair hear a multicast group, and Detach undoes that.
	Attach(group GID, lid uint16) error
	Detach(group GID, lid uint16) error
	Close() error
}

// CompletionQueue reports finished work.
type CompletionQueue interface {
	// Poll takes as many completions as there are and fit, in one call.
	Poll(into []Completion) (int, error)
	// Notify makes Descriptor readable at the next completion that is added, once.
	Notify() error
	Descriptor() int
	// Acknowledge takes the notifications that have come, so that Descriptor is not readable.
	Acknowledge()
	Close() error
}

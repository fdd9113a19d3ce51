package verbs

import "net/netip"

// Limits is what a device can do.
type Limits struct {
	Emulated       bool // the kernel or gompi plays the adapter
	Ports          int
	Pairs          int
	QueueDepth     int
	SharedDepth    int // 0 without shared receive queues
	Completions    int // the depth of a completion queue
	RegionBytes    uint64
	Reads          int  // how many reads and atomics a pair may have under way, in each direction
	Windows        bool // of type 2
	OnDemand       bool // for reliable sends and writes
	Atomics        bool
	MulticastPairs int // 0 without multicast
	// ForkUnsafe is set where a fork may part a process from the pages it has
	// registered, as before Linux 5.12 unless RDMAV_FORK_SAFE is set.
	ForkUnsafe bool
}

// Port is the state of one port.
type Port struct {
	Active   bool
	State    string // such as "down" or "active", for messages
	Ethernet bool   // RoCE, where a GID addresses and there is no LID
	LID      uint16
	MTU      int // in bytes
	Gigabits float64
	GIDs     []GIDEntry
}

// GID is a global address. On RoCE it is an IP address.
type GID [16]byte

func (g GID) String() string { return netip.AddrFrom16(g).Unmap().String() }

// GIDEntry is an entry of a port's table that is in use.
type GIDEntry struct {
	Index  int
	GID    GID
	RoCEv2 bool
}

// Path leads from a local port to a remote one, or to a multicast group.
type Path struct {
	Port int
	LID  uint16
	// Global paths go by GID. RoCE and multicast need them.
	Global       bool
	GID          GID
	GIDIndex     int // of the local port
	ServiceLevel uint8
	TrafficClass uint8
}

// Access is what may be done to memory.
type Access uint32

// The values are those of enum ibv_access_flags.
const (
	LocalWrite   Access = 1 << 0
	RemoteWrite  Access = 1 << 1 // needs LocalWrite
	RemoteRead   Access = 1 << 2
	RemoteAtomic Access = 1 << 3 // needs LocalWrite
	BindWindows  Access = 1 << 4
	OnDemand     Access = 1 << 6
)

// PairConfig shapes a queue pair.
type PairConfig struct {
	Datagram     bool
	Completions  CompletionQueue // for both directions
	Shared       SharedQueue     // or nil
	SendDepth    int
	ReceiveDepth int // without Shared
	Inline       int // the wish; see Pair.MaxInline
}

// Peer is the far end of a reliable pair.
type Peer struct {
	Path        Path
	Number      uint32
	FirstPacket uint32 // 24 bits
	MTU         int
	Reads       int
	// NotReadyTimer is how long the peer waits if there was no receive buffer, as a code: 1 is 10 µs, 12 is 640 µs.
	NotReadyTimer uint8
}

// Sending says how a pair sends.
type Sending struct {
	FirstPacket uint32
	// Timeout is how long to wait for an acknowledgement: 4.096 µs times 2 to this power.
	Timeout         uint8
	Retries         uint8 // at most 7
	NotReadyRetries uint8 // at most 7, which is RetryForever
	Reads           int
}

// RetryForever is for Sending.NotReadyRetries.
const RetryForever = 7

// EventKind sorts asynchronous events by what a program does about them.
type EventKind int

// The kinds of event.
const (
	OtherEvent EventKind = iota
	PortDown
	PortUp
	// PairFailed is a pair that an error without a completion, such as a peer's bad key, has broken.
	PairFailed
	// Fatal is a broken device, shared queue or completion queue, as after an overrun.
	Fatal
)

// Event is an asynchronous event.
type Event struct {
	Kind EventKind
	Port int
	Pair uint32
	Text string
}

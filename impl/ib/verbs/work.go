package verbs

import (
	"strconv"

	"gompi/impl/mem"
)

// Span is local memory within a region.
type Span struct {
	At  mem.Addr
	N   int
	Key uint32 // the region's local key
}

// Receive is a buffer for one send. A datagram lands after DatagramPrefix bytes.
type Receive struct {
	ID   uint64
	Span Span
}

// DatagramPrefix is the room for a global route header.
const DatagramPrefix = 40

// MulticastPair is the Work.Number of a datagram to a group.
const MulticastPair = 0xffffff

// Operation is what a piece of work does.
type Operation uint8

// The operations. Datagram pairs know only Send.
const (
	Send Operation = iota
	Write
	Read
	// FetchAdd and CompareSwap work on 8 aligned bytes, and put the old value in Local.
	FetchAdd
	CompareSwap
	// Bind points Window at Local, within Region, under RemoteKey.
	Bind
	// Invalidate ends the window whose key is RemoteKey.
	Invalidate
)

// Work is a request on a send queue.
type Work struct {
	ID        uint64
	Operation Operation
	// Signalled work has a completion. So has all work that fails or is flushed.
	Signalled bool
	// Inline data is copied by Post, and needs no key.
	Inline bool
	Local  Span // may be empty for Send and Write

	Remote    mem.Addr
	RemoteKey uint32

	Operand, Swap uint64 // Operand is added, or compared

	Window Window
	Region Region
	Access Access

	To       AddressHandle // of a datagram
	Number   uint32
	QueueKey uint32
}

// Completion is finished work. Unless it is a Success, Bytes means nothing.
type Completion struct {
	ID     uint64
	Status Status
	Pair   uint32 // the local one's number
	Bytes  uint32 // of a receive
}

// Status says how work ended.
type Status uint32

// The values are those of enum ibv_wc_status.
const (
	Success           Status = 0
	LocalLength       Status = 1
	LocalOperation    Status = 2
	LocalProtection   Status = 4
	Flushed           Status = 5
	BindFailed        Status = 6
	RemoteInvalid     Status = 9
	RemoteAccess      Status = 10
	RemoteOperation   Status = 11
	RetriesExhausted  Status = 12
	NotReadyExhausted Status = 13
)

func (s Status) String() string {
	if text := map[Status]string{
		Success:           "success",
		LocalLength:       "the message does not fit its buffer",
		LocalOperation:    "the work request is not valid",
		LocalProtection:   "the local key does not cover the buffer",
		Flushed:           "the queue pair has failed",
		BindFailed:        "a memory window could not be bound",
		RemoteInvalid:     "the peer found the request not valid",
		RemoteAccess:      "the peer denied access to its memory",
		RemoteOperation:   "the peer could not carry out the request",
		RetriesExhausted:  "the retries are exhausted",
		NotReadyExhausted: "the peer had no receive buffer",
	}[s]; text != "" {
		return text
	}
	return "completion status " + strconv.Itoa(int(s))
}

// Package request holds the records of operations in flight. They are
// pointer-free and live in a mem.Table, where the C fast lane shares them.
package request

import (
	"unsafe"

	"gompi/impl/errs"
	"gompi/impl/mem"
)

// ID names a request within its process.
type ID uint32

// Null is no request.
const Null ID = 0

// Key is what a message and a receive must agree on.
type Key struct {
	Context uint64
	Source  int32
	Tag     int32
}

// Link is a place in a list of records, by table index. Zero ends the list.
type Link struct{ Next, Prev uint32 }

// Entry starts every record that can wait in a match queue.
type Entry struct {
	Links [4]Link // one per combination of wildcards
	Key   Key
	Order uint64 // when it was queued
}

// Kind says what a request stands for.
type Kind uint8

// The kinds of request.
const (
	Unused Kind = iota
	Send
	Receive
	// Message is no request, but a message that came before its receive.
	Message
	// Recall is no request either, but the queued attempt to cancel a send.
	Recall
	// Task requests are completed by a layer above the device.
	Task
	// Composite requests are only a handle for such a layer, which keeps their state.
	Composite
)

// State is how far a request has come.
type State uint8

// The states of a request.
const (
	Done State = iota
	// Posted is a receive in the match queue.
	Posted
	// Queued is a send that waits for room for its envelope.
	Queued
	// Moving means that the envelope is out or matched, and more must happen.
	Moving
)

// Flags qualify a request.
type Flags uint8

// The flags of a request.
const (
	// Detached requests are freed when done; nobody will wait for them.
	Detached Flags = 1 << iota
	Cancelled
	// Unconfirmed is a synchronous send whose match has not been reported. With
	// Streaming, it is a send or receive whose data is lent until it has arrived.
	Unconfirmed
	// Offered is a message whose data stays with the sender until it matches.
	Offered
	// Watched requests resume a task when they are done.
	Watched
	// Recalled is a send that waits to hear whether it was cancelled.
	Recalled
	// Transferred is a recalled send that would be done otherwise.
	Transferred
	// Streaming is a send or receive whose data has been asked to come through the link.
	Streaming
)

// Request is an operation in flight. Once a receive has matched, its Key is the message's.
type Request struct {
	Entry
	Total    int      // the length of the message
	Addr     mem.Addr // the data, unless Extra names a layout
	Size     int      // the room at Addr
	Moved    int      // how much has been transferred
	Remote   mem.Addr // the other side's data, if it is contiguous
	RemoteID ID       // the other side's request
	Peer     int32
	Sequence uint32 // of the envelope, among those for or from Peer
	Extra    uint32 // indexes what the record cannot hold, or 0
	Watcher  uint32 // indexes the task to resume
	Outcome  uint32 // indexes the status of a finished Task
	Kind     Kind
	State    State
	Flags    Flags
	Failure  errs.Class
}

// InlineBytes is the longest message that is kept in its own record, in the
// place of the fields from Addr to Remote.
const InlineBytes = 32

const _ = uint(mem.RecordBytes - unsafe.Sizeof(Request{}))

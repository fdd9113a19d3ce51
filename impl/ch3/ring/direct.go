package ring

import "gompi/impl/mem"

// MaxPolled bounds the rings that one process polls, so that polling does not
// slow down with the size of the job.
const MaxPolled = 16

// Inbox lists the rings that a process polls, for the C fast lane to read.
type Inbox struct {
	Bell    mem.Addr // a uint64 that is not zero while other rings may hold frames
	Count   int
	Turn    int // the ring that the fast lane looked at last
	Readers [MaxPolled]Reader
}

// Outlet is all that the C fast lane, or SendUncached, needs to send on a polled ring.
type Outlet struct {
	Writer  Writer
	Arrival mem.Addr // the reader's futex.Event
	// Distant says that the reader's core shares no cache with the writer's. Taking
	// lines back from it is then slower than sending data by way of memory.
	Distant bool
	Doubted bool // the last Gauge disagreed
	// GaugeAt is the position from which the writer should call Gauge.
	GaugeAt uint64
}

// PollBudget is how many frames one ring may deliver before the others get a turn.
const PollBudget = 64

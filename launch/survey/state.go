// Package survey holds what ranks tell mpiexec of their state, and the reports that it makes of that.
package survey

import (
	"time"

	"gompi/impl/control"
	"gompi/launch/wire"
)

// The topics on the control link.
const (
	// Stalled says that a rank has waited for a while.
	Stalled control.Topic = "stalled"
	// Count and Describe ask for a State, with Code numbering the round. That of Count has no details.
	Count    control.Topic = "count"
	Describe control.Topic = "describe"
	// LetGo tells a rank that HoldsBack to let its sends complete. Data is what their receivers do, as Receivers.
	LetGo control.Topic = "let go"
)

// Activity is what a rank does, on the whole.
type Activity uint8

// The activities. The first is that of a rank that has not answered.
const (
	Silent Activity = iota
	Starting
	Computing
	Communicating // in MPI, but not for long
	Waiting
	Finalized
	Exited
)

// Any stands for a wildcard's rank or tag.
const Any = -1

// MaxTransfers bounds each list of them, and MaxWaits that of threads.
const (
	MaxTransfers = 24
	MaxWaits     = 4
)

// State is one rank's.
type State struct {
	Activity Activity
	// Stuck says that only another rank of the job could make this one go on.
	Stuck bool
	// Stamp changes if the rank does anything at all.
	Stamp int
	// These are as in ch3.Census.
	Sent, Received, Asking, Holding int
	HoldsBack                       bool // --check keeps a send from completing

	Host  string
	PID   int
	Waits []Wait
	// The lengths of the rank's queues, and the start of them.
	Receives, Sends, Messages int
	Pending, Arrived          []Transfer
}

// Wait is a thread in an MPI call.
type Wait struct {
	Stack      string // which the rank's host replaces with these two
	Call, Site string
	Lasted     time.Duration
	Outside    bool
	For        []Transfer
}

// Transfer is a send or a receive, or a message that has arrived.
type Transfer struct {
	Sends      bool
	Collective bool // or otherwise made by the library
	Peer       int  // in the job
	Rank       int  // the same process in the communicator
	Tag, Bytes int
	Comm       string // its name, if it has one
	Context    int    // tells communicators apart
}

// Encode returns the Data of a note.
func (s *State) Encode() string { return string(wire.Encode(s.layout)) }

// Decode undoes Encode.
func Decode(data string) (s State, err error) {
	if err = wire.Decode([]byte(data), s.layout); s.Activity > Exited {
		err = wire.ErrDamaged
	}
	return s, err
}

func (s *State) layout(c *wire.Codec) {
	wire.Number(c, &s.Activity)
	wire.Bool(c, &s.Stuck)
	wire.Bool(c, &s.HoldsBack)
	for _, n := range []*int{&s.Stamp, &s.Sent, &s.Received, &s.Asking, &s.Holding, &s.PID, &s.Receives, &s.Sends, &s.Messages} {
		wire.Number(c, n)
	}
	wire.String(c, &s.Host)
	wire.List(c, &s.Waits, waitLayout)
	wire.List(c, &s.Pending, transferLayout)
	wire.List(c, &s.Arrived, transferLayout)
}

func waitLayout(c *wire.Codec, w *Wait) {
	wire.String(c, &w.Stack)
	wire.String(c, &w.Call)
	wire.String(c, &w.Site)
	wire.Number(c, &w.Lasted)
	wire.Bool(c, &w.Outside)
	wire.List(c, &w.For, transferLayout)
}

func transferLayout(c *wire.Codec, t *Transfer) {
	wire.Bool(c, &t.Sends)
	wire.Bool(c, &t.Collective)
	for _, n := range []*int{&t.Peer, &t.Rank, &t.Tag, &t.Bytes, &t.Context} {
		shifted := *n - Any
		wire.Number(c, &shifted)
		*n = shifted + Any
	}
	wire.String(c, &t.Comm)
}

// Frozen reports whether all ranks are stuck and nothing is on its way between them. They did
// not answer at one moment, so a deadlock is certain only once a second survey is the Same.
func Frozen(states []State) bool {
	var unreceived uint32
	unanswered := 0
	for _, s := range states {
		if !s.Stuck {
			return false
		}
		unreceived, unanswered = unreceived+uint32(s.Sent-s.Received), unanswered+s.Asking-s.Holding
	}
	return unreceived == 0 && unanswered == 0
}

// Same reports whether no rank has done anything between two surveys.
func Same(earlier, later []State) bool {
	for rank := range later {
		if len(earlier) != len(later) || earlier[rank].Stamp != later[rank].Stamp {
			return false
		}
	}
	return true
}

// Receivers says where those ranks are that a rank's sends wait for.
type Receivers []receiver

// Layout is for package wire.
func (r *Receivers) Layout(c *wire.Codec) {
	wire.List(c, (*[]receiver)(r), func(c *wire.Codec, one *receiver) {
		wire.Number(c, &one.Rank)
		wire.String(c, &one.Doing)
	})
}

type receiver struct {
	Rank  int
	Doing string
}

// ReceiversOf returns those of a rank's pending sends.
func ReceiversOf(states []State, rank int) (all Receivers) {
	for _, t := range states[rank].Pending {
		if t.Sends && t.Peer >= 0 && t.Peer < len(states) && len(states[t.Peer].Waits) > 0 {
			all = append(all, receiver{t.Peer, states[t.Peer].Waits[0].place()})
		}
	}
	return all
}

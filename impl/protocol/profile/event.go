// Package profile measures a rank's MPI calls, for `mpiexec --profile` and `--trace`.
//
// A Recorder writes to a Ledger, which is memory that the rank shares with the
// launcher on its host. So nothing is lost however the rank ends, and no MPI
// message is added that could upset a replay. The launcher passes Events on to mpiexec.
package profile

import "unsafe"

// Kind says what an Event stands for, and which fields it uses.
type Kind uint32

// The kinds of event.
const (
	none Kind = iota
	// Call is one call of the function Number. Unfinished is one that the rank ended in.
	Call
	Unfinished
	// Sent and Received are the ends of a message, which is the Number-th from its sender to its
	// receiver. Start and Thread give a moment within the call that has sent or received it.
	Sent
	Received

	// text is a part of the text of the next event that takes one, as these four do.
	text
	CallName  // of the function Number
	CommName  // of Comm
	HostName  // as the user gave it
	ClockName // equal for processes that read one clock

	// These come last, and sum up a rank's life.
	Total  // Start calls of the function Number took End nanoseconds
	Waited // End nanoseconds for In.Peer
	Span   // MPI was in use from Start to End
)

// The values of a Side's Peer and Tag that name no single one.
const (
	Absent  = -1 - iota // nothing has moved this way
	Any                 // a wildcard
	Several             // also for the transfers of a collective, and for another job's process
)

// Side is what a call has sent, or received. Peer is a rank of the job.
type Side struct {
	Peer, Tag int32
	Bytes     int64
}

func (s *Side) add(other Side) {
	if s.Peer == Absent {
		*s = other
		return
	}
	if s.Bytes += other.Bytes; s.Peer != other.Peer {
		s.Peer = Several
	}
	if s.Tag != other.Tag {
		s.Tag = Several
	}
}

// Event is one entry of a ledger. Its times are readings of the host's Clock.
type Event struct {
	Kind       Kind
	Number     uint32
	Thread     int32
	_          int32
	Comm       uint64 // a context id, or 0
	Start, End int64
	Out, In    Side
}

// EventBytes is the size of an encoded event.
const EventBytes = int(unsafe.Sizeof(Event{}))

func bytesOf(events []Event) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(events))), len(events)*EventBytes)
}

// letters is the room of a text event, whose length is its Number.
func (e *Event) letters() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(e)), EventBytes)[unsafe.Offsetof(e.Thread):]
}

// Named returns the events that give e a text.
func Named(e Event, name string) (events []Event) {
	for name != "" {
		part := Event{Kind: text}
		n := copy(part.letters(), name)
		part.Number, name = uint32(n), name[n:]
		events = append(events, part)
	}
	return append(events, e)
}

// Encode returns events as bytes. All supported processors lay them out alike.
func Encode(events []Event) string { return string(bytesOf(events)) }

// Decoder reads the events of one ledger, in order.
type Decoder struct{ name []byte }

// Decode visits each event in data, with its text if it has one.
func (d *Decoder) Decode(data []byte, visit func(e *Event, name string)) {
	var one [1]Event
	for e := &one[0]; len(data) >= EventBytes; data = data[EventBytes:] {
		if copy(bytesOf(one[:]), data); e.Kind == text {
			d.name = append(d.name, e.letters()[:min(int(e.Number), len(e.letters()))]...)
			continue
		}
		visit(e, string(d.name))
		d.name = d.name[:0]
	}
}

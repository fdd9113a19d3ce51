package check

import (
	"fmt"
	"maps"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
	"gompi/launch/wire"
)

// A note's tag says what it is.
const (
	messageTag    = iota // describes the next message from its sender
	collectiveTag        // one rank's half of a collective
	findingTag           // for rank 0 to print
	printedTag           // rank 0's answer
	flushTag             // empty
)

const (
	// LongestSite bounds a Site, so that two fit in a note.
	LongestSite = 4 << 10
	noteBytes   = 3 * LongestSite
)

// notes has one standing receive, so each peer's are read in order.
type notes struct {
	context  ch3.Context
	inbox    mem.Addr
	incoming request.ID
	told     map[int]bool // the processes that have been sent any
}

func (k *Checker) tell(process, tag int, layout func(*wire.Codec)) {
	note := wire.Encode(layout)
	k.notes.told[process] = true
	sent := k.sendCopy(len(note), func(room []byte) { copy(room, note) }, func(buf datatype.Buffer) request.ID {
		if tag == findingTag {
			return k.dev.Ask(&k.notes.context, buf, process, tag)
		}
		return k.dev.Answer(&k.notes.context, buf, process, tag)
	}, func() {})
	if !sent {
		k.config.Print(fmt.Sprintf("rank %d has no memory left for checking", k.config.Rank))
		k.config.EndJob()
	}
}

func (k *Checker) listen() {
	k.expectNote()
	k.watchInbox()
}

func (k *Checker) expectNote() {
	n := &k.notes
	n.incoming = k.dev.Irecv(&n.context, datatype.Bytes(n.inbox, noteBytes), request.AnySource, request.AnyTag)
}

// watchInbox arranges for the next progress to read the note that is expected now.
func (k *Checker) watchInbox() {
	k.dev.Stand(1)
	k.dev.Notify(k.notes.incoming, task(func() {
		k.dev.Stand(-1)
		k.catchUp()
	}))
}

// catchUp reads the notes that have come, and compares what can be.
func (k *Checker) catchUp() {
	if n := &k.notes; n.incoming != request.Null && k.dev.Done(n.incoming) {
		for k.dev.Done(n.incoming) {
			sequence := k.dev.Request(n.incoming).Sequence
			if status := k.dev.Wait(n.incoming); status.Err == nil {
				k.read(status.Source, status.Tag, sequence, n.inbox.Bytes(status.Bytes))
			}
			k.expectNote()
		}
		k.watchInbox()
	}
	k.pairReceives()
}

// read drops a note that it cannot decode.
func (k *Checker) read(from, tag int, sequence uint32, note []byte) {
	switch tag {
	case messageTag:
		if m := (&message{from: from}); wire.Decode(note, m.layout) == nil {
			k.announce(envelope{from, sequence + 1}, m)
		}
	case collectiveTag:
		if h := (&half{process: from}); wire.Decode(note, h.layout) == nil {
			k.meet(h)
		}
	case findingTag:
		if f := new(finding); wire.Decode(note, f.layout) == nil {
			k.print(f)
			k.tell(from, printedTag, func(c *wire.Codec) { wire.Number(c, &f.serial) })
		}
	case printedTag:
		var serial int
		if wire.Decode(note, func(c *wire.Codec) { wire.Number(c, &serial) }) == nil {
			k.answered(serial)
		}
	}
}

// Flush returns once the peers have all that this process has sent, and it has their answers.
func (k *Checker) Flush() {
	var flushes []request.ID
	for _, process := range slices.Sorted(maps.Keys(k.notes.told)) {
		flushes = append(flushes, k.dev.Isend(&k.notes.context, datatype.Bytes(0, 0), process, flushTag, ch3.Synchronous))
	}
	for _, id := range flushes {
		k.dev.Wait(id)
	}
	k.dev.Poll()
	k.settle()
}

// Close stops listening, before the device is shut.
func (k *Checker) Close() {
	incoming := k.notes.incoming
	k.notes.incoming = request.Null
	k.dev.Cancel(incoming)
}

func (d *data) layout(c *wire.Codec) {
	wire.Number(c, &d.count)
	wire.Number(c, &d.bytes)
	wire.String(c, &d.element)
	signed(c, &d.signature)
}

// signed visits a number that may be negative.
func signed[T ~int | ~int64](c *wire.Codec, value *T) {
	high, low := int64(uint64(*value)>>32), int64(uint32(*value))
	wire.Number(c, &high)
	wire.Number(c, &low)
	*value = T(high<<32 | low)
}

func (s *Site) layout(c *wire.Codec) { wire.String(c, (*string)(s)) }

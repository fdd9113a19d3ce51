package check

import (
	"fmt"
	"unique"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/protocol"
	"gompi/impl/request"
	"gompi/launch/wire"
)

// envelope names a message by its place among all from its sender. So wildcards,
// probes and cancels need no thought.
type envelope struct {
	from     int
	sequence uint32
}

// message is what a sender says of one.
type message struct {
	from int
	site Site
	data data
	tag  int
	comm string
}

func (m *message) layout(c *wire.Codec) {
	m.site.layout(c)
	m.data.layout(c)
	wire.Number(c, &m.tag)
	wire.String(c, &m.comm)
}

type receive struct {
	comm     *Comm
	site     Site
	buf      datatype.Buffer
	done     bool
	envelope envelope
}

// messages pairs those that were announced with the receives that took them. Either may come first.
type messages struct {
	posting   *receive // what the device is about to start
	completed []*receive
	announced map[envelope]*message
	received  map[envelope]*receive
	freed     map[*receive]bool // not done, and nobody will wait for them
}

// Announce must come straight before the device starts the program's send.
func (c *Comm) Announce(buf datatype.Buffer, dest, tag int) Site {
	m := message{site: c.config.Here(), data: c.describe(buf), tag: tag, comm: c.parent.String()}
	if dest != request.ProcNull {
		c.tell(c.process(dest), messageTag, m.layout)
	}
	return m.site
}

// Send is the device's Send.
func (c *Comm) Send(buf datatype.Buffer, dest, tag int, mode ch3.Mode) error {
	id, held := c.startSend(c.Announce(buf, dest, tag), buf, dest, tag, mode)
	c.awaitReceive(held)
	return c.dev.Wait(id).Err
}

// Isend is the device's Isend, for a request that ends with Seen and Forget.
func (c *Comm) Isend(buf datatype.Buffer, dest, tag int, mode ch3.Mode) request.ID {
	site := c.Announce(buf, dest, tag)
	id, held := c.startSend(site, buf, dest, tag, mode)
	c.trackSend(id, site, buf, dest).held = held
	return id
}

// Sent is Isend for a send that the caller has started.
func (c *Comm) Sent(id request.ID, buf datatype.Buffer, dest int) {
	c.trackSend(id, c.config.Here(), buf, dest)
}

func (c *Comm) trackSend(id request.ID, site Site, buf datatype.Buffer, dest int) *operation {
	o := &operation{comm: c, what: "send", site: site}
	if dest != request.ProcNull {
		o.reads = []datatype.Buffer{buf}
	}
	c.begin(o)
	c.operations.byRequest[id] = o
	return o
}

// Receive checks the one that start makes on the device. Its request ends with Seen and Forget.
func (c *Comm) Receive(buf datatype.Buffer, source int, start func() request.ID) request.ID {
	o := &operation{comm: c, what: "receive", site: c.config.Here()}
	if source != request.ProcNull {
		o.writes, o.receive = []datatype.Buffer{buf}, &receive{comm: c, site: o.site, buf: buf}
	}
	c.begin(o)
	c.messages.posting = o.receive
	id := start()
	c.operations.byRequest[id] = o
	return id
}

func (k *Checker) posting(protocol.Transfer) any {
	r := k.messages.posting
	if k.messages.posting = nil; r == nil {
		return nil
	}
	return r
}

func (k *Checker) completed(id request.ID, status request.Status, kept any) {
	r, checked := kept.(*receive)
	if !checked {
		return
	}
	r.done = true
	delete(k.messages.freed, r)
	if class := errs.ClassOf(status.Err); !status.Cancelled && (class == errs.Success || class == errs.Truncate || class == errs.Type) {
		record := k.dev.Request(id)
		r.envelope = envelope{int(record.Peer), record.Sequence}
		k.messages.completed = append(k.messages.completed, r)
	}
}

func (k *Checker) announce(e envelope, m *message) {
	if r := k.messages.received[e]; r != nil {
		delete(k.messages.received, e)
		k.compareTypes(m, r)
		return
	}
	m.site = unique.Make(m.site).Value() // a flood comes from few lines
	k.messages.announced[e] = m
}

func (k *Checker) pairReceives() {
	completed := k.messages.completed
	k.messages.completed = nil
	for _, r := range completed {
		if m := k.messages.announced[r.envelope]; m != nil {
			delete(k.messages.announced, r.envelope)
			k.compareTypes(m, r)
		} else {
			k.messages.received[r.envelope] = r
		}
	}
}

func (k *Checker) compareTypes(m *message, r *receive) {
	f := finding{a: m.site, b: r.site}
	switch {
	case r.buf.Type.Size() > 0 && !m.data.signature.Matches(k.signatures.Of(r.buf.Type, m.data.bytes)):
		f.kind, f.remedy = "types differ", "Send and receive the same sequence of basic types."
	case m.data.bytes > r.buf.Size() && r.comm.parent.ErrorsEndJob(): // the error will not name the send
		f.kind, f.remedy = "message too long", "Receive with a count at least as large as the send's."
	default:
		return
	}
	f.text = fmt.Sprintf("rank %d sends %v at {a}, and rank %d receives it as %v at {b} (tag %d, %s)",
		m.from, m.data, k.config.Rank, k.describe(r.buf), m.tag, m.comm)
	k.report(f)
}

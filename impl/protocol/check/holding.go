package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/request"
)

// The standard lets a send wait for its receive, and a collective for the other ranks, so the
// checker makes them. If that stops the job, they go on as they would have without it.

const (
	// heldBytes bounds the copies of sends that wait.
	heldBytes = 64 << 20
	// A line that has used up the patience is excused for so many times as long, which bounds the delay.
	excuseFactor = 10
)

type holding struct {
	waits   []*wait
	copies  map[request.ID]bool
	copied  int                // their bytes
	excused map[Site]time.Time // until when, or zero for good
}

// wait is a call that would have returned without the checker.
type wait struct {
	site  Site
	send  *heldSend // nil in a collective
	letGo bool
}

// heldSend is a synchronous send of a copy, in the place of one that would have been buffered.
type heldSend struct {
	site    Site
	process int
	matched bool
	stuck   string // what the receiver was doing when the job stopped, if it has
}

func (k *Checker) mayHold(site Site) bool {
	until, excused := k.holding.excused[site]
	return k.config.Patience > 0 && (!excused || !until.IsZero() && time.Now().After(until))
}

func (k *Checker) excuse(w *wait) {
	if w.letGo && w.send != nil {
		k.holding.excused[w.site] = time.Time{}
	} else {
		k.holding.excused[w.site] = time.Now().Add(excuseFactor * k.config.Patience)
	}
}

// startSend returns a request that is done no later than the device's own would be.
// So a program that tests it is never held.
func (c *Comm) startSend(site Site, buf datatype.Buffer, dest, tag int, mode ch3.Mode) (id request.ID, _ *heldSend) {
	size := buf.Size()
	if mode == ch3.Standard && dest != request.ProcNull && size <= c.dev.Engine().EagerLimit &&
		c.holding.copied+size <= heldBytes && c.config.Watched() && c.mayHold(site) {
		held := &heldSend{site: site, process: c.process(dest)}
		var send request.ID
		start := func(packed datatype.Buffer) request.ID {
			send = c.dev.Isend(c.context, packed, dest, tag, ch3.Synchronous)
			id, c.holding.copies[send] = c.dev.StandIn(send), true
			c.holding.copied += size
			return send
		}
		matched := func() {
			delete(c.holding.copies, send)
			c.holding.copied -= size
			c.matched(held, tag)
		}
		if !c.revoked(c.context.ID) && c.sendCopy(size, func(room []byte) { buf.Pack(room, 0) }, start, matched) {
			return id, held
		}
	}
	return c.dev.Isend(c.context, buf, dest, tag, mode), nil
}

// HasRequests reports whether the communicator would have any without the checker.
func (c *Comm) HasRequests() bool {
	for id, r := range c.records {
		if r.Kind != request.Message && r.Key.Context == c.context.ID && !c.holding.copies[id] {
			return true
		}
	}
	return false
}

// matched is when to report a send: one that never is has another fault than its need for a buffer.
func (c *Comm) matched(s *heldSend, tag int) {
	if s.matched = true; s.stuck != "" && !c.revoked(c.context.ID) {
		c.report(finding{
			kind: "send needs buffering", a: s.site, b: s.site,
			text: fmt.Sprintf("the job stops unless a send of rank %d (tag %d, %v) is buffered: it starts at {a} and waits, while its receiver, rank %d, is in %s",
				c.config.Rank, tag, c.parent, s.process, s.stuck),
			remedy: "Post the receive first, or use MPI_Sendrecv, MPI_Isend with a later wait, or MPI_Bsend. A longer message would hang here.",
		})
	}
}

func (k *Checker) awaitReceive(s *heldSend) {
	if s != nil {
		k.hold(&wait{site: s.site, send: s}, func() bool { return s.matched })
	}
}

// Await is for when the program waits for a request, and for no other in its place.
func (k *Checker) Await(id request.ID) {
	if o := k.operations.byRequest[id]; o != nil {
		k.awaitReceive(o.held)
	}
}

func (k *Checker) hold(w *wait, done func() bool) {
	if done() || !k.mayHold(w.site) {
		return
	}
	k.holding.waits = append(k.holding.waits, w)
	deadline := time.Now().Add(k.config.Patience)
	for turn := (ch3.Waiter{}); !done(); k.dev.Advance(&turn) {
		if w.letGo || time.Now().After(deadline) {
			k.excuse(w)
			break
		}
	}
	k.holding.waits = slices.DeleteFunc(k.holding.waits, func(other *wait) bool { return other == w })
}

// HoldsBack reports whether a call waits only because of the checker.
func (k *Checker) HoldsBack() bool { return len(k.holding.waits) > 0 }

// LetGo ends those waits, since the job is stuck. doing says where a rank is.
func (k *Checker) LetGo(doing func(rank int) string) {
	for _, w := range k.holding.waits {
		if w.letGo = true; w.send != nil {
			w.send.stuck = cmp.Or(doing(w.send.process), "another call")
		}
	}
}

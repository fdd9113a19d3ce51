package ib

import "fmt"

// counts is what the channel has done, as a sender unless it says otherwise.
type counts struct {
	work      int // requests on send queues
	frames    int
	copied    int // bytes that passed through its buffers
	placed    int // bytes that left the user's buffer directly
	refusals  int // of registrations
	idlePolls int
	pinned    int // bytes of its own buffers
}

// queueBytes estimates what a driver pins for a queue pair: a send queue of 256-byte entries, and a page.
const queueBytes = sendDepth*256 + 4096

func (e *endpoint) report() string {
	c, pins := e.counts, e.pins.Stats()
	return fmt.Sprintf("on %s: work-requests=%d frames=%d copied-bytes=%d direct-bytes=%d registrations=%d refused=%d "+
		"calls=%d idle-polls=%d pairs=%d pinned-bytes=%d cached-bytes=%d cache=%s",
		e.adapter, c.work, c.frames, c.copied, c.placed, pins.Registrations, c.refusals,
		e.adapter.Calls()-c.idlePolls, c.idlePolls, len(e.byPair), c.pinned+len(e.byPair)*queueBytes, pins.Bytes, pins.Method)
}

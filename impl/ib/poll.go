package ib

import (
	"errors"
	"fmt"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const (
	// receiveFlag marks the IDs of receives.
	receiveFlag = 1 << 32
	// repostBatch is how many receive buffers go back in one call.
	repostBatch = 16
)

func (e *endpoint) Poll() (delivered bool) {
	if e.board.hasNews.Load() {
		e.board.eachNews(e.hear)
	}
	// A busy ring spares the call into C, but not for ever.
	if e.polls++; len(e.rings.active) != 0 {
		delivered = e.pollRings()
	}
	if !delivered || e.polls%8 == 0 {
		delivered = e.pollQueue() || delivered
	}
	if e.eventsDue || e.polls%eventPolls == 0 {
		e.takeEvents()
		e.takePulse()
	}
	if len(e.owing) != 0 {
		e.sendNotices()
	}
	return delivered
}

// pollQueue leaves completions behind only if it has delivered something.
func (e *endpoint) pollQueue() (delivered bool) {
	for {
		n, err := e.queue.Poll(e.completions[:])
		if err != nil {
			e.failAll(Explain("poll "+e.adapter.Name, err))
			return delivered
		}
		if n == 0 {
			e.counts.idlePolls++
		}
		for _, c := range e.completions[:n] {
			delivered = e.complete(c) || delivered
		}
		if len(e.spent) >= repostBatch {
			if err = e.postSpent(); err != nil {
				e.failAll(Explain("post receive buffers to "+e.adapter.Name, err))
			}
		}
		if delivered || n < pollBatch {
			return delivered
		}
	}
}

func (e *endpoint) linkOf(pair uint32) *link {
	if e.latest == nil || e.latest.number != pair {
		if e.byPair[pair] == nil {
			e.board.eachNews(e.hear) // the peer may be quicker than the news of its pair
		}
		e.latest = e.byPair[pair]
	}
	return e.latest
}

func (e *endpoint) complete(c verbs.Completion) (delivered bool) {
	if c.ID&datagramFlag != 0 {
		return e.multicast.complete(c)
	}
	l, received := e.linkOf(c.Pair), c.ID&receiveFlag != 0
	if l != nil && l.failure == nil && c.Status != verbs.Success {
		e.takeEvents() // they hold the cause of a flush
		l.fail(l.explain(c.Status))
	}
	if received {
		index := int(uint32(c.ID))
		if l != nil && c.Status == verbs.Success {
			delivered = l.receive(e.inbound.at(index), int(c.Bytes))
		}
		e.repost(index)
	} else if l != nil {
		if !l.proven && l.failure == nil {
			l.proven, l.open = true, !l.left
		}
		delivered = l.retire(uint32(c.ID), c.Status == verbs.Success)
	}
	return delivered
}

func (e *endpoint) repost(index int) {
	span := verbs.Span{At: e.inbound.at(index), N: bufferBytes, Key: e.inbound.local}
	e.spent = append(e.spent, verbs.Receive{ID: receiveFlag | uint64(index), Span: span})
}

func (e *endpoint) postSpent() error {
	_, err := e.shared.PostReceives(e.spent)
	e.spent = e.spent[:0]
	return err
}

// receive takes a frame from the shared queue, after those that its sender wrote to the ring before it.
func (l *link) receive(at mem.Addr, n int) (delivered bool) {
	if l.failure != nil {
		return false
	}
	if !l.proven {
		// The peer sends only after its own round trip.
		l.proven, l.open = true, true
	}
	h := *mem.At[header](at)
	if n < headerBytes || int(h.length) != n-headerBytes {
		l.fail(breach("a frame of the wrong length"))
		return false
	}
	for patience := time.Duration(0); h.sequence != l.received; {
		if found, _ := l.receiveFromRing(); found {
			delivered, patience = true, 0
		} else if patience += ringLag / 100; l.in == nil || patience > ringLag {
			l.fail(breach("a frame out of sequence"))
			return delivered
		} else {
			time.Sleep(ringLag / 100)
		}
	}
	l.accept(h, at.Plus(headerBytes))
	if h.kind == plainFrame && l.in == nil && int(h.length) <= maxRingFrame {
		l.noteSmallFrame()
	}
	return delivered || h.kind == plainFrame
}

// accept acts on the peer's next frame, and returns what the sink says.
func (l *link) accept(h header, frame mem.Addr) (more bool) {
	l.received++
	l.out.credit(int(h.credits))
	switch {
	case h.kind == plainFrame && h.length > 0 && h.length <= maxFrame:
		return l.from.closing || l.from.setup.Sink.Deliver(l.peer, frame, int(h.length))
	case h.kind == creditsOnly:
	case h.kind == ringGranted && int(h.length) == ringGrantBytes:
		l.out = outRing{ringGrant: *mem.At[ringGrant](frame), credits: ringSlots}
	case h.kind == ringRetracted:
		l.out = outRing{}
		l.notify(ringReleased)
	case h.kind == ringReleased:
		l.freeRing()
	case h.kind == goodbye:
		l.left, l.open = true, false
		l.freeRing()
	default:
		l.fail(breach(fmt.Sprintf("a frame of kind %d and %d bytes", h.kind, h.length)))
	}
	return true
}

func breach(what string) error {
	return fmt.Errorf("it broke the protocol with %s; all ranks must run one version of gompi", what)
}

func (l *link) explain(status verbs.Status) error {
	e := l.from
	remedy := "`gompi ib` checks the device, and the kernel's log may say more"
	switch {
	case e.portDown:
		remedy = "the port has gone down: " + portRemedy(e.adapter.State)
	case status == verbs.RetriesExhausted && !l.proven:
		remedy = "no packet has ever got through: check that the two ports are on one fabric " +
			"(GOMPI_IB_DEVICE, GOMPI_IB_GID_INDEX), or set GOMPI_CHANNEL=tcp"
	case status == verbs.RetriesExhausted:
		remedy = "the process there has ended, or its host or link is down; on a lossy fabric, raise GOMPI_NET_TIMEOUT"
	case status == verbs.Flushed: // Soft-RoCE gives no other cause when it cannot send a packet
		remedy = "that host or its link may be down; " + remedy
	}
	return fmt.Errorf("the connection from %s to host %s has failed, as %v; %s", e.adapter, l.host, status, remedy)
}

// fail tells the sink, unless the peer has left or the device has never asked for this link.
func (l *link) fail(cause error) {
	if l.failure != nil {
		return
	}
	if !l.proven {
		cause = fmt.Errorf("%w: %w", channel.ErrUnreached, cause)
	}
	if l.failure, l.open = cause, false; l.pair != nil {
		_ = l.pair.Fail() // it may have failed already
	}
	if l.freeRing(); !l.left && !l.from.closing && (l.wanted || l.proven) {
		l.from.setup.Sink.Failed(l.peer, cause)
	}
}

// Sever implements channel.Severable. It also keeps late writes out of buffers that were exposed.
func (l *link) Sever() {
	l.left = true
	l.fail(errors.New("the process there has died"))
}

func (e *endpoint) failAll(cause error) {
	for _, l := range e.links {
		l.fail(cause)
	}
}

func (e *endpoint) takeEvents() {
	e.eventsDue = false
	for event, found := e.adapter.NextEvent(); found; event, found = e.adapter.NextEvent() {
		switch {
		case event.Kind == verbs.Fatal:
			e.failAll(fmt.Errorf("%s has failed: %s; the kernel's log may say more", e.adapter.Name, event.Text))
		case event.Kind == verbs.PairFailed && e.linkOf(event.Pair) != nil:
			l := e.linkOf(event.Pair)
			l.fail(fmt.Errorf("the connection from %s to host %s has failed: %s", e.adapter, l.host, event.Text))
		case (event.Kind == verbs.PortDown || event.Kind == verbs.PortUp) && event.Port == e.adapter.Number:
			// Retries outlast a short break, so this only explains a failure.
			e.portDown = event.Kind == verbs.PortDown
		}
	}
}

func (e *endpoint) hear(n news) {
	if n.needsMemory {
		e.pins.Shed()
		return
	}
	if n.peer == everyPeer {
		e.failAll(n.failure)
		return
	}
	switch l := e.link(n.peer); {
	case n.failure != nil:
		l.fail(n.failure)
	case l.pair == nil:
		l.pair, l.number, l.inline = n.pair, n.pair.Number(), n.pair.MaxInline()
		if e.byPair[l.number] = l; l.failure != nil {
			_ = l.pair.Fail() // the peer must not take its acknowledgements for delivery
		}
	case !l.answered && l.failure == nil:
		// A write of nothing shows that packets get through before any frame depends on it.
		l.answered, l.host = true, n.host
		l.queue(verbs.Work{Operation: verbs.Write}, slot{buffer: noBuffer})
		l.Flush()
	}
}

// Close waits until each peer has all that it was sent, or has left itself.
func (e *endpoint) Close() (err error) {
	e.closing = true
	e.board.stopListening()
	deadline := time.Now().Add(e.settings.NetTimeout)
	for pause := 20 * time.Microsecond; !e.takeLeave(); pause = min(2*pause, 2*time.Millisecond) {
		if time.Now().After(deadline) {
			err = errors.New("a peer did not take the last messages within GOMPI_NET_TIMEOUT")
			break
		}
		time.Sleep(pause)
	}
	return errors.Join(err, e.release())
}

// Abandon implements channel.Abandonable.
func (e *endpoint) Abandon() error {
	e.closing = true
	e.board.stopListening()
	return e.release()
}

func (e *endpoint) takeLeave() (done bool) {
	for e.Poll() {
	}
	done = true
	for _, l := range e.links {
		if !l.answered && !l.proven || l.left || l.failure != nil {
			continue
		}
		if !l.leaving {
			l.leaving = true
			l.notify(goodbye)
		}
		done = done && l.owed == 0 && l.retired == l.posted
	}
	e.sendNotices()
	return done
}

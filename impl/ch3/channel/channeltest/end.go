package channeltest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/mem"
)

// end is an open channel and the sink that checks what it delivers.
type end struct {
	channel.Channel
	t      *trial
	id     channel.Peer
	all    []*end
	noise  noise
	offers channel.Capabilities
	alarm  channel.Alarm

	links          []channel.Link // these three by peer
	sent, received []int
	stop           bool // what Deliver asks of Poll
	run            *run // the one that is expected
	outsider       bool // it has another secret
	placed         int
	closed         bool
	leaving        atomic.Bool // others may report that it has failed
}

// noise is what frames are cut from.
type noise []byte

const noiseBytes = 1 << 16

func newNoise() noise {
	n := make(noise, 2*noiseBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(n) // it never fails
	return n
}

// piece returns the part of a frame that starts at offset. It follows from the frame's
// ends, length and place in the sequence, so a wrong one of those shows in the bytes.
func (n noise) piece(from, to channel.Peer, sequence, length, offset int) []byte {
	start := (int(from)*7919 + int(to)*104729 + sequence*257 + length*31 + offset/noiseBytes*13) % noiseBytes
	return n[start : start+min(noiseBytes, length-offset)]
}

func (n noise) fill(frame []byte, from, to channel.Peer, sequence int) []byte {
	for offset := 0; offset < len(frame); offset += noiseBytes {
		copy(frame[offset:], n.piece(from, to, sequence, len(frame), offset))
	}
	return frame
}

func (n noise) matches(frame []byte, from, to channel.Peer, sequence int) bool {
	for offset := 0; offset < len(frame); offset += noiseBytes {
		if !bytes.HasPrefix(frame[offset:], n.piece(from, to, sequence, len(frame), offset)) {
			return false
		}
	}
	return len(frame) > 0
}

// open starts a job. The last of its ranks may be outsiders.
func (t *trial) open(members, outsiders int) []*end {
	n := members + outsiders
	ends, cards, secret, noise := make([]*end, n), make([]string, n), gate.NewSecret(), newNoise()
	for i, c := range t.newChannels(n) {
		e := &end{
			Channel: c, t: t, id: channel.Peer(i), all: ends, noise: noise, outsider: i >= members,
			links: make([]channel.Link, n), sent: make([]int, n), received: make([]int, n),
		}
		if e.outsider {
			secret = gate.NewSecret()
		}
		card, offers, err := c.Open(channel.Setup{
			Self: e.id, Size: n, Neighbours: n, Secret: secret, Sink: e, Disarm: e.alarm.Ring,
			Card: func(p channel.Peer) (string, error) { return cards[p], nil },
		})
		if err != nil {
			t.fatalf("rank %d cannot open: %v", i, err)
		}
		ends[i], cards[i], e.offers, t.ends = e, card, offers, append(t.ends, e)
		if err := e.alarm.Add(c, offers); err != nil {
			t.fatalf("rank %d cannot sleep on its descriptor: %v", i, err)
		}
		t.heartbeat.Add(1)
	}
	return ends
}

func (t *trial) pair() (a, b *end) {
	ends := t.open(2, 0)
	return ends[0], ends[1]
}

// connectedPair returns two ends of which the first has sent to the second.
func (t *trial) connectedPair() (a, b *end) {
	a, b = t.pair()
	a.send(b, 8)
	b.expect(a)
	return a, b
}

func (e *end) close() {
	if e.closed {
		return
	}
	e.closed = true
	e.leaving.Store(true)
	e.alarm.Close()
	if err := e.Close(); err != nil && !e.outsider {
		e.t.errorf("rank %d cannot close: %v", e.id, err)
	}
}

func (e *end) Deliver(from channel.Peer, frame mem.Addr, length int) bool {
	sequence := e.received[from]
	fault := ""
	switch {
	case e.outsider || e.all[from].outsider:
		fault = "arrived although they have different secrets"
	case frame%8 != 0:
		fault = "is not aligned to 8 bytes"
	case e.run != nil && sequence > e.run.after && e.run.got < len(e.run.data):
		fault = "arrived in the middle of a run"
	case !e.noise.matches(frame.Bytes(length), from, e.id, sequence):
		fault = e.diagnose(frame.Bytes(length), from, sequence)
	}
	if fault != "" {
		e.t.errorf("frame %d (%d bytes) from rank %d to rank %d %s", sequence, length, from, e.id, fault)
	}
	e.received[from]++
	e.t.progress.Add(1)
	return !e.stop
}

func (e *end) diagnose(frame []byte, from channel.Peer, sequence int) string {
	for other := max(0, sequence-16); other <= sequence+16 && len(frame) >= 4; other++ {
		if e.noise.matches(frame, from, e.id, other) {
			return fmt.Sprintf("was sent as frame %d: frames are lost, repeated or out of order", other)
		}
	}
	return "has other bytes or another length than was sent"
}

func (e *end) Placed(channel.Peer) { e.placed++ }

func (e *end) Failed(peer channel.Peer, cause error) {
	if !e.outsider && !e.all[peer].outsider && !e.all[peer].leaving.Load() {
		e.t.errorf("rank %d was told that rank %d failed: %v", e.id, peer, cause)
	}
}

func (e *end) link(to *end) channel.Link {
	if e.links[to.id] == nil {
		link, err := e.Connect(to.id)
		if err != nil {
			e.t.fatalf("rank %d cannot connect to rank %d: %v", e.id, to.id, err)
		}
		e.links[to.id] = link
	}
	return e.links[to.id]
}

// prepare writes the next frame, if there is room. The caller commits it.
func (e *end) prepare(to *end, length int) bool {
	frame := e.link(to).Reserve(length)
	if frame == 0 {
		return false
	}
	if frame%8 != 0 {
		e.t.fatalf("the room for a frame is not aligned to 8 bytes")
	}
	e.noise.fill(frame.Bytes(length), e.id, to.id, e.sent[to.id])
	e.sent[to.id]++
	e.t.progress.Add(1)
	return true
}

func (e *end) trySend(to *end, length int) bool {
	ready := e.prepare(to, length)
	if ready {
		e.link(to).Commit(length)
	}
	return ready
}

// jointly waits for something that may need both ends to poll.
func (e *end) jointly(other *end, what string, done func() bool) {
	e.t.until(what, func() bool {
		if done() {
			return true
		}
		e.Poll()
		other.Poll()
		return false
	})
}

func (e *end) send(to *end, length int) {
	e.jointly(to, "room in a link", func() bool { return e.trySend(to, length) })
}

// expect waits for all that a peer has sent.
func (e *end) expect(from *end) {
	frames := from.sent[e.id]
	e.jointly(from, "a frame that was committed", func() bool { return e.received[from.id] >= frames })
	if e.received[from.id] > frames {
		e.t.fatalf("%d frames were sent, but %d arrived", frames, e.received[from.id])
	}
}

// filler is a length that fills megabytes of buffers soon.
func (e *end) filler(to *end) int { return min(1001, e.link(to).MaxFrame()) }

// fillLink sends to a peer that does not poll, until the link stays full.
func (e *end) fillLink(to *end) {
	const endless, refusalsInARow = 256 << 20, 100
	queued, refusals := 0, 0
	e.t.until("the link to fill", func() bool {
		if length := e.filler(to); e.trySend(to, length) {
			queued, refusals = queued+length, 0
		} else {
			refusals++
			e.Poll()
		}
		if queued > endless {
			e.t.fatalf("the link queues without bound: it took %d MiB that nobody reads", endless>>20)
		}
		return refusals == refusalsInARow
	})
}

// sleepUntil waits as the device does, and fails if only the clock ends a sleep.
// Whoever makes done true from outside must wake the alarm.
func (e *end) sleepUntil(what string, done func() bool) {
	var last uint32
	e.t.until(what, func() bool {
		token := e.alarm.Arm()
		if moved := e.Poll(); done() {
			return true
		} else if moved {
			return false
		}
		timeout, start := time.Millisecond, time.Now() // a race with the first Arm is allowed
		if token == last {
			timeout = e.t.patience / 2
		}
		last = token
		if e.alarm.Sleep(token, timeout); time.Since(start) >= e.t.patience/2 && e.alarm.Arm() == token {
			e.t.fatalf("rank %d slept through %s", e.id, what)
		}
		return false
	})
}

// Package channeltest is the conformance suite that every channel passes.
package channeltest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
)

// Maker returns n channels, not yet open, that can reach each other.
type Maker func(n int) []channel.Channel

// hang is how long anything may take before it counts as stuck.
const hang = time.Minute

// Run holds a channel to the contract of package channel.
func Run(t *testing.T, newChannels Maker) {
	for name, test := range map[string]func(*testing.T, Maker){
		"every length arrives":        everyLength,
		"order holds among many":      orderAmongMany,
		"a full link says so":         fullLink,
		"an uncommitted frame hides":  uncommittedFrame,
		"a sink can stop a poll":      stoppedPoll,
		"frames outlive their sender": framesOutliveSender,
		"sleepers wake":               sleepersWake,
		"nudges reach a busy peer":    nudges,
		"bulk copies and tickets":     bulkCopies,
	} {
		t.Run(name, func(t *testing.T) { test(t, newChannels) })
	}
}

// end is an open channel and the sink that checks what it delivers. The content
// of each frame follows from its sender and its place in the sequence.
type end struct {
	channel.Channel
	t        *testing.T
	id       channel.Peer
	links    map[channel.Peer]channel.Link
	sent     map[channel.Peer]int
	received map[channel.Peer][]int // the lengths
	offers   channel.Capabilities
	stop     bool
	closed   bool
}

func open(t *testing.T, newChannels Maker, n int) []*end {
	ends, cards := make([]*end, n), make([]string, n)
	for i, c := range newChannels(n) {
		e := &end{
			Channel: c, t: t, id: channel.Peer(i),
			links: map[channel.Peer]channel.Link{}, sent: map[channel.Peer]int{}, received: map[channel.Peer][]int{},
		}
		card, offers, err := c.Open(channel.Setup{
			Self: e.id, Neighbours: n, Sink: e,
			Card: func(p channel.Peer) (string, error) { return cards[p], nil },
		})
		if err != nil {
			t.Fatal(err)
		}
		ends[i], cards[i], e.offers = e, card, offers
		t.Cleanup(e.close)
	}
	return ends
}

func (e *end) close() {
	if !e.closed {
		e.closed = true
		if err := e.Close(); err != nil {
			e.t.Error(err)
		}
	}
}

func fill(frame []byte, from channel.Peer, sequence int) []byte {
	for i := range frame {
		frame[i] = byte(int(from)*101 + sequence*31 + sequence>>8 + i*7 + i>>8)
	}
	return frame
}

func (e *end) Deliver(from channel.Peer, frame mem.Addr, length int) bool {
	sequence := len(e.received[from])
	if frame%8 != 0 || !bytes.Equal(frame.Bytes(length), fill(make([]byte, length), from, sequence)) {
		e.t.Errorf("frame %d from %d to %d is misaligned, damaged or out of order", sequence, from, e.id)
	}
	e.received[from] = append(e.received[from], length)
	return !e.stop
}

func (e *end) Failed(peer channel.Peer, cause error) { e.t.Errorf("peer %d failed: %v", peer, cause) }

func (e *end) link(to *end) channel.Link {
	if e.links[to.id] == nil {
		link, err := e.Connect(to.id)
		if err != nil {
			panic(fmt.Sprintf("connecting %d to %d: %v", e.id, to.id, err))
		}
		e.links[to.id] = link
	}
	return e.links[to.id]
}

func (e *end) trySend(to *end, length int) bool {
	link := e.link(to)
	frame := link.Reserve(length)
	if frame == 0 {
		return false
	}
	fill(frame.Bytes(length), e.id, e.sent[to.id])
	link.Commit(length)
	e.sent[to.id]++
	return true
}

func until(t *testing.T, what string, done func() bool) {
	for start := time.Now(); !done(); runtime.Gosched() {
		if time.Since(start) > hang {
			t.Fatalf("stuck waiting for %s", what)
		}
	}
}

func (e *end) send(to *end, length int) {
	until(e.t, "room", func() bool { return e.trySend(to, length) })
}

func (e *end) expect(from *end, frames int) {
	until(e.t, "frames", func() bool { e.Poll(); return len(e.received[from.id]) >= frames })
}

// fillLink sends until the link stays full.
func (e *end) fillLink(to *end) {
	const endless, refusalsInARow = 1 << 20, 100
	for refusals := 0; refusals < refusalsInARow; refusals++ {
		if e.trySend(to, channel.MinFrame) {
			refusals = 0
		}
		if e.sent[to.id] > endless {
			e.t.Fatal("the link queues without bound")
		}
	}
}

func everyLength(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	a, b := ends[0], ends[1]
	if longest := a.link(b).MaxFrame(); longest < channel.MinFrame {
		t.Fatalf("MaxFrame is only %d", longest)
	}
	for length := 1; length <= a.link(b).MaxFrame(); length++ {
		if length > 300 && length%61 != 0 && length < a.link(b).MaxFrame() {
			continue
		}
		a.send(b, length)
		b.expect(a, a.sent[b.id])
		if got := b.received[a.id]; len(got) != a.sent[b.id] || got[len(got)-1] != length {
			t.Fatalf("sent %d bytes, got %d", length, got[len(got)-1])
		}
	}
}

func orderAmongMany(t *testing.T, newChannels Maker) {
	const ranks, frames = 20, 120
	ends := open(t, newChannels, ranks)
	var all sync.WaitGroup
	for _, e := range ends {
		all.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(e.id)))
			until(t, "the exchange", func() bool {
				finished := true
				for _, other := range ends {
					if other != e && e.sent[other.id] < frames {
						e.trySend(other, 1+random.IntN(min(600, e.link(other).MaxFrame())))
					}
					finished = finished && (other == e || e.sent[other.id] == frames && len(e.received[other.id]) == frames)
				}
				e.Poll()
				return finished
			})
		})
	}
	all.Wait()
}

func fullLink(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	a, b := ends[0], ends[1]
	for range 3 {
		before := a.sent[b.id]
		if a.fillLink(b); a.sent[b.id] == before {
			t.Fatal("the link stays full after it was drained")
		}
		b.expect(a, a.sent[b.id])
	}
}

func uncommittedFrame(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 3)
	killed, other, receiver := ends[0], ends[1], ends[2]
	var frame mem.Addr
	until(t, "room", func() bool { frame = killed.link(receiver).Reserve(channel.MinFrame); return frame != 0 })
	fill(frame.Bytes(channel.MinFrame), killed.id, 0)
	for i := 1; i <= 2000; i++ {
		other.send(receiver, channel.MinFrame)
		receiver.expect(other, i)
	}
	if len(receiver.received[killed.id]) != 0 {
		t.Error("a frame arrived without its Commit")
	}
}

func stoppedPoll(t *testing.T, newChannels Maker) {
	const frames = 10
	for _, ranks := range []int{2, 20} {
		ends := open(t, newChannels, ranks)
		a, b := ends[0], ends[1]
		b.stop = true
		for range frames {
			a.send(b, 8)
		}
		until(t, "the frames", func() bool {
			before := len(b.received[a.id])
			moved := b.Poll()
			if got := len(b.received[a.id]) - before; got > 1 || got == 1 && !moved {
				t.Fatalf("Poll delivered %d frames and returned %v", got, moved)
			}
			return len(b.received[a.id]) == frames
		})
	}
}

func framesOutliveSender(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	ends[0].send(ends[1], 8)
	ends[0].close()
	ends[1].expect(ends[0], 1)
}

func sleepersWake(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	a, b := ends[0], ends[1]
	wakes := func(sleeper *end, what string, event func()) {
		token, awake := sleeper.Arm(), make(chan struct{})
		go func() {
			sleeper.Sleep(token, time.Hour)
			close(awake)
		}()
		event()
		select {
		case <-awake:
		case <-time.After(hang):
			t.Fatalf("%s did not end the sleep", what)
		}
	}
	wakes(b, "a frame", func() { a.send(b, 8) })
	wakes(b, "Wake", b.Wake)
	a.fillLink(b)
	wakes(a, "room in a full link", func() { b.expect(a, a.sent[b.id]) })
}

func nudges(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	a, b := ends[0], ends[1]
	if b.offers.Nudges == nil {
		t.Skip("the channel offers no nudges")
	}
	token := b.offers.Nudges.Arm()
	if a.send(b, 8); b.offers.Nudges.Arm() != token {
		t.Error("a frame alone woke the progress thread")
	}
	a.link(b).Nudge()
	until(t, "the nudge", func() bool { return b.offers.Nudges.Arm() != token })
}

func bulkCopies(t *testing.T, newChannels Maker) {
	ends := open(t, newChannels, 2)
	ab, ba := ends[0].link(ends[1]).Bulk(), ends[1].link(ends[0]).Bulk()
	if ab == nil || ba == nil {
		t.Skip("the channel offers no bulk copies")
	}
	const size = 1<<20 + 3
	original, read, written := fill(make([]byte, size), 1, 1), make([]byte, size), make([]byte, size)
	if err := ab.Read(mem.AddrOf(read), mem.AddrOf(original), size); err != nil || !bytes.Equal(read, original) {
		t.Errorf("Read gave other bytes: %v", err)
	}
	if err := ab.Write(mem.AddrOf(original), mem.AddrOf(written), size); err != nil || !bytes.Equal(written, original) {
		t.Errorf("Write gave other bytes: %v", err)
	}
	withdrawn := ab.Issue()
	if !ab.Withdraw(withdrawn) || ba.Accept(withdrawn) {
		t.Error("a withdrawn ticket must not be accepted")
	}
	accepted := ab.Issue()
	if ba.Accept(withdrawn) || !ba.Accept(accepted) || ab.Withdraw(accepted) {
		t.Error("only the latest ticket may be accepted, and then not withdrawn")
	}
}

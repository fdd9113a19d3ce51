package ib

import (
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib/pin"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// header comes before each frame. A ring's frames have a checksum before that.
type header struct {
	sequence uint32
	length   uint16
	credits  uint8 // slots of the sender's ring that it has emptied
	kind     kind
}

// kind tells the device's frames from the channel's own notices.
type kind uint8

const (
	plainFrame kind = iota + 1
	creditsOnly
	ringGranted // the frame is a ringGrant
	ringRetracted
	ringReleased
	goodbye
)

const (
	checksumBytes = 8
	headerBytes   = int(unsafe.Sizeof(header{}))
	frameOffset   = checksumBytes + headerBytes
	// A frame holds 8 KiB of a message, after the device's own header.
	bufferBytes = 8<<10 + 128
	maxFrame    = 8<<10 + 56

	sendDepth = 64
	// The rest of the send queue is kept for a reserved frame, and for ending what is exposed.
	usualDepth = sendDepth - 2 - channel.MaxExposed
	// buffersPerLink keeps a slow peer from taking the buffers that the others need.
	buffersPerLink = 24
	// signalEvery is how seldom inline sends ask for a completion.
	signalEvery = 16
	// inlineWish keeps an entry of mlx5's send queue to 256 bytes, and holds a message of two numbers.
	inlineWish = 60
)

// slot is what a place in the send queue holds on to until its work is done.
type slot struct {
	buffer    int
	pinned    *pin.Entry
	window    *window
	signalled bool
	placed    bool // the sink is to hear of it
}

type link struct {
	from   *endpoint
	peer   channel.Peer
	pair   verbs.Pair
	number uint32 // the pair's
	host   string

	wanted   bool // the device has asked for it
	answered bool // both pairs are ready
	proven   bool // and a packet has made the round trip
	open     bool // and the link still takes frames
	left     bool // the peer has said goodbye
	leaving  bool
	failure  error

	slots           [sendDepth]slot
	posted, retired uint32 // counting batch
	batch           []verbs.Work
	unsignalled     int
	mustSignal      bool // the batch holds on to something
	inline          int
	buffers         int
	reserved        int

	sent, received uint32
	owed           uint8 // a set of kinds of notice
	out            outRing
	in             *inRing
	smallFrames    int // received since the last sleep, without a ring
	sleepsSeen     uint

	exposed []exposure
	// mustSend keeps the frame after a Put out of the ring: only a receive's completion shows that earlier writes have landed.
	mustSend bool
	copying  bool // the current Put goes through buffers
}

func (l *link) MaxFrame() int                { return maxFrame }
func (l *link) Bulk() channel.Bulk           { return nil }
func (l *link) Stream() channel.Stream       { return nil }
func (l *link) Placement() channel.Placement { return l }
func (l *link) Outlet() mem.Addr             { return 0 }

// Nudge leaves it to the peer's completions to wake its progress thread.
func (l *link) Nudge() {}

func (l *link) hasRoom() bool {
	return l.open && l.posted-l.retired < usualDepth && l.from.signalled < l.from.maxSignalled
}

// takeBuffer returns a buffer if there is a place in the send queue too.
func (l *link) takeBuffer() int {
	scarce := len(l.from.outbound.free) < sendBuffers/4
	if !l.hasRoom() || l.buffers >= buffersPerLink || scarce && l.buffers >= 2 {
		return noBuffer
	}
	index := l.from.outbound.take()
	if index != noBuffer {
		l.buffers++
	}
	return index
}

func (l *link) giveBuffer(index int) {
	l.buffers--
	l.from.outbound.give(index)
}

func (l *link) Reserve(int) mem.Addr {
	if l.reserved == noBuffer {
		if l.reserved = l.takeBuffer(); l.reserved == noBuffer {
			return 0
		}
	}
	return l.from.outbound.at(l.reserved).Plus(frameOffset)
}

func (l *link) Hold(length int) {
	index := l.reserved
	l.reserved = noBuffer
	l.from.counts.frames++
	l.from.counts.copied += length
	l.queueFrame(index, plainFrame, length)
}

func (l *link) Commit(length int) {
	l.Hold(length)
	l.Flush()
}

func (l *link) queueFrame(index int, k kind, length int) {
	pool := &l.from.outbound
	start := pool.at(index)
	*mem.At[header](start + checksumBytes) = header{l.sent, uint16(length), l.takeCredits(), k}
	l.sent++
	w := verbs.Work{Operation: verbs.Send, Local: verbs.Span{At: start + checksumBytes, N: headerBytes + length, Key: pool.local}}
	if k == plainFrame && length <= maxRingFrame && l.out.credits > 0 && !l.mustSend {
		l.out.aim(&w, start, length)
	}
	l.mustSend = l.mustSend && k != plainFrame
	w.Inline = w.Local.N <= l.inline
	l.queue(w, slot{buffer: index})
}

func (l *link) queue(w verbs.Work, s slot) {
	w.ID = uint64(l.posted)
	l.slots[l.posted%sendDepth] = s
	l.posted++
	l.unsignalled++
	l.mustSignal = l.mustSignal || !w.Inline && w.Operation != verbs.Bind
	if l.batch = append(l.batch, w); len(l.batch) == signalEvery {
		l.Flush()
	}
}

// Flush asks for one completion at most, which stands for all the work before it.
func (l *link) Flush() {
	batch, e := l.batch, l.from
	if len(batch) == 0 {
		return
	}
	if last := &batch[len(batch)-1]; l.mustSignal || l.unsignalled >= signalEvery {
		last.Signalled, l.slots[last.ID%sendDepth].signalled = true, true
		l.mustSignal, l.unsignalled = false, 0
		e.signalled++
	}
	_, err := l.pair.Post(batch)
	e.counts.work += len(batch)
	for i := range batch {
		if s := &l.slots[batch[i].ID%sendDepth]; batch[i].Inline {
			l.giveBuffer(s.buffer)
			s.buffer = noBuffer
		}
	}
	if l.batch = batch[:0]; err != nil {
		l.open = false
		e.board.report(l.peer, Explain("post to "+e.adapter.Name, err))
	}
}

// retire frees the send queue up to and including a place.
func (l *link) retire(id uint32, succeeded bool) (placed bool) {
	e := l.from
	for ; l.retired != l.posted && int32(id-l.retired) >= 0; l.retired++ {
		s := l.slots[l.retired%sendDepth]
		l.slots[l.retired%sendDepth] = slot{}
		if s.buffer != noBuffer {
			l.giveBuffer(s.buffer)
		}
		if s.window != nil && succeeded {
			e.windows.give(s.window)
		}
		if s.pinned != nil && (succeeded || s.window == nil) {
			e.pins.Release(s.pinned)
		}
		if s.signalled {
			e.signalled--
		}
		if s.placed && succeeded && !e.closing {
			e.setup.Sink.Placed(l.peer)
			placed = true
		}
	}
	return placed
}

// notify sends a notice without payload, now or when there is room.
func (l *link) notify(k kind) {
	if l.leaving && k != goodbye {
		return // nothing may follow the goodbye, whose completion is the last
	}
	if l.owed == 0 {
		l.from.owing = append(l.from.owing, l)
	}
	l.owed |= 1 << k
}

func (e *endpoint) sendNotices() {
	still := e.owing[:0]
	for _, l := range e.owing {
		for k := creditsOnly; k <= goodbye; k++ {
			if l.owed&(1<<k) == 0 {
				continue
			}
			if index := l.takeBuffer(); index != noBuffer {
				l.owed &^= 1 << k
				l.mustSignal = l.mustSignal || k == goodbye
				l.queueFrame(index, k, 0)
			}
		}
		if l.Flush(); l.failure != nil || l.left {
			l.owed = 0
		}
		if l.owed != 0 {
			still = append(still, l)
		}
	}
	e.owing = still
}

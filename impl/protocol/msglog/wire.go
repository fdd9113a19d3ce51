package msglog

import (
	"encoding/binary"
	"hash/crc32"
	"unsafe"

	"gompi/impl/ch3"
	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

const (
	maxFrame      = 32 << 10
	envelopeBytes = int(unsafe.Sizeof(ch3.Header{}))
)

// wire is the Log as the repeatable device sees it.
type wire struct {
	log      *Log
	sink     channel.Sink
	lastSend request.Key
	// These are aligned: a frame being delivered, and one for a peer that a recording stands in for.
	incoming, outgoing [maxFrame / 8]uint64
	fingerprint        [12]byte
}

func (w *wire) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	w.sink = setup.Sink
	return "log", channel.Capabilities{}, nil
}

func (w *wire) Connect(peer channel.Peer) (channel.Link, error) {
	k := &link{wire: w, peer: int(peer)}
	if c := w.log.courier; c != nil {
		k.exchange = c.with(k.peer)
	}
	return k, nil
}

func (w *wire) Poll() bool {
	l := w.log
	if l.polls++; l.replaying() {
		return l.replayPoll()
	}
	if l.journal == nil {
		l.endOfRecording()
	}
	l.journal.head.Polls = l.polls
	return l.courier.collect(l.marks.phase, w.arrive)
}

func (w *wire) arrive(peer int, frame []byte) {
	var kept []byte
	if w.log.config.Device.Settings.Record != "" {
		kept = frame
	}
	w.log.write(delivered, peer, kept)
	w.deliver(peer, frame)
}

func (w *wire) deliver(peer int, frame []byte) {
	w.sink.Deliver(channel.Peer(peer), mem.AddrOf(frame), len(frame))
}

func (*wire) Arm() {}

func (w *wire) Close() error { return w.log.close() }

// link adds frames to a peer's stream, and so is never full.
type link struct {
	*wire
	peer     int
	exchange *exchange // nil in the replay of a recording
	frame    mem.Addr
}

func (*link) MaxFrame() int { return maxFrame }

func (k *link) Reserve(length int) mem.Addr {
	if k.frame = mem.Of(&k.outgoing); k.exchange != nil {
		room, err := k.exchange.courier.store.reserve(&k.exchange.out, framed(length))
		if err != nil {
			k.log.config.fail(err)
		}
		k.frame = room.Plus(prefixBytes)
	}
	clear(k.frame.Bytes(min(length, 64))) // a header's padding counts in the fingerprint
	return k.frame
}

func (k *link) Hold(length int) {
	frame := k.frame.Bytes(length)
	envelope := crc32.Checksum(frame[:envelopeBytes], castagnoli)
	binary.LittleEndian.PutUint32(k.fingerprint[:], uint32(length))
	binary.LittleEndian.PutUint32(k.fingerprint[4:], envelope)
	binary.LittleEndian.PutUint32(k.fingerprint[8:], crc32.Update(envelope, castagnoli, frame[envelopeBytes:]))
	k.log.sends(k.peer, k.fingerprint[:])
	if m := &k.log.marks; m.silent && length > envelopeBytes { // one barrier looks like another
		m.silent = false
		k.log.follow(uint64(m.latest.at))
	}
	if k.exchange != nil {
		*mem.At[prefix](k.frame.Plus(-prefixBytes)) = prefix{uint32(length), k.log.marks.phase}
		k.exchange.out.commit(framed(length))
	}
}

func (k *link) Flush() {
	if k.exchange != nil {
		k.exchange.Resume()
	}
}

func (k *link) Commit(length int) {
	k.Hold(length)
	k.Flush()
}

func (*link) Nudge()                       {}
func (*link) Bulk() channel.Bulk           { return nil }
func (*link) Stream() channel.Stream       { return nil }
func (*link) Placement() channel.Placement { return nil }
func (*link) Outlet() mem.Addr             { return 0 }

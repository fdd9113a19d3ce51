package ch3

import (
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"gompi/impl/ch3/inproc"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// victim is rank 0 of a job, with one request in each state that rank 1 can name.
type victim struct {
	rank
	sink                         checkedSink
	buffers                      []*testData
	offered, unconfirmed, filled request.ID
	lost                         error
}

const victimBytes = 100

func newVictim(t testing.TB) *victim {
	v := new(victim)
	ranks := startJob(t, 2, jobOptions{
		fabric: inproc.Options{NoBulk: true}, env: []string{"GOMPI_EAGER_LIMIT=64", "GOMPI_EAGER_BUDGET=1K", "GOMPI_PROGRESS_THREAD=0"},
		lost: func(err error) { v.lost = err },
	})
	v.rank, v.sink = ranks[0], checkedSink{(*sink)(ranks[0].Device)}
	for _, size := range []int{victimBytes, 8, victimBytes, victimBytes} {
		v.buffers = append(v.buffers, layOut(t, "contiguous", size))
	}
	v.offered = v.Isend(v.world, v.buffers[0].Buffer, 1, 0, Standard)
	v.unconfirmed = v.Isend(v.world, v.buffers[1].Buffer, 1, 0, Synchronous)
	v.filled = v.Irecv(v.world, v.buffers[2].Buffer, 1, 1)
	v.Irecv(v.world, v.buffers[3].Buffer, 1, 2)
	v.hear(frameOf(Packet{Header: Header{offer, 9, request.Key{Context: v.world.ID, Source: 1, Tag: 1}}, Size: victimBytes}, 0))
	t.Cleanup(func() {
		for _, r := range ranks {
			_ = r.Shut()
		}
	})
	return v
}

func frameOf(p Packet, payload int) []byte {
	return append(unsafe.Slice((*byte)(unsafe.Pointer(&p)), packetBytes), make([]byte, payload)...)
}

func (v *victim) hear(frame []byte) {
	aligned := make([]uint64, len(frame)/8+1)
	copy(mem.AddrOf(aligned).Bytes(len(frame)), frame)
	v.sink.Deliver(1, mem.AddrOf(aligned), len(frame))
	runtime.KeepAlive(aligned)
}

func (v *victim) checkMargins(t testing.TB) {
	for i, d := range v.buffers {
		for at, b := range d.memory {
			if inside := i >= 2 && at >= margin && at < margin+d.Size(); !inside && b != untouched {
				t.Fatalf("byte %d around buffer %d was written", at, i)
			}
		}
	}
}

func badFrames(v *victim) map[string][]byte {
	key := request.Key{Context: v.world.ID, Source: 1, Tag: 2}
	name := func(kind PacketKind, id request.ID) Header { return Header{Kind: kind, Request: id} }
	return map[string][]byte{
		"too short":                  {1, 0, 0},
		"a short packet":             frameOf(Packet{Header: Header{Kind: offer}}, 0)[:packetBytes-1],
		"no such kind":               frameOf(Packet{Header: name(99, v.offered)}, 0),
		"a wildcard":                 frameOf(Packet{Header: Header{Kind: Whole, Key: request.Key{Source: request.AnySource}}}, 0),
		"a negative size":            frameOf(Packet{Header: Header{Kind: offer, Key: key}, Size: -1}, 0),
		"a huge eager message":       frameOf(Packet{Header: Header{Kind: First, Key: key}, Size: 1 << 40}, 0),
		"more than its size":         frameOf(Packet{Header: Header{Kind: First, Key: key}, Size: 40}, 41),
		"more of nothing":            frameOf(Packet{Header: Header{Kind: More}}, 1),
		"no such request":            frameOf(Packet{Header: name(taken, 1<<30)}, 0),
		"a receive for a send":       frameOf(Packet{Header: name(taken, v.filled)}, 0),
		"data for a send":            frameOf(Packet{Header: name(data, v.offered)}, 1),
		"too much data":              frameOf(Packet{Header: name(data, v.filled)}, victimBytes+1),
		"asking past the buffer":     frameOf(Packet{Header: name(clearToSend, v.offered), Size: victimBytes + 1}, 0),
		"asking for an eager send":   frameOf(Packet{Header: name(clearToSend, v.unconfirmed), Size: 1}, 0),
		"help from past the buffer":  frameOf(Packet{Header: name(help, v.offered), Offset: victimBytes, Size: 1}, 0),
		"help that nobody asked for": frameOf(Packet{Header: name(helped, v.filled), Size: victimBytes}, 0),
		"credit that was not spent":  frameOf(Packet{Header: Header{Kind: credit}, Size: 1000}, 0),
		"no recall":                  frameOf(Packet{Header: name(recalled, v.offered)}, 0),
	}
}

func TestFramesThatBreakTheProtocolLoseThePeer(t *testing.T) {
	for name, frame := range badFrames(newVictim(t)) {
		v := newVictim(t)
		if v.hear(frame); v.lost == nil || !strings.Contains(v.lost.Error(), "broke the protocol") || !v.Done(v.offered) {
			t.Errorf("%s gave %v", name, v.lost)
		}
		v.checkMargins(t)
	}
}

func TestARunMayNotOutgrowItsMessage(t *testing.T) {
	v, run := newVictim(t), make([]byte, victimBytes)
	v.hear(frameOf(Packet{Header: Header{Kind: data, Request: v.filled}}, 1))
	if _, room := v.sink.Room(1); room != victimBytes-1 || v.lost != nil {
		t.Fatalf("there is room for %d bytes: %v", room, v.lost)
	}
	if v.sink.Fill(1, mem.AddrOf(run), len(run)); v.lost == nil {
		t.Error("a byte too many passed")
	}
	v.checkMargins(t)
	runtime.KeepAlive(run)
}

// FuzzFrames reads its input as frames and runs, each after a byte of length.
func FuzzFrames(f *testing.F) {
	v := newVictim(f)
	for _, frame := range badFrames(v) {
		f.Add(append([]byte{byte(min(len(frame), 127))}, frame...))
	}
	var fair []byte
	for _, p := range []Packet{
		{Header: Header{Kind: clearToSend, Request: v.offered}, Size: 50},
		{Header: Header{Kind: taken, Request: v.unconfirmed}},
		{Header: Header{Kind: data, Request: v.filled}},
		{Header: Header{Kind: First, Key: request.Key{Context: v.world.ID, Source: 1, Tag: 2}}, Size: 200},
		{Header: Header{Kind: recall, Key: request.Key{Context: v.world.ID, Source: 1, Tag: 2}}, Offset: 2},
	} {
		fair = append(append(fair, byte(packetBytes+4)), frameOf(p, 4)...)
	}
	f.Add(append(fair, 128+3, 1, 2, 3))
	f.Fuzz(func(t *testing.T, input []byte) {
		v := newVictim(t)
		for len(input) > 1 {
			piece := input[1:min(len(input), 1+max(int(input[0]&127), 1))]
			if input[0] < 128 {
				v.hear(piece)
			} else {
				v.sink.Fill(1, mem.AddrOf(piece), len(piece))
			}
			v.Poll()
			input = input[1+len(piece):]
		}
		v.checkMargins(t)
	})
}

package ch3

import (
	"runtime"
	"sync"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

func TestEachPeerGetsTheBestChannel(t *testing.T) {
	runJob(t, startJob(t, 3, jobOptions{hosts: []int{0, 0, 1}}), func(me int, r rank) {
		data := layOut(t, "contiguous", 100)
		if me != 0 {
			r.Recv(r.world, data.Buffer, 0, 0)
			r.Recv(r.world, data.Buffer, 0, 0)
			return
		}
		for _, to := range []int{1, 2, 1, 2} {
			_ = r.Send(r.world, layOut(t, "contiguous", 10*to).Buffer, to, 0, Synchronous)
		}
		want := map[string]int{"inproc": 20, "tcp": 40}
		r.EachChannel(func(name string, traffic Traffic) {
			if traffic.MessagesSent != 2 || traffic.BytesSent != want[name] {
				t.Errorf("%s carried %+v", name, traffic)
			}
		})
	})
}

// Messages of odd lengths, in both directions, fill the links while small ones go between them.
func TestLongMessagesCross(t *testing.T) {
	for name, options := range map[string]jobOptions{
		"tcp":                {hosts: []int{0, 1}},
		"ib":                 overIB(""),
		"ib, refusing parts": overIB("refuse-registration=3", "GOMPI_IB_CACHE=off"),
	} {
		t.Run(name, func(t *testing.T) { crossLongMessages(t, options) })
	}
}

func crossLongMessages(t *testing.T, options jobOptions) {
	sizes := []int{runBytes + 3, 9, 60_001, 5_001, 1 << 20, 0, 70_003}
	runJob(t, startJob(t, 2, options), func(me int, r rank) {
		var ids []request.ID
		var ins, outs []*testData
		for tag, size := range sizes {
			outs = append(outs, layOut(t, "contiguous", size).fill(tag+me))
			ids = append(ids, r.Isend(r.world, outs[tag].Buffer, 1-me, tag, Standard))
		}
		for tag, size := range sizes {
			ins = append(ins, layOut(t, []string{"contiguous", "strided"}[tag%2*me], size))
			ids = append(ids, r.Irecv(r.world, ins[tag].Buffer, 1-me, tag))
		}
		for _, id := range ids {
			if err := r.Wait(id).Err; err != nil {
				t.Error(err)
			}
		}
		for tag, in := range ins {
			if !in.holds(tag+1-me, sizes[tag]) {
				t.Errorf("rank %d got message %d damaged", me, tag)
			}
		}
	})
}

// The kernel reads a lent buffer until the receiver has taken its bytes.
func TestALentBufferIsFreeOnceItsSendIsDone(t *testing.T) {
	runJob(t, startJob(t, 2, jobOptions{hosts: []int{0, 1}}), func(me int, r rank) {
		for round := range 20 {
			size := lendFrom - 1 + round*round*4001
			data := layOut(t, "contiguous", size)
			if me == 0 {
				_ = r.Send(r.world, data.fill(round).Buffer, 1, 0, []Mode{Standard, Synchronous}[round%2])
				clear(data.memory)
			} else if r.Recv(r.world, data.Buffer, 0, 0); !data.holds(round, size) {
				t.Errorf("the message of %d bytes is damaged", size)
			}
		}
	})
}

// Whether by the next call or by the progress thread, a burst's last sends must leave.
func TestHeldSendsLeaveWhileTheProgramIsOutside(t *testing.T) {
	for _, thread := range []string{"GOMPI_PROGRESS_THREAD=0", "GOMPI_PROGRESS_THREAD=1"} {
		const count = 200
		arrived := make(chan struct{})
		runJob(t, startJob(t, 2, jobOptions{hosts: []int{0, 1}, env: []string{thread}}), func(me int, r rank) {
			data := layOut(t, "contiguous", 8)
			if me == 1 {
				for range count + 1 {
					r.Recv(r.world, data.Buffer, 0, 0)
				}
				close(arrived)
				return
			}
			_ = r.Send(r.world, data.Buffer, 1, 0, Synchronous)
			for range count {
				r.Release(r.Isend(r.world, data.Buffer, 1, 0, Standard))
			}
			if held := r.engine.Held != 0; held != r.config.Settings.ProgressThread {
				t.Errorf("%s: sends were held: %v", thread, held)
			}
			r.outside(func() { <-arrived })
		})
	}
}

// A connection that was busy is out of epoll, and must still wake the progress thread.
func TestProgressResumesAfterBusyTraffic(t *testing.T) {
	sent := make(chan struct{})
	runJob(t, startJob(t, 2, jobOptions{hosts: []int{0, 1}}), func(me int, r rank) {
		small, large := layOut(t, "contiguous", 8), layOut(t, "contiguous", 100_000)
		for range 100 {
			r.Release(r.Isend(r.world, small.Buffer, 1-me, 0, Standard))
			r.Recv(r.world, small.Buffer, 1-me, 0)
		}
		if me == 0 {
			if err := r.Send(r.world, large.fill(1).Buffer, 1, 1, Standard); err != nil {
				t.Error(err)
			}
			close(sent)
			return
		}
		receive := r.Irecv(r.world, large.Buffer, 0, 1)
		r.outside(func() { <-sent })
		if r.Wait(receive); !large.holds(1, large.Size()) {
			t.Error("the message is damaged")
		}
	})
}

// turnstile holds a channel's frames back, so that a test can stop a message halfway.
type turnstile struct {
	channel.Channel
	channel.Sink
	waiting [][]uint64
	lengths []int
	shut    bool
}

func (g *turnstile) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	g.Sink, setup.Sink = setup.Sink, g
	return g.Channel.Open(setup)
}

func (g *turnstile) Deliver(from channel.Peer, frame mem.Addr, length int) bool {
	if !g.shut {
		return g.Sink.Deliver(from, frame, length)
	}
	kept := make([]uint64, length/8+1)
	copy(mem.AddrOf(kept).Bytes(length), frame.Bytes(length))
	g.waiting, g.lengths = append(g.waiting, kept), append(g.lengths, length)
	return true
}

// pass lets the next frame in, and returns how much of a message it has.
func (g *turnstile) pass() int {
	length := g.lengths[0]
	g.Sink.Deliver(0, mem.AddrOf(g.waiting[0]), length)
	g.waiting, g.lengths = g.waiting[1:], g.lengths[1:]
	return length - packetBytes
}

func TestReceiveTakesOverHalfwayOverIB(t *testing.T) {
	const size = 40_003
	var turnstiles sync.Map
	options := overIB("", "GOMPI_PROGRESS_THREAD=0")
	options.wrapIB = func(rank int, c channel.Channel) channel.Channel {
		g := &turnstile{Channel: c}
		turnstiles.Store(rank, g)
		return g
	}
	ranks := startJob(t, 2, options)
	sender, receiver := ranks[0], ranks[1]
	stored, _ := turnstiles.Load(1)
	g, parts := stored.(*turnstile), (size+WholeLimit-1)/WholeLimit
	for _, layout := range []string{"contiguous", "strided", "packed"} {
		for early := 1; early < parts; early++ {
			out, in := layOut(t, "contiguous", size).fill(early), layOut(t, layout, size)
			g.shut = true
			send := sender.Isend(sender.world, out.Buffer, 1, 5, Standard)
			for len(g.waiting) < parts {
				settle(ranks)
				runtime.Gosched()
			}
			arrived := 0
			for range early {
				arrived += g.pass()
			}
			receive := receiver.Irecv(receiver.world, in.Buffer, 0, 5)
			if !in.holds(early, arrived) || receiver.Done(receive) {
				t.Fatalf("%s: the receive did not take over exactly %d bytes", layout, arrived)
			}
			for len(g.waiting) != 0 {
				g.pass()
			}
			if sender.collect(t, send); receiver.collect(t, receive).Bytes != size || !in.holds(early, size) {
				t.Fatalf("%s, posted after %d bytes: the message is damaged", layout, arrived)
			}
		}
	}
	g.shut = false
	endJob(t, ranks)
}

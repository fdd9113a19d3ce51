package ch3

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/inproc"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// oneByOne delivers a single frame per peer and Poll.
type oneByOne struct {
	channel.Channel
	channel.Sink
}

func (o *oneByOne) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	o.Sink, setup.Sink = setup.Sink, o
	return o.Channel.Open(setup)
}

func (o *oneByOne) Deliver(from channel.Peer, frame mem.Addr, length int) bool {
	o.Sink.Deliver(from, frame, length)
	return false
}

func TestReceiveTakesOverAtEverySplitPoint(t *testing.T) {
	const size = 100
	ranks := startJob(t, 2, jobOptions{
		fabric: inproc.Options{MaxFrame: channel.MinFrame}, // one byte to a frame
		wrap:   func(c channel.Channel) channel.Channel { return &oneByOne{Channel: c} },
	})
	sender, receiver := ranks[0], ranks[1]
	for _, layout := range []string{"contiguous", "strided", "packed"} {
		for _, room := range []int{size, size + 7, size / 2} {
			for split := 0; split <= size; split++ {
				out, in := layOut(t, "strided", size).fill(split), layOut(t, layout, room)
				send := sender.Isend(sender.world, out.Buffer, 1, 5, Mode(split%2))
				for range split {
					receiver.Poll()
				}
				receive := receiver.Irecv(receiver.world, in.Buffer, 0, 5)
				if !in.holds(split, min(split, room)) || receiver.Done(receive) != (split == size) {
					t.Fatalf("%s, room %d: the receive did not take over exactly %d bytes", layout, room, split)
				}
				settle(ranks)
				sender.collect(t, send)
				status := receiver.collect(t, receive)
				truncated := errs.ClassOf(status.Err) == errs.Truncate
				if !in.holds(split, min(size, room)) || status.Bytes != min(size, room) || truncated != (room < size) {
					t.Fatalf("%s, room %d, split at %d: wrong data or status %+v", layout, room, split, status)
				}
			}
		}
	}
	endJob(t, ranks)
}

// faultyBulk makes the copies between processes fail.
type faultyBulk struct {
	channel.Channel
	reads, writes bool
}

type faultyLink struct {
	channel.Link
	faults faultyBulk
}

type faultyCopies struct {
	channel.Bulk
	faults faultyBulk
}

func (f faultyBulk) Connect(p channel.Peer) (channel.Link, error) {
	link, err := f.Channel.Connect(p)
	return faultyLink{link, f}, err
}

func (l faultyLink) Bulk() channel.Bulk { return faultyCopies{l.Link.Bulk(), l.faults} }

func (c faultyCopies) Read(local, remote mem.Addr, n int) error {
	runtime.Gosched() // gives the sender a chance to help
	if c.faults.reads {
		return errors.New("denied")
	}
	return c.Bulk.Read(local, remote, n)
}

func (c faultyCopies) Write(local, remote mem.Addr, n int) error {
	if c.faults.writes {
		return errors.New("denied")
	}
	return c.Bulk.Write(local, remote, n)
}

func TestEveryProtocolMovesTheRightBytes(t *testing.T) {
	faulty := func(reads, writes bool) jobOptions {
		return jobOptions{wrap: func(c channel.Channel) channel.Channel { return faultyBulk{c, reads, writes} }}
	}
	for name, options := range map[string]jobOptions{
		"default":         {fabric: inproc.Options{Delays: true, MaxFrame: 8 << 10}},
		"no bulk":         {fabric: inproc.Options{NoBulk: true}},
		"no credit":       {env: []string{"GOMPI_EAGER_BUDGET=0", "GOMPI_WAIT=sleep"}},
		"reads denied":    faulty(true, false),
		"writes denied":   faulty(false, true),
		"ib":              overIB("scramble"),
		"ib, bare":        overIB("no-windows,no-inline,not-ready=3", "GOMPI_EAGER_BUDGET=0", "GOMPI_WAIT=sleep"),
		"ib, copying":     overIB("refuse-registration=2", "GOMPI_IB_CACHE=off"),
		"ib, unreachable": overIB("unreachable", "GOMPI_NET_TIMEOUT=2s"),
		"tcp":             {hosts: []int{0, 1}},
		"tcp, asleep":     {hosts: []int{0, 1}, env: []string{"GOMPI_EAGER_BUDGET=0", "GOMPI_WAIT=sleep"}},
	} {
		t.Run(name, func(t *testing.T) {
			ranks := startJob(t, 2, options)
			limit := ranks[0].engine.EagerLimit
			runJob(t, ranks, func(_ int, r rank) {
				for _, size := range []int{0, 1, request.InlineBytes, request.InlineBytes + 1, WholeLimit, WholeLimit + 1, limit, limit + 1} {
					for variant := range 16 {
						exchange(t, r, size, variant)
					}
				}
			})
		})
	}
}

// exchange sends from rank 0 to rank 1 and to itself, in one of 16 ways.
func exchange(t *testing.T, r rank, size, variant int) {
	layouts := []string{"contiguous", "strided"}
	sendLayout, receiveLayout, late, room := layouts[variant&1], layouts[variant>>1&1], variant&4 != 0, size-size/3*(variant>>3)
	in, out := layOut(t, receiveLayout, room), layOut(t, sendLayout, size).fill(variant)
	var sends []request.ID
	var receive request.ID
	if !late {
		receive = r.Irecv(r.world, in.Buffer, 0, variant)
	}
	for dest := 0; dest < 2 && r.world.Rank == 0; dest++ {
		sends = append(sends, r.Isend(r.world, out.Buffer, dest, variant, Mode(size%2)))
	}
	if late {
		var w Waiter
		for _, found := r.Peek(r.world, 0, variant); !found; _, found = r.Peek(r.world, 0, variant) {
			r.Advance(&w)
		}
		receive = r.Irecv(r.world, in.Buffer, 0, variant)
	}
	status := r.Wait(receive)
	if !in.holds(variant, room) || status.Bytes != room || (status.Err != nil) != (room < size) {
		t.Errorf("rank %d, %d bytes, variant %d: wrong data or status %+v", r.world.Rank, size, variant, status)
	}
	for _, send := range sends {
		if err := r.Wait(send).Err; err != nil {
			t.Error(err)
		}
	}
}

func TestCreditBoundsWhatWaitsUnreceived(t *testing.T) {
	const size, budget, messages = 1000, 10_000, 50
	ranks := startJob(t, 2, jobOptions{env: []string{fmt.Sprint("GOMPI_EAGER_BUDGET=", budget)}})
	sender, receiver := ranks[0], ranks[1]
	out := layOut(t, "contiguous", size).fill(1)
	for round := range 3 {
		var sends []request.ID
		for tag := range messages {
			sends = append(sends, sender.Isend(sender.world, out.Buffer, 1, tag, Standard))
		}
		settle(ranks)
		eager := 0
		for _, send := range sends {
			if sender.Done(send) {
				eager++
			}
		}
		if eager*size > budget || eager*size < budget*3/4 || receiver.engine.Unexpected.Len() != messages {
			t.Fatalf("round %d: %d messages were eager and %d envelopes arrived", round, eager, receiver.engine.Unexpected.Len())
		}
		for tag := messages - 1; tag >= 0; tag-- {
			in := layOut(t, "contiguous", size)
			receive := receiver.Irecv(receiver.world, in.Buffer, 0, tag)
			settle(ranks)
			receiver.collect(t, receive)
			if sender.collect(t, sends[tag]); !in.holds(1, size) {
				t.Fatalf("message %d is damaged", tag)
			}
		}
	}
	endJob(t, ranks)
}

func TestSynchronousSendWaitsForItsReceive(t *testing.T) {
	ranks := startJob(t, 2, jobOptions{})
	for dest, receiver := range ranks {
		for _, size := range []int{0, 8, WholeLimit + 1} {
			out, in := layOut(t, "contiguous", size), layOut(t, "contiguous", size)
			send := ranks[0].Isend(ranks[0].world, out.Buffer, dest, 0, Synchronous)
			if settle(ranks); ranks[0].Done(send) {
				t.Fatalf("a send of %d bytes to rank %d finished unmatched", size, dest)
			}
			receive := receiver.Irecv(receiver.world, in.Buffer, 0, 0)
			settle(ranks)
			ranks[0].collect(t, send)
			receiver.collect(t, receive)
		}
	}
	endJob(t, ranks)
}

func TestFailedPeerEndsWhatDependsOnIt(t *testing.T) {
	r := startJob(t, 3, jobOptions{})[0]
	large := layOut(t, "contiguous", 1<<20)
	doomed := []request.ID{r.Irecv(r.world, large.Buffer, 1, 0), r.Isend(r.world, large.Buffer, 1, 0, Standard)}
	unrelated := r.Irecv(r.world, large.Buffer, 2, 0)
	(*sink)(r.Device).Failed(1, errors.New("cable cut"))
	doomed = append(doomed, r.Irecv(r.world, large.Buffer, 1, 0), r.Isend(r.world, large.Buffer, 1, 0, Standard))
	for i, id := range doomed {
		if err := r.collect(t, id).Err; errs.ClassOf(err) != errs.ProcAborted {
			t.Errorf("request %d ended with %v", i, err)
		}
	}
	if r.Done(unrelated) {
		t.Error("a receive from a live peer ended too")
	}
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	ranks := startJob(t, 2, jobOptions{})
	sender, receiver := ranks[0], ranks[1]
	for _, layout := range []string{"contiguous", "strided"} {
		for _, size := range []int{8, 1000, 20_000, 200_000} {
			out, in := layOut(t, layout, size), layOut(t, layout, size)
			allocations := testing.AllocsPerRun(20, func() {
				for mode := range Mode(2) {
					early := receiver.Irecv(receiver.world, in.Buffer, request.AnySource, 1)
					one := sender.Isend(sender.world, out.Buffer, 1, 1, mode)
					two := sender.Isend(sender.world, out.Buffer, 1, 2, mode)
					settle(ranks)
					late := receiver.Irecv(receiver.world, in.Buffer, 0, request.AnyTag)
					settle(ranks)
					sender.Wait(one)
					sender.Wait(two)
					receiver.Wait(early)
					receiver.Wait(late)
				}
			})
			if allocations != 0 {
				t.Errorf("%s, %d bytes: %v allocations", layout, size, allocations)
			}
		}
	}
	endJob(t, ranks)
}

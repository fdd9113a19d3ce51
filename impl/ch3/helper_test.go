package ch3

import (
	"testing"

	"gompi/impl/ch3/inproc"
	"gompi/impl/request"
)

// outside does what a thread does between two MPI calls.
func (r rank) outside(compute func()) {
	r.Leaving()
	r.Owner().Unlock()
	compute()
	r.Owner().Lock()
}

// relay is a task that sends on what it has received.
type relay struct {
	rank
	data          *testData
	receive, done request.ID
	needsProgram  bool
}

func (r *relay) Resume() {
	if r.Borrowed() && r.needsProgram {
		r.Defer(r)
		return
	}
	status := r.Wait(r.receive)
	r.Release(r.Isend(r.world, r.data.Buffer, 0, 2, Standard))
	r.Finish(r.done, status)
}

func TestTasksGoOnWhileTheProgramIsOutside(t *testing.T) {
	for _, layout := range []string{"contiguous", "strided"} {
		for seed := range uint64(8) {
			const size = 70_000
			needsProgram := seed%4 == 0
			options := jobOptions{fabric: inproc.Options{Seed: seed, Delays: true}}
			if seed%3 == 0 {
				options.hosts = []int{0, 1}
			}
			ranks, comeBack := startJob(t, 2, options), make(chan struct{})
			data := []*testData{layOut(t, layout, size).fill(3), layOut(t, layout, size), layOut(t, layout, size)}
			runJob(t, ranks, func(me int, r rank) {
				if me == 1 {
					task := &relay{rank: r, data: data[1], done: r.Begin(r.world.ID), needsProgram: needsProgram}
					task.receive = r.Irecv(r.world, task.data.Buffer, 0, 1)
					r.Notify(task.receive, task)
					r.outside(func() { <-comeBack })
					if r.Done(task.done) == needsProgram || r.Wait(task.done).Bytes != size {
						t.Errorf("%s: the task ran on the wrong thread, or lost its status", layout)
					}
					return
				}
				if err := r.Send(r.world, data[0].Buffer, 1, 1, Synchronous); err != nil {
					t.Error(err)
				}
				if needsProgram {
					close(comeBack)
				} else {
					defer close(comeBack)
				}
				if r.Recv(r.world, data[2].Buffer, 1, 2); !data[2].holds(3, size) {
					t.Errorf("%s: the data came back damaged", layout)
				}
			})
		}
	}
}

// The answer to an offer finds the link full, and goes out only after the nudge.
func TestLateAnswerStillNudges(t *testing.T) {
	ranks := startJob(t, 2, jobOptions{env: []string{"GOMPI_PROGRESS_THREAD=0"}})
	sender, receiver := ranks[0], ranks[1]
	out, in := layOut(t, "strided", 70_000), layOut(t, "strided", 70_000)
	send := sender.Isend(sender.world, out.Buffer, 1, 0, Standard)
	receiver.Poll()
	link := receiver.peer(0)
	for receiver.connect(link); put(link, &Packet{Header: Header{Kind: credit}}); {
	}
	receive := receiver.Irecv(receiver.world, in.Buffer, 0, 0)
	for sender.Poll() {
	}
	receiver.nudge()
	if receiver.Poll(); !link.expected {
		t.Error("nobody would wake the sender for the answer")
	}
	settle(ranks)
	sender.collect(t, send)
	receiver.collect(t, receive)
	endJob(t, ranks)
}

package ckpt_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"gompi/impl"
	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/mpitest"
	"gompi/impl/protocol/ckpt"
	"gompi/impl/request"
	"gompi/impl/rma"
)

func TestMessagesInFlightArriveOnceAndInOrder(t *testing.T) {
	sizes := []int{300_000, 0, 1, 32, 33, 4096, 4097, 60_000, 70_000, 5}
	for _, job := range []struct {
		ranks  int
		budget string
	}{{1, "32M"}, {2, "32M"}, {3, "64K"}, {6, "32M"}} {
		t.Run(fmt.Sprint(job), func(t *testing.T) {
			folder := t.TempDir()
			// The first run goes on after its checkpoint, and the second saves the messages once more.
			for pass := range 3 {
				run(t, folder, job.ranks, func(r rank) {
					reversed, err := r.world.Split(0, -r.me)
					r.check(err)
					comms := []*impl.Comm{r.world, r.dup(), reversed, r.Self()}
					ring := func(c *impl.Comm, step int) int { return (c.Rank() + step + c.Size()) % c.Size() }
					state := make([]byte, 5000)
					r.protect("state", state)
					r.post(r.world, pattern(100_000, 99), r.next, 99) // the set-up's, which the first run receives
					if r.restore(pass > 0); pass == 0 {
						r.expect(r.world, pattern(100_000, 99), r.previous, 99)
						copy(state, pattern(len(state), r.me))
						for i, c := range comms {
							for tag, size := range sizes {
								r.post(c, pattern(size, i+tag+c.Rank()), ring(c, 1), tag)
							}
						}
					}
					if pass < 2 {
						r.take()
					}
					if !bytes.Equal(state, pattern(len(state), r.me)) {
						t.Errorf("rank %d has lost its state", r.me)
					}
					for i, c := range comms {
						r.post(c, []byte("later"), ring(c, 1), 50)
						for tag, size := range sizes {
							r.expect(c, pattern(size, i+tag+ring(c, -1)), ring(c, -1), tag)
						}
						r.expect(c, []byte("later"), ring(c, -1), 50)
					}
					r.expectSilence()
				}, restart, "GOMPI_EAGER_BUDGET="+job.budget)
			}
		})
	}
}

func TestACheckpointCostsNoCredit(t *testing.T) {
	run(t, t.TempDir(), 2, func(r rank) {
		big := pattern(1<<20, 0)
		id := r.isend(r.world, big, r.next, 1, impl.Standard)
		r.take()
		r.wait(id) // though nobody has received it
		r.check(r.world.Send(mpitest.Buffer(t, []byte("eager")), r.next, 2, impl.Standard))
		r.expect(r.world, big, r.previous, 1)
		r.expect(r.world, []byte("eager"), r.previous, 2)
		r.check(r.world.Barrier())
		if spent := mem.At[ch3.Account](r.Device().Engine().Accounts.At(uint32(r.next))).Spent; spent < 0 {
			t.Errorf("rank %d was given %d bytes of credit that it never spent", r.me, -spent)
		}
	}, "GOMPI_EAGER_BUDGET=256K")
}

func TestBufferedSendsAndIntercommunicators(t *testing.T) {
	folder := t.TempDir()
	for _, again := range []bool{false, true} {
		run(t, folder, 4, func(r rank) {
			half, err := r.world.Split(r.me%2, 0)
			r.check(err)
			inter, err := half.IntercommCreate(0, r.world, 1-r.me%2, 7)
			r.check(err)
			r.check(r.Buffering().Attach(impl.BufferAutomatic, 0))
			if r.restore(again); !again {
				r.check(inter.Send(mpitest.Buffer(t, pattern(400_000, r.me)), half.Rank(), 3, impl.Buffered))
				r.take()
			}
			r.expect(inter, pattern(400_000, r.me^1), half.Rank(), 3)
			r.expectSilence()
		}, restart)
	}
}

// createToWrite is MPI_MODE_CREATE with MPI_MODE_WRONLY.
const createToWrite = 5

// Each restart makes its communicators in another way than the run that saved.
func TestMessagesFindTheirCommunicators(t *testing.T) {
	folder := t.TempDir()
	run(t, folder, 3, func(r rank) {
		scaffold, early := r.dup(), r.dup()
		r.restore(false)
		r.check(scaffold.Free())
		for range 3 {
			r.check(r.dup().Free())
		}
		_, window, err := r.world.WinAllocate(8, 1, nil)
		r.check(err)
		first, second := r.dup(), r.dup()
		r.post(early, []byte("early"), r.next, 1)
		r.post(first, []byte("first"), r.next, 2)
		r.post(second, pattern(300_000, 0), r.next, 3)
		r.take()
		r.check(window.Free())
	})
	receive := func(r rank, early, first, second *impl.Comm) {
		r.expect(second, pattern(300_000, 0), r.previous, 3)
		r.expect(first, []byte("first"), r.previous, 2)
		r.expect(early, []byte("early"), r.previous, 1)
	}
	for name, body := range map[string]func(r rank){
		"after the restore": func(r rank) {
			scaffold, early := r.dup(), r.dup()
			r.restore(true)
			receive(r, early, r.dup(), r.dup())
			r.check(scaffold.Free())
		},
		"before the restore": func(r rank) {
			early, first, second := r.dup(), r.dup(), r.dup()
			r.restore(true)
			receive(r, early, first, second)
		},
		"after passing ones, a window and a file": func(r rank) {
			_, early := r.dup(), r.dup()
			r.restore(true)
			r.check(r.dup().Free())
			_, window, err := r.world.WinAllocate(8, 1, nil)
			r.check(err)
			file, err := r.world.FileOpen(filepath.Join(folder, "output"), createToWrite, nil)
			r.check(err)
			receive(r, early, r.dup(), r.dup())
			r.check(file.Close())
			r.check(window.Free())
		},
		"after newer messages have come": func(r rank) {
			_, early := r.dup(), r.dup()
			r.restore(true)
			if r.me == 1 {
				r.expect(r.world, nil, 0, 9)
			}
			first, second := r.dup(), r.dup()
			if r.post(first, []byte("newer"), r.next, 2); r.me == 0 {
				r.post(r.world, nil, 1, 9)
			}
			receive(r, early, first, second)
			r.expect(first, []byte("newer"), r.previous, 2)
		},
	} {
		t.Run(name, func(t *testing.T) {
			if warnings := run(t, folder, 3, func(r rank) { body(r); r.expectSilence() }, restart); warnings != "" {
				t.Error(warnings)
			}
		})
	}
	t.Run("never", func(t *testing.T) {
		warnings := run(t, folder, 3, func(r rank) {
			r.dup()
			r.dup()
			r.restore(true)
			wantFailure(t, r.Checkpoints().Take(), ckpt.Refused, errs.Pending, "has not been made again", "tag 2")
		}, restart)
		wantText(t, warnings, "rank 2: the communicator of 1 saved messages")
	})
}

func TestRefusalsLoseNothing(t *testing.T) {
	message := []byte("kept")
	// Each puts an obstacle on rank 1 or in its way, and returns what clears it.
	for name, c := range map[string]struct {
		class    errs.Class
		text     string
		obstruct func(r rank) func()
	}{
		"receive": {errs.Pending, "a receive with tag 5 is pending", func(r rank) func() {
			if r.me != 1 {
				return func() { r.post(r.world, message, 1, 5+r.me) }
			}
			got := make([]byte, 4)
			id, err := r.world.Irecv(mpitest.Buffer(r.t, got), 0, 5)
			r.check(err)
			return func() {
				if r.wait(id); !bytes.Equal(got, message) {
					r.t.Errorf("got %q", got)
				}
				r.expect(r.world, message, 2, 7)
			}
		}},
		"small synchronous send": {errs.Pending, "synchronous send from rank 0 with tag 5", synchronous(0, 4)},
		"large synchronous send": {errs.Pending, "synchronous send from rank 2 with tag 5", synchronous(2, 400_000)},
		"synchronous to self":    {errs.Pending, "synchronous send from rank 1 with tag 5", synchronous(1, 4)},
		"collective": {errs.Pending, "a nonblocking collective", func(r rank) func() {
			id, err := r.world.Nonblocking(r.world.Barrier)
			if r.check(err); r.me != 1 {
				r.wait(id)
				return func() {}
			}
			return func() { r.wait(id) }
		}},
		"matched probe": {errs.Pending, "MPI_Mrecv", func(r rank) func() {
			if r.me != 1 {
				return func() {}
			}
			r.post(r.world, message, 1, 5)
			m, _, err := r.world.Mprobe(1, 5)
			r.check(err)
			return func() {
				_, err := r.Mrecv(mpitest.Buffer(r.t, make([]byte, 4)), m)
				r.check(err)
			}
		}},
		"epoch": {errs.RMASync, "MPI_Win_unlock", func(r rank) func() {
			_, w, err := r.world.WinAllocate(8, 1, nil)
			if r.check(err); r.me != 1 {
				return func() {}
			}
			r.check(w.Lock(rma.LockExclusive, 0, 0))
			return func() { r.check(w.Unlock(0)) }
		}},
		"communicator not yet made": {errs.Pending, "not yet made", func(r rank) func() {
			if r.me == 1 {
				return func() { r.expect(r.dup(), message, 0, 5) }
			}
			if c := r.dup(); r.me == 0 {
				r.post(c, message, 1, 5)
			}
			return func() {}
		}},
		"callback": {errs.Other, "not now", func(r rank) func() {
			object := r.me == 1
			r.Checkpoints().AddCallbacks(ckpt.Callbacks{Checkpoint: func() error {
				if object {
					return errs.New(errs.Other, "not now")
				}
				return nil
			}})
			return func() { object = false }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			run(t, folder, 3, func(r rank) {
				other := r.dup()
				r.post(other, pattern(300_000, r.me), r.next, 1)
				remove := c.obstruct(r)
				wantFailure(t, r.Checkpoints().Take(), ckpt.Refused, c.class, "no checkpoint was taken: on rank 1", c.text)
				remove()
				r.take()
				r.expect(other, pattern(300_000, r.previous), r.previous, 1)
				r.expectSilence()
			})
			wantNames(t, folder, "ckpt-1")
		})
	}
}

func synchronous(from, size int) func(r rank) func() {
	return func(r rank) func() {
		id := request.Null
		if r.me == from {
			id = r.isend(r.world, pattern(size, 0), 1, 5, impl.Synchronous)
		}
		return func() {
			if r.me == 1 {
				r.expect(r.world, pattern(size, 0), from, 5)
			}
			r.wait(id)
		}
	}
}

func TestWhatIsAtRestIsNoObstacle(t *testing.T) {
	run(t, t.TempDir(), 3, func(r rank) {
		buffer := func() []byte { return make([]byte, 8) }
		barrier, err := r.world.Persistent(r.world.Barrier)
		r.check(err)
		receive, err := r.world.RecvInit(mpitest.Buffer(t, buffer()), r.previous, 1)
		r.check(err)
		partsIn, err := r.world.PrecvInit(mpitest.Buffer(t, buffer()), 1, r.previous, 2)
		r.check(err)
		partsOut, err := r.world.PsendInit(mpitest.Buffer(t, buffer()), 1, r.next, 2)
		r.check(err)
		r.take()
		r.check(r.Startall([]request.ID{barrier, receive, partsIn, partsOut}))
		r.check(r.Pready(0, partsOut))
		matched := r.isend(r.world, buffer(), r.next, 1, impl.Synchronous)
		for _, id := range []request.ID{barrier, receive, partsIn, partsOut} {
			r.wait(id)
		}
		r.take()
		r.wait(matched)
	})
}

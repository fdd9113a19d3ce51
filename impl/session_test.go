package impl_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"gompi/impl"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

func TestSessionsFromManyThreads(t *testing.T) {
	mpitest.Launch(t, 3, mpitest.Options{Delays: true}, func(p *impl.Process) {
		handler := p.PredefinedErrhandler(impl.ErrorsReturn)
		use := func(pset, tag string) {
			s := succeeded(p.SessionInit(nil, handler))
			g := succeeded(s.GroupFromPset(pset))
			c := succeeded(p.CommCreateFromGroup(g, impl.Origin{Session: s, Stringtag: tag, Errhandler: handler}))
			got, before := []int{-1}, (c.Rank()+c.Size()-1)%c.Size()
			succeeded(c.Sendrecv(mpitest.Buffer(t, []int{c.Rank()}), (c.Rank()+1)%c.Size(), 0, mpitest.Buffer(t, got), before, 0))
			wantSame(t, "the neighbour", got[0], before)
			mpitest.Check(t, c.Disconnect())
			mpitest.Check(t, s.Finalize())
		}
		var running sync.WaitGroup
		for thread := range 4 {
			running.Go(func() {
				p.Enter()
				defer p.Leave()
				for range 5 {
					use("mpi://WORLD", strconv.Itoa(thread))
					use("mpi://SELF", strconv.Itoa(thread))
				}
			})
		}
		p.Leave()
		running.Wait()
		p.Enter()
		wantSame(t, "Active without a session", p.Active(), false)
		mpitest.Check(t, p.Exit())
		wantSame(t, "the device after Exit", p.Device(), nil)
	})
}

// Each rank frees a receive from every peer, and one more that is never matched.
func TestDisconnectEndsFreedReceives(t *testing.T) {
	for seed := range uint64(8) {
		mpitest.Run(t, 5, mpitest.Options{Seed: seed, Delays: true}, func(p *impl.Process) {
			world := p.World()
			rank := world.Rank()
			half := succeeded(world.Split(rank%2, 0))
			inter := succeeded(half.IntercommCreate(0, world, 1-rank%2, 0))
			for _, c := range []*impl.Comm{succeeded(world.Dup()), inter} {
				peers := c.Context().Peers.Size()
				got, never := make([]int, peers), []int{-1}
				for peer := range peers {
					id := succeeded(c.Irecv(mpitest.Buffer(t, got[peer:peer+1]), peer, 1))
					mpitest.Check(t, p.RequestFree(&id))
				}
				id := succeeded(c.Irecv(mpitest.Buffer(t, never), request.AnySource, 2))
				mpitest.Check(t, p.RequestFree(&id))
				for peer := range peers {
					id = succeeded(c.Isend(mpitest.Buffer(t, []int{100 + c.Rank()}), peer, 1, impl.Standard))
					mpitest.Check(t, p.RequestFree(&id))
				}
				mpitest.Check(t, c.Disconnect())
				for peer, value := range got {
					wantSame(t, "what a freed receive got", value, 100+peer)
				}
				wantSame(t, "the unmatched buffer", never[0], -1)
				wantSame(t, "the posted receives", p.Counters().Posted, 0)
			}
		})
	}
}

func TestSessionFinalizeWaitsForFreedExchange(t *testing.T) {
	mpitest.Launch(t, 2, mpitest.Options{}, func(p *impl.Process) {
		handler := p.PredefinedErrhandler(impl.ErrorsReturn)
		s := succeeded(p.SessionInit(nil, handler))
		c := succeeded(p.CommCreateFromGroup(succeeded(s.GroupFromPset("mpi://WORLD")), impl.Origin{Session: s, Errhandler: handler}))
		large, answer := mpitest.Buffer(t, make([]byte, 1<<20)), []int{c.Rank()}
		if c.Rank() == 0 {
			id := succeeded(c.Isendrecv(large, 1, 0, mpitest.Buffer(t, answer), 1, 0))
			mpitest.Check(t, p.RequestFree(&id))
		} else {
			succeeded(c.Recv(large, 0, 0))
			time.Sleep(20 * time.Millisecond) // so that rank 0 has only its receive left
			mpitest.Check(t, c.Send(mpitest.Buffer(t, answer), 0, 0, impl.Standard))
		}
		mpitest.Check(t, s.Finalize())
		wantSame(t, "the answer", answer[0], 1)
		mpitest.Check(t, p.Exit())
	})
}

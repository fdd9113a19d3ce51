package impl_test

import (
	"strconv"
	"sync"
	"testing"

	"gompi/impl"
	"gompi/impl/mpitest"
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

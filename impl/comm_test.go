package impl_test

import (
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mpitest"
	"gompi/impl/request"
)

func TestDupKeepsTrafficApart(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{Delays: true}, func(p *impl.Process) {
		world := p.World()
		first := succeeded(world.Dup())
		comms := []*impl.Comm{world, first, succeeded(world.Dup()), succeeded(first.Dup())}
		for i := range comms {
			if world.Rank() == 0 {
				mpitest.Check(t, comms[i].Send(mpitest.Buffer(t, []int{i}), 1, 0, impl.Standard))
				continue
			}
			got, from := []int{-1}, len(comms)-1-i
			succeeded(comms[from].Recv(mpitest.Buffer(t, got), request.AnySource, request.AnyTag))
			wantSame(t, "the message", got[0], from)
		}
		wantSame(t, "world against itself", world.Compare(world), group.Ident)
		wantSame(t, "world against its duplicate", world.Compare(first), group.Congruent)
		wantSame(t, "world against its reverse", world.Compare(succeeded(world.Split(0, -world.Rank()))), group.Similar)
		wantSame(t, "world against self", world.Compare(p.Self()), group.Unequal)
	})
}

func TestSplit(t *testing.T) {
	colors := []int{5, 9, 5, request.Undefined, 5, 9, 5}
	keys := []int{1, 1 << 30, -4, 0, 1, -1 << 31, 0}
	want := map[int][]group.Proc{5: {2, 6, 0, 4}, 9: {5, 1}}
	mpitest.Run(t, len(colors), mpitest.Options{Delays: true}, func(p *impl.Process) {
		rank := p.World().Rank()
		c := succeeded(p.World().Split(colors[rank], keys[rank]))
		if colors[rank] == request.Undefined {
			wantSame(t, "the communicator", c, nil)
		} else {
			wantMembers(t, p, c, want[colors[rank]], nil)
		}
		// The rank that got nothing is still in step.
		wantMembers(t, p, succeeded(p.World().Dup()), p.World().Group().Procs(), nil)
	})
}

func TestCreateFromDisjointGroups(t *testing.T) {
	groups := [][]group.Proc{{3, 0, 1}, {3, 0, 1}, {4, 2}, {3, 0, 1}, {4, 2}, nil}
	mpitest.Run(t, len(groups), mpitest.Options{}, func(p *impl.Process) {
		members := groups[p.World().Rank()]
		c := succeeded(p.World().Create(group.Of(members)))
		if members == nil {
			wantSame(t, "the communicator", c, nil)
		} else {
			wantMembers(t, p, c, members, nil)
			mpitest.WantClass(t, failureOf(c.Create(p.World().Group())), errs.Group)
		}
		wantMembers(t, p, succeeded(p.World().Dup()), p.World().Group().Procs(), nil)
	})
}

// watchForStrayMessages posts a wildcard receive on c. The function it returns
// fails the test if anything has matched it.
func watchForStrayMessages(t *testing.T, p *impl.Process, c *impl.Comm) func() {
	id := succeeded(c.Irecv(mpitest.Buffer(t, make([]byte, 256)), request.AnySource, request.AnyTag))
	return func() {
		mpitest.Check(t, p.Cancel(id))
		wantSame(t, "Cancelled of the wildcard receive", succeeded(p.Wait(&id)).Cancelled, true)
	}
}

func TestCreateGroup(t *testing.T) {
	members := []group.Proc{7, 0, 5, 2, 3, 6}
	mpitest.Run(t, 8, mpitest.Options{Delays: true}, func(p *impl.Process) {
		world, g := p.World(), group.Of(members)
		defer watchForStrayMessages(t, p, world)()
		mpitest.WantClass(t, failureOf(world.CreateGroup(g, request.AnyTag)), errs.Tag)
		mpitest.WantClass(t, failureOf(p.Self().CreateGroup(g, 0)), errs.Group)
		if p.GroupRank(g) == request.Undefined {
			wantSame(t, "the communicator", succeeded(world.CreateGroup(group.Empty(), 3)), nil)
			return
		}
		for range 3 {
			wantMembers(t, p, succeeded(world.CreateGroup(g, 3)), members, nil)
		}
	})
}

func TestCreateGroupFromManyThreads(t *testing.T) {
	const threads = 4
	mpitest.Run(t, 3, mpitest.Options{Threads: true, Delays: true}, func(p *impl.Process) {
		world := p.World()
		comms := make([]*impl.Comm, threads)
		var running sync.WaitGroup
		for i := range threads {
			tag := (i + world.Rank()) % threads
			running.Go(func() {
				p.Enter()
				defer p.Leave()
				comms[tag] = succeeded(world.CreateGroup(world.Group(), tag))
			})
		}
		p.Leave()
		running.Wait()
		p.Enter()
		for _, c := range comms {
			wantMembers(t, p, c, world.Group().Procs(), nil)
		}
	})
}

func TestFree(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		mpitest.WantClass(t, p.World().Free(), errs.Comm)
		mpitest.WantClass(t, p.Self().Free(), errs.Comm)
		c := succeeded(p.World().Dup())
		mpitest.Check(t, c.Send(mpitest.Buffer(t, []int{1}), 0, 0, impl.Standard))
		mpitest.Check(t, c.Free())
		mpitest.WantClass(t, c.Free(), errs.Comm)
		found, _, err := succeeded(p.World().Dup()).Iprobe(request.AnySource, request.AnyTag)
		mpitest.Check(t, err)
		wantSame(t, "a freed communicator's message in a new one", found, false)
	})
}

func TestFreedCommStillOwnsItsRequests(t *testing.T) {
	mpitest.Run(t, 2, mpitest.Options{}, func(p *impl.Process) {
		c := succeeded(p.World().Dup())
		if c.Rank() == 0 {
			mpitest.Check(t, c.Send(mpitest.Buffer(t, []int{1, 2}), 1, 0, impl.Standard))
			return
		}
		id := succeeded(c.Irecv(mpitest.Buffer(t, []int{0}), 0, 0))
		mpitest.Check(t, c.Free())
		for range 2000 {
			mpitest.Check(t, succeeded(p.Self().Dup()).Free())
		}
		_, err := p.Wait(&id)
		mpitest.WantClass(t, err, errs.Truncate)
		if failure, ok := errors.AsType[*impl.CommError](err); !ok || failure.Comm != c {
			t.Errorf("the failure %v does not name the freed communicator", err)
		}
	})
}

func liveHeapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestManyCommunicators(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		before := liveHeapBytes()
		for range 1_000_000 {
			mpitest.Check(t, succeeded(p.World().Dup()).Free())
		}
		if grown := liveHeapBytes() - before; grown > 1<<20 {
			t.Errorf("a million cycles left %d bytes behind", grown)
		}
		live := make([]*impl.Comm, 100_000)
		for i := range live {
			live[i] = succeeded(p.World().Dup())
		}
		if each := (liveHeapBytes() - before) / len(live); each > 1024 {
			t.Errorf("a communicator takes %d bytes", each)
		}
		wantMembers(t, p, live[len(live)-1], []group.Proc{0}, nil)
	})
}

func TestCommNames(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		wantSame(t, "world's name", p.World().GetName(), "MPI_COMM_WORLD")
		wantSame(t, "self's name", p.Self().GetName(), "MPI_COMM_SELF")
		c := succeeded(p.World().Dup())
		wantSame(t, "a duplicate's name", c.GetName(), "")
		c.SetName(" rows  ")
		wantSame(t, "a padded name", c.GetName(), " rows")
		c.SetName(strings.Repeat("x", 500))
		wantSame(t, "a long name's length", len(c.GetName()), impl.MaxObjectName-1)
	})
}

func TestErrhandlerIsInheritedAndCounted(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		world, fatal, released := p.World(), p.PredefinedErrhandler(impl.ErrorsAreFatal), 0
		wantSame(t, "the first handler is fatal", world.Errhandler() == fatal, true)
		h := impl.NewErrhandler(impl.CommObject, 0x1000, impl.C, func(*impl.Errhandler) { released++ })
		mpitest.Check(t, world.SetErrhandler(h))
		h.Release()
		children := []*impl.Comm{
			succeeded(world.Dup()), succeeded(world.Split(0, 0)), succeeded(world.Create(world.Group())),
			succeeded(world.CreateGroup(world.Group(), 0)), succeeded(world.CartCreate(nil, nil, false)),
		}
		held := world.GetErrhandler()
		for _, c := range append(children, world) {
			wantSame(t, "the handler is inherited", c.Errhandler() == h, true)
			mpitest.Check(t, c.SetErrhandler(fatal))
		}
		wantSame(t, "releases while the user holds it", released, 0)
		held.Release()
		wantSame(t, "releases", released, 1)
		mpitest.WantClass(t, world.SetErrhandler(impl.NewErrhandler(impl.WinObject, 0x1000, impl.C, nil)), errs.Arg)
	})
}

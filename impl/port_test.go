package impl_test

import (
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mpitest"
	"gompi/impl/op"
	"gompi/impl/request"
)

type separateJob struct {
	ranks   int
	options mpitest.Options
	body    func(*impl.Process)
}

func runJobs(t *testing.T, jobs ...separateJob) {
	var all sync.WaitGroup
	for _, job := range jobs {
		all.Go(func() { mpitest.Run(t, job.ranks, job.options, job.body) })
	}
	all.Wait()
}

// noticeBoard passes port names from one job to another.
type noticeBoard chan string

func (n noticeBoard) accept(t *testing.T, p *impl.Process, c *impl.Comm) *impl.Comm {
	var name string
	var err error
	if c.Rank() == 0 {
		name, err = p.OpenPort(nil)
		mpitest.Check(t, err)
		defer func() { mpitest.Check(t, p.ClosePort(name)) }()
		n <- name
	}
	inter, err := c.Accept(name, nil, 0)
	mpitest.Check(t, err)
	return inter
}

func (n noticeBoard) connect(t *testing.T, p *impl.Process, c *impl.Comm) *impl.Comm {
	name, root := "", c.Size()-1
	if c.Rank() == root {
		p.Leave()
		name = <-n
		p.Enter()
	}
	inter, err := c.Connect(name, nil, root)
	mpitest.Check(t, err)
	return inter
}

func mergeJobs(t *testing.T, inter *impl.Comm, high bool) *impl.Comm {
	merged, err := inter.IntercommMerge(high)
	mpitest.Check(t, err)
	return merged
}

// exercise sends long messages between all ranks, and reduces.
func exercise(t *testing.T, p *impl.Process, c *impl.Comm, size int) {
	if c.Size() != size {
		t.Fatalf("the communicator has %d ranks, want %d", c.Size(), size)
	}
	const count = 40_000
	out, in := slices.Repeat([]int32{int32(c.Rank())}, count), make([]int32, count)
	for step := range size {
		from := (c.Rank() + size - step) % size
		_, err := c.Sendrecv(mpitest.Buffer(t, out), (c.Rank()+step)%size, step, mpitest.Buffer(t, in), request.AnySource, step)
		if mpitest.Check(t, err); in[0] != int32(from) || in[count-1] != int32(from) {
			t.Errorf("rank %d got %d from rank %d", c.Rank(), in[0], from)
		}
	}
	for _, n := range []int{1, 2000, count} {
		mpitest.Check(t, c.Allreduce(mpitest.Buffer(t, out).Addr, mpitest.Buffer(t, in[:n]), op.Sum))
		if want := int32(size * (size - 1) / 2); in[n-1] != want {
			t.Errorf("the sum of %d is %d, want %d", n, in[n-1], want)
		}
	}
	if !p.World().Group().SubsetOf(c.Group()) {
		t.Error("the group lacks a process of this job")
	}
}

func TestJobsMeetTwice(t *testing.T) {
	board := make(noticeBoard, 1)
	side := func(meet func(*testing.T, *impl.Process, *impl.Comm) *impl.Comm) func(*impl.Process) {
		return func(p *impl.Process) {
			first, second := meet(t, p, p.World()), meet(t, p, p.World())
			if relation := first.Compare(second); relation != group.Congruent {
				t.Errorf("two meetings of the same jobs compare as %v", relation)
			}
			mpitest.Check(t, first.Disconnect())
			merged := mergeJobs(t, second, false)
			mpitest.Check(t, second.Disconnect())
			exercise(t, p, merged, 5)
			created, err := merged.Create(merged.Group())
			mpitest.Check(t, err)
			regrouped, err := created.CreateGroup(created.Group(), 1)
			mpitest.Check(t, err)
			exercise(t, p, regrouped, 5)
			_, err = p.CommCreateFromGroup(merged.Group(), impl.Origin{Errhandler: p.InitialErrhandler()})
			mpitest.WantClass(t, err, errs.Group)
			// The rest stays connected until MPI_Finalize.
		}
	}
	runJobs(t, separateJob{3, mpitest.Options{Hosts: []int{0, 1, 0}, Env: []string{"GOMPI_IFACE=lo", "GOMPI_HOST_CORES=1"}}, side(board.accept)},
		separateJob{2, mpitest.Options{Delays: true, Env: []string{"GOMPI_HOST_CORES=64"}}, side(board.connect)})
}

// The outer jobs meet only through the middle one.
func TestIntercommCreateJoinsStrangers(t *testing.T) {
	left, right := make(noticeBoard, 1), make(noticeBoard, 1)
	finish := func(p *impl.Process, local *impl.Comm, leader int, peer *impl.Comm, high bool) {
		inter, err := local.IntercommCreate(leader, peer, 0, 7)
		mpitest.Check(t, err)
		all := mergeJobs(t, inter, high)
		exercise(t, p, all, 5)
		mpitest.Check(t, all.Disconnect())
		mpitest.Check(t, inter.Disconnect())
	}
	runJobs(t,
		separateJob{ranks: 2, body: func(p *impl.Process) {
			finish(p, mergeJobs(t, left.connect(t, p, p.World()), true), 0, nil, false)
		}},
		separateJob{ranks: 1, body: func(p *impl.Process) {
			pair := mergeJobs(t, left.accept(t, p, p.World()), false)
			finish(p, pair, 0, right.accept(t, p, p.World()), false)
		}},
		separateJob{ranks: 2, body: func(p *impl.Process) {
			finish(p, p.World(), 0, right.connect(t, p, p.World()), true)
		}})
}

func TestFinalizeWaitsForConnectedJob(t *testing.T) {
	board, finalized := make(noticeBoard, 1), make(chan struct{})
	runJobs(t,
		separateJob{ranks: 1, body: func(p *impl.Process) {
			inter := board.accept(t, p, p.World())
			// Nobody waits for this send, and it needs its sender after the match.
			id, err := inter.Isend(mpitest.Buffer(t, slices.Repeat([]int32{9}, 1<<20)), 1, 0, impl.Standard)
			mpitest.Check(t, err)
			mpitest.Check(t, p.RequestFree(&id))
			mpitest.Check(t, p.Finalize())
			close(finalized)
		}},
		separateJob{ranks: 2, body: func(p *impl.Process) {
			if inter := board.connect(t, p, p.World()); inter.Rank() == 1 {
				in := make([]int32, 1<<20)
				_, err := inter.Recv(mpitest.Buffer(t, in), 0, 0)
				if mpitest.Check(t, err); in[len(in)-1] != 9 {
					t.Error("the message is damaged")
				}
			}
			select {
			case <-finalized:
				t.Error("the other job has finalized before this one")
			default:
			}
		}})
}

func descriptors(t *testing.T) int {
	entries, err := os.ReadDir("/proc/self/fd")
	mpitest.Check(t, err)
	return len(entries)
}

func TestPortForgetsCallersThatGaveUp(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		name, err := p.OpenPort(nil)
		mpitest.Check(t, err)
		before, info := descriptors(t), impl.NewInfo()
		mpitest.Check(t, info.Set("timeout", "1"))
		_, err = p.World().Connect(name, info, 0)
		mpitest.WantClass(t, err, errs.Port)
		for deadline := time.Now().Add(20 * time.Second); descriptors(t) > before; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Error("the port still holds the caller's connection")
				break
			}
		}
	})
}

func TestDisconnectFreesPeersAndDescriptors(t *testing.T) {
	board := make(noticeBoard, 1)
	const rounds = 60
	side := func(meet func(*testing.T, *impl.Process, *impl.Comm) *impl.Comm) func(*impl.Process) {
		return func(p *impl.Process) {
			before := descriptors(t)
			for range rounds {
				mpitest.Check(t, meet(t, p, p.World()).Disconnect())
			}
			// The other ranks may still be in the last round.
			if grown := descriptors(t) - before; grown >= rounds/2 {
				t.Errorf("%d rounds have left %d descriptors", rounds, grown)
			}
			if engine := p.Device().Engine(); engine.Accounts.Len > 5 || engine.Failures != 0 {
				t.Errorf("the peer table has %d places and %d failures", engine.Accounts.Len, engine.Failures)
			}
		}
	}
	runJobs(t, separateJob{ranks: 2, body: side(board.accept)}, separateJob{ranks: 1, body: side(board.connect)})
}

func TestPortOfOneHostStaysOnLoopback(t *testing.T) {
	mpitest.Run(t, 1, mpitest.Options{}, func(p *impl.Process) {
		name, err := p.OpenPort(nil)
		mpitest.Check(t, err)
		if places := strings.Split(name, ",")[2:]; len(places) != 1 || !strings.HasPrefix(places[0], "127.0.0.1:") {
			t.Errorf("the port listens on %v", places)
		}
		for _, cut := range []int{0, 7, 40, 72, strings.LastIndex(name, ",")} {
			_, err = p.World().Connect(name[:cut], nil, 0)
			mpitest.WantClass(t, err, errs.Port)
		}
	})
}

// Package mpitest runs the ranks of an MPI job as goroutines of one test, where
// the race detector sees all of them.
package mpitest

import (
	"cmp"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"gompi/impl"
	"gompi/impl/ch3"
	"gompi/impl/ch3/inproc"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// Options shape a job. The zero value is a plain one.
type Options struct {
	Seed    uint64        // of the delays
	Delays  bool          // hold messages back at random
	Env     []string      // the whole environment of each rank, as NAME=value
	Hosts   []int         // the pretended host of each rank; one host if nil
	Threads bool          // ask for MPI_THREAD_MULTIPLE
	Stderr  io.Writer     // of all ranks; os.Stderr if nil
	Timeout time.Duration // after which the job counts as hung; two minutes if zero
}

const (
	defaultTimeout = 2 * time.Minute
	// gracePeriod is how long the others may go on once a rank has died.
	gracePeriod = 2 * time.Second
)

// Run calls body on each rank between Init and Finalize, and waits for all.
// The body holds the process's lock, as an MPI call does. It may finalize the
// process itself, and may end its rank with t.Fatal.
func Run(t testing.TB, ranks int, options Options, body func(p *impl.Process)) {
	t.Helper()
	level := impl.ThreadSingle
	if options.Threads {
		level = impl.ThreadMultiple
	}
	Launch(t, ranks, options, func(p *impl.Process) {
		if _, err := p.Init(level); err != nil {
			t.Fatalf("Init: %v", err)
		}
		body(p)
		if p.Finalized() {
			return
		}
		if err := p.Finalize(); err != nil {
			t.Errorf("Finalize on rank %d: %v", p.World().Rank(), err)
		}
	})
}

// Launch is Run for a body that calls Init and Finalize itself.
func Launch(t testing.TB, ranks int, options Options, body func(p *impl.Process)) {
	t.Helper()
	fabric := inproc.NewFabric(inproc.Options{Seed: options.Seed, Delays: options.Delays})
	ended := make(chan ending, ranks)
	hosts := options.Hosts
	if hosts == nil {
		hosts = make([]int, ranks)
	} else if len(hosts) != ranks {
		t.Fatalf("Options.Hosts places %d ranks, but the job has %d", len(hosts), ranks)
	}
	for rank, launcher := range pmi.InProcessOn(hosts) {
		link := fabric.Channel()
		p := impl.NewProcess(impl.Config{
			Environ: func() []string { return options.Env },
			Connect: func() (pmi.Client, error) { return launcher, nil },
			Routes: func(*param.Settings, pmi.Job) ([]ch3.Route, error) {
				return []ch3.Route{{Name: "inproc", Channel: link}}, nil
			},
			Stderr: cmp.Or[io.Writer](options.Stderr, os.Stderr),
		})
		go runRank(t, rank, p, body, ended)
	}
	await(t, ranks, options, ended)
}

type ending struct {
	rank     int
	returned bool // and not by a panic or t.Fatal
}

func runRank(t testing.TB, rank int, p *impl.Process, body func(*impl.Process), ended chan<- ending) {
	end := ending{rank: rank}
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("rank %d panicked: %v\n%s", rank, cause, debug.Stack())
		}
		ended <- end
	}()
	p.Enter()
	body(p)
	p.Leave()
	end.returned = true
}

// await fails the test if a rank dies or the job hangs. Ranks that still wait
// then are left behind, as a goroutine cannot be stopped.
func await(t testing.TB, ranks int, options Options, ended <-chan ending) {
	t.Helper()
	running := make([]int, ranks)
	for rank := range running {
		running[rank] = rank
	}
	deadline := time.NewTimer(cmp.Or(options.Timeout, defaultTimeout))
	defer deadline.Stop()
	var dead []int
	for len(running) > 0 {
		select {
		case end := <-ended:
			running = slices.DeleteFunc(running, func(rank int) bool { return rank == end.rank })
			if !end.returned {
				dead = append(dead, end.rank)
				deadline.Reset(gracePeriod)
			}
		case <-deadline.C:
			if dead == nil {
				stacks := make([]byte, 1<<20)
				t.Fatalf("ranks %v of %d hang (seed %d)\n%s", running, ranks, options.Seed, stacks[:runtime.Stack(stacks, true)])
			}
			running = nil
		}
	}
	if dead != nil {
		t.Fatalf("ranks %v of %d ended early (seed %d)", dead, ranks, options.Seed)
	}
}

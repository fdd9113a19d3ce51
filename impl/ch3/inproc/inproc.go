// Package inproc is the channel between ranks that are goroutines of one
// process. It runs the same rings as shared memory does, but where the race
// detector can see them, and it can delay frames on purpose.
package inproc

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/ring"
	"gompi/impl/futex"
	"gompi/impl/mem"
)

// Options shape a fabric.
type Options struct {
	Seed uint64
	// Delays holds frames back and calls links full, at seeded moments.
	Delays bool
	// MaxFrame is the longest frame; 0 means 4 KiB.
	MaxFrame int
	// NoBulk leaves out copies between the ranks' buffers.
	NoBulk bool
	// Large makes links offer their Outlet, as large rings do, and Distant is that of each.
	Large, Distant bool
}

// Fabric joins the channels that it makes.
type Fabric struct {
	options Options
	shape   ring.Shape

	mu        sync.Mutex
	endpoints []*endpoint
	open      int
	arena     mem.Arena
}

// NewFabric returns a fabric with no channels yet.
func NewFabric(options Options) *Fabric {
	shape := ring.Shape{Bytes: 16 << 10, MaxFrame: options.MaxFrame}
	if shape.MaxFrame == 0 {
		shape.MaxFrame = 4 << 10
	}
	for shape.Bytes < 2*shape.MaxFrame {
		shape.Bytes *= 2
	}
	return &Fabric{options: options, shape: shape}
}

// Channel returns the channel for one more rank.
func (f *Fabric) Channel() channel.Channel { return &endpoint{fabric: f} }

type endpoint struct {
	fabric  *Fabric
	setup   channel.Setup
	random  *rand.Rand
	arrival futex.Event
	nudges  futex.Event
	ticket  channel.Ticket
	inbound atomic.Pointer[[]*inbound] // replaced by whoever connects
	links   []*link
}

type inbound struct {
	ring.Reader
	writer *endpoint
}

func (e *endpoint) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	f := e.fabric
	e.setup = setup
	e.random = rand.New(rand.NewPCG(f.options.Seed, uint64(setup.Self)))
	e.inbound.Store(new([]*inbound))
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endpoints = append(f.endpoints, e)
	f.open++
	return strconv.Itoa(len(f.endpoints) - 1), channel.Capabilities{Arrivals: &e.arrival, Yield: runtime.Gosched, Nudges: &e.nudges}, nil
}

func (e *endpoint) Connect(peer channel.Peer) (channel.Link, error) {
	card, err := e.setup.Card(peer)
	if err != nil {
		return nil, err
	}
	f := e.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	index, err := strconv.Atoi(card)
	if err != nil || index < 0 || index >= len(f.endpoints) {
		return nil, fmt.Errorf("%q is not the card of an in-process rank", card)
	}
	base, err := f.arena.Map(f.shape.Footprint())
	if err != nil {
		return nil, err
	}
	to := f.endpoints[index]
	known := *to.inbound.Load()
	known = append(known[:len(known):len(known)], &inbound{ring.NewReader(base, f.shape, e.setup.Self), e})
	to.inbound.Store(&known)
	l := &link{from: e, to: to}
	l.outlet = ring.Outlet{Writer: ring.NewWriter(base, f.shape), Arrival: mem.Of(&to.arrival), Distant: f.options.Distant}
	e.links = append(e.links, l)
	return l, nil
}

// delay decides whether to hold something back, and keeps the caller, which may
// be the progress thread, from sleeping on account of it.
func (e *endpoint) delay() bool {
	if !e.fabric.options.Delays || e.random.IntN(4) != 0 {
		return false
	}
	e.arrival.Signal()
	e.nudges.Signal()
	return true
}

func (e *endpoint) Poll() (delivered bool) {
	for _, in := range *e.inbound.Load() {
		for budget, more := ring.PollBudget, true; more && budget > 0; budget-- {
			frame, length := in.Peek()
			if frame == 0 || e.delay() {
				break
			}
			delivered = true
			more = e.setup.Sink.Deliver(in.Peer, frame, length)
			if in.Release(length) {
				in.writer.arrival.Signal()
			}
		}
	}
	return delivered
}

func (e *endpoint) Arm() {
	for _, l := range e.links {
		if l.full {
			l.outlet.Writer.AskForWake()
		}
	}
}

func (e *endpoint) Close() error {
	f := e.fabric
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open--; f.open == 0 {
		f.arena.Close()
	}
	return nil
}

type link struct {
	outlet   ring.Outlet
	from, to *endpoint
	full     bool
}

func (l *link) MaxFrame() int { return l.outlet.Writer.MaxFrame }

func (l *link) Reserve(length int) mem.Addr {
	if l.from.delay() {
		return 0
	}
	frame := l.outlet.Writer.Reserve(length)
	l.full = frame == 0
	return frame
}

func (l *link) Commit(length int) {
	l.outlet.Writer.Commit(length)
	l.to.arrival.Signal()
}

func (l *link) Nudge() {
	if !l.outlet.Writer.Drained() {
		l.to.nudges.Signal()
	}
}

func (l *link) Stream() channel.Stream       { return nil }
func (l *link) Placement() channel.Placement { return nil }

func (l *link) Outlet() mem.Addr {
	if !l.from.fabric.options.Large {
		return 0
	}
	return mem.Of(&l.outlet)
}

func (l *link) Bulk() channel.Bulk {
	if l.from.fabric.options.NoBulk {
		return nil
	}
	return l
}

func (l *link) Read(local, remote mem.Addr, n int) error {
	copy(local.Bytes(n), remote.Bytes(n))
	return nil
}

func (l *link) Write(local, remote mem.Addr, n int) error { return l.Read(remote, local, n) }

func (l *link) Issue() uint64               { return l.from.ticket.Issue() }
func (l *link) Withdraw(ticket uint64) bool { return l.from.ticket.Take(ticket) }
func (l *link) Accept(ticket uint64) bool   { return l.to.ticket.Take(ticket) }

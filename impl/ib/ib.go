// Package ib is the channel over InfiniBand and RoCE.
//
// Each pair of processes has one reliable queue pair, made on first use. Frames
// are sent to one shared receive queue, or written into a ring if their sender is
// busy (see ring). They are numbered, so order holds across the two. Large
// messages are written from buffer to buffer (see placement). All pinned memory
// but the queue pairs' own is shared among the peers.
package ib

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib/pin"
	"gompi/impl/ib/verbs"
	"gompi/impl/param"
)

const (
	receiveBuffers = 192
	sendBuffers    = 128
	queueDepth     = 4096 // of completions
	pollBatch      = 32
	// eventPolls is how seldom a process that never sleeps looks for asynchronous events.
	eventPolls = 4096
)

type endpoint struct {
	settings  *param.Settings
	automatic bool
	setup     channel.Setup

	adapter    *Adapter
	domain     verbs.Domain
	queue      verbs.CompletionQueue
	shared     verbs.SharedQueue
	pins       *pin.Cache
	board      *switchboard
	multicast  *multicast     // nil unless it is asked for
	closers    []func() error // in the order of opening
	epoll      int
	pulse      int // a timerfd
	outbound   pool
	inbound    pool
	rings      rings
	windows    windows
	hasWindows bool

	links  map[channel.Peer]*link
	byPair map[uint32]*link
	latest *link
	owing  []*link // those with a notice that found no room

	completions  [pollBatch]verbs.Completion
	spent        []verbs.Receive // buffers to post again
	signalled    int             // completions that sends will still cause
	maxSignalled int
	polls        uint
	eventsDue    bool
	portDown     bool
	closing      bool
	counts       counts
}

// New returns a channel that is not yet open. One that nobody asked for by name uses only hardware.
func New(settings *param.Settings, automatic bool) channel.Channel {
	return &endpoint{settings: settings, automatic: automatic, links: map[channel.Peer]*link{}, byPair: map[uint32]*link{}}
}

func (e *endpoint) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	e.setup = setup
	for _, step := range []func() error{e.openAdapter, e.openQueues, e.openBuffers, e.openSwitchboard, e.openPulse, e.openEpoll} {
		if err := step(); err != nil {
			_ = e.release() // the first error says more
			return "", channel.Capabilities{}, err
		}
	}
	offers := channel.Capabilities{Descriptor: e.epoll, Report: e.report}
	e.offerMulticast(&offers)
	return e.cardPrefix() + e.board.listener.Address(), offers, nil
}

// cardPrefix has the version of the wire format, and what must be alike for packets to pass.
func (e *endpoint) cardPrefix() string {
	fabric := "infiniband"
	if e.adapter.State.Ethernet {
		fabric = "roce"
	}
	return "ib1:" + e.settings.IBProvider + ":" + fabric + ":"
}

func (e *endpoint) atClose(undo func() error) { e.closers = append(e.closers, undo) }

func (e *endpoint) openAdapter() error {
	if e.automatic && e.settings.IBProvider == "verbs" {
		// Most hosts need not load libibverbs to find that out.
		if devices, _ := os.ReadDir("/sys/class/infiniband"); len(devices) == 0 {
			return channel.ErrAbsent
		}
	}
	provider, err := LoadProvider(e.settings)
	if err != nil {
		return err
	}
	if e.adapter, err = OpenAdapter(provider, e.settings, e.automatic); err != nil {
		return err
	}
	e.atClose(e.adapter.Close)
	if e.domain, err = e.adapter.NewDomain(); err != nil {
		return Explain("use "+e.adapter.Name, err)
	}
	e.atClose(e.domain.Close)
	return nil
}

func (e *endpoint) openQueues() (err error) {
	depth := min(queueDepth, e.adapter.Limits().Completions)
	e.maxSignalled = depth - receiveBuffers - 2*maxWindows
	if e.queue, err = e.adapter.NewCompletionQueue(depth); err != nil {
		return Explain("create a completion queue on "+e.adapter.Name, err)
	}
	e.atClose(e.queue.Close)
	if e.shared, err = e.domain.NewSharedQueue(receiveBuffers); err != nil {
		return Explain("create a receive queue on "+e.adapter.Name, err)
	}
	e.atClose(e.shared.Close)
	return nil
}

func (e *endpoint) openBuffers() (err error) {
	if e.outbound, err = e.newPool(sendBuffers, bufferBytes, 0); err != nil {
		return err
	}
	if e.inbound, err = e.newPool(receiveBuffers, bufferBytes, verbs.LocalWrite); err != nil {
		return err
	}
	for index := range receiveBuffers {
		e.repost(index)
	}
	if err = e.postSpent(); err != nil {
		return Explain("post receive buffers", err)
	}
	if e.pins, err = pin.New(e.domain, e.adapter.Limits(), e.settings); err != nil {
		return err
	}
	e.hasWindows = e.adapter.Limits().Windows
	e.atClose(e.pins.Close)
	return e.openRings()
}

func (e *endpoint) openSwitchboard() (err error) {
	if e.board, err = openSwitchboard(e); err == nil {
		e.atClose(e.board.close)
		e.atClose(e.windows.close) // a pair cannot be closed while one is bound to it
	}
	return err
}

func (e *endpoint) openEpoll() (err error) {
	if e.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	e.atClose(func() error { return unix.Close(e.epoll) })
	for _, fd := range []int{e.queue.Descriptor(), e.adapter.Descriptor(), e.board.bell, e.rings.timer, e.pulse} {
		if err = unix.EpollCtl(e.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}); err != nil {
			return os.NewSyscallError("epoll_ctl", err)
		}
	}
	return nil
}

func (e *endpoint) link(peer channel.Peer) *link {
	if e.links[peer] == nil {
		e.links[peer] = &link{from: e, peer: peer, reserved: noBuffer}
	}
	return e.links[peer]
}

func (e *endpoint) Connect(peer channel.Peer) (channel.Link, error) {
	l := e.link(peer)
	if l.failure != nil {
		return nil, l.failure
	}
	if l.answered {
		l.wanted = true
		return l, nil
	}
	card, err := e.setup.Card(peer)
	if err != nil {
		return nil, err
	}
	address, alike := strings.CutPrefix(card, e.cardPrefix())
	if !alike {
		return nil, fmt.Errorf("%w: its card %.40q does not start with %q: use one version of gompi and one kind of port (GOMPI_IB_DEVICE) on all hosts",
			channel.ErrUnreached, card, e.cardPrefix())
	}
	l.wanted = true
	e.board.dial(peer, address)
	return l, nil
}

// Arm asks for the next completion, and for the rings back, since a write to one wakes nobody.
func (e *endpoint) Arm() {
	e.eventsDue = true
	e.queue.Acknowledge()
	if err := e.queue.Notify(); err != nil {
		e.board.report(everyPeer, Explain("wait for completions", err))
	}
	e.retractRings()
	e.pins.Sweep()
}

func (e *endpoint) release() (err error) {
	for i := len(e.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, e.closers[i]())
	}
	e.closers = nil
	return err
}

// Package tcp is the channel between hosts that have only sockets.
//
// Two processes share one connection, made on first use. Goroutines dial,
// accept and watch for lost hosts (see switchboard). The calling thread does all
// reading and writing, on sockets that never block.
package tcp

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/posix"
)

// The number is the version of the records on a connection.
const cardPrefix = "tcp1:"

const (
	// A busy connection is taken out of epoll and read directly, which saves a call
	// per message and the kernel's notice of each. The others are looked after at
	// every few polls, and if there are none, new ones more seldom still.
	directPolls, lonePolls = 4, 64
	// busyReads in a row, from one connection, make it the busy one.
	busyReads = 32
	// newsToken stands for the switchboard's descriptor among epoll's events.
	newsToken = -1
)

type endpoint struct {
	settings *param.Settings
	setup    channel.Setup
	board    *switchboard
	epoll    int
	events   [64]unix.EpollEvent
	buffers  mem.Pool
	conduit  conduit
	links    map[channel.Peer]*link
	bySocket []*link
	unread   []*link // those with whole records in their buffer
	busy     *link
	latest   *link // the last to be read from
	inARow   int
	polls    uint
	armed    bool // a sleep may follow, so Poll must see everything
}

// New returns a channel that is not yet open.
func New(settings *param.Settings) channel.Channel {
	return &endpoint{settings: settings, links: map[channel.Peer]*link{}}
}

func (e *endpoint) Open(setup channel.Setup) (card string, offers channel.Capabilities, err error) {
	e.setup = setup
	allowDescriptors(setup.Size)
	if e.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return "", offers, os.NewSyscallError("epoll_create1", err)
	}
	e.board, err = openSwitchboard(setup, gate.Options{
		Secret: setup.Secret, Interfaces: e.settings.Interfaces, PortRange: e.settings.PortRange,
		Loopback: setup.Neighbours == setup.Size,
		Timeout:  e.settings.NetTimeout * 3 / 4, // the rest is for ending the job
	})
	if err == nil {
		if err = e.watch(unix.EPOLL_CTL_ADD, e.board.bell, newsToken, unix.EPOLLIN); err != nil {
			e.board.close()
		}
	}
	if err != nil {
		posix.CloseQuietly(e.epoll)
		return "", offers, err
	}
	return cardPrefix + e.board.listener.Address(), channel.Capabilities{Descriptor: e.epoll}, nil
}

// allowDescriptors makes room for a connection to each peer, as far as the hard limit allows.
func allowDescriptors(peers int) {
	const forTheProgram = 768
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Cur < uint64(2*peers+forTheProgram) {
		limit.Cur = min(limit.Max, limit.Cur+uint64(2*peers))
		_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &limit) // a connection that fails for it says so
	}
}

func (e *endpoint) watch(operation, fd, token int, events uint32) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(e.epoll, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(token)}))
}

func (e *endpoint) link(peer channel.Peer) *link {
	if e.links[peer] == nil {
		e.links[peer] = &link{from: e, peer: peer, socket: noSocket, blocked: true}
	}
	return e.links[peer]
}

func (e *endpoint) Connect(peer channel.Peer) (channel.Link, error) {
	l := e.link(peer)
	if l.socket != noSocket || l.ended {
		return l, nil
	}
	address, err := e.addressOf(peer)
	if err != nil {
		return nil, err
	}
	e.board.dial(peer, address)
	return l, nil
}

func (e *endpoint) addressOf(peer channel.Peer) (string, error) {
	card, err := e.setup.Card(peer)
	address, ours := strings.CutPrefix(card, cardPrefix)
	if err == nil && !ours {
		err = fmt.Errorf("its card %.100q is not that of this gompi's tcp: run one version of gompi on all ranks", card)
	}
	return address, err
}

func (e *endpoint) Poll() (delivered bool) {
	if len(e.unread) != 0 {
		delivered = e.deliverUnread()
	} else if e.busy != nil {
		delivered = e.busy.receive()
	}
	e.polls++
	if due := e.armed || e.polls%lonePolls == 0 || e.polls%directPolls == 0 && len(e.links) > 1; !due && (delivered || e.busy != nil) {
		return delivered
	}
	e.armed = false
	for _, event := range e.events[:epollNow(e.epoll, e.events[:])] {
		if event.Fd == newsToken {
			e.board.eachNews(e.hear)
			continue
		}
		l := e.bySocket[event.Fd]
		if l == nil {
			continue
		}
		if event.Events&unix.EPOLLOUT != 0 {
			l.unblock()
		}
		if event.Events&^unix.EPOLLOUT != 0 && !l.paused && (!delivered || l != e.latest) {
			delivered = l.receive() || delivered
		}
	}
	return delivered
}

func (e *endpoint) deliverUnread() (delivered bool) {
	still := e.unread[:0]
	for _, l := range e.unread {
		if delivered = l.deliver() || delivered; l.paused {
			still = append(still, l)
		}
	}
	e.unread = still
	return delivered
}

func (e *endpoint) noteTraffic(l *link) {
	if e.inARow++; e.latest != l {
		e.latest = l
		e.rejoinEpoll()
	} else if e.inARow == busyReads && !l.blocked && !l.ended && e.watch(unix.EPOLL_CTL_DEL, l.socket, 0, 0) == nil {
		e.busy = l
		e.setup.Disarm()
	}
}

func (e *endpoint) rejoinEpoll() {
	l := e.busy
	if e.busy, e.inARow = nil, 0; l != nil {
		if err := e.watch(unix.EPOLL_CTL_ADD, l.socket, l.socket, unix.EPOLLIN); err != nil {
			l.end(err)
		}
	}
}

func (e *endpoint) hear(n news) {
	l := e.link(n.peer)
	if n.failure != nil {
		l.ended = true
		e.setup.Sink.Failed(l.peer, e.explain(l, n.failure))
		return
	}
	l.socket, l.blocked, l.host, l.place = n.socket, false, n.host, gate.Place(n.socket, false)
	for len(e.bySocket) <= l.socket {
		e.bySocket = append(e.bySocket, nil)
	}
	e.bySocket[l.socket] = l
	// splice has no MSG_DONTWAIT.
	if err := errors.Join(unix.SetNonblock(l.socket, true), e.watch(unix.EPOLL_CTL_ADD, l.socket, l.socket, unix.EPOLLIN)); err != nil {
		l.end(err)
	}
}

func (e *endpoint) explain(l *link, cause error) error {
	if !l.place.IsValid() {
		return cause
	}
	return fmt.Errorf("the connection to host %s at %s is lost: %w", l.host, l.place, cause)
}

func (e *endpoint) Arm() {
	e.rejoinEpoll()
	if e.armed = true; len(e.unread) != 0 {
		e.board.ring()
	}
}

// Close waits until each peer's kernel has all that was sent, since a reset
// would discard the rest.
func (e *endpoint) Close() (err error) {
	e.board.stopListening()
	e.board.eachNews(func(n news) {
		if n.failure == nil {
			e.hear(n)
		}
	})
	deadline := time.Now().Add(e.settings.NetTimeout)
	for pause := 20 * time.Microsecond; e.takeLeave(); pause = min(2*pause, 2*time.Millisecond) {
		if time.Now().After(deadline) {
			err = errors.New("a peer did not take the last messages within GOMPI_NET_TIMEOUT")
			break
		}
		time.Sleep(pause)
	}
	e.board.close()
	posix.CloseQuietly(e.epoll)
	e.buffers.Close()
	e.conduit.close()
	return err
}

func (e *endpoint) takeLeave() (pending bool) {
	for _, l := range e.links {
		pending = !l.takeLeave() || pending
	}
	return pending
}

package channel

import (
	"errors"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/futex"
)

// Alarm lets threads sleep until any of several channels has work. They sleep
// on one futex, which peers in shared memory signal themselves. A goroutine
// signals it for the channels that offer a descriptor. The zero value has no channels.
type Alarm struct {
	event    *futex.Event
	channels []Channel
	naps     bool // some channel gives no sign

	epoll, stop int
	relaying    bool
	broken      atomic.Bool // the descriptors give no sign any more
	stopped     chan struct{}
	watched     []*watch                 // replaced whole, and never changed in place
	published   atomic.Pointer[[]*watch] // the same, for the threads that run alongside
	listener    atomic.Pointer[futex.Event]
}

type watch struct {
	channel    Channel
	descriptor int
	armed      atomic.Bool
}

// nap is how long a sleep lasts beside a channel that gives no sign.
const nap = 500 * time.Microsecond

// Add includes an open channel. One that offers Arrivals must come first.
func (a *Alarm) Add(c Channel, offers Capabilities) error {
	a.channels = append(a.channels, c)
	if a.event == nil {
		if a.event = offers.Arrivals; a.event != nil {
			return nil
		}
		a.event = new(futex.Event)
	}
	if offers.Descriptor <= 0 {
		a.naps = true
		return nil
	}
	if a.stopped == nil {
		if err := a.openEpoll(); err != nil {
			return err
		}
	}
	a.setWatched(append(slices.Clone(a.watched), &watch{channel: c, descriptor: offers.Descriptor}))
	disarmed := unix.EpollEvent{Events: unix.EPOLLONESHOT, Fd: int32(offers.Descriptor)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(a.epoll, unix.EPOLL_CTL_ADD, offers.Descriptor, &disarmed))
}

// Remove leaves out a channel with a descriptor, which may then close.
func (a *Alarm) Remove(c Channel) {
	a.channels = slices.DeleteFunc(a.channels, func(other Channel) bool { return other == c })
	if i := slices.IndexFunc(a.watched, func(w *watch) bool { return w.channel == c }); i >= 0 {
		_ = unix.EpollCtl(a.epoll, unix.EPOLL_CTL_DEL, a.watched[i].descriptor, nil) // it fails if Add did
		a.setWatched(slices.Delete(slices.Clone(a.watched), i, i+1))
	}
}

func (a *Alarm) setWatched(all []*watch) {
	a.watched = all
	a.published.Store(&all)
}

const stopToken = -1

func (a *Alarm) openEpoll() (err error) {
	if a.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return os.NewSyscallError("epoll_create1", err)
	}
	if a.stop, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return errors.Join(os.NewSyscallError("eventfd", err), unix.Close(a.epoll))
	}
	if err = unix.EpollCtl(a.epoll, unix.EPOLL_CTL_ADD, a.stop, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: stopToken}); err != nil {
		return errors.Join(os.NewSyscallError("epoll_ctl", err), unix.Close(a.epoll), unix.Close(a.stop))
	}
	a.stopped = make(chan struct{})
	return nil
}

// Watches reports whether any channel offers a descriptor. It may run alongside any other method.
func (a *Alarm) Watches() bool {
	all := a.published.Load()
	return all != nil && len(*all) != 0
}

// Arm announces a sleep. The caller then polls and retries full links once
// more, and calls Sleep if nothing moved.
func (a *Alarm) Arm() (token uint32) {
	token = a.event.Arm()
	for _, c := range a.channels {
		c.Arm()
	}
	a.armDescriptors()
	return token
}

// Watch is Arm for the descriptors alone. The next that is readable signals listener.
func (a *Alarm) Watch(listener *futex.Event) {
	a.listener.Store(listener)
	for _, w := range a.watched {
		w.channel.Arm()
	}
	a.armDescriptors()
}

func (a *Alarm) armDescriptors() {
	if a.Watches() && !a.relaying {
		a.relaying = true
		go a.relay()
	}
	for _, w := range a.watched {
		if !w.armed.Swap(true) {
			once := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLONESHOT, Fd: int32(w.descriptor)}
			if unix.EpollCtl(a.epoll, unix.EPOLL_CTL_MOD, w.descriptor, &once) != nil {
				a.broken.Store(true)
			}
		}
	}
}

func (a *Alarm) relay() {
	defer close(a.stopped)
	events := make([]unix.EpollEvent, 1)
	for {
		n, err := unix.EpollWait(a.epoll, events, -1)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 1 && events[0].Fd == stopToken {
			a.broken.Store(true)
			return
		}
		for _, w := range *a.published.Load() {
			if w.descriptor == int(events[0].Fd) {
				w.armed.Store(false)
			}
		}
		a.Ring()
	}
}

// Ring ends every Sleep, and signals the listener of the last Watch.
func (a *Alarm) Ring() {
	a.event.Signal()
	if listener := a.listener.Swap(nil); listener != nil {
		listener.Signal()
	}
}

// Sleep returns at the first of: a frame arrives, a link that was full has
// room, Wake is called, the timeout. Only what races with the Arm that first
// gave this token may be missed, so the first Sleep on a token should be short.
// It may return early. Sleep and Wake may run alongside any other method.
func (a *Alarm) Sleep(token uint32, timeout time.Duration) {
	if a.naps || a.broken.Load() {
		timeout = min(timeout, nap)
	}
	a.event.Sleep(token, timeout)
}

// Wake ends every Sleep.
func (a *Alarm) Wake() { a.event.Signal() }

// Close must come before the channels' own.
func (a *Alarm) Close() {
	if a.stopped == nil {
		return
	}
	if _, err := unix.Write(a.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0}); err == nil && a.relaying {
		<-a.stopped
	}
	_, _ = unix.Close(a.epoll), unix.Close(a.stop) // they hold nothing
	a.stopped = nil
}

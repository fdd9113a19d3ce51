// Package soft plays an InfiniBand adapter, for the processes of one user on one host.
//
// Each open device is a port with a LID of its own (see fabric.go). A reliable
// pair sends through a ring in shared memory (see wire.go), and a datagram pair
// through sockets. The adapter's work is done by whoever polls, and by an agent
// while nobody does (see agent.go). One lock guards all that belongs to a device.
//
// Registered memory is reached only through system calls, so memory that has
// gone fails the work and not the process. Pages are not pinned: unlike on
// hardware, a region follows whatever is mapped at its addresses later.
package soft

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/param"
)

const (
	deviceName     = "soft0"
	maxPairs       = 4096
	maxDepth       = 16384
	maxCompletions = 1 << 20
	maxInline      = 512
	maxReads       = 16
	maxMessage     = 1 << 31
	maxRegion      = 1 << 56
)

type provider struct {
	faults faults
	pinned atomic.Int64 // bytes, over all its devices
}

// New returns a provider with one device, which has the faults of GOMPI_IB_SOFT_FAULTS.
func New(settings *param.Settings) (verbs.Provider, error) {
	f, err := parseFaults(settings.IBSoftFaults)
	if err != nil {
		return nil, err
	}
	return &provider{faults: f}, nil
}

func (*provider) List() ([]string, error) { return []string{deviceName}, nil }

type device struct {
	provider *provider
	faults   faults
	lid      uint16
	home     *station
	listener *os.File
	signal   int // an eventfd, readable while there are events
	running  sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	broken   bool
	users    int // domains and completion queues
	calls    int
	events   []verbs.Event
	pairs    []*pair // by slot
	serial   uint32  // for the upper bits of pairs' numbers
	grants   map[uint32]*grant
	lastKey  uint32
	stations map[uint64]*station
	talks    map[*os.File]bool
	homeSize int
	tally    tally
	agenda
}

func (v *provider) Open(name string) (verbs.Device, error) {
	if name != deviceName {
		return nil, refuse(unix.ENODEV, "the soft provider has only %s, not %q", deviceName, name)
	}
	d := &device{
		provider: v, faults: v.faults, serial: rand.Uint32(), lastKey: rand.Uint32(),
		grants: map[uint32]*grant{}, stations: map[uint64]*station{}, talks: map[*os.File]bool{},
	}
	d.epoch = time.Now()
	var err error
	if d.signal, err = newSignal(); err != nil {
		return nil, err
	}
	if err = d.openHome(); err != nil {
		closeDescriptor(d.signal)
		return nil, err
	}
	if err = d.listen(); err != nil {
		closeDescriptor(d.signal)
		d.leave(d.home)
		return nil, err
	}
	d.running.Go(d.acceptCalls)
	d.running.Go(d.runAgent)
	return d, nil
}

// enter takes the lock for what would be a call into libibverbs.
func (d *device) enter() {
	d.mu.Lock()
	d.calls++
}

// usable says whether new objects may be made.
func (d *device) usable() error {
	switch {
	case d.closed:
		return errClosed("device")
	case d.broken:
		return refuse(unix.EIO, "the device has failed")
	}
	return nil
}

func (d *device) Limits() verbs.Limits {
	l := verbs.Limits{
		Emulated: !d.faults.hardware, Ports: 1, Pairs: maxPairs, QueueDepth: maxDepth, SharedDepth: maxDepth,
		Completions: maxCompletions, RegionBytes: maxRegion, Reads: maxReads,
		Windows: !d.faults.noWindows, OnDemand: !d.faults.noOnDemand, Atomics: true,
	}
	if !d.faults.noMulticast {
		l.MulticastPairs = maxMembers
	}
	return l
}

func (d *device) Port(number int) (verbs.Port, error) {
	if err := checkPort(number); err != nil {
		return verbs.Port{}, err
	}
	p := verbs.Port{Active: true, State: "active", Ethernet: d.faults.roce, MTU: d.mtu(), Gigabits: 10, GIDs: d.gids(d.lid)}
	if !p.Ethernet {
		p.LID = d.lid
	}
	if d.faults.portDown {
		p.Active, p.State = false, "down"
	}
	return p, nil
}

func checkPort(number int) error {
	if number != 1 {
		return refuse(unix.EINVAL, "%s has no port %d", deviceName, number)
	}
	return nil
}

func (d *device) mtu() int {
	if d.faults.roce {
		return 1024 // what fits an ordinary Ethernet frame
	}
	return maxMTU
}

func (d *device) Descriptor() int { return d.signal }

func (d *device) raise(event verbs.Event) {
	d.events = append(d.events, event)
	setSignal(d.signal)
}

func (d *device) NextEvent() (event verbs.Event, found bool) {
	d.enter()
	defer d.mu.Unlock()
	if len(d.events) == 0 {
		return event, false
	}
	if event, d.events = d.events[0], d.events[1:]; len(d.events) == 0 {
		clearSignal(d.signal)
	}
	return event, true
}

// breakDown is the end of the whole adapter.
func (d *device) breakDown() {
	d.broken = true
	d.raise(verbs.Event{Kind: verbs.Fatal, Text: "local catastrophic error"})
	for _, p := range d.pairs {
		if p != nil {
			p.fail()
		}
	}
}

func (d *device) Calls() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.calls
}

func (d *device) Close() error {
	d.enter()
	if err := retire("device", &d.closed, d.users); err != nil {
		d.mu.Unlock()
		return err
	}
	d.events = nil
	talks := d.talks
	d.talks = nil
	d.kick()
	d.mu.Unlock()
	for talk := range talks {
		_ = talk.Close() // it may have ended by itself
	}
	err := d.listener.Close()
	d.running.Wait()
	d.leave(d.home)
	closeDescriptor(d.signal)
	return err
}

// retire marks an object as closed, unless it is already or others depend on it.
func retire(what string, closed *bool, users int) error {
	switch {
	case *closed:
		return errClosed(what)
	case users != 0:
		return refuse(unix.EBUSY, "the %s is still in use", what)
	}
	*closed = true
	return nil
}

func refuse(errno unix.Errno, format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), errno)
}

func errClosed(what string) error { return refuse(unix.EINVAL, "the %s is closed", what) }

func checkDepth(what string, depth, least, most int) error {
	if depth < least || depth > most {
		return refuse(unix.EINVAL, "a %s holds %d to %d entries, not %d", what, least, most, depth)
	}
	return nil
}

func newSignal() (int, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	return fd, os.NewSyscallError("eventfd", err)
}

func setSignal(fd int) {
	one := [8]byte{1}
	_, _ = unix.Write(fd, one[:]) // it fails only if it is set
}

func clearSignal(fd int) {
	var count [8]byte
	_, _ = unix.Read(fd, count[:]) // it fails only if it is clear
}

// closeDescriptor is for descriptors that have nothing to flush.
func closeDescriptor(fd int) { _ = unix.Close(fd) }

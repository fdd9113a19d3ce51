package gate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Options say how to listen and dial.
type Options struct {
	Secret Secret
	// Interfaces, if not empty, lists the names or subnets to listen on, separated by commas.
	Interfaces string
	// PortRange, if not empty, is LOW:HIGH.
	PortRange string
	// Loopback keeps a listener off all other interfaces.
	Loopback bool
	// Timeout bounds a Dial, and how long a caller may take to prove itself.
	Timeout time.Duration
	// Once makes a Dial fail as soon as each address has, for a listener that may be long gone.
	Once bool
}

// maxUnproven bounds what silent callers can hold. Past it the oldest is dropped; a real one dials again.
const maxUnproven = 256

// Listener admits callers in the background.
type Listener struct {
	options Options
	address address
	admit   func(conn *os.File, caller uint64)
	sockets []*os.File

	mu       sync.Mutex
	unproven []*os.File // oldest first
	closed   bool
}

// Listen calls admit, on a goroutine of its own, with each connection that has
// proved the secret. All else is dropped quietly.
func Listen(options Options, admit func(conn *os.File, caller uint64)) (*Listener, error) {
	l := &Listener{options: options, admit: admit, address: address{host: hostName(), listener: Unique()}}
	if err := l.open(); err != nil {
		l.Close()
		return nil, err
	}
	for _, socket := range l.sockets {
		go l.accept(socket)
	}
	return l, nil
}

func (l *Listener) open() error {
	if err := errors.Join(CheckInterfaces(l.options.Interfaces), CheckPortRange(l.options.PortRange)); err != nil {
		return err
	}
	if l.options.Loopback {
		return l.openLoopback()
	}
	all, err := localAddresses()
	if err != nil {
		return err
	}
	if l.options.Interfaces != "" {
		chosen, err := named(all, l.options.Interfaces)
		if err != nil {
			return err
		}
		return l.openEach(chosen)
	}
	if chosen := outward(all); len(chosen) != 0 {
		return l.openAll(chosen)
	}
	return l.openLoopback()
}

func (l *Listener) openLoopback() error {
	err := l.openOne(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	if err != nil && l.openOne(netip.IPv6Loopback()) == nil {
		return nil
	}
	return err
}

func (l *Listener) openOne(a netip.Addr) error {
	port, err := l.bind(a)
	if err == nil {
		l.address.places = append(l.address.places, netip.AddrPortFrom(a, port))
	}
	return err
}

// openEach needs one address to work: a new IPv6 one cannot be bound for a while.
func (l *Listener) openEach(chosen []local) (err error) {
	for _, c := range shortlist(chosen) {
		err = errors.Join(err, l.openOne(c.Addr()))
	}
	if len(l.sockets) != 0 {
		return nil
	}
	return err
}

func (l *Listener) openAll(chosen []local) error {
	anywhere := netip.IPv4Unspecified()
	if slices.ContainsFunc(chosen, func(c local) bool { return c.Addr().Is6() }) {
		anywhere = netip.IPv6Unspecified()
	}
	port, err := l.bind(anywhere)
	for _, c := range chosen {
		l.address.places = append(l.address.places, netip.AddrPortFrom(c.Addr(), port))
	}
	return err
}

// bind starts at a random port of the range, since the ranks of a host all look at once.
func (l *Listener) bind(a netip.Addr) (port uint16, err error) {
	low, high, _ := parsePortRange(l.options.PortRange)
	count := high - low + 1
	start := rand.IntN(count)
	for i := range count {
		if port, err = l.bindPort(netip.AddrPortFrom(a, uint16(low+(start+i)%count))); !errors.Is(err, unix.EADDRINUSE) {
			break
		}
	}
	switch {
	case errors.Is(err, unix.EADDRINUSE) && low != 0:
		err = fmt.Errorf("every port from %d to %d is in use on host %s: widen GOMPI_PORT_RANGE to a port for each rank", low, high, l.address.host)
	case err != nil:
		err = fmt.Errorf("cannot listen on %s of host %s: %w", a, l.address.host, err)
	}
	return port, err
}

func (l *Listener) bindPort(place netip.AddrPort) (uint16, error) {
	fd, err := newSocket(place.Addr())
	if err != nil {
		return 0, err
	}
	if place.Addr().Is6() {
		err = unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, 0)
	}
	if err == nil && place.Port() != 0 {
		// The last job's connections linger on the port for a minute.
		err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	if err == nil {
		err = unix.Bind(fd, socketAddress(place))
	}
	if err == nil {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		return 0, errors.Join(err, unix.Close(fd))
	}
	port := Place(fd, true).Port()
	l.sockets = append(l.sockets, os.NewFile(uintptr(fd), "listener"))
	return port, nil
}

// Address is what Dial takes. It is one word of ASCII.
func (l *Listener) Address() string { return l.address.String() }

// ShortAddress is Address cut to limit bytes, of which it needs 100. The last addresses go first.
func (l *Listener) ShortAddress(limit int) string {
	const hostBytes = 24
	a := l.address
	a.host = a.host[:min(len(a.host), hostBytes)]
	for len(a.places) > 1 && len(a.String()) > limit {
		a.places = a.places[:len(a.places)-1]
	}
	return a.String()
}

func (l *Listener) accept(socket *os.File) {
	poller, err := socket.SyscallConn()
	for err == nil {
		var fd int
		var refusal error
		err = poller.Read(func(listener uintptr) bool {
			fd, _, refusal = unix.Accept4(int(listener), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
			return !errors.Is(refusal, unix.EAGAIN)
		})
		switch {
		case err != nil:
		case refusal == nil:
			if conn := adopt(fd); l.expect(conn) {
				go l.examine(conn)
			}
		case !errors.Is(refusal, unix.ECONNABORTED) && !errors.Is(refusal, unix.EINTR):
			// Out of descriptors or memory, perhaps for the sake of silent callers.
			l.dropOldest()
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (l *Listener) expect(conn *os.File) bool {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		drop(conn)
		return false
	}
	l.unproven = append(l.unproven, conn)
	crowded := len(l.unproven) > maxUnproven
	l.mu.Unlock()
	if crowded {
		l.dropOldest()
	}
	return true
}

func (l *Listener) dropOldest() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unproven) != 0 {
		drop(l.unproven[0])
		l.unproven = l.unproven[1:]
	}
}

// release reports whether a connection was still waiting, and not dropped.
func (l *Listener) release(conn *os.File) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.unproven, conn)
	if i >= 0 {
		l.unproven = slices.Delete(l.unproven, i, i+1)
	}
	return i >= 0
}

func (l *Listener) examine(conn *os.File) {
	_ = conn.SetDeadline(time.Now().Add(l.options.Timeout)) // it fails once dropped, as all below does
	caller, err := examine(conn, l.options.Secret, l.address.listener)
	if !l.release(conn) || err != nil || conn.SetDeadline(time.Time{}) != nil || welcome(conn) != nil {
		drop(conn)
		return
	}
	l.admit(conn, caller)
}

// Close stops listening. A caller that has just proved itself may still be admitted.
func (l *Listener) Close() {
	for _, socket := range l.sockets {
		drop(socket)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.unproven {
		drop(conn)
	}
	l.closed, l.unproven = true, nil
}

// drop closes a socket with nothing to flush.
func drop(socket *os.File) { _ = socket.Close() }

package gate

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// address is what a listener advertises. The host's name is only for messages.
type address struct {
	host     string
	listener uint64 // random, to tell it from others at the same address and port
	places   []netip.AddrPort
}

const maxPlaces = 16

func (a address) String() string {
	parts := []string{a.host, strconv.FormatUint(a.listener, 16)}
	for _, place := range a.places {
		parts = append(parts, place.String())
	}
	return strings.Join(parts, ",")
}

func parseAddress(text string) (a address, err error) {
	malformed := fmt.Errorf("%.200q is not an address of this version of gompi: run one version on all hosts", text)
	parts := strings.Split(text, ",")
	if len(parts) < 3 || len(parts) > 2+maxPlaces {
		return a, malformed
	}
	if a.listener, err = strconv.ParseUint(parts[1], 16, 64); err != nil {
		return a, malformed
	}
	a.host = plain(parts[0])
	for _, part := range parts[2:] {
		place, err := netip.ParseAddrPort(part)
		if err != nil {
			return a, malformed
		}
		a.places = append(a.places, place)
	}
	return a, nil
}

// HostOf returns the name of the host in a listener's address.
func HostOf(address string) string {
	host, _, _ := strings.Cut(address, ",")
	return plain(host)
}

func hostName() string {
	name, _ := os.Hostname() // messages can do without
	return plain(name)
}

func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r == ',' || r > '~' {
			return '_'
		}
		return r
	}, name)
}

// CheckPortRange checks the form of Options.PortRange.
func CheckPortRange(text string) error {
	_, _, err := parsePortRange(text)
	return err
}

// parsePortRange gives port 0, which is the kernel's choice, for an empty text.
func parsePortRange(text string) (low, high int, err error) {
	if text == "" {
		return 0, 0, nil
	}
	from, to, _ := strings.Cut(text, ":")
	low, _ = strconv.Atoi(from)
	high, _ = strconv.Atoi(to)
	if low < 1 || high < low || high > 65535 {
		err = fmt.Errorf("GOMPI_PORT_RANGE=%q is not valid: it must be LOW:HIGH, from 1 to 65535, such as 50000:50100", text)
	}
	return low, high, err
}

func newSocket(a netip.Addr) (int, error) {
	family := unix.AF_INET6
	if a.Is4() {
		family = unix.AF_INET
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if errors.Is(err, unix.EMFILE) {
		return fd, fmt.Errorf("%w: raise ulimit -n", err)
	}
	return fd, os.NewSyscallError("socket", err)
}

func socketAddress(place netip.AddrPort) unix.Sockaddr {
	if place.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: place.Addr().As4(), Port: int(place.Port())}
	}
	return &unix.SockaddrInet6{Addr: place.Addr().As16(), Port: int(place.Port())}
}

// Place returns the address and port of a socket's own end, or else of its peer's.
func Place(fd int, own bool) netip.AddrPort {
	ask := unix.Getpeername
	if own {
		ask = unix.Getsockname
	}
	switch a, _ := ask(fd); a := a.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(a.Addr), uint16(a.Port))
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(a.Addr).Unmap(), uint16(a.Port))
	}
	return netip.AddrPort{}
}

// adopt hands a connected socket to the runtime's poller.
func adopt(fd int) *os.File {
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // only speed depends on it
	return os.NewFile(uintptr(fd), "socket")
}

// KeepAlive makes reading from an idle connection fail once its host has been silent for about timeout.
func KeepAlive(conn *os.File, timeout time.Duration) {
	const probes = 5
	every := min(max(int(timeout.Seconds())/(probes+1), 1), 3600)
	if raw, err := conn.SyscallConn(); err == nil {
		// Only the time to notice a loss depends on these.
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1)
			for option, value := range map[int]int{unix.TCP_KEEPIDLE: every, unix.TCP_KEEPINTVL: every, unix.TCP_KEEPCNT: probes} {
				_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, option, value)
			}
		})
	}
}

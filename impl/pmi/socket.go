package pmi

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// socket is a bare descriptor. Package net would add to every rank's load time,
// and an os.File would start the runtime's poller.
type socket int

// adoptSocket takes the socket that PMI_FD names.
func adoptSocket(getenv func(string) string) (socket, error) {
	fd, err := environmentNumber(getenv, "PMI_FD")
	if err != nil {
		return -1, err
	}
	if !isSocket(getenv) {
		return -1, fmt.Errorf("PMI_FD is %d, but that descriptor is not a socket to a launcher: "+
			"a wrapper around this program must leave it open; %s", fd, aloneHint)
	}
	unix.CloseOnExec(fd)
	return socket(fd), nil
}

func isSocket(getenv func(string) string) bool {
	fd, err := environmentNumber(getenv, "PMI_FD")
	if err != nil {
		return false
	}
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return err == nil && kind == unix.SOCK_STREAM
}

func (s socket) Read(p []byte) (n int, err error) {
	err = s.retry(unix.POLLIN, func() error {
		n, err = unix.Read(int(s), p)
		return err
	})
	if err == nil && n == 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (s socket) writeAll(p []byte) (err error) {
	for len(p) > 0 && err == nil {
		err = s.retry(unix.POLLOUT, func() error {
			n, err := unix.SendmsgN(int(s), p, nil, nil, unix.MSG_NOSIGNAL)
			p = p[max(n, 0):]
			return err
		})
	}
	return err
}

func (s socket) Close() error { return unix.Close(int(s)) }

// retry rides out the program's signals, and a socket that was left nonblocking.
func (s socket) retry(event int16, operation func() error) error {
	for {
		err := operation()
		if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EALREADY) {
			return err
		}
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(s), Events: event}}, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// dial connects to "host:port".
func dial(address string) (socket, error) {
	colon := strings.LastIndexByte(address, ':')
	port, err := strconv.ParseUint(address[colon+1:], 10, 16)
	if colon < 0 || err != nil {
		return -1, errors.New("it must have the form HOST:PORT")
	}
	ip, err := resolve(strings.Trim(address[:colon], "[]"))
	if err != nil {
		return -1, err
	}
	family, peer := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Port: int(port), Addr: ip.As16()})
	if ip.Is4() {
		family, peer = unix.AF_INET, &unix.SockaddrInet4{Port: int(port), Addr: ip.As4()}
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	s := socket(fd)
	err = s.retry(unix.POLLOUT, func() error { return unix.Connect(fd, peer) })
	if err != nil && !errors.Is(err, unix.EISCONN) {
		_ = s.Close() // the first error is the one to tell
		return -1, err
	}
	return s, nil
}

// resolve needs no DNS for the usual case: a launcher's agent on the rank's own host.
func resolve(host string) (netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip, nil
	}
	if own, _ := os.Hostname(); host == own || host == "localhost" {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	}
	table, _ := os.ReadFile("/etc/hosts") // unreadable is the same as empty
	for line := range strings.Lines(string(table)) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && slices.Contains(words[1:], host) {
			return netip.ParseAddr(words[0])
		}
	}
	return netip.Addr{}, fmt.Errorf("%q is neither an address, nor this host, nor in /etc/hosts", host)
}

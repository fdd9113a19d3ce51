package ib

import (
	"encoding/hex"
	"errors"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// subscribe has the kernel announce a group by IGMP or MLD, on the interface with
// the given address. Attaching a pair does not, and a switch that snoops forwards
// only what was announced. The socket is bound to no port, so it receives nothing.
func (e *endpoint) subscribe(group, own netip.Addr) error {
	family := unix.AF_INET6
	if group.Is4() {
		family = unix.AF_INET
	}
	fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	e.atClose(func() error { return unix.Close(fd) })
	if group.Is4() {
		return unix.SetsockoptIPMreq(fd, unix.IPPROTO_IP, unix.IP_ADD_MEMBERSHIP, &unix.IPMreq{Multiaddr: group.As4(), Interface: own.As4()})
	}
	table, err := os.ReadFile("/proc/net/if_inet6")
	if err != nil {
		return err
	}
	index, err := interfaceOf(own, string(table))
	if err != nil {
		return err
	}
	return unix.SetsockoptIPv6Mreq(fd, unix.IPPROTO_IPV6, unix.IPV6_JOIN_GROUP, &unix.IPv6Mreq{Multiaddr: group.As16(), Interface: index})
}

// interfaceOf reads lines that start with an address and its interface's index, both in hexadecimal.
func interfaceOf(own netip.Addr, table string) (uint32, error) {
	for _, line := range strings.Split(table, "\n") {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == hex.EncodeToString(own.AsSlice()) {
			index, err := strconv.ParseUint(fields[1], 16, 32)
			return uint32(index), err
		}
	}
	return 0, errors.New("no network interface has that address")
}

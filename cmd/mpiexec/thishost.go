package main

import (
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"gompi/impl/gate"
)

// thisHost knows the names of the host that mpiexec runs on. It goes by the host's
// name, its addresses and /etc/hosts, and asks no name server.
type thisHost struct {
	name      string
	addresses []netip.Addr
	table     map[string]netip.Addr // nil until all has been read
}

func (t *thisHost) is(name string) bool {
	lower := strings.TrimSuffix(strings.ToLower(name), ".")
	if lower == "localhost" {
		return true
	}
	if t.table == nil {
		own, _ := os.Hostname() // "" if the host has no name
		t.name, t.addresses, t.table = strings.ToLower(own), ownAddresses(), gate.HostTable()
	}
	address, err := netip.ParseAddr(name)
	if err != nil {
		if lower == t.name || strings.HasPrefix(t.name, lower+".") || !strings.Contains(t.name, ".") && strings.HasPrefix(lower, t.name+".") {
			return true
		}
		address = t.table[lower]
	}
	return address.IsLoopback() || slices.Contains(t.addresses, address.WithZone(""))
}

// ownAddresses asks the kernel for the interfaces' addresses, as package net
// would at a cost to every start.
func ownAddresses() (addresses []netip.Addr) {
	table, _ := syscall.NetlinkRIB(unix.RTM_GETADDR, unix.AF_UNSPEC)
	messages, _ := syscall.ParseNetlinkMessage(table) // none, if either call failed
	for _, message := range messages {
		attributes, _ := syscall.ParseNetlinkRouteAttr(&message)
		for _, attribute := range attributes {
			own, ok := netip.AddrFromSlice(attribute.Value)
			kind := attribute.Attr.Type
			// For IPv4, IFA_ADDRESS is the far end of a point-to-point link.
			if ok && (kind == unix.IFA_LOCAL || kind == unix.IFA_ADDRESS && own.Is6()) {
				addresses = append(addresses, own)
			}
		}
	}
	return addresses
}

package gate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// local is an address of this host, with the length of its subnet.
type local struct {
	netip.Prefix
	device string
}

// localAddresses lists the addresses of the interfaces that are up. It leaves
// out IPv6's link-local ones, which mean nothing without a zone.
func localAddresses() ([]local, error) {
	devices := map[uint32]string{}
	err := eachNetlink(syscall.RTM_GETLINK, syscall.RTM_NEWLINK, func(head []byte, attributes map[uint16][]byte) {
		if binary.NativeEndian.Uint32(head[8:])&unix.IFF_UP != 0 {
			devices[binary.NativeEndian.Uint32(head[4:])] = string(bytes.TrimRight(attributes[unix.IFLA_IFNAME], "\x00"))
		}
	})
	if err != nil {
		return nil, err
	}
	var found []local
	err = eachNetlink(syscall.RTM_GETADDR, syscall.RTM_NEWADDR, func(head []byte, attributes map[uint16][]byte) {
		raw := attributes[unix.IFA_LOCAL] // on a point-to-point link the other attribute is the far end
		if raw == nil {
			raw = attributes[unix.IFA_ADDRESS]
		}
		address, valid := netip.AddrFromSlice(raw)
		device, up := devices[binary.NativeEndian.Uint32(head[4:])]
		linkLocal := address.Is6() && address.IsLinkLocalUnicast()
		if valid && up && !linkLocal && head[2]&unix.IFA_F_DADFAILED == 0 {
			found = append(found, local{netip.PrefixFrom(address, int(head[1])), device})
		}
	})
	return found, err
}

func eachNetlink(question int, answer uint16, visit func(head []byte, attributes map[uint16][]byte)) error {
	dump, err := syscall.NetlinkRIB(question, syscall.AF_UNSPEC)
	if err != nil {
		return fmt.Errorf("cannot list the network interfaces: %w", os.NewSyscallError("netlink", err))
	}
	messages, err := syscall.ParseNetlinkMessage(dump)
	for _, message := range messages {
		if message.Header.Type != answer {
			continue
		}
		list, err := syscall.ParseNetlinkRouteAttr(&message)
		if err != nil {
			return err
		}
		attributes := map[uint16][]byte{}
		for _, attribute := range list {
			attributes[attribute.Attr.Type] = attribute.Value
		}
		visit(message.Data, attributes)
	}
	return err
}

// CheckInterfaces checks the form of Options.Interfaces.
func CheckInterfaces(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		_, err := netip.ParsePrefix(item)
		if list != "" && (item == "" || strings.Contains(item, "/") && err != nil) {
			return fmt.Errorf("%q is not a list of interfaces: give names or subnets, such as eth1 or 10.1.0.0/16, with commas between", list)
		}
	}
	return nil
}

func (l local) isNamedBy(item string) bool {
	subnet, err := netip.ParsePrefix(item)
	return item == l.device || item == l.Addr().String() || err == nil && subnet.Contains(l.Addr())
}

// named returns the addresses that a list of interfaces names, in its order.
func named(all []local, list string) (chosen []local, err error) {
	if err = CheckInterfaces(list); err != nil {
		return nil, err
	}
	for item := range strings.SplitSeq(list, ",") {
		for _, l := range all {
			if l.isNamedBy(strings.TrimSpace(item)) && !slices.Contains(chosen, l) {
				chosen = append(chosen, l)
			}
		}
	}
	if chosen == nil {
		var offered []string
		for _, l := range all {
			offered = append(offered, l.device+" ("+l.String()+")")
		}
		err = fmt.Errorf("host %s has no interface %q that is up and has an address; -iface and GOMPI_IFACE can name: %s",
			hostName(), list, cmp.Or(strings.Join(offered, ", "), "none"))
	}
	return chosen, err
}

// outward returns the addresses that other hosts may reach, the fastest first.
func outward(all []local) []local {
	chosen := shortlist(slices.DeleteFunc(slices.Clone(all), func(l local) bool { return l.Addr().IsLoopback() }))
	speeds := map[string]int{}
	for _, l := range chosen {
		text, _ := os.ReadFile("/sys/class/net/" + l.device + "/speed") // many kinds of interface do not say
		speed, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		speeds[l.device] = max(speed, 0)
	}
	slices.SortStableFunc(chosen, func(a, b local) int { return cmp.Compare(speeds[b.device], speeds[a.device]) })
	return chosen
}

// shortlist keeps as many addresses as can be advertised: one of each interface
// before a second of any, and else in the kernel's order, which has the oldest
// interfaces first. Speed is no guide here, since containers' bridges claim 10 Gbit/s.
func shortlist(all []local) []local {
	if len(all) <= maxPlaces {
		return all
	}
	round, seen := map[local]int{}, map[string]int{}
	for _, l := range all {
		round[l] = seen[l.device]
		seen[l.device]++
	}
	slices.SortStableFunc(all, func(a, b local) int { return cmp.Compare(round[a], round[b]) })
	return all[:maxPlaces]
}

// byPromise orders another host's addresses: first those on a subnet of ours,
// and last those that we have too, as each host with a docker0 does.
func byPromise(theirs []netip.AddrPort, ours []local) []netip.AddrPort {
	doubt := func(a netip.AddrPort) int {
		switch {
		case slices.ContainsFunc(ours, func(l local) bool { return l.Addr() == a.Addr() }):
			return 2
		case slices.ContainsFunc(ours, func(l local) bool { return l.Contains(a.Addr()) }):
			return 0
		}
		return 1
	}
	ordered := slices.Clone(theirs)
	slices.SortStableFunc(ordered, func(a, b netip.AddrPort) int { return cmp.Compare(doubt(a), doubt(b)) })
	return ordered
}

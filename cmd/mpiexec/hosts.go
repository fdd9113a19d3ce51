package main

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// host is one entry of a host list.
type host struct {
	name  string
	slots int
}

func (r *request) readHostList(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		if err := r.addHost([]string{strings.TrimSpace(entry)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) readHostFile(path string) error {
	before := r.slots
	err := eachLine(path, func(words []string) error {
		// In a host file a comment need not follow a space.
		entry, _, _ := strings.Cut(strings.Join(words, " "), "#")
		return r.addHost(strings.Fields(strings.NewReplacer(" = ", "=", " =", "=", "= ", "=").Replace(entry)))
	})
	if err == nil && r.slots == before {
		return errors.New("the file names no host")
	}
	return err
}

func (r *request) addHost(words []string) error {
	h, err := parseHost(words)
	if err != nil {
		return err
	}
	if !isThisHost(h.name) {
		return fmt.Errorf("%q is not this host, and this mpiexec starts ranks only on the host that it runs on", h.name)
	}
	r.slots += h.slots
	r.current().slots += h.slots
	return nil
}

// parseHost reads Hydra's "NAME:SLOTS" and Open MPI's "NAME slots=N".
func parseHost(words []string) (h host, err error) {
	if len(words) == 0 || words[0] == "" {
		return h, errors.New("a host's name is missing")
	}
	h = host{name: words[0], slots: 1}
	if _, notAddress := netip.ParseAddr(h.name); notAddress != nil {
		if colon := strings.LastIndexByte(h.name, ':'); colon > strings.LastIndexByte(h.name, ']') {
			if h.slots, err = parseCount(h.name[colon+1:]); err != nil {
				return h, fmt.Errorf("the slot count in %q: %w", h.name, err)
			}
			h.name = h.name[:colon]
		}
	}
	h.name = strings.Trim(h.name[strings.IndexByte(h.name, '@')+1:], "[]")
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); strings.ToLower(key) {
		case "slots", "cpu", "count":
			h.slots, err = parseCount(value)
		case "max_slots", "max-slots":
			_, err = parseCount(value)
		case "user", "ifhn": // these matter only between hosts
		default:
			err = errors.New("a line must be NAME, NAME:SLOTS or NAME slots=N")
		}
		if err != nil {
			return h, fmt.Errorf("%q: %w", word, err)
		}
	}
	return h, nil
}

// isThisHost goes by the host's name, its addresses and /etc/hosts. It asks no name server.
func isThisHost(name string) bool {
	if address, err := netip.ParseAddr(name); err == nil {
		return isOwnAddress(address)
	}
	name = strings.TrimSuffix(strings.ToLower(name), ".")
	own, _ := os.Hostname() // "" if the host has no name
	own = strings.ToLower(own)
	if name == "localhost" || name == own || strings.HasPrefix(own, name+".") ||
		!strings.Contains(own, ".") && strings.HasPrefix(name, own+".") {
		return true
	}
	table, _ := os.ReadFile("/etc/hosts") // unreadable is the same as empty
	for line := range strings.Lines(strings.ToLower(string(table))) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) > 1 && slices.Contains(words[1:], name) {
			address, err := netip.ParseAddr(words[0])
			return err == nil && isOwnAddress(address)
		}
	}
	return false
}

// isOwnAddress asks the kernel for the interfaces' addresses, as package net
// would at a cost to every start.
func isOwnAddress(address netip.Addr) bool {
	if address.IsLoopback() {
		return true
	}
	table, _ := syscall.NetlinkRIB(unix.RTM_GETADDR, unix.AF_UNSPEC)
	messages, _ := syscall.ParseNetlinkMessage(table) // none, if either call failed
	for _, message := range messages {
		attributes, _ := syscall.ParseNetlinkRouteAttr(&message)
		for _, attribute := range attributes {
			own, ok := netip.AddrFromSlice(attribute.Value)
			kind := attribute.Attr.Type
			// For IPv4, IFA_ADDRESS is the far end of a point-to-point link.
			if ok && own == address.WithZone("") && (kind == unix.IFA_LOCAL || kind == unix.IFA_ADDRESS && own.Is6()) {
				return true
			}
		}
	}
	return false
}

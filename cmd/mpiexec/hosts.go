package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"gompi/launch"
)

// host is one entry of a host list.
type host struct {
	name, user string
	slots      int
	limit      int // the most ranks that it takes; 0 is any number
}

// addHosts gives hosts to the job, or to the current program. Any list after a ":" is that program's.
func (r *request) addHosts(read func(string) ([]host, error), text string, perProgram bool) error {
	hosts, err := read(text)
	if perProgram || len(r.sections) > 1 {
		r.current().hosts = append(r.current().hosts, hosts...)
	} else {
		r.hosts = append(r.hosts, hosts...)
	}
	return err
}

func readHostList(list string) (hosts []host, err error) {
	for entry := range strings.SplitSeq(list, ",") {
		h, err := parseHost([]string{strings.TrimSpace(entry)})
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, h)
	}
	return hosts, nil
}

func readHostFile(path string) (hosts []host, err error) {
	tighten := strings.NewReplacer(" = ", "=", " =", "=", "= ", "=")
	split := func(line string) ([]string, error) {
		line, _, _ = strings.Cut(line, "#") // in a host file a comment need not follow a space
		return splitWords(line)
	}
	err = eachLine(path, split, func(words []string) error {
		h, err := parseHost(strings.Fields(tighten.Replace(strings.Join(words, " "))))
		hosts = append(hosts, h)
		return err
	})
	if err == nil && len(hosts) == 0 {
		err = errors.New("the file names no host")
	}
	return hosts, err
}

// parseHost reads Hydra's "NAME:SLOTS user=USER" and Open MPI's "USER@NAME slots=N max_slots=N".
func parseHost(words []string) (h host, err error) {
	if len(words) == 0 {
		return h, errors.New("a host's name is missing")
	}
	at := strings.LastIndexByte(words[0], '@')
	h = host{name: words[0][at+1:], user: words[0][:max(at, 0)]}
	if _, notAddress := netip.ParseAddr(h.name); notAddress != nil {
		if colon := strings.LastIndexByte(h.name, ':'); colon > strings.LastIndexByte(h.name, ']') {
			if h.slots, err = parseCount(h.name[colon+1:]); err != nil {
				return h, fmt.Errorf("the slot count in %q: %w", h.name, err)
			}
			h.name = h.name[:colon]
		}
	}
	if address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(h.name, "["), "]")); err == nil {
		h.name = address.String()
	} else if strings.ContainsAny(h.name, ":%") {
		return h, fmt.Errorf("%.80q is not a host's name or address", h.name)
	}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); strings.ToLower(key) {
		case "slots", "cpu", "count":
			if h.slots > 0 {
				return h, fmt.Errorf("%q: the line gives the slots twice", word)
			}
			h.slots, err = parseCount(value)
		case "max_slots", "max-slots":
			h.limit, err = parseCount(value)
		case "user", "username":
			h.user = value
		case "ifhn": // every address of a host is tried anyway
		default:
			err = errors.New("a line must be NAME, NAME:SLOTS or NAME slots=N")
		}
		if err != nil {
			return h, fmt.Errorf("%q: %w", word, err)
		}
	}
	if h.slots = cmp.Or(h.slots, h.limit, 1); h.limit > 0 && h.slots > h.limit {
		return h, fmt.Errorf("%d slots are more than max_slots=%d", h.slots, h.limit)
	}
	return h, launch.Host{Name: h.name, User: h.user}.Check()
}

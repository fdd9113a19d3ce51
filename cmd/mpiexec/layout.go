package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gompi/impl/cores"
	"gompi/launch"
)

// layout puts ranks on hosts.
type layout struct {
	hosts  []launch.Host
	byName map[string]int // "" is this host
	limits map[int]int    // from max_slots
	self   thisHost
}

// share is a number of slots on one of the layout's hosts.
type share struct{ host, slots int }

// dealer hands out the slots of a host list, and starts over when they run out.
type dealer struct {
	shares []share
	byNode bool // one rank to each host in turn, rather than one host after another
	slots  int
	at     int
	used   []int
}

// number gives all names of one host the same number.
func (l *layout) number(h host) int {
	key := strings.TrimSuffix(strings.ToLower(h.name), ".")
	n, known := l.byName[key]
	if !known {
		local := l.self.is(h.name)
		if n, known = l.byName[""]; !known || !local {
			n, l.hosts = len(l.hosts), append(l.hosts, launch.Host{Name: h.name, Local: local})
		}
		if l.byName[key] = n; local {
			l.byName[""] = n
		}
	}
	l.hosts[n].User = cmp.Or(l.hosts[n].User, h.user)
	return n
}

// newDealer keeps the order of a list that names a host more than once, unless ranks are counted by host.
func (l *layout) newDealer(list []host, perHost int, byNode bool) *dealer {
	d := &dealer{byNode: byNode}
	places, limits := map[int]int{}, map[int]int{}
	for _, h := range list {
		n := l.number(h)
		if limits[n] += cmp.Or(h.limit, launch.MaxRanks); h.limit > 0 || l.limits[n] > 0 {
			l.limits[n] = limits[n]
		}
		if i, seen := places[n]; seen && (byNode || perHost > 0) {
			d.shares[i].slots = cmp.Or(perHost, d.shares[i].slots+h.slots)
		} else {
			places[n], d.shares = len(d.shares), append(d.shares, share{n, cmp.Or(perHost, h.slots)})
		}
	}
	for _, s := range d.shares {
		d.slots += s.slots
	}
	d.used = make([]int, len(d.shares))
	return d
}

// skip passes over the slots that so many ranks have taken.
func (d *dealer) skip(ranks int) {
	for left := ranks % d.slots; left > 0; {
		i := d.at
		free := d.used[i] < d.shares[i].slots
		if !free || d.byNode {
			d.at = (i + 1) % len(d.shares)
		}
		if free {
			d.used[i]++
			left--
		}
	}
}

// place gives a rank the next slot on a host that is not at its limit.
func (l *layout) place(rank int, d *dealer) error {
	for range 2 {
		for range d.shares {
			i := d.at
			h, limit := &l.hosts[d.shares[i].host], l.limits[d.shares[i].host]
			free := d.used[i] < d.shares[i].slots && (limit == 0 || len(h.Ranks) < limit)
			if !free || d.byNode {
				d.at = (i + 1) % len(d.shares)
			}
			if free {
				d.used[i]++
				h.Ranks = append(h.Ranks, rank)
				return nil
			}
		}
		clear(d.used)
		d.at = 0
	}
	return fmt.Errorf("there is no room for rank %d: every host has its max_slots", rank)
}

// sharedHosts returns the hosts of the programs that name none of their own, if there are any.
func (r *request) sharedHosts(environ []string) ([]host, error) {
	if len(r.hosts) > 0 {
		return r.hosts, nil
	}
	var named []host
	for _, s := range r.sections {
		named = append(named, s.hosts...)
	}
	path := launch.Getenv(environ, "HYDRA_HOST_FILE")
	switch {
	case !slices.ContainsFunc(r.sections, func(s *section) bool { return len(s.hosts) == 0 }):
	case path != "":
		hosts, err := readHostFile(path)
		if err != nil {
			return nil, fmt.Errorf("HYDRA_HOST_FILE is %q: %w", path, err)
		}
		return hosts, nil
	case slurmNodes(environ) != "":
		return slurmHosts(environ)
	case r.spawned:
		return nil, nil
	}
	return named, nil
}

// layOut settles each program's size and each rank's host, and returns the number of slots that hosts were listed with.
func (r *request) layOut(environ []string) (slots int, err error) {
	list, err := r.sharedHosts(environ)
	if err != nil {
		return 0, err
	}
	r.pool = list
	perHost := r.perHost
	if r.perObject > 0 { // other hosts are taken to be like this one
		perHost = r.perObject * len(cores.Host().Group(cores.Allowed(), r.Placement.MapBy))
	}
	for _, h := range list {
		slots += h.slots
	}
	if len(list) == 0 {
		list = []host{{name: "localhost", slots: 1}}
	}
	l := layout{byName: map[string]int{}, limits: map[int]int{}}
	shared, size := l.newDealer(list, perHost, r.byNode), 0
	shared.skip(r.slotsTaken)
	for _, s := range r.sections {
		d := shared
		if len(s.hosts) > 0 {
			d = l.newDealer(s.hosts, perHost, r.byNode)
		}
		if !r.spawned {
			if len(r.sections) == 1 || len(s.hosts) > 0 {
				s.Ranks = cmp.Or(s.Ranks, d.slots)
			}
			s.Ranks = max(s.Ranks, 1)
		}
		if size+s.Ranks > launch.MaxRanks {
			return 0, errors.New("the job has more ranks than Linux can have processes")
		}
		for range s.Ranks {
			if err := l.place(size, d); err != nil {
				return 0, err
			}
			size++
		}
	}
	used := slices.DeleteFunc(l.hosts, func(h launch.Host) bool { return len(h.Ranks) == 0 })
	if len(used) > 1 || !used[0].Local {
		r.Hosts = used
	}
	return slots, nil
}

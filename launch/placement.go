package launch

import (
	"fmt"
	"slices"

	"gompi/impl/cores"
)

// Binding is a way to choose each rank's CPUs.
type Binding uint8

// The ways to bind.
const (
	// BindShares gives each rank an equal, disjoint share of the allowed cores,
	// and binds none if the ranks or their threads would not fit.
	BindShares Binding = iota
	BindNone
	// BindObjects gives each rank Width objects of Level, and starts over when they run out.
	BindObjects
	// BindLists gives the ranks the Lists in turn.
	BindLists
)

// Placement says where on the host the ranks run. The zero value is the default.
type Placement struct {
	Binding Binding
	Level   cores.Level
	Width   int
	Lists   [][]int
	// MapBy has the ranks dealt round the objects of a level, MapBlock at a time.
	MapBy    cores.Level
	MapBlock int
	// Report has each rank's CPUs printed.
	Report bool
}

// bind returns each rank's CPUs, or nil to leave all ranks unbound.
func (p Placement) bind(host cores.Topology, allowed []int, ranks, threads int) ([][]int, error) {
	bindings := make([][]int, ranks)
	switch p.Binding {
	case BindNone:
		return nil, nil
	case BindLists:
		for _, cpu := range slices.Concat(p.Lists...) {
			if !slices.Contains(allowed, cpu) {
				return nil, fmt.Errorf("cannot bind to CPU %d: the allowed CPUs are %v", cpu, allowed)
			}
		}
		for rank := range bindings {
			bindings[rank] = p.Lists[rank%len(p.Lists)]
		}
		return bindings, nil
	}
	domains := host.Group(allowed, p.MapBy)
	members := make([][]int, len(domains))
	for rank := range ranks {
		i := rank / max(p.MapBlock, 1) % len(domains)
		members[i] = append(members[i], rank)
	}
	var objects [][]int
	if p.Binding == BindObjects {
		if objects = host.Group(allowed, p.Level); p.Width > len(objects) {
			return nil, fmt.Errorf("cannot bind a rank to %d of the objects asked for: the allowed CPUs have only %d",
				p.Width, len(objects))
		}
	}
	for i, domain := range domains {
		var places [][]int
		if p.Binding == BindObjects {
			places = runsOf(objects, domain, max(p.Width, 1))
		} else if places = shares(host, domain, len(members[0]), threads); places == nil {
			return shares(host, allowed, ranks, threads), nil
		}
		for k, rank := range members[i] {
			bindings[rank] = places[k%len(places)]
		}
	}
	return bindings, nil
}

// shares splits cpus into count equal parts of at least threads CPUs: of whole
// cores if there are enough, or else of hardware threads, with siblings kept
// together. It returns nil if they do not fit.
func shares(host cores.Topology, cpus []int, count, threads int) [][]int {
	if count*threads > len(cpus) {
		return nil
	}
	if count == 1 {
		return [][]int{cpus}
	}
	wholeCores := host.Group(cpus, cores.Core)
	if each := len(wholeCores) / count; each > 0 {
		parts := runsOf(wholeCores, cpus, each)[:count]
		if !slices.ContainsFunc(parts, func(part []int) bool { return len(part) < threads }) {
			return parts
		}
	}
	return slices.Collect(slices.Chunk(slices.Concat(wholeCores...), len(cpus)/count))[:count]
}

// runsOf joins the objects that overlap a domain, width at a time. If the domain
// has fewer than that, they make one run.
func runsOf(objects [][]int, domain []int, width int) (runs [][]int) {
	inside := slices.DeleteFunc(slices.Clone(objects), func(object []int) bool {
		return !slices.ContainsFunc(object, func(cpu int) bool { return slices.Contains(domain, cpu) })
	})
	for run := range slices.Chunk(inside, width) {
		if len(run) == width || runs == nil {
			runs = append(runs, slices.Concat(run...))
		}
	}
	return runs
}

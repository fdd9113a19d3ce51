package coll

import (
	"slices"

	"gompi/impl/group"
	"gompi/impl/pmi"
)

// placement says which ranks of a group share a host. Hosts are numbered in the
// order of their lowest ranks, so rank 0 is the first rank of host 0.
//
// Traffic between hosts runs in rails. There are as many as the fullest host has
// ranks, and each has one carrier on every host. A host deals the rails out to its
// ranks in order, so every rank carries at least one.
type placement struct {
	order  []int32 // the ranks, host by host, rising within each
	starts []int32 // where each host begins in order, and then its length
	host   []int32 // by rank
	rails  int
	fewest int // ranks on the emptiest host
	// runs is the placement in which each run of consecutive ranks on one host
	// counts as a host. Going through it host by host keeps rank order.
	runs *placement
}

// place returns nil if the group is on one host.
func place(g *group.Group, hosts pmi.Hosts) *placement {
	numbers := map[int]int32{}
	host, run := make([]int32, g.Size()), make([]int32, g.Size())
	for rank := range host {
		id := hosts.Of(int(g.Proc(rank)))
		if _, seen := numbers[id]; !seen {
			numbers[id] = int32(len(numbers))
		}
		if host[rank] = numbers[id]; rank > 0 {
			if run[rank] = run[rank-1]; host[rank] != host[rank-1] {
				run[rank]++
			}
		}
	}
	if len(numbers) <= 1 {
		return nil
	}
	p := arrange(host)
	if p.runs = p; !slices.Equal(host, run) {
		p.runs = arrange(run)
	}
	return p
}

func arrange(host []int32) *placement {
	counts := make([]int32, slices.Max(host)+1)
	for _, h := range host {
		counts[h]++
	}
	p := &placement{host: host, rails: int(slices.Max(counts)), fewest: int(slices.Min(counts))}
	p.order, p.starts = make([]int32, len(host)), make([]int32, len(counts)+1)
	for h, n := range counts {
		p.starts[h+1] = p.starts[h] + n
	}
	next := counts
	copy(next, p.starts)
	for rank, h := range host {
		p.order[next[h]] = int32(rank)
		next[h]++
	}
	return p
}

func (p *placement) hosts() int { return len(p.starts) - 1 }

func (p *placement) ranksOn(host int) []int32 { return p.order[p.starts[host]:p.starts[host+1]] }

// find returns a rank's host, and its index among the ranks there.
func (p *placement) find(rank int) (host, index int) {
	host = int(p.host[rank])
	index, _ = slices.BinarySearch(p.ranksOn(host), int32(rank))
	return host, index
}

// position returns where a rank is in order.
func (p *placement) position(rank int) int {
	host, index := p.find(rank)
	return int(p.starts[host]) + index
}

// carrier returns the index on a host of the rank that carries a rail.
func (p *placement) carrier(host, rail int) int { return rail * len(p.ranksOn(host)) / p.rails }

// railOf returns the first rail that a rank carries.
func (p *placement) railOf(rank int) int {
	host, index := p.find(rank)
	return deal{rails: p.rails, carriers: len(p.ranksOn(host))}.firstRail(index)
}

// population counts the ranks on n hosts from first on, in a circle.
func (p *placement) population(first, n int) int {
	if over := first + n - p.hosts(); over > 0 {
		return len(p.order) - int(p.starts[first]-p.starts[over])
	}
	return int(p.starts[first+n] - p.starts[first])
}

// nth returns the rank that comes i places after the start of a host, in a circle.
func (p *placement) nth(host, i int) int {
	return int(p.order[wrap(int(p.starts[host])+i, len(p.order))])
}

// deal cuts count elements evenly into rails, and those among a host's ranks.
type deal struct{ count, rails, carriers int }

func (d deal) firstRail(carrier int) int { return (carrier*d.rails + d.carriers - 1) / d.carriers }

// between returns the elements of the rails from first up to end.
func (d deal) between(first, end int) (start, count int) {
	start = first * d.count / d.rails
	return start, end*d.count/d.rails - start
}

func (d deal) of(carrier int) (start, count int) {
	return d.between(d.firstRail(carrier), d.firstRail(carrier+1))
}

// Placements remembers a process's latest placements, so that the many
// communicators of one group share one. The zero value is ready.
type Placements struct {
	recent [8]struct {
		group     *group.Group
		placement *placement
	}
	next int
}

func (c *Placements) of(g *group.Group, hosts pmi.Hosts) *placement {
	for _, known := range c.recent {
		if known.group != nil && evidentlySame(known.group, g) {
			return known.placement
		}
	}
	entry := &c.recent[c.next]
	entry.group, entry.placement = g, place(g, hosts)
	c.next = (c.next + 1) % len(c.recent)
	return entry.placement
}

func evidentlySame(a, b *group.Group) bool {
	firstA, strideA, evenA := a.Strided()
	firstB, strideB, evenB := b.Strided()
	return a == b || evenA && evenB && firstA == firstB && strideA == strideB && a.Size() == b.Size()
}

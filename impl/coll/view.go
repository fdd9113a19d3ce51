package coll

// view is the ranks that an algorithm takes for its group. It starts as the
// whole team. Narrowed to one host or one rail, it lets any algorithm serve as
// a phase of another.
type view struct {
	rank, size int
	remoteSize int        // zero on an intracommunicator, and when narrowed
	placement  *placement // of a whole team that spans hosts

	narrowed bool
	mates    []int32    // the ranks of a host or of all hosts, or else
	across   *placement // whose hosts are the ranks,
	rail     int        // each standing for its carrier of this rail
}

// onHost narrows a whole view to the ranks of this host.
func (v *view) onHost(p *placement) view {
	host, index := p.find(v.rank)
	mates := p.ranksOn(host)
	return view{rank: index, size: len(mates), narrowed: true, mates: mates}
}

// onRail narrows a whole view to the carriers of a rail, of which this rank must be one.
func (v *view) onRail(p *placement, rail int) view {
	return view{rank: int(p.host[v.rank]), size: p.hosts(), narrowed: true, across: p, rail: rail}
}

// inOrder renumbers a whole view host by host, so that near ranks share a host.
func (v *view) inOrder(p *placement) view {
	return view{rank: p.position(v.rank), size: v.size, narrowed: true, mates: p.order}
}

// widen returns what the whole team calls a peer.
func (v *view) widen(peer int) int {
	switch {
	case !v.narrowed:
		return peer
	case v.across != nil:
		return int(v.across.ranksOn(peer)[v.across.carrier(peer, v.rail)])
	}
	return int(v.mates[peer])
}

// networked reports whether the view spans hosts.
func (v *view) networked() bool { return v.placement != nil || v.across != nil }

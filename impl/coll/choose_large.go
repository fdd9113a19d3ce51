package coll

// The choices here follow the costs that bench/rounds works out from the
// schedules of 1,024 ranks, and its test holds them to those.

// smallJob is the most ranks whose choices come from timing them.
const smallJob = 16

// large reports whether the choices here apply. The costs assume a core for each rank.
func (x *exec) large() bool { return x.size > smallJob && !x.crowded() }

// roundBytes is about how many bytes could move in the time that a round takes.
func (x *exec) roundBytes() int {
	if x.networked() {
		return 24 << 10
	}
	return 5 << 10
}

// largeTree is flat where a round costs as much as several of these messages.
func (x *exec) largeTree(bytes int) algorithm {
	if x.networked() && bytes <= shortBlock {
		return useFlat
	}
	return useBinomial
}

func (x *exec) chooseLargeBcast(bytes int) algorithm {
	if bytes > 3*x.roundBytes()/2 {
		return useScatterDoubling
	}
	return x.largeTree(bytes)
}

// rootedByHost is joinsByHost for a gather or scatter, whose leaders talk to every rank of their host.
func (x *exec) rootedByHost(setting string, blockBytes int) *placement {
	if x.placement != nil && x.placement.rails > manyRanks {
		return nil
	}
	return x.joinsByHost(setting, blockBytes)
}

func (x *exec) chooseLargeRooted(blockBytes int) algorithm {
	if x.size > manyRanks && (blockBytes <= shortBlock/4 || blockBytes <= shortBlock/2 && x.networked()) {
		return x.largeTree(blockBytes)
	}
	return useLinear
}

func (x *exec) chooseLargeAllgather(totalBytes int, equal bool) algorithm {
	switch block := totalBytes / x.size; {
	case equal && block <= 8*x.roundBytes():
		return useDoubling
	case block <= x.roundBytes() && totalBytes <= maxStaged:
		return useBruck
	}
	return useRing // it costs little more by now, and talks only to neighbours
}

func (x *exec) chooseLargeAlltoall(blockBytes int) algorithm {
	if blockBytes <= tinyBlock/2 || blockBytes <= tinyBlock && x.networked() {
		return useBruck
	}
	return usePairwise
}

func (x *exec) chooseLargeReduce(bytes int) algorithm {
	if bytes > x.roundBytes()/2 {
		return useHalving
	}
	return x.largeTree(bytes)
}

func (x *exec) chooseLargeAllreduce(bytes int) algorithm {
	switch {
	case bytes <= x.roundBytes()/2:
		return useDoubling
	case x.size&(x.size-1) != 0 && bytes >= x.size*x.roundBytes()*2/3 && x.mayRotate():
		return useRing
	}
	return useHalving
}

// halvesByHost reports whether a reduction is too long for one rail and too short
// for all. Halving over all ranks, host by host, is then better than either.
func (x *exec) halvesByHost(p *placement, bytes int) bool {
	return x.large() && bytes > shortVector/2 && !x.worthRails(p, bytes) && !x.jobCrowded()
}

// halvesShares reports whether a reduce-scatter is best done by halving.
func (x *exec) halvesShares(totalBytes int) bool {
	switch forced := algorithm(x.settings.ReduceScatter); {
	case x.inter():
		return false
	case forced != useAuto:
		return forced == useHalving
	}
	perRank := x.roundBytes() / 2
	if x.size&(x.size-1) == 0 {
		perRank *= 4 // no pairs have to move all their data first
	}
	return x.large() && (x.settings.Reproducible || totalBytes <= x.size*perRank)
}

func (x *exec) chooseLargeScan(bytes, count int) algorithm {
	limit := x.roundBytes() / 2
	if x.placement != nil {
		limit /= max(1, x.placement.rails/4) // in doubling, all ranks of a host use its link at once
	}
	if bytes > limit && count > manyRanks { // a few long elements cannot be halved often
		return useHalving
	}
	return useDoubling
}

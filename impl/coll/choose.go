package coll

// algorithm is a value of one of the settings in param.Collectives.
type algorithm string

const (
	useAuto             algorithm = "auto"
	useBinomial         algorithm = "binomial"
	useBruck            algorithm = "bruck"
	useChain            algorithm = "chain"
	useDissemination    algorithm = "dissemination"
	useDoubling         algorithm = "doubling"
	useFlat             algorithm = "flat"
	useHalving          algorithm = "halving"
	useLinear           algorithm = "linear"
	usePairwise         algorithm = "pairwise"
	useReduceScatterv   algorithm = "reduce_scatterv"
	useRing             algorithm = "ring"
	useScatterAllgather algorithm = "scatter_allgather"
	useScatterDoubling  algorithm = "scatter_doubling"
)

// Every rank must reach the same choice, so these functions look only at what
// ranks share: settings, the group's size and placement, crowding, and packed bytes.
const (
	fewRanks  = 4  // so few that direct messages beat any tree
	manyRanks = 32 // so many that one rank should not talk to all

	tinyBlock     = 256       // per rank: worth forwarding log(size) times
	shortBlock    = 2 << 10   // per rank: worth forwarding up a tree
	shortVector   = 16 << 10  // in all: latency outweighs bandwidth
	crowdedVector = 128 << 10 // in all: context switches outweigh bandwidth
	longVector    = 512 << 10 // in all: worth a step for each rank

	// maxStaged is the most that an algorithm may keep in scratch uncut, even
	// when it is forced.
	maxStaged = 16 << 20
)

func (a algorithm) shape() shape {
	if a == useFlat {
		return flat
	}
	return binomial
}

// bestTree chooses between the two tree shapes.
func (x *exec) bestTree() algorithm {
	if x.size <= fewRanks || x.crowded() {
		return useFlat
	}
	return useBinomial
}

// short reports whether saving steps matters more than saving copies.
func (x *exec) short(bytes int) bool {
	return bytes <= shortVector || bytes <= crowdedVector && x.crowded()
}

// mayRotate reports whether a reduction may start from any rank's operand.
func (x *exec) mayRotate() bool { return x.op.Commutes() && !x.settings.Reproducible }

// byHost returns the placement if an operation with the given setting should
// work within each host first.
func (x *exec) byHost(setting string) *placement {
	if p := x.placement; p != nil && p.rails > 1 && x.settings.Hierarchy && algorithm(setting) == useAuto {
		return p
	}
	return nil
}

// reducesByHost is byHost for a reduction.
func (x *exec) reducesByHost(setting string) *placement {
	switch p := x.byHost(setting); {
	case p == nil || x.settings.Reproducible:
	case x.op.Commutes():
		return p
	case p.runs.rails > 1:
		return p.runs
	}
	return nil
}

// joinsByHost is byHost where the bytes that cross stay the same, and only messages are saved.
func (x *exec) joinsByHost(setting string, blockBytes int) *placement {
	if x.size <= fewRanks || blockBytes > shortBlock || blockBytes*x.size > maxStaged/4 {
		return nil
	}
	return x.byHost(setting)
}

// worthRails reports whether data is long enough to cut among all ranks of a
// host, and whether those have cores to work on it.
func (x *exec) worthRails(p *placement, bytes int) bool {
	return bytes > p.rails*x.atMostSegment(shortVector) && !x.jobCrowded()
}

// atMostSegment bounds a threshold: what needs several steps is never short.
func (x *exec) atMostSegment(bytes int) int { return min(bytes, x.segment()) }

func (x *exec) chooseBarrier() algorithm {
	switch forced := algorithm(x.settings.Barrier); {
	case forced != useAuto:
		return forced
	case x.size > 2 && x.crowded():
		return useFlat
	}
	return useDissemination
}

func (x *exec) chooseBcast(bytes int) algorithm {
	switch forced := algorithm(x.settings.Bcast); {
	case forced != useAuto:
		return forced
	case x.large():
		return x.chooseLargeBcast(bytes)
	case bytes >= longVector && x.size > fewRanks && !x.crowded():
		return useScatterAllgather
	case x.networked() && x.size > 2 && bytes >= max(crowdedVector, shortBlock*x.size):
		return useScatterAllgather // a tree would send it all through the root's link several times
	}
	return x.bestTree()
}

// chooseRooted serves gather and scatter.
func (x *exec) chooseRooted(setting string, blockBytes int) algorithm {
	switch forced := algorithm(setting); {
	case blockBytes*x.size > maxStaged:
	case forced != useAuto:
		return forced
	case x.large():
		return x.chooseLargeRooted(blockBytes)
	case x.size > manyRanks && blockBytes <= shortBlock:
		return x.bestTree()
	}
	return useLinear
}

func (x *exec) chooseAllgather(totalBytes int, equal bool) algorithm {
	forced := algorithm(x.settings.Allgather)
	if forced == useDoubling && !equal {
		forced = useBruck
	}
	if forced == useRing || forced == usePairwise || forced == useDoubling || forced != useAuto && totalBytes <= maxStaged {
		return forced
	}
	latencyBound := totalBytes <= min(shortBlock*x.size, maxStaged)
	switch {
	case x.large():
		return x.chooseLargeAllgather(totalBytes, equal)
	case x.size <= 2*fewRanks && !x.networked():
	case latencyBound && x.size > 2 && x.crowded():
		return useFlat
	case latencyBound && x.size > fewRanks:
		return useBruck
	case x.size > manyRanks:
		return useRing
	}
	return usePairwise
}

func (x *exec) chooseAlltoall(blockBytes int) algorithm {
	switch forced := algorithm(x.settings.Alltoall); {
	case blockBytes*x.size > maxStaged:
	case forced != useAuto:
		return forced
	case x.large():
		return x.chooseLargeAlltoall(blockBytes)
	case blockBytes <= tinyBlock && (x.size > manyRanks || x.size > 2*fewRanks && !x.crowded()):
		return useBruck
	}
	return usePairwise
}

func (x *exec) chooseReduce(bytes int) algorithm {
	switch forced := algorithm(x.settings.Reduce); {
	case forced != useAuto:
		return forced
	case x.large():
		return x.chooseLargeReduce(bytes)
	case bytes > crowdedVector && !x.crowded():
		return useHalving
	}
	return x.bestTree()
}

func (x *exec) chooseAllreduce(bytes int) algorithm {
	switch forced := algorithm(x.settings.Allreduce); {
	case forced != useAuto && (forced != useRing || x.mayRotate()):
		return forced
	case x.large():
		return x.chooseLargeAllreduce(bytes)
	case x.short(bytes):
		if x.size > 2 && x.crowded() {
			return useFlat
		}
		return useDoubling
	case x.size&(x.size-1) != 0 && bytes >= shortVector*x.size && x.mayRotate():
		return useRing // halving would leave the ranks beyond a power of two idle
	}
	return useHalving
}

func (x *exec) chooseReduceScatter(totalBytes int) algorithm {
	switch forced := algorithm(x.settings.ReduceScatter); {
	case x.settings.Reproducible:
		return useReduceScatterv
	case forced != useAuto:
		return forced
	case x.size > 2 && x.short(totalBytes):
		return useReduceScatterv
	}
	return usePairwise
}

func (x *exec) chooseScan(bytes, count int) algorithm {
	switch forced := algorithm(x.settings.Scan); {
	case x.settings.Reproducible:
		return useDoubling
	case forced != useAuto:
		return forced
	case x.size <= 3 || x.crowded() || bytes/x.segment() >= x.size:
		return useChain
	case x.large():
		return x.chooseLargeScan(bytes, count)
	}
	return useDoubling
}

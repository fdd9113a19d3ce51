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
)

// Every rank must reach the same choice, so these functions look only at what
// ranks share: settings, the group's size, crowding, and packed bytes.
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
	case bytes >= longVector && x.size > fewRanks && !x.crowded():
		return useScatterAllgather
	}
	return x.bestTree()
}

// chooseRooted serves gather and scatter.
func (x *exec) chooseRooted(setting string, blockBytes int) algorithm {
	switch forced := algorithm(setting); {
	case blockBytes*x.size > maxStaged:
	case forced != useAuto:
		return forced
	case x.size > manyRanks && blockBytes <= shortBlock:
		return x.bestTree()
	}
	return useLinear
}

func (x *exec) chooseAllgather(totalBytes int) algorithm {
	forced := algorithm(x.settings.Allgather)
	if forced == useRing || forced == usePairwise || forced != useAuto && totalBytes <= maxStaged {
		return forced
	}
	latencyBound := totalBytes <= min(shortBlock*x.size, maxStaged)
	switch {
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
	case blockBytes <= tinyBlock && (x.size > manyRanks || x.size > 2*fewRanks && !x.crowded()):
		return useBruck
	}
	return usePairwise
}

func (x *exec) chooseReduce(bytes int) algorithm {
	switch forced := algorithm(x.settings.Reduce); {
	case forced != useAuto:
		return forced
	case bytes > crowdedVector && !x.crowded():
		return useHalving
	}
	return x.bestTree()
}

func (x *exec) chooseAllreduce(bytes int) algorithm {
	switch forced := algorithm(x.settings.Allreduce); {
	case forced != useAuto && (forced != useRing || x.mayRotate()):
		return forced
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

func (x *exec) chooseScan(bytes int) algorithm {
	switch forced := algorithm(x.settings.Scan); {
	case x.settings.Reproducible:
		return useDoubling
	case forced != useAuto:
		return forced
	case x.size <= 3 || x.crowded() || bytes/x.segment() >= x.size:
		return useChain
	}
	return useDoubling
}

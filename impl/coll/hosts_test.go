package coll_test

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func roundRobin(ranks, hosts int) []int {
	placed := make([]int, ranks)
	for rank := range placed {
		placed[rank] = rank % hosts
	}
	return placed
}

func inBlocks(ranks, perHost int) []int {
	placed := make([]int, ranks)
	for rank := range placed {
		placed[rank] = rank / perHost
	}
	return placed
}

// someHosts returns a placement that is, by turns, on one host, in uneven
// blocks, scattered, or round-robin.
func someHosts(ranks, seed int) []int {
	r := rand.New(rand.NewPCG(uint64(seed), uint64(ranks)))
	hosts := 2 + r.IntN(1+ranks/3)
	placed := make([]int, ranks)
	for rank := range placed {
		placed[rank] = r.IntN(hosts)
	}
	switch seed % 4 {
	case 0:
		return nil
	case 1:
		slices.Sort(placed)
	case 3:
		return roundRobin(ranks, hosts)
	}
	return placed
}

// The tiny segment makes the longer of these messages take every rail.
func TestPlacedAlgorithmsMatchModel(t *testing.T) {
	for ranks := 1; ranks <= 17; ranks++ {
		for kind := 1; kind <= 3; kind++ {
			if ranks > 4 && kind != 1+ranks%3 {
				continue // larger jobs take turns, to save time
			}
			j := job{ranks: ranks, scales: []int{4, 40}, hosts: someHosts(ranks, 4*ranks+kind), seed: uint64(3*ranks + kind)}
			j.settings, j.shuffled = []string{roomy, "GOMPI_COLL_SEGMENT=37"}, kind == 3 && ranks%2 == 0
			switch (2*ranks + kind) % 5 {
			case 0:
				j.settings = []string{crowded}
			case 1:
				j.settings = append(j.settings, "GOMPI_EAGER_LIMIT=0") // so that a wait in a circle would hang
			}
			j.run(t)
		}
	}
}

func TestPlacedIntercommunicatorsMatchModel(t *testing.T) {
	for i, sizes := range [][2]int{{1, 4}, {5, 1}, {4, 5}, {7, 6}, {3, 8}} {
		ranks, settings := sizes[0]+sizes[1], []string{roomy, "GOMPI_COLL_SEGMENT=37"}
		job{ranks: ranks, first: sizes[0], scales: []int{20}, hosts: someHosts(ranks, 1+i%3), settings: settings, seed: uint64(i)}.run(t)
	}
}

// A forced algorithm runs over all ranks, and serves as a phase of those that are not forced.
func TestPlacedAndForcedAlgorithmsMatchModel(t *testing.T) {
	sets := [][]string{
		{"GOMPI_BCAST=scatter_allgather", "GOMPI_REDUCE=halving"}, {"GOMPI_COLL_HIERARCHY=0"}, {"GOMPI_REPRODUCIBLE=1"},
	}
	for i, forced := range append(sets, forcings()...) {
		settings := append([]string{crowded, "GOMPI_COLL_SEGMENT=101"}, forced...)
		job{ranks: 7, scales: []int{30}, hosts: someHosts(7, 1+i%3), settings: settings, seed: uint64(i)}.run(t)
	}
}

// One has more transfers with a host than fit in a window, the other a tree of hosts.
func TestExtremePlacementsMatchModel(t *testing.T) {
	settings := []string{crowded, "GOMPI_EAGER_LIMIT=0", "GOMPI_COLL_SEGMENT=16"}
	job{ranks: 68, scales: []int{4}, hosts: append(make([]int, 66), 1, 2), settings: settings, seed: 2, only: []string{"allgather", "alltoall"}}.run(t)
	job{ranks: 22, scales: []int{4}, hosts: roundRobin(22, 19), settings: []string{roomy}, seed: 4}.run(t)
}

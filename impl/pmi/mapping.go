package pmi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// MappingKey is where a launcher publishes which host each rank is on.
	MappingKey = "PMI_process_mapping"
	// longMappingKey, with a number from 0 up, holds the pieces of a mapping
	// that is too long for MappingKey.
	longMappingKey = "gompi-mapping-"
	// mappingPiece is the most of a mapping that MPICH's client reads as one value.
	mappingPiece = 768
)

// Hosts says which host each rank is on. Hosts are numbered in the order of
// their lowest ranks. The zero value is one host.
type Hosts struct {
	blocks []block
	period int // the blocks repeat after this many ranks
	count  int
}

// block puts each ranks on every one of a row of hosts, from rank start on.
type block struct{ start, first, hosts, each int }

// Of returns the host of a rank, from 0 to Count()-1.
func (h Hosts) Of(rank int) int {
	if h.count == 0 {
		return 0
	}
	rank %= h.period
	low, high := 0, len(h.blocks)-1
	for low < high {
		if middle := (low + high + 1) / 2; h.blocks[middle].start <= rank {
			low = middle
		} else {
			high = middle - 1
		}
	}
	b := &h.blocks[low]
	return b.first + (rank-b.start)/b.each
}

// Count returns the number of hosts that have ranks.
func (h Hosts) Count() int { return max(h.count, 1) }

// NewHosts takes any numbers that are equal for ranks on one host.
func NewHosts(hostOfRank []int) Hosts {
	numbers := map[int]int{}
	layout := make([]int, len(hostOfRank))
	for rank, host := range hostOfRank {
		if _, known := numbers[host]; !known {
			numbers[host] = len(numbers)
		}
		layout[rank] = numbers[host]
	}
	if len(numbers) < 2 {
		return Hosts{}
	}
	h := Hosts{blocks: blocksOf(layout), period: len(layout), count: len(numbers)}
	round := layout[:periodOf(layout)]
	if blocks := blocksOf(round); len(blocks) < len(h.blocks) {
		h.blocks, h.period = blocks, len(round)
	}
	return h
}

// periodOf finds the shortest start of a layout that, repeated, gives all of it.
func periodOf(layout []int) int {
	border := make([]int, len(layout)) // the longest start that also ends at each place
	for i := 1; i < len(layout); i++ {
		n := border[i-1]
		for n > 0 && layout[i] != layout[n] {
			n = border[n-1]
		}
		if layout[i] == layout[n] {
			n++
		}
		border[i] = n
	}
	return len(layout) - border[len(layout)-1]
}

func blocksOf(layout []int) (blocks []block) {
	for start, end := 0, 0; start < len(layout); start = end {
		for end < len(layout) && layout[end] == layout[start] {
			end++
		}
		if n := len(blocks) - 1; n >= 0 && blocks[n].each == end-start && blocks[n].first+blocks[n].hosts == layout[start] {
			blocks[n].hosts++
		} else {
			blocks = append(blocks, block{start, layout[start], 1, end - start})
		}
	}
	return slices.Clip(blocks)
}

// OneHostMapping is the value of MappingKey for a job on a single host.
func OneHostMapping(size int) string { return fmt.Sprintf("(vector,(0,1,%d))", size) }

// Mapping writes a layout as the value of MappingKey, with the hosts numbered
// as in Hosts. An odd layout may not fit one value: see MappingValues.
func Mapping(hostOfRank []int) string {
	h := NewHosts(hostOfRank)
	if h.Count() == 1 {
		return OneHostMapping(len(hostOfRank))
	}
	text := []byte("(vector")
	for _, b := range h.blocks {
		text = fmt.Appendf(text, ",(%d,%d,%d)", b.first, b.hosts, b.each)
	}
	return string(text) + ")"
}

// MappingValues returns the keys and values with which gompi's own launcher
// starts its store, so that ranks learn any layout.
func MappingValues(hostOfRank []int) map[string]string {
	mapping := Mapping(hostOfRank)
	if len(mapping) <= mappingPiece {
		return map[string]string{MappingKey: mapping}
	}
	values := map[string]string{}
	for piece := range slices.Chunk([]byte(mapping), mappingPiece) {
		values[longMappingKey+strconv.Itoa(len(values))] = string(piece)
	}
	return values
}

// parseMapping reads a list of blocks (first host, hosts, ranks on each),
// which repeats until the job is full.
func parseMapping(mapping string, size int) (Hosts, error) {
	malformed := fmt.Errorf("the launcher's %s is %.80q, not (vector,(host,hosts,ranks),...)", MappingKey, mapping)
	blocks, opened := strings.CutPrefix(strings.ReplaceAll(mapping, " ", ""), "(vector,(")
	blocks, closed := strings.CutSuffix(blocks, "))")
	if !opened || !closed {
		return Hosts{}, malformed
	}
	var layout []int
	for text := range strings.SplitSeq(blocks, "),(") {
		var numbers []int
		for word := range strings.SplitSeq(text, ",") {
			n, err := strconv.ParseUint(word, 10, 31)
			if err != nil {
				return Hosts{}, malformed
			}
			numbers = append(numbers, int(n))
		}
		if len(numbers) != 3 || numbers[1] == 0 || numbers[2] == 0 {
			return Hosts{}, malformed
		}
		first, hosts, each := numbers[0], numbers[1], numbers[2]
		if hosts == 1 && len(text) == len(blocks) {
			return Hosts{}, nil
		}
		for i := 0; i/each < hosts && len(layout) < size; i++ {
			layout = append(layout, first+i/each)
		}
	}
	for round := len(layout); len(layout) < size; {
		layout = append(layout, layout[len(layout)-round])
	}
	return NewHosts(layout), nil
}

// Place sets the job's Hosts, and the LocalSize that follows from them.
func (j *Job) Place(hosts Hosts) {
	j.Hosts, j.LocalSize = hosts, j.Size
	if hosts.Count() == 1 {
		return
	}
	own := hosts.Of(j.Rank)
	for rank := range j.Size {
		if hosts.Of(rank) != own {
			j.LocalSize--
		}
	}
}

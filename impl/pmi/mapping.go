package pmi

import (
	"fmt"
	"strings"
)

// MappingKey is where a launcher publishes which host each rank is on.
const MappingKey = "PMI_process_mapping"

// OneHostMapping is the value of MappingKey for a job on a single host.
func OneHostMapping(size int) string { return fmt.Sprintf("(vector,(0,1,%d))", size) }

// ranksBeside counts the ranks on the given rank's host. A mapping is a list
// of blocks (first host, hosts, ranks on each), repeated until the job is full.
func ranksBeside(mapping string, rank, size int) (int, error) {
	malformed := fmt.Errorf("the launcher's %s is %.80q, not (vector,(host,hosts,ranks),...)", MappingKey, mapping)
	blocks, ok := strings.CutPrefix(strings.ReplaceAll(mapping, " ", ""), "(vector,(")
	if !ok {
		return 0, malformed
	}
	var round []int // the host of each rank in one pass over the blocks
	for block := range strings.SplitSeq(strings.TrimSuffix(blocks, "))"), "),(") {
		var first, hosts, each int
		if _, err := fmt.Sscanf(block+"\n", "%d,%d,%d\n", &first, &hosts, &each); err != nil || hosts < 1 || each < 1 {
			return 0, malformed
		}
		for i := 0; i/each < hosts && len(round) < size; i++ {
			round = append(round, first+i/each)
		}
	}
	count := 0
	for other := range size {
		if round[other%len(round)] == round[rank%len(round)] {
			count++
		}
	}
	return count, nil
}

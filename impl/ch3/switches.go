package ch3

import "gompi/impl/ch3/ring"

// Switches returns the sizes at which a message's way through shared memory
// changes, given the eager limit and the longest frame. Benchmarks look for cliffs there.
func Switches(eagerLimit, maxFrame int) []int {
	inFirstLine := ring.LineBytes - ring.PrefixBytes - headerBytes
	// Parts grow from 8 times WholeLimit on, or 4 times for a distant reader, until they fill a frame.
	return []int{inFirstLine, WholeLimit, 4 * WholeLimit, 8 * WholeLimit, 8 * (maxFrame - packetBytes), eagerLimit}
}

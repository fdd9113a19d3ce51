package ch3

import "gompi/impl/ch3/ring"

// Switches returns the sizes at which a message's way through shared memory
// changes, given the eager limit and the longest frame. Benchmarks look for cliffs there.
func Switches(eagerLimit, maxFrame int) []int {
	inFirstLine := ring.LineBytes - ring.PrefixBytes - headerBytes
	// A distant reader's part is twice WholeLimit. Parts grow from 16 times that limit on, until they fill a frame.
	return []int{inFirstLine, WholeLimit, 2 * WholeLimit, intelRingLimit, helpFrom, 16 * WholeLimit, 8 * (maxFrame - packetBytes), eagerLimit}
}

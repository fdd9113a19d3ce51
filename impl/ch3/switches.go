package ch3

import "gompi/impl/ch3/ring"

// Switches returns the sizes at which a message's way through shared memory
// changes, given the eager limit and the longest frame. Benchmarks look for cliffs there.
func Switches(eagerLimit, maxFrame int) []int {
	inFirstLine := ring.LineBytes - ring.PrefixBytes - headerBytes
	// Cached parts grow from 16 times WholeLimit on, until they fill a frame.
	return []int{
		inFirstLine, WholeLimit, uncachedPartBytes(0), intelRingLimit, helpFrom, LongUncached,
		16 * WholeLimit, 8 * (maxFrame - packetBytes), eagerLimit,
	}
}

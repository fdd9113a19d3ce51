package shm

import (
	"math/bits"

	"gompi/impl/ch3/ring"
)

const (
	leastRing = 256 << 10
	mostRing  = 2 << 20
	// ringMargin holds a large ring's control words, and a frame that passes its end.
	ringMargin = 20 << 10
	largeRoom  = ring.MaxPolled * (leastRing + ringMargin)
	largeFrame = 16<<10 + 56
)

// MaxFrame returns the longest frame between two ranks that exchange much.
func MaxFrame() int { return largeFrame }

// largeRings is the size of a segment's large rings, which its owner chooses.
type largeRings int

// chooseRings takes the size that was asked for, unless that is 0.
//
// On AMD's processors a line takes over twice as long from the other core's
// second-level cache as from the third level. So the rings of few senders are
// made large enough to push their own old lines out of the second.
func chooseRings(asked, senders int, amd bool) largeRings {
	if asked == 0 && amd {
		asked = mostRing / max(senders, 1)
	}
	return 1 << (bits.Len(uint(min(max(asked, leastRing), mostRing))) - 1)
}

func (r largeRings) shape() ring.Shape   { return ring.Shape{Bytes: int(r), MaxFrame: largeFrame} }
func (r largeRings) stride() int         { return int(r) + ringMargin }
func (r largeRings) count() int          { return largeRoom / r.stride() }
func (r largeRings) offset(n uint32) int { return headerBytes + int(n)*r.stride() }

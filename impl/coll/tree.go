package coll

import "math/bits"

// shape is the logarithm of a tree's radix.
type shape int

const (
	// binomial has the shortest critical path when every rank has a core.
	binomial shape = 1
	// flat puts up to 16 ranks directly under one, so that most ranks have to be
	// scheduled only once in an operation.
	flat shape = 4
)

// tree is one rank's place in a k-nomial tree. A rank's subtree is itself and
// the ranks that follow it, in a circle, so a child is named by its distance,
// and taking children by rising distance keeps rank order.
type tree struct {
	shape  shape
	parent int // nobody at the root
	reach  int // ranks in this rank's subtree
}

func (x *exec) tree(s shape, root int) tree {
	place := wrap(x.rank-root, x.size)
	if place == 0 {
		return tree{shape: s, parent: nobody, reach: x.size}
	}
	span := s.floor(place & -place)
	return tree{shape: s, parent: x.around(-(place & (span<<s - 1))), reach: min(span, x.size-place)}
}

// floor returns the largest power of the radix that is at most n.
func (s shape) floor(n int) int {
	return 1 << ((bits.Len(uint(n)) - 1) &^ int(s-1))
}

// after returns the distance at which the subtree of the given child ends. It
// is that of the next child, or reach.
func (t tree) after(child int) int { return min(child+t.shape.floor(child), t.reach) }

// before returns the child whose subtree ends at the given distance, or zero.
func (t tree) before(end int) int {
	if end == 1 {
		return 0
	}
	return (end - 1) &^ (t.shape.floor(end-1) - 1)
}

package coll

import "testing"

// Areas that are reserved already serve without a device.
func TestScratchIsReusedAtItsDepth(t *testing.T) {
	s := Schedule{areas: []reservation{{area{1000, 64}, 0}, {area{2000, 64}, 1}, {area{3000, 128}, 0}}}
	for _, c := range []struct{ depth, n, want int }{{0, 64, 1000}, {1, 8, 2000}, {0, 65, 3000}} {
		if got := s.reserve(c.depth, c.n); int(got) != c.want {
			t.Errorf("%d bytes at depth %d are at %d, want %d", c.n, c.depth, got, c.want)
		}
	}
}

package coll

import (
	"testing"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// No memory is touched, so the cuts can be checked at sizes beyond 32 bits.
func TestCutsCoverHugeBuffers(t *testing.T) {
	whole := datatype.Buffer{Addr: 1 << 40, Count: 1<<33 + 5, Type: datatype.Double}
	thirds := split(whole, 3)
	for name, parts := range map[string][]datatype.Buffer{
		"split":   {thirds.At(0), thirds.At(1), thirds.At(2)},
		"clip":    {clip(whole, 0, 1<<33), clip(whole, 1<<33, 1<<33)},
		"portion": {portion(whole, 0, 4), portion(whole, 2, 4), portion(whole, 1, 4), portion(whole, 3, 4)},
	} {
		next := whole.Addr
		for i, part := range parts {
			if part.Addr != next {
				t.Errorf("%s: part %d starts at %#x, want %#x", name, i, part.Addr, next)
			}
			next = part.Addr.Plus(part.Size())
		}
		if want := mem.Addr(1<<40 + 1<<36 + 40); next != want {
			t.Errorf("%s: the parts end at %#x, want %#x", name, next, want)
		}
	}
}

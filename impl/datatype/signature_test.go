package datatype

import (
	"slices"
	"testing"

	"gompi/impl/mem"
)

func TestRunsMatchModel(t *testing.T) {
	forRandomTypes(t, 500, func(g generator, m *model, fail func(string, ...any)) {
		const base = mem.Addr(1 << 40)
		count := g.between(0, 5)
		var offsets []int
		for at, n := range (Buffer{base, count, m.t}).Runs {
			for i := range n {
				offsets = append(offsets, int(at-base)+i)
			}
		}
		if want := m.offsets(count); !slices.Equal(offsets, want) {
			fail("the runs have the bytes %v, want %v", offsets, want)
		}
	})
}

func scalarsOf(t *Type) (all []*Type) {
	if t.members == nil && t.size > 0 {
		return []*Type{t.basic}
	}
	for _, m := range t.members {
		all = append(all, slices.Repeat(scalarsOf(m.of), m.count)...)
	}
	return all
}

func listOf(scalars ...*Type) *Type {
	return must(Struct(slices.Repeat([]int{1}, len(scalars)), make([]int, len(scalars)), scalars))
}

func TestSignatureDependsOnScalarsAlone(t *testing.T) {
	forRandomTypes(t, 300, func(g generator, m *model, fail func(string, ...any)) {
		scalars := slices.Repeat(scalarsOf(m.t), 3)
		if len(scalars) == 0 {
			return
		}
		var s Signatures
		prefix := scalars[:g.between(1, len(scalars))]
		flat := listOf(prefix...)
		got := s.Of(m.t, flat.size)
		if got != s.Of(flat, flat.size) {
			fail("the first %d scalars differ from a list of them", len(prefix))
		}
		prefix[g.IntN(len(prefix))] = Logical16
		if other := listOf(prefix...); got != AnySignature && got.Matches(s.Of(other, other.size)) {
			fail("a changed scalar goes unnoticed")
		}
	})
}

func TestSignatureRules(t *testing.T) {
	for _, c := range []struct {
		sent, received *Type
		matches        bool
	}{
		{TwoInt, Int, true},
		{Dup(Int), Int, true},
		{Int, FloatInt, false},
		{Float, FloatInt, true},
		{Int, Float, false},
		{Int, Int32, false},
		{Int, Double, false},
		{Packed, Double, true},
		{Double, Byte, true},
		{listOf(Int, Float), listOf(Float, Int), false},
	} {
		var s Signatures
		if got := s.Of(c.sent, c.sent.size).Matches(s.Of(c.received, c.sent.size)); got != c.matches {
			t.Errorf("%s received as %s: matches is %v", s.Spell(c.sent), s.Spell(c.received), got)
		}
	}
}

package datatype

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gompi/impl/mem"
)

// randomSection returns a section of memory, and the index there of each byte of its image.
func randomSection(r *rand.Rand) (s *Section, memory []byte, places []int) {
	s = &Section{Run: []int{1, 4, 4, 8, 12, 24}[r.IntN(6)]}
	for i := range s.Run {
		places = append(places, i)
	}
	for range 1 + r.IntN(3) {
		a := Axis{Count: 2 + r.IntN(4), Stride: slices.Max(places) - slices.Min(places) + 2 + r.IntN(9)}
		if r.IntN(3) == 0 {
			a.Stride = -a.Stride
		}
		s.Axes = append(s.Axes, a)
		places = slices.Repeat(places, a.Count)
		for i, inner := 0, len(places)/a.Count; i < len(places); i++ {
			places[i] += i / inner * a.Stride
		}
	}
	first := -slices.Min(places)
	for i := range places {
		places[i] += first
	}
	memory = make([]byte, slices.Max(places)+1)
	for i := range memory {
		memory[i] = byte(1 + r.IntN(255))
	}
	s.Addr = mem.Of(&memory[first])
	return s, memory, places
}

func packedFrom(b Buffer) []byte {
	packed := make([]byte, b.Size())
	b.Pack(packed, 0)
	return packed
}

func TestSectionActsAsItsImage(t *testing.T) {
	vector, _ := Vector(2, 2, 3, Integer)
	backwards, _ := Hindexed([]int{1, 2}, []int{12, 0}, Integer)
	record, _ := Struct([]int{1, 3, 1}, []int{0, 4, 8}, []*Type{Real, Character, Integer})
	nested, _ := Vector(2, 1, 2, record)
	types := []*Type{Byte, Integer, DoublePrecision, TwoInteger, ShortInt, vector, backwards, record, nested}
	r, described := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		s, memory, places := randomSection(r)
		image := make([]byte, len(places))
		for i, place := range places {
			image[i] = memory[place]
		}
		b := Buffer{Type: types[r.IntN(len(types))]}
		b.Count = 1 + r.IntN(1+len(image)/b.Type.extent)
		_, reach := b.Type.Span(b.Count)
		if _, _, ok := s.Reach(b); ok != (reach <= len(image)) {
			t.Fatalf("%+v: Reach of %d bytes is ok: %t", s, reach, ok)
		} else if !ok {
			continue
		}
		want := packedFrom(Buffer{mem.Of(&image[0]), b.Count, b.Type})
		if !bytes.Equal(packedFrom(Buffer{s.Addr, 1, s.DescribeBytes(b.Count, b.Type)}), want) {
			t.Fatalf("%+v: DescribeBytes of %d %v covers other bytes", s, b.Count, b.Type)
		}
		if d := s.Describe(b.Count, b.Type); d != nil {
			described++
			if !bytes.Equal(packedFrom(Buffer{s.Addr, 1, d}), want) || d.elements != b.Count*b.Type.elements {
				t.Fatalf("%+v: Describe of %d %v has other bytes or values", s, b.Count, b.Type)
			}
		} else if b.Type.basic != nil && s.Run%b.Type.basic.extent == 0 {
			t.Fatalf("%+v: no gap divides a value of %v, but Describe fails", s, b.Type)
		}

		copied := make([]byte, len(image))
		s.Read(mem.Of(&copied[0]), b)
		if !bytes.Equal(packedFrom(Buffer{mem.Of(&copied[0]), b.Count, b.Type}), want) {
			t.Fatalf("%+v: Read of %d %v gives other bytes", s, b.Count, b.Type)
		}
		clear(memory)
		s.Write(mem.Of(&image[0]), b)
		for i, place := range places {
			memory[place] ^= copied[i]
		}
		if slices.Max(memory) != 0 {
			t.Fatalf("%+v: Write of %d %v stores other bytes", s, b.Count, b.Type)
		}
		runtime.KeepAlive(image)
	}
	if described < 1000 {
		t.Errorf("only %d sections were described", described)
	}
}

package coll_test

import (
	"math/rand/v2"
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// The model's data are 64-bit words, and every block has an even number of them.
const wordBytes = 8

// layout says, in words, where the model expects an element's data.
type layout struct {
	offsets []int
	extent  int
}

var (
	plain      = layout{[]int{0}, 1}
	narrow     = []layout{plain, plain, {[]int{0}, 2}, {[]int{-3}, 1}, {[]int{0}, -1}}
	wide       = []layout{{[]int{0, 1}, 2}, {[]int{0, 2}, 4}, {[]int{1, 0}, 2}, {[]int{0, 3}, 2}, {[]int{-2, -1}, -3}}
	allLayouts = slices.Concat(narrow, wide)
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (l layout) width() int { return len(l.offsets) }

// place returns where word i of a block lies, from the block's address.
func (l layout) place(i int) int { return i/l.width()*l.extent + l.offsets[i%l.width()] }

// datatype builds the layout, displaced by shift bytes.
func (l layout) datatype(shift int) *datatype.Type {
	if shift == 0 && l.extent == 1 && l.offsets[0] == 0 {
		return datatype.Uint64
	}
	var displacements []int
	for _, offset := range l.offsets {
		displacements = append(displacements, shift+offset*wordBytes)
	}
	t := must(datatype.HindexedBlock(1, displacements, datatype.Uint64))
	t = must(datatype.Resized(t, slices.Min(displacements), l.extent*wordBytes))
	t.Commit()
	return t
}

// store is a user's buffer, with the contents it should have after a call.
// Comparing the whole shows a write to a gap, a margin or a send buffer.
type store struct {
	layout
	typ    *datatype.Type
	words  []uint64
	want   []uint64
	origin int // the word that addr names
	shift  int // by which typ is displaced
}

// newStore has room for the given number of words of data.
func newStore(l layout, n int) *store {
	const margin = 8
	reach := n/l.width()*max(l.extent, -l.extent) + 2*margin
	s := &store{layout: l, typ: l.datatype(0), words: make([]uint64, reach), origin: margin}
	if l.extent < 0 {
		s.origin = reach - margin
	}
	for i := range s.words {
		s.words[i] = 0xdead0000 + uint64(i)
	}
	s.want = slices.Clone(s.words)
	return s
}

// atBottom gives the type absolute addresses, so that addr is MPI_BOTTOM.
func (s *store) atBottom() {
	s.shift = int(s.addr())
	s.typ = s.datatype(s.shift)
}

func (s *store) addr() mem.Addr { return mem.AddrOf(s.words).Plus(s.origin*wordBytes - s.shift) }

func (s *store) buffer(n int) datatype.Buffer {
	return datatype.Buffer{Addr: s.addr(), Count: n / s.width(), Type: s.typ}
}

// elements turns numbers of words into numbers of elements.
func (s *store) elements(words []int) []int {
	counts := make([]int, len(words))
	for i, n := range words {
		counts[i] = n / s.width()
	}
	return counts
}

// put sets the data from word first on.
func (s *store) put(first int, data []uint64) {
	for i, word := range data {
		s.words[s.origin+s.place(first+i)] = word
	}
	s.expect(first, data)
}

// expect says what the call should leave from word first on.
func (s *store) expect(first int, data []uint64) {
	for i, word := range data {
		s.want[s.origin+s.place(first+i)] = word
	}
}

// firstWrong returns the index of the first unexpected word, or -1.
func (s *store) firstWrong() int {
	for i, word := range s.words {
		if word != s.want[i] {
			return i
		}
	}
	return -1
}

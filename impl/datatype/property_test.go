package datatype

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gompi/impl/mem"
)

func forRandomTypes(t *testing.T, seeds int, check func(g generator, m *model, fail func(string, ...any))) {
	t.Helper()
	for seed := range seeds {
		g := newGenerator(seed)
		check(g, g.model(g.between(1, 4)), func(format string, args ...any) {
			t.Helper()
			t.Fatalf("seed %d: "+format, append([]any{seed}, args...)...)
		})
	}
}

// An arena is random memory that holds a buffer, with a margin on each side.
type arena struct {
	Buffer
	memory  []byte
	indexes []int // of each packed byte in memory
}

func (g generator) noise(n int) []byte {
	data := make([]byte, n+1)[:n]
	var seed [32]byte
	seed[0], seed[1] = byte(g.Int()), byte(g.Int())
	_, _ = rand.NewChaCha8(seed).Read(data)
	return data
}

func (g generator) arena(m *model) arena {
	const margin = 40
	count := []int{0, 1, 1, 2, 3, 9, 1 + 3000/(1+m.t.Size())}[g.IntN(7)]
	count = min(count, 1<<17/max(m.extent(), -m.extent(), 1))
	indexes, lowest, highest := m.offsets(count), 0, 0
	if len(indexes) > 0 {
		lowest, highest = slices.Min(indexes), slices.Max(indexes)
	}
	for i := range indexes {
		indexes[i] += margin - lowest
	}
	memory := g.noise(highest - lowest + 2*margin)
	return arena{Buffer{mem.AddrOf(memory).Plus(margin - lowest), count, m.t}, memory, indexes}
}

func (a arena) packed() []byte {
	data := make([]byte, len(a.indexes))
	for i, at := range a.indexes {
		data[i] = a.memory[at]
	}
	return data
}

// after returns the memory as it would be once data is stored in the buffer.
func (a arena) after(data []byte) []byte {
	memory := slices.Clone(a.memory)
	for i, b := range data {
		memory[a.indexes[i]] = b
	}
	return memory
}

// overlaps reports whether the buffer is one that may not be received into.
func (a arena) overlaps() bool {
	seen := make([]bool, len(a.memory))
	for _, at := range a.indexes {
		if seen[at] {
			return true
		}
		seen[at] = true
	}
	return false
}

// pieces cuts n bytes at random, and returns the pieces in a random order.
func (g generator) pieces(n int) [][2]int {
	var all [][2]int
	longest := []int{3, 40, 700, 1 << 20}[g.IntN(4)]
	for from := 0; from < n; {
		to := min(n, from+g.between(1, longest))
		all, from = append(all, [2]int{from, to}), to
	}
	g.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func TestBoundsMatchModel(t *testing.T) {
	forRandomTypes(t, 3000, func(g generator, m *model, fail func(string, ...any)) {
		if lb, extent := m.t.Extent(); lb != m.lb || extent != m.extent() {
			fail("lb and extent are %d, %d, want %d, %d", lb, extent, m.lb, m.extent())
		}
		for count := 1; count <= 2; count++ {
			offsets, wantLB, want := m.offsets(count), 0, 0
			if len(offsets) > 0 {
				wantLB = slices.Min(offsets)
				want = slices.Max(offsets) + 1 - wantLB
			}
			if size := (Buffer{0, count, m.t}).Size(); size != len(offsets) {
				fail("%d elements have size %d, want %d", count, size, len(offsets))
			}
			if lb, span := m.t.Span(count); lb != wantLB || span != want {
				fail("%d elements span %d, %d, want %d, %d", count, lb, span, wantLB, want)
			}
			if lb, extent := m.t.TrueExtent(); count == 1 && (lb != wantLB || extent != want) {
				fail("true lb and extent are %d, %d, want %d, %d", lb, extent, wantLB, want)
			}
			oneRun := true
			for i, offset := range offsets {
				oneRun = oneRun && offset == wantLB+i
			}
			if at, ok := (Buffer{0, count, m.t}).Contiguous(); ok != oneRun || ok && int(at) != wantLB {
				fail("%d elements: Contiguous gives %d, %v, want %d, %v", count, int(at), ok, wantLB, oneRun)
			}
		}
	})
}

func TestPackAndUnpackMatchModel(t *testing.T) {
	forRandomTypes(t, 3000, func(g generator, m *model, fail func(string, ...any)) {
		a := g.arena(m)
		want := a.packed()
		got := g.noise(len(want))
		for _, p := range g.pieces(len(want)) {
			a.Pack(got[p[0]:p[1]], p[0])
		}
		if !bytes.Equal(got, want) {
			fail("Pack differs from the model")
		}
		if a.overlaps() {
			return
		}
		data := g.noise(len(want))
		want = a.after(data)
		for _, p := range g.pieces(len(data)) {
			a.Unpack(slices.Clone(data[p[0]:p[1]]), p[0])
		}
		if !bytes.Equal(a.memory, want) {
			fail("Unpack differs from the model")
		}
	})
}

func TestCopyMatchesModel(t *testing.T) {
	forRandomTypes(t, 2000, func(g generator, m *model, fail func(string, ...any)) {
		src := g.arena(m)
		if g.IntN(3) > 0 {
			m = g.model(g.IntN(3))
		}
		dst := g.arena(m)
		if dst.overlaps() {
			return
		}
		want := dst.after(src.packed()[:min(len(src.indexes), len(dst.indexes))])
		Copy(dst.Buffer, src.Buffer)
		runtime.KeepAlive(src.memory)
		if !bytes.Equal(dst.memory, want) {
			fail("Copy differs from the model")
		}
	})
}

func TestElementCountsMatchModel(t *testing.T) {
	forRandomTypes(t, 1000, func(g generator, m *model, fail func(string, ...any)) {
		size := 0
		for n, s := range slices.Repeat(m.scalars, 2) {
			if got := m.t.ElementsOf(size); got != n {
				fail("%d bytes hold %d scalars, want %d", size, got, n)
			}
			if got, err := m.t.BytesOf(n); got != size || err != nil {
				fail("%d scalars take %d bytes (%v), want %d", n, got, err, size)
			}
			if got := m.t.ElementsOf(size + s.size - 1); s.size > 1 && got != Undefined {
				fail("%d bytes end inside a scalar, yet hold %d", size+s.size-1, got)
			}
			want := Undefined
			if n%len(m.scalars) == 0 {
				want = n / len(m.scalars)
			}
			if got := m.t.CountOf(size); got != want {
				fail("%d bytes hold %d elements, want %d", size, got, want)
			}
			size += s.size
		}
	})
}

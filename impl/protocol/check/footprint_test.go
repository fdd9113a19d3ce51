package check

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

func TestFootprintMatchesASetOfBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var f footprint
	var held [][]datatype.Buffer
	taken, clashes := make([]bool, 40*pageBytes), 0
	mark := func(buffers []datatype.Buffer, as bool) {
		for at, n := range buffers[0].Runs {
			copy(taken[at:], slices.Repeat([]bool{as}, n))
		}
	}
	for range 3000 {
		if len(held) > 0 && random.IntN(3) == 0 {
			i := random.IntN(len(held))
			f.remove(held[i])
			mark(held[i], false)
			held = slices.Delete(held, i, i+1)
			continue
		}
		length := 1 + random.IntN([]int{8, 200, 3 * pageBytes}[random.IntN(3)])
		layout, err := datatype.Vector(1+random.IntN(3), length, length+random.IntN(300), datatype.Byte)
		if err != nil {
			t.Fatal(err)
		}
		buffers, want := []datatype.Buffer{{Addr: mem.Addr(random.IntN(30 * pageBytes)), Count: 1, Type: layout}}, true
		for at, n := range buffers[0].Runs {
			want = want && !slices.Contains(taken[at:at.Plus(n)], true)
		}
		switch clash, free := f.add(buffers); {
		case free != want:
			t.Fatalf("free is %v for %+v", free, buffers[0])
		case free:
			mark(buffers, true)
			held = append(held, buffers)
		case !taken[clash] || !covers(buffers, clash):
			t.Fatalf("the byte at %d is no clash", clash)
		default:
			clashes++
		}
	}
	for _, buffers := range held {
		f.remove(buffers)
	}
	if len(f.pages) != 0 || clashes == 0 {
		t.Errorf("%d pages are left, after %d clashes", len(f.pages), clashes)
	}
}

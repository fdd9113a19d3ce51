package op

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

func TestAVX2MatchesPortable(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this processor has no AVX2")
	}
	checkVectors(t, &avx2)
}

func TestAVX512MatchesPortable(t *testing.T) {
	if !hasAVX512() {
		t.Skip("this processor has no AVX-512")
	}
	checkVectors(t, &avx512)
}

// checkVectors runs each kernel at every alignment and every length up to two
// rounds of the widest loop, and compares the bytes around the output too.
func checkVectors(t *testing.T, table *vectorTable) {
	t.Helper()
	const longest = 9 * vectorBlock
	r := rand.New(rand.NewPCG(3, 1))
	var sizes [datatype.NumFormats]int
	for _, typ := range datatype.Predefined() {
		sizes[typ.Format()] = typ.Size()
	}
	for f, row := range table {
		for c, k := range row {
			for shift := 0; k != nil && shift < vectorBlock; shift++ {
				left := append(make([]byte, shift), awkward(r, longest)...)[shift:]
				right := append(make([]byte, shift*5%64), awkward(r, longest)...)[shift*5%64:]
				got := awkward(r, longest+2*vectorBlock)
				want, at := slices.Clone(got), shift*3%64
				for n := 0; n <= longest; n += vectorBlock {
					k(uintptr(mem.AddrOf(left)), uintptr(mem.AddrOf(right)), uintptr(mem.AddrOf(got[at:])), n)
					portable[f][c](mem.AddrOf(left), mem.AddrOf(right), mem.AddrOf(want[at:]), n/sizes[f])
					if !bytes.Equal(got, want) {
						t.Fatalf("format %d, operation %d: %d bytes at offset %d differ", f, c, n, shift)
					}
				}
				runtime.KeepAlive(left)
				runtime.KeepAlive(right)
			}
		}
	}
}

package datatype

import (
	"bytes"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gompi/impl/errs"
	"gompi/impl/mem"
)

func failure[T any](_ T, err error) error { return err }

func TestBadArguments(t *testing.T) {
	one, huge := []int{1}, must(Contiguous(1<<60, Int))
	darray := func(size, rank, gsize, distrib, darg, psize int) error {
		return failure(Darray(size, rank, []int{gsize}, []int{distrib}, []int{darg}, []int{psize}, OrderC, Int))
	}
	for i, c := range []struct {
		err   error
		class errs.Class
		text  string
	}{
		{failure(Contiguous(-1, Int)), errs.Count, "count is -1"},
		{failure(Vector(-2, 1, 1, Int)), errs.Count, "count is -2"},
		{failure(Hvector(1, -1, 1, Int)), errs.Arg, "blocklength is -1"},
		{failure(Indexed([]int{1, -3}, []int{0, 1}, Int)), errs.Arg, "array_of_blocklengths[1] is -3"},
		{failure(Hindexed(one, nil, Int)), errs.Arg, "array_of_blocklengths has 1"},
		{failure(IndexedBlock(-1, one, Int)), errs.Arg, "blocklength is -1"},
		{failure(Struct(one, one, []*Type{nil})), errs.Type, "array_of_types[0]"},
		{failure(Contiguous(2, huge)), errs.Arg, "64 bits"},
		{failure(Hvector(4, 1, 0, huge)), errs.Arg, "64 bits"},
		{failure(Vector(2, 1, math.MaxInt/2, Int)), errs.Arg, "64 bits"},
		{failure(HindexedBlock(1, []int{math.MinInt, 0}, Int)), errs.Arg, "64 bits"},
		{failure(Resized(Int, 1, math.MaxInt)), errs.Arg, "64 bits"},
		{failure(Subarray([]int{1 << 31, 1 << 31}, []int{1, 1}, []int{0, 0}, OrderC, Int)), errs.Arg, "64 bits"},
		{failure(Subarray(nil, nil, nil, OrderC, Int)), errs.Arg, "ndims is 0"},
		{failure(Subarray(one, one, one, 0, Int)), errs.Arg, "order is 0"},
		{failure(Subarray(one, []int{2}, one, OrderC, Int)), errs.Arg, "array_of_subsizes[0] is 2"},
		{failure(Subarray(one, one, one, OrderC, Int)), errs.Arg, "array_of_starts[0] is 1"},
		{darray(2, 2, 8, DistributeBlock, 4, 2), errs.Rank, "rank is 2"},
		{darray(2, 0, 8, DistributeBlock, 4, 3), errs.Arg, "product"},
		{darray(2, 0, 8, DistributeBlock, 3, 2), errs.Arg, "array_of_dargs[0] is 3"},
		{darray(2, 0, 8, DistributeCyclic, 0, 2), errs.Arg, "array_of_dargs[0] is 0"},
		{darray(2, 0, 8, DistributeNone, 1, 2), errs.Arg, "array_of_psizes[0] is 2"},
		{darray(2, 0, 8, 7, 1, 2), errs.Arg, "array_of_distribs[0] is 7"},
		{failure(MatchSize(ClassReal, 3)), errs.Arg, "size is 3"},
		{failure(MatchSize(9, 4)), errs.Arg, "typeclass is 9"},
		{failure(F90Integer(39)), errs.Arg, "r is 39"},
		{failure(F90Real(34, 1)), errs.Arg, "precision"},
		{failure(F90Complex(Undefined, Undefined)), errs.Arg, "both"},
		{failure(Int.Contents()), errs.Type, "MPI_INT"},
		{failure(Int.BytesOf(math.MaxInt)), errs.Count, "64-bit"},
		{failure(PackSize(2, huge)), errs.Count, "incount is 2"},
		{failure(Pack(Buffer{0, 2, Int}, 0, 9, 2)), errs.Arg, "outsize is 9"},
		{failure(Pack(Buffer{0, 0, Int}, 0, 9, -1)), errs.Arg, "position is -1"},
		{failure(Unpack(0, 7, 0, Buffer{0, 1, Double})), errs.Arg, "insize is 7"},
	} {
		if errs.ClassOf(c.err) != c.class || !strings.Contains(c.err.Error(), c.text) {
			t.Errorf("case %d: got %v (%v), want %v with %q", i, c.err, errs.ClassOf(c.err), c.class, c.text)
		}
	}
}

func TestContents(t *testing.T) {
	type n = []int
	for _, c := range []struct {
		t                            *Type
		combiner                     Combiner
		integers, addresses          n
		integersIfLarge, largeCounts n
	}{
		{must(Contiguous(3, Int)), CombinerContiguous, n{3}, nil, nil, n{3}},
		{must(Vector(1, 2, 3, Int)), CombinerVector, n{1, 2, 3}, nil, nil, n{1, 2, 3}},
		{must(Hvector(1, 2, 3, Int)), CombinerHvector, n{1, 2}, n{3}, nil, n{1, 2, 3}},
		{must(Indexed(n{2}, n{3}, Int)), CombinerIndexed, n{1, 2, 3}, nil, nil, n{1, 2, 3}},
		{must(Hindexed(n{2}, n{3}, Int)), CombinerHindexed, n{1, 2}, n{3}, nil, n{1, 2, 3}},
		{must(IndexedBlock(2, n{3}, Int)), CombinerIndexedBlock, n{1, 2, 3}, nil, nil, n{1, 2, 3}},
		{must(HindexedBlock(2, n{3}, Int)), CombinerHindexedBlock, n{1, 2}, n{3}, nil, n{1, 2, 3}},
		{must(Struct(n{2}, n{3}, []*Type{Int})), CombinerStruct, n{1, 2}, n{3}, nil, n{1, 2, 3}},
		{must(Resized(Int, 2, 3)), CombinerResized, nil, n{2, 3}, nil, n{2, 3}},
		{must(Subarray(n{9}, n{2}, n{3}, OrderC, Int)), CombinerSubarray, n{1, 9, 2, 3, OrderC}, nil, n{1, OrderC}, n{9, 2, 3}},
		{
			must(Darray(2, 0, n{9}, n{DistributeCyclic}, n{3}, n{2}, OrderC, Int)), CombinerDarray,
			n{2, 0, 1, 9, DistributeCyclic, 3, 2, OrderC}, nil, n{2, 0, 1, DistributeCyclic, 3, 2, OrderC}, n{9},
		},
		{Dup(Int), CombinerDup, nil, nil, nil, nil},
	} {
		for _, want := range []Contents{{c.integers, c.addresses, nil, []*Type{Int}}, {c.integersIfLarge, nil, c.largeCounts, []*Type{Int}}} {
			if got, err := c.t.Alias().Contents(); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("combiner %d: contents %v (%v), want %v", c.combiner, got, err, want)
			}
			if got := c.t.Envelope(); got != (Envelope{len(want.Integers), len(want.Addresses), len(want.LargeCounts), 1, c.combiner}) {
				t.Errorf("combiner %d: envelope %v does not describe %v", c.combiner, got, want)
			}
			c.t.MarkLarge()
		}
	}
}

// The expected values are those of MPICH 5.0.2.
func TestBoundsOfKnownTypes(t *testing.T) {
	of := func(first, second *Type, disp int) *Type {
		return must(Struct([]int{1, 1}, []int{0, disp}, []*Type{first, second}))
	}
	for name, c := range map[string]struct {
		t                *Type
		size, lb, extent int
	}{
		"a pair":             {LongDoubleInt, 20, 0, 32},
		"padded":             {of(Double, Char, 8), 9, 0, 16},
		"complex alignment":  {of(Complex, Char, 8), 9, 0, 12},
		"one type, unpadded": {of(Double, Double, 9), 16, 0, 17},
		"upper marker":       {of(Double, UB, 3), 8, 0, 3},
		"lower marker":       {of(Double, LB, -3), 8, -3, 11},
		"past a marker":      {of(of(Int, UB, 4), Char, 9), 5, 0, 12},
		"negative stride":    {must(Vector(3, 2, -4, Int)), 24, -32, 40},
		"negative extent":    {must(Contiguous(3, must(Resized(Int, 6, -9)))), 12, -12, 9},
		"empty":              {must(Hindexed([]int{0}, []int{8}, Int)), 0, 0, 0},
	} {
		if lb, extent := c.t.Extent(); c.t.Size() != c.size || lb != c.lb || extent != c.extent {
			t.Errorf("%s: size, lb and extent are %d, %d, %d", name, c.t.Size(), lb, extent)
		}
	}
}

func TestCommitDupAndSlice(t *testing.T) {
	column := must(Vector(2, 1, 3, Int))
	early := Dup(column)
	column.Commit()
	if early.Committed() || !Dup(column).Committed() || Dup(Int).IsPredefined() || Dup(Int).Name() != "" {
		t.Error("a duplicate must be an unnamed derived type, committed only if its original was")
	}
	if got := (Buffer{1000, 9, column}).Slice(2, 3); got != (Buffer{1032, 3, column}) {
		t.Errorf("the slice is %v", got)
	}
}

func TestFortranKinds(t *testing.T) {
	for i, c := range []struct{ got, like *Type }{
		{must(F90Integer(2)), Integer1}, {must(F90Integer(10)), Integer8}, {must(F90Integer(38)), Integer16},
		{must(F90Real(6, Undefined)), Real4}, {must(F90Real(Undefined, 38)), Real8},
		{must(F90Real(16, 1)), LongDouble}, {must(F90Complex(19, 1)), Complex32},
		{must(MatchSize(ClassInteger, 8)), Integer8}, {must(MatchSize(ClassComplex, 8)), Complex8},
	} {
		if c.got.Format() != c.like.Format() || c.got.Size() != c.like.Size() || !c.got.IsPredefined() || !c.got.Committed() {
			t.Errorf("case %d: the type is not like %v", i, c.like)
		}
	}
	if got, _ := must(F90Real(6, Undefined)).Contents(); !slices.Equal(got.Integers, []int{6, Undefined}) || len(got.Types) != 0 {
		t.Errorf("contents are %v", got)
	}
}

func TestBasic(t *testing.T) {
	of := func(types ...*Type) *Type { return must(Struct([]int{1, 2}, []int{0, 64}, types)) }
	for i, c := range []struct{ t, want *Type }{
		{must(Vector(2, 1, 3, DoubleInt)), DoubleInt},
		{of(Int, Dup(Int)), Int},
		{of(Int, UB), Int},
		{of(Int, Float), nil},
		{of(of(Int, Float), Int), nil},
		{must(Contiguous(0, Int)), nil},
	} {
		if c.t.Basic() != c.want {
			t.Errorf("case %d: wrong basic type", i)
		}
	}
}

func TestPackFromAbsoluteAddresses(t *testing.T) {
	a, b, packed := []byte("abc"), []byte("de"), []byte("-------")
	both := Buffer{0, 1, must(Hindexed([]int{2, 3}, []int{int(mem.AddrOf(b)), int(mem.AddrOf(a))}, Char))}
	if next, err := Pack(both, mem.AddrOf(packed), 6, 1); next != 6 || err != nil || string(packed) != "-deabc-" {
		t.Errorf("Pack gave %d, %v, %q", next, err, packed)
	}
	if next, err := Unpack(mem.AddrOf(packed), 7, 2, both); next != 7 || err != nil || string(b)+string(a) != "eabc-" {
		t.Errorf("Unpack gave %d, %v, %q, %q", next, err, b, a)
	}
	runtime.KeepAlive(packed)
}

func TestEveryBlockSize(t *testing.T) {
	g := newGenerator(0)
	for size := 1; size <= 40; size++ {
		for _, count := range []int{2, 4, 5, 8, 9, 300} {
			memory, want := g.noise(count*(size+3)), []byte{}
			for block := range slices.Chunk(memory, size+3) {
				want = append(want, block[:size]...)
			}
			got := make([]byte, len(want)+1)
			Buffer{mem.AddrOf(memory), 1, must(Vector(count, size, size+3, Byte))}.Pack(got, 0)
			runtime.KeepAlive(memory)
			if !bytes.Equal(got, append(want, 0)) {
				t.Errorf("%d blocks of %d bytes pack wrongly", count, size)
			}
		}
	}
}

// Types that describe far more than memory holds are built, and packed at
// their far end, without being enumerated.
func TestHugeAndDeepTypes(t *testing.T) {
	doubling, chain := Byte, Byte
	for i := range 50 {
		doubling = must(Struct([]int{1, 1, 1}, []int{0, 0, i % 2}, []*Type{doubling, doubling, Byte}))
	}
	for i := range 20000 {
		chain = must(Struct([]int{1, 1}, []int{0, i % 2}, []*Type{chain, Byte}))
	}
	for name, c := range map[string]struct {
		t          *Type
		size       int
		head, tail string
	}{
		"vector":   {must(Hvector(1<<30, 1, 0, must(Hvector(1<<30, 2, 0, Byte)))), 1 << 61, "abab", "abab"},
		"doubling": {doubling, 1<<51 - 1, "aaaa", "abab"},
		"chain":    {chain, 20001, "aaba", "abab"},
	} {
		memory, head, tail := []byte("ab"), make([]byte, 4), make([]byte, 4)
		b := Buffer{mem.AddrOf(memory), 1, c.t}
		b.Pack(head, 0)
		b.Pack(tail, c.size-4)
		runtime.KeepAlive(memory)
		if b.Size() != c.size || string(head) != c.head || string(tail) != c.tail || c.t.ElementsOf(c.size-1) != c.size-1 {
			t.Errorf("%s: %d bytes, from %q to %q", name, b.Size(), head, tail)
		}
	}
}

func TestMovingAllocatesNothing(t *testing.T) {
	g := newGenerator(0)
	for range 50 {
		src, dst := g.arena(g.model(3)), g.arena(g.model(2))
		if n := testing.AllocsPerRun(2, func() {
			var piece [100]byte
			src.Pack(piece[:], src.Size()/2)
			dst.Unpack(piece[:], dst.Size()/3)
			Copy(dst.Buffer, src.Buffer)
		}); n != 0 {
			t.Fatalf("%v allocations", n)
		}
		runtime.KeepAlive(src.memory)
		runtime.KeepAlive(dst.memory)
	}
}

func BenchmarkPieces(b *testing.B) {
	particle := must(Struct([]int{3, 1, 1}, []int{0, 32, 40}, []*Type{Double, Int, Char}))
	memory, piece := bytes.Repeat([]byte{1}, 8192*32), make([]byte, 8192)
	for name, buf := range map[string]Buffer{
		"vector":  {mem.AddrOf(memory), 1, must(Vector(8192, 1, 4, Double))},
		"structs": {mem.AddrOf(memory), 2048, particle},
	} {
		for verb, move := range map[string]func([]byte, int){"pack": buf.Pack, "unpack": buf.Unpack} {
			b.Run(name+"/"+verb, func(b *testing.B) {
				b.SetBytes(int64(buf.Size()))
				for b.Loop() {
					for offset := 0; offset < buf.Size(); offset += len(piece) {
						move(piece, offset)
					}
				}
			})
		}
	}
	runtime.KeepAlive(memory)
}

// The layout is built in scratch that the next type reuses.
func TestTypeOutlivesItsScratch(t *testing.T) {
	pairs, _ := Vector(8, 1, 2, Byte)
	first, _ := Hindexed([]int{1, 1, 1}, []int{0, 17, 20}, pairs)
	for range 10 {
		_, _ = Hindexed([]int{1, 1, 1}, []int{5, 1, 9}, pairs)
	}
	memory := []byte("a.b.c.d.e.f.g.h..ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	packed := make([]byte, 24)
	Buffer{Addr: mem.AddrOf(memory), Count: 1, Type: first}.Pack(packed, 0)
	runtime.KeepAlive(memory)
	if want := "abcdefghACEGIKMODFHJLNPR"; string(packed) != want {
		t.Errorf("packed %q, want %q", packed, want)
	}
}

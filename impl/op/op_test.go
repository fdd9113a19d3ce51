package op

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
)

// combined returns left op right, where each slice holds whole elements of t.
func combined[T any](o *Op, t *datatype.Type, left, right []T) []T {
	_, extent := t.Extent()
	out := make([]T, len(left))
	o.Combine(mem.AddrOf(left), mem.AddrOf(right), mem.AddrOf(out), len(left)*int(unsafe.Sizeof(left[0]))/extent, t)
	runtime.KeepAlive(left)
	runtime.KeepAlive(right)
	return out
}

// awkward returns bytes rich in zeros, extremes, infinities and NaNs of every width.
func awkward(r *rand.Rand, n int) []byte {
	var data []byte
	for len(data) < n {
		patterns := []uint64{
			0, 0, 1, 1 << 63, math.MaxUint64, 0x7ff0 << 48, 0x7ff0<<48 | r.Uint64(), 0x7f800000_80000000,
			0x7f800000_7f800000 | r.Uint64(), r.Uint64() & 0x0180_0000_ff00_0001, r.Uint64(), r.Uint64(),
		}
		data = binary.LittleEndian.AppendUint64(data, patterns[r.IntN(len(patterns))])
	}
	return data[:n]
}

func TestCheck(t *testing.T) {
	kind, _ := datatype.F90Real(10, 10)
	for typ, want := range map[*datatype.Type]string{
		datatype.Int:               "MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR",
		datatype.Aint:              "MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR",
		datatype.Integer:           "MAX MIN SUM PROD BAND BOR BXOR",
		datatype.Double:            "MAX MIN SUM PROD",
		kind:                       "MAX MIN SUM PROD",
		datatype.Complex:           "SUM PROD",
		datatype.Logical:           "LAND LOR LXOR",
		datatype.Byte:              "BAND BOR BXOR",
		datatype.TwoReal:           "MINLOC MAXLOC",
		datatype.Packed:            "",
		datatype.Dup(datatype.Int): "",
	} {
		var allowed []string
		for _, o := range Predefined() {
			if err := o.Check(typ); err == nil {
				allowed = append(allowed, strings.TrimPrefix(o.Name(), "MPI_"))
			} else if errs.ClassOf(err) != errs.Op || !strings.Contains(err.Error(), o.Name()) {
				t.Errorf("%s on %v: %v", o.Name(), typ, err)
			}
		}
		if got := strings.Join(allowed, " "); got != want {
			t.Errorf("%v allows %q, want %q", typ, got, want)
		}
	}
}

// Every allowed pairing gives the same bits in one call as element by element,
// whichever operand it overwrites, and allocates nothing.
func TestEveryPairing(t *testing.T) {
	const count = 150
	r := rand.New(rand.NewPCG(1, 1))
	for _, typ := range datatype.Predefined() {
		for _, o := range Predefined() {
			if o.Check(typ) != nil {
				continue
			}
			_, extent := typ.Extent()
			left, right := awkward(r, count*extent), awkward(r, count*extent)
			packed := func(data []byte) string {
				out := make([]byte, count*typ.Size())
				datatype.Buffer{Addr: mem.AddrOf(data), Count: count, Type: typ}.Pack(out, 0)
				runtime.KeepAlive(data)
				return string(out)
			}
			singly, whole := slices.Clone(right), combined(o, typ, left, right)
			for at := 0; at < len(left); at += extent {
				o.Apply(mem.AddrOf(left[at:]), mem.AddrOf(singly[at:]), 1, typ)
			}
			o.Combine(mem.AddrOf(left), mem.AddrOf(right), mem.AddrOf(left), count, typ)
			if packed(singly) != packed(whole) || packed(left) != packed(whole) {
				t.Errorf("%s on %v depends on how it is called", o.Name(), typ)
			}
			if testing.AllocsPerRun(2, func() { o.Apply(mem.AddrOf(left), mem.AddrOf(right), count, typ) }) != 0 {
				t.Errorf("%s on %v allocates", o.Name(), typ)
			}
		}
	}
}

func TestIntegersMatchBigArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 1))
	truthOf := func(b bool) *big.Int { return big.NewInt(truth[int64](b)) }
	for _, typ := range datatype.Predefined() {
		if typ.Format() < datatype.FormatInt8 || typ.Format() > datatype.FormatUint64 {
			continue
		}
		size := typ.Size()
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
		number := func(data []byte) *big.Int {
			data = slices.Clone(data)
			slices.Reverse(data)
			n := new(big.Int).SetBytes(data)
			if typ.Format() <= datatype.FormatInt128 && data[0] >= 0x80 {
				n.Sub(n, modulus)
			}
			return n
		}
		for range 100 {
			left, right := awkward(r, size), awkward(r, size)
			a, b := number(left), number(right)
			for o, want := range map[*Op]*big.Int{
				Max: slices.MaxFunc([]*big.Int{a, b}, (*big.Int).Cmp), Min: slices.MinFunc([]*big.Int{a, b}, (*big.Int).Cmp),
				Sum: new(big.Int).Add(a, b), Prod: new(big.Int).Mul(a, b),
				Band: new(big.Int).And(a, b), Bor: new(big.Int).Or(a, b), Bxor: new(big.Int).Xor(a, b),
				Land: truthOf(a.Sign() != 0 && b.Sign() != 0), Lor: truthOf(a.Sign() != 0 || b.Sign() != 0),
				Lxor: truthOf((a.Sign() != 0) != (b.Sign() != 0)),
			} {
				got := number(combined(o, typ, left, right))
				if difference := new(big.Int).Sub(got, want); difference.Mod(difference, modulus).Sign() != 0 {
					t.Fatalf("%s on %v of %v and %v is %v", o.Name(), typ, a, b, got)
				}
			}
		}
	}
}

func TestFloatingPointCorners(t *testing.T) {
	nan, inf, minusZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	type n = []float64
	for _, c := range []struct {
		o                 *Op
		t                 *datatype.Type
		left, right, want n
	}{
		{Max, datatype.Double, n{1, 3, nan, 1, 0, minusZero}, n{2, 2, 1, nan, minusZero, 0}, n{2, 3, nan, 1, 0, minusZero}},
		{Min, datatype.Double, n{1, 3, nan, 1, 0, minusZero}, n{2, 2, 1, nan, minusZero, 0}, n{1, 2, nan, 1, 0, minusZero}},
		{Sum, datatype.DoubleComplex, n{1, 2}, n{3, 4}, n{4, 6}},
		{Prod, datatype.DoubleComplex, n{1, 2, inf, inf}, n{3, 4, -1, 0}, n{-5, 10, -inf, -inf}},
		{Maxloc, datatype.TwoDoublePrecision, n{1, 7, 2, 7, 3, 7, 2, 9}, n{2, 8, 2, 8, 2, 8, 2, 8}, n{2, 8, 2, 7, 3, 7, 2, 8}},
		{Minloc, datatype.TwoDoublePrecision, n{1, 7, 2, 7, 3, 7, 2, 9}, n{2, 8, 2, 8, 2, 8, 2, 8}, n{1, 7, 2, 7, 2, 8, 2, 8}},
		{Replace, datatype.Double, n{1}, n{2}, n{1}},
		{NoOp, datatype.Double, n{1}, n{2}, n{2}},
	} {
		got := combined(c.o, c.t, c.left, c.right)
		if !slices.EqualFunc(got, c.want, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
			t.Errorf("%s on %v gives %v, want %v", c.o.Name(), c.t, got, c.want)
		}
	}
}

func TestSoftwareComplexProduct(t *testing.T) {
	for typ, e := range map[*datatype.Type]*encoding{
		datatype.Complex4: binary16, datatype.Complex32: binary128, datatype.CLongDoubleComplex: longDouble(),
	} {
		encoded := func(numbers ...float64) []byte {
			data := make([]byte, len(numbers)*e.bytes)
			for i, x := range numbers {
				e.write(mem.AddrOf(data[i*e.bytes:]), binary64.decode(wide{lo: math.Float64bits(x)}))
			}
			return data
		}
		if got, want := combined(Prod, typ, encoded(1, 2, 0, 1), encoded(3, 4, 0, 1)), encoded(-5, 10, -1, 0); !slices.Equal(got, want) {
			t.Errorf("%v gives %x, want %x", typ, got, want)
		}
	}
}

func TestLongDoubleLocation(t *testing.T) {
	pairs := func(numbers ...float64) (all []wide) {
		for pair := range slices.Chunk(numbers, 2) {
			all = append(all, longDouble().encode(binary64.decode(wide{lo: math.Float64bits(pair[0])})), wide{lo: uint64(pair[1])})
		}
		return all
	}
	left, right := pairs(-3, 7, -2, 7, 3, 7, -2, 9), pairs(-2, 8, -2, 8, -2, 8, -2, 8)
	for o, want := range map[*Op][]wide{Maxloc: pairs(-2, 8, -2, 7, 3, 7, -2, 8), Minloc: pairs(-3, 7, -2, 7, -2, 8, -2, 8)} {
		if got := combined(o, datatype.LongDoubleInt, left, right); !slices.Equal(got, want) {
			t.Errorf("%s gives %x, want %x", o.Name(), got, want)
		}
	}
}

func TestUserOperationKeepsOrderAndGaps(t *testing.T) {
	spaced, _ := datatype.Resized(datatype.Int, 0, 8)
	subtract := New(func(in, inout mem.Addr, count int, _ *datatype.Type) {
		for at := 0; at < 8*count; at += 8 {
			*mem.At[int32](inout.Plus(at)) = *mem.At[int32](in.Plus(at)) - *mem.At[int32](inout.Plus(at))
		}
	}, false)
	got := combined(subtract, spaced, []int32{10, 5, 20, 5}, []int32{1, 6, 2, 6})
	if !slices.Equal(got, []int32{9, 0, 18, 0}) || subtract.Commutes() || subtract.Check(spaced) != nil {
		t.Errorf("got %v", got)
	}
}

func BenchmarkSum(b *testing.B) {
	in, inout := make([]float64, 2048), make([]float64, 2048)
	for name, count := range map[string]int{"one": 1, "2048": 2048} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Sum.Apply(mem.AddrOf(in), mem.AddrOf(inout), count, datatype.Double)
			}
		})
	}
}

// Each length splits differently between the vector and the portable kernel.
func TestEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 1))
	for _, typ := range []*datatype.Type{datatype.Int8, datatype.Short, datatype.Float, datatype.Double, datatype.DoubleComplex} {
		for n := typ.Size(); n <= 700; n += typ.Size() {
			left, got := awkward(r, n), awkward(r, n+vectorBlock)
			want := slices.Clone(got)
			Sum.Apply(mem.AddrOf(left), mem.AddrOf(got), n/typ.Size(), typ)
			portable[typ.Format()][codeSum](mem.AddrOf(left), mem.AddrOf(want), mem.AddrOf(want), n/typ.Size())
			runtime.KeepAlive(left)
			if !slices.Equal(got, want) {
				t.Fatalf("the sum of %d bytes of %v differs", n, typ)
			}
		}
	}
}

package impl_test

import (
	"slices"
	"testing"

	"gompi/impl"
	"gompi/impl/errs"
	"gompi/impl/mpitest"
)

func TestDimsCreate(t *testing.T) {
	for _, c := range []struct {
		nnodes     int
		dims, want []int
	}{
		{1, nil, nil},
		{1, []int{0, 0}, []int{1, 1}},
		{6, []int{0, 3, 0}, []int{2, 3, 1}},
		{7, []int{0, 0}, []int{7, 1}},
		{72, []int{0, 0}, []int{9, 8}},
		{16, []int{0, 0, 0}, []int{4, 2, 2}},
		{360, []int{0, 0, 0}, []int{10, 6, 6}}, // as wide as 9, 8, 5, but with a larger least factor
		{1000000, []int{0, 0, 0}, []int{100, 100, 100}},
		{1<<31 - 1, []int{0, 0, 0}, []int{1<<31 - 1, 1, 1}},
		{1 << 30, make([]int, 40), append(slices.Repeat([]int{2}, 30), slices.Repeat([]int{1}, 10)...)},
	} {
		mpitest.Check(t, impl.DimsCreate(c.nnodes, c.dims))
		if !slices.Equal(c.dims, c.want) {
			t.Errorf("%d gives %v, want %v", c.nnodes, c.dims, c.want)
		}
	}
	mpitest.WantClass(t, impl.DimsCreate(7, []int{0, 3, 0}), errs.Dims)
	mpitest.WantClass(t, impl.DimsCreate(8, []int{0, -1}), errs.Dims)
	mpitest.WantClass(t, impl.DimsCreate(0, []int{0}), errs.Arg)
}

// leastSpread tries every rising list of count factors that follows last.
func leastSpread(n, count, first, last int) int {
	if count == 1 {
		return n - first
	}
	best := 1 << 40
	for f := last; f*f <= n; f++ {
		if n%f == 0 {
			best = min(best, leastSpread(n/f, count-1, min(first, f), f))
		}
	}
	return best
}

func TestDimsCreateIsBalanced(t *testing.T) {
	for n := 1; n <= 3000; n++ {
		for count := 2; count <= 5; count++ {
			dims := factorize(t, n, count)
			want := leastSpread(n, count, n, 1)
			// A dominant prime is set aside, and the rest balanced in itself.
			if got := dims[0] - dims[count-1]; got != want && dims[0]*dims[0] <= n {
				t.Fatalf("%d gives %v, but a spread of %d is possible", n, dims, want)
			}
		}
	}
}

func TestDimsCreateWithManyDivisors(t *testing.T) {
	for _, n := range []int{2095133040, 1396755360, 2113929216, 1836660096} {
		for count := 2; count <= 24; count++ {
			factorize(t, n, count)
		}
	}
}

func factorize(t *testing.T, n, count int) []int {
	dims := make([]int, count)
	mpitest.Check(t, impl.DimsCreate(n, dims))
	product := 1
	for _, extent := range dims {
		product *= extent
	}
	if product != n || !slices.IsSortedFunc(dims, func(a, b int) int { return b - a }) {
		t.Fatalf("%d gives %v, which is not a falling list of its factors", n, dims)
	}
	return dims
}

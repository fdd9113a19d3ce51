package impl

import (
	"fmt"
	"math"
	"slices"

	"gompi/impl/errs"
)

// DimsCreate is MPI_Dims_create. It fills in the zeros of dims, largest first.
func DimsCreate(nnodes int, dims []int) error {
	if nnodes < 1 || nnodes > math.MaxInt32 {
		return errs.Invalid(errs.Arg, "nnodes", nnodes, "must be from 1 to %d", math.MaxInt32)
	}
	rest, free := nnodes, 0
	for i, extent := range dims {
		switch {
		case extent < 0:
			return errs.Invalid(errs.Dims, fmt.Sprintf("dims[%d]", i), extent, "must not be negative")
		case extent == 0:
			free++
		case rest%extent != 0:
			return errs.Invalid(errs.Dims, "dims", dims, "the product of its nonzero values must divide nnodes, %d", nnodes)
		default:
			rest /= extent
		}
	}
	if free == 0 {
		return nil
	}
	factors := balancedFactors(rest, free)
	for i, extent := range dims {
		if extent == 0 {
			dims[i], factors = factors[0], factors[1:]
		}
	}
	return nil
}

// balancedFactors splits n into count factors, largest first, with the least
// difference between the largest and the smallest. Among equals it prefers
// larger small factors.
func balancedFactors(n, count int) []int {
	primes := primeFactors(n)
	factors := make([]int, 0, count)
	// A prime that outweighs all the others together, or one of too few to go
	// round, stands alone; what is left is then balanced in itself.
	for len(primes) > 0 && count-len(factors) > 1 {
		largest := primes[len(primes)-1]
		if largest*largest <= n && len(primes) > count-len(factors) {
			break
		}
		factors, primes, n = append(factors, largest), primes[:len(primes)-1], n/largest
	}
	if n == 1 {
		return append(factors, slices.Repeat([]int{1}, count-len(factors))...)
	}
	search := factorSearch{
		divisors: divisorsOf(primes), largestPrime: primes[len(primes)-1],
		trial: make([]int, count-len(factors)), spread: math.MaxInt,
	}
	search.extend(0, n, 1)
	slices.Reverse(search.best)
	return append(factors, search.best...)
}

// factorSearch is a branch-and-bound search over rising lists of factors.
type factorSearch struct {
	divisors     []int // rising
	largestPrime int
	trial, best  []int
	spread       int // of best
}

// extend fills trial from position at with factors of n, none below least.
func (s *factorSearch) extend(at, n, least int) {
	left := len(s.trial) - at
	if left == 1 {
		s.trial[at] = n
		if spread := n - s.trial[0]; spread < s.spread {
			s.best, s.spread = append(s.best[:0], s.trial...), spread
		}
		return
	}
	end, _ := slices.BinarySearch(s.divisors, floorRoot(n, left)+1)
	for _, factor := range slices.Backward(s.divisors[:end]) {
		if factor < least {
			return
		}
		if n%factor != 0 {
			continue
		}
		s.trial[at] = factor
		// A smaller factor here only raises this bound on the spread.
		if max(floorRoot(n/factor, left-1), s.largestPrime)-s.trial[0] >= s.spread {
			return
		}
		s.extend(at+1, n/factor, factor)
	}
}

// floorRoot returns the largest r whose k-th power is at most n, for n below 2³¹.
func floorRoot(n, k int) int {
	// Half a unit keeps the root further from an integer than Pow's rounding reaches.
	return int(math.Pow(float64(n)+0.5, 1/float64(k)))
}

// primeFactors returns the primes of n in rising order, with repeats.
func primeFactors(n int) []int {
	var primes []int
	for p := 2; p*p <= n; p++ {
		for n%p == 0 {
			primes, n = append(primes, p), n/p
		}
	}
	if n > 1 {
		primes = append(primes, n)
	}
	return primes
}

func divisorsOf(primes []int) []int {
	divisors, from := []int{1}, 0
	for i, p := range primes {
		if i > 0 && p != primes[i-1] {
			from = 0
		}
		end := len(divisors)
		for _, d := range divisors[from:end] {
			divisors = append(divisors, d*p)
		}
		from = end // a repeat of p multiplies only the divisors that this one added
	}
	slices.Sort(divisors)
	return divisors
}

package datatype

import (
	"math"
	"strconv"

	"gompi/impl/errs"
)

// checked does arithmetic and remembers whether any of it overflowed.
type checked struct{ overflowed bool }

func (c *checked) sum(a, b int) int {
	total := a + b
	if (total < a) != (b < 0) {
		c.overflowed = true
	}
	return total
}

func (c *checked) sub(a, b int) int {
	difference := a - b
	if (difference > a) != (b < 0) {
		c.overflowed = true
	}
	return difference
}

func (c *checked) mul(a, b int) int {
	product := a * b
	small := a == int(int32(a)) && b == int(int32(b))
	if !small && a != 0 && (product/a != b || a == -1 && b == math.MinInt) {
		c.overflowed = true
	}
	return product
}

func tooLarge() error {
	return errs.New(errs.Arg, "the datatype's size or bounds do not fit in 64 bits: use smaller counts, strides or displacements")
}

func negative(class errs.Class, argument string, value int) error {
	return errs.Invalid(class, argument, value, "must not be negative")
}

func entry(array string, i int) string { return array + "[" + strconv.Itoa(i) + "]" }

// checkBlocklengths checks the block lengths of a type with count blocks.
func checkBlocklengths(blocklengths []int, count int) error {
	if err := checkLength("array_of_blocklengths", len(blocklengths), count); err != nil {
		return err
	}
	for i, n := range blocklengths {
		if n < 0 {
			return negative(errs.Arg, entry("array_of_blocklengths", i), n)
		}
	}
	return nil
}

func checkLength(array string, length, want int) error {
	if length != want {
		return errs.New(errs.Arg, "argument %s has %d entries: it must have %d", array, length, want)
	}
	return nil
}

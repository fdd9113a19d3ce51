package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gompi/impl/ch3"
	"gompi/impl/ch3/shm"
	"gompi/impl/mem"
	"gompi/impl/param"
)

const largestSize = 64 << 20

// switches returns the sizes at which gompi changes protocol within a host, with the settings of environ.
func switches(environ []string) ([]int, error) {
	settings, _, err := param.Load(environ)
	return slices.Concat(ch3.Switches(int(settings.EagerLimit), shm.MaxFrame()), mem.CopySwitches()), err
}

// sweepSizes returns every power of two, and each switch with its two neighbours.
func sweepSizes(switches []int) []int {
	var sizes []int
	for size := 1; size <= largestSize; size *= 2 {
		sizes = append(sizes, size)
	}
	for _, size := range switches {
		sizes = append(sizes, size-1, size, size+1)
	}
	slices.Sort(sizes)
	return slices.DeleteFunc(slices.Compact(sizes), func(size int) bool { return size < 1 || size > largestSize })
}

// chooseSizes reads a list such as 100,4K-64K. A range stands for those of usual that lie in it.
func chooseSizes(usual []int, list string) ([]int, error) {
	var sizes []int
	for item := range strings.SplitSeq(list, ",") {
		var ends []int
		for _, text := range strings.SplitN(item, "-", 2) {
			size, err := parseSize(text)
			if err != nil {
				return nil, err
			}
			ends = append(ends, size)
		}
		if len(ends) == 2 {
			low, high := ends[0], ends[1]
			if ends = slices.DeleteFunc(slices.Clone(usual), func(size int) bool { return size < low || size > high }); len(ends) == 0 {
				return nil, fmt.Errorf("%s holds no power of two and no protocol switch", item)
			}
		}
		sizes = append(sizes, ends...)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes), nil
}

func parseSize(text string) (int, error) {
	digits, shift := text, 0
	if rest, ok := strings.CutSuffix(text, "K"); ok {
		digits, shift = rest, 10
	} else if rest, ok := strings.CutSuffix(text, "M"); ok {
		digits, shift = rest, 20
	}
	n, err := strconv.Atoi(digits)
	if err != nil || n < 1 || n > largestSize>>shift {
		return 0, fmt.Errorf("%q is not a size from 1 to %dM, such as 100, 4K or 2M", text, largestSize>>20)
	}
	return n << shift, nil
}

// sizeTitle writes a size in the largest unit that it is within a byte of a multiple of.
func sizeTitle(size int) string {
	for _, unit := range []struct {
		name  string
		bytes int
	}{{"MiB", 1 << 20}, {"KiB", 1 << 10}} {
		if n, over := (size+1)/unit.bytes, (size+1)%unit.bytes; n > 0 && over <= 2 {
			return fmt.Sprintf("%d %s%s", n, unit.name, []string{" − 1", "", " + 1"}[over])
		}
	}
	return fmt.Sprintf("%d B", size)
}

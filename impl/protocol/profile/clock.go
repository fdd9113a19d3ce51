package profile

import (
	"math"
	"time"

	"golang.org/x/sys/unix"
)

// Clock reads CLOCK_MONOTONIC, which a host's processes share, without a system call.
type Clock struct {
	base   time.Time
	offset int64
}

// NewClock finds where Go's own readings of that clock start, since Go does not tell.
func NewClock() Clock {
	c, narrowest := Clock{base: time.Now()}, time.Duration(math.MaxInt64)
	for range 16 {
		var now unix.Timespec
		before := time.Since(c.base)
		_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every Linux has it
		if took := time.Since(c.base) - before; took < narrowest {
			narrowest, c.offset = took, now.Nano()-int64(before+took/2)
		}
	}
	return c
}

// Now returns nanoseconds.
func (c *Clock) Now() int64 { return c.offset + int64(time.Since(c.base)) }

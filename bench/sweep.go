package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// sweepGoal is the most gompi may take at any size, as a multiple of the best peer's time.
const sweepGoal = 1.1

// point is the sweep at one size: the microseconds of a message alone, and of one in a window.
type point struct {
	bytes           int
	latency, stream samples
}

// megabytesPerSecond is the bandwidth if a message takes that long.
func (p point) megabytesPerSecond(microseconds float64) float64 {
	return float64(p.bytes) / microseconds
}

// measureSweep starts a job for each library and round. They take turns size by size.
func measureSweep(o *options, sizes []int, libs []*library) (points []point, failures error) {
	for _, size := range sizes {
		points = append(points, point{size, samples{}, samples{}})
	}
	budget := o.budget / 5
	for round := range o.rounds {
		fmt.Fprintf(os.Stderr, "Sweep, round %d of %d\n", round+1, o.rounds)
		c := startCircle(rotated(libs, round))
		for _, at := range points {
			c.lap(func(p *player) error {
				times, err := p.askFor(2, 20*budget, "size", at.bytes, budget.Seconds())
				if err != nil {
					return err
				}
				at.latency[p.name], at.stream[p.name] = append(at.latency[p.name], times[0]), append(at.stream[p.name], times[1])
				return nil
			})
		}
		c.finish()
		failures = errors.Join(failures, c.failures)
		libs = c.survivors(libs)
		for _, l := range c.failed {
			for _, at := range points {
				delete(at.latency, l.name)
				delete(at.stream, l.name)
			}
		}
	}
	return points, failures
}

func writeSweep(w io.Writer, points []point) {
	writeHead(w, "size", "latency, µs", "best peer", "ratio", "bandwidth, MB/s", "best peer", "ratio")
	compared, missed := 0, 0
	cells := func(s samples, show func(microseconds float64) float64) []string {
		cells := make([]string, 3)
		if len(s[gompi]) > 0 {
			cells[0] = threeDigits(show(median(s[gompi])))
		}
		if peer := s.bestPeer(); peer != "" {
			cells[1] = threeDigits(show(median(s[peer]))) + " " + peer
		}
		if c, ok := s.compare(); ok {
			compared++
			if cells[2] = fmt.Sprintf("%.2f", c.ratio); c.ratio > sweepGoal {
				cells[2] += " **missed**"
				missed++
			}
		}
		return cells
	}
	for _, p := range points {
		latency := cells(p.latency, func(microseconds float64) float64 { return microseconds })
		writeLine(w, slices.Concat([]string{sizeTitle(p.bytes)}, latency, cells(p.stream, p.megabytesPerSecond))...)
	}
	if compared > 0 {
		fmt.Fprintf(w, "\nBoth ratios are gompi's time over the best peer's. %d of %d meet the goal of %g.\n", compared-missed, compared, sweepGoal)
	}
}

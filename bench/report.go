package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// samples holds one row's microseconds, by library name and then by round. A
// library whose job failed in any round is absent.
type samples map[string][]float64

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// comparison sets gompi against the peer with the lowest median. Times drift,
// so each ratio is taken within a round.
type comparison struct {
	peer             string
	ratio, low, high float64 // the median and the extremes of the rounds' ratios
}

func (s samples) compare() (c comparison, ok bool) {
	for name, times := range s {
		if name != gompi && (c.peer == "" || median(times) < median(s[c.peer])) {
			c.peer = name
		}
	}
	if c.peer == "" || len(s[gompi]) == 0 {
		return c, false
	}
	var ratios []float64
	for round, own := range s[gompi] {
		ratios = append(ratios, own/s[c.peer][round])
	}
	c.ratio, c.low, c.high = median(ratios), slices.Min(ratios), slices.Max(ratios)
	return c, true
}

// threeDigits writes a positive number with three significant digits, or all its whole ones.
func threeDigits(x float64) string {
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func writeTable(w io.Writer, rows []row, libs []*library, results map[string]samples) {
	line := func(cells []string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }
	head := []string{"µs per operation"}
	for _, l := range libs {
		head = append(head, l.title)
	}
	head = append(head, "gompi / best peer", "spread", "goal")
	line(head)
	fmt.Fprintf(w, "|---%s|\n", strings.Repeat("|--:", len(head)-1))
	for _, r := range rows {
		cells := []string{r.title}
		for _, l := range libs {
			cell := "failed"
			if times := results[r.name][l.name]; len(times) > 0 {
				cell = threeDigits(median(times))
			} else if !r.runsOn(l) {
				cell = "not run"
			}
			cells = append(cells, cell)
		}
		line(append(cells, verdict(r, results[r.name])...))
	}
}

// verdict returns the cells for the ratio, its spread and the goal.
func verdict(r row, s samples) []string {
	c, ok := s.compare()
	if !ok {
		return []string{"", "", ""}
	}
	goal := ""
	if r.goal > 0 {
		goal = fmt.Sprintf("%g met", r.goal)
		if c.ratio > r.goal {
			goal = fmt.Sprintf("%g **missed**", r.goal)
		}
	}
	return []string{fmt.Sprintf("%.2f", c.ratio), fmt.Sprintf("%.2f–%.2f", c.low, c.high), goal}
}

package main

import (
	"fmt"
	"io"
	"maps"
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

// bestPeer returns the name of the peer with the lowest median, or "" if none has one.
func (s samples) bestPeer() (best string) {
	lowest := math.Inf(1)
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if name != gompi && name != bareRing && median(s[name]) < lowest {
			best, lowest = name, median(s[name])
		}
	}
	return best
}

// ratios returns one library's time over another's, round by round.
func (s samples) ratios(name, other string) (ratios []float64) {
	for round, own := range s[name] {
		ratios = append(ratios, own/s[other][round])
	}
	return ratios
}

func (s samples) compare() (c comparison, ok bool) {
	if c.peer = s.bestPeer(); c.peer == "" || len(s[gompi]) == 0 {
		return c, false
	}
	ratios := s.ratios(gompi, c.peer)
	c.ratio, c.low, c.high = median(ratios), slices.Min(ratios), slices.Max(ratios)
	return c, true
}

// threeDigits writes a positive number with three significant digits, or all its whole ones.
func threeDigits(x float64) string {
	return strconv.FormatFloat(x, 'f', max(0, 2-int(math.Floor(math.Log10(x)))), 64)
}

func writeLine(w io.Writer, cells ...string) { fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | ")) }

func writeHead(w io.Writer, cells ...string) {
	writeLine(w, cells...)
	fmt.Fprintf(w, "|---%s|\n", strings.Repeat("|--:", len(cells)-1))
}

func writeTable(w io.Writer, rows []row, libs []*library, results map[string]samples) {
	head := []string{"µs per operation"}
	for _, l := range libs {
		head = append(head, l.title)
	}
	writeHead(w, append(head, "gompi / best peer", "spread", "goal")...)
	for _, r := range rows {
		cells := []string{r.title}
		for _, l := range libs {
			cell := "failed"
			if times := results[r.name][l.name]; len(times) > 0 && math.IsInf(median(times), 1) {
				cell = fmt.Sprintf("over %g s", slowStart.Seconds())
			} else if len(times) > 0 {
				cell = threeDigits(median(times))
			} else if !r.runsOn(l) {
				cell = "not run"
			}
			cells = append(cells, cell)
		}
		writeLine(w, append(cells, verdict(r, results[r.name])...)...)
	}
}

func judge(ratio, goal float64) string {
	if ratio > goal {
		return fmt.Sprintf("%g **missed**", goal)
	}
	return fmt.Sprintf("%g met", goal)
}

// verdict returns the cells for the ratio, its spread and the goal.
func verdict(r row, s samples) []string {
	c, ok := s.compare()
	if !ok {
		return []string{"", "", ""}
	}
	goal := ""
	if r.goal > 0 {
		goal = judge(c.ratio, r.goal)
	}
	return []string{fmt.Sprintf("%.2f", c.ratio), fmt.Sprintf("%.2f–%.2f", c.low, c.high), goal}
}

package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"
)

const (
	// soakTurn is how long a library runs before the next.
	soakTurn = time.Second / 2
	// tailGoal is the percentile of latency at which gompi must match the best peer.
	tailGoal = 99.9
	// flatGrowth is the most that the peak of resident memory may grow after the warm-up, as a multiple.
	flatGrowth = 1.1
)

var percentiles = []float64{50, 99, tailGoal, 99.99, 100}

// histogram is buckets in ascending order.
type histogram []bucket

type bucket struct{ microseconds, count float64 }

func (h histogram) total() (count float64) {
	for _, b := range h {
		count += b.count
	}
	return count
}

// percentile returns the least time that covers that share of the samples.
func (h histogram) percentile(percent float64) float64 {
	// In millionths, since 99.9 has no exact float.
	left := math.Ceil(h.total() * math.Round(percent*1e4) / 1e6)
	for _, b := range h {
		if left -= b.count; left <= 0 {
			return b.microseconds
		}
	}
	return math.NaN()
}

// footprint holds the highest of a job's ranks.
type footprint struct{ residentKiB, peakKiB, collections float64 }

// soaked is one library's soak.
type soaked struct {
	*library
	trips, cycles histogram
	warm, end     footprint
	counter       int64 // from collectionCounter, or 0
}

func (s *soaked) readFootprint(p *player, f *footprint) error {
	numbers, err := p.askFor(3, 0, "state", s.counter)
	if err == nil {
		*f = footprint{numbers[0], numbers[1], numbers[2]}
	}
	return err
}

func readHistogram(p *player, name string, h *histogram) error {
	numbers, err := p.ask(0, name)
	if err != nil {
		return err
	}
	if len(numbers) == 0 || len(numbers)%2 != 0 {
		return fmt.Errorf("the reply %v is not pairs of a time and a count", numbers)
	}
	for pair := range slices.Chunk(numbers, 2) {
		*h = append(*h, bucket{pair[0], pair[1]})
	}
	return nil
}

// measureSoak lets the libraries take turns at mixed traffic until each has had
// the duration, after a warm-up of a tenth as much. Those that fail are left out.
func measureSoak(duration time.Duration, libs []*library) (results []*soaked, failures error) {
	of := map[*library]*soaked{}
	for _, l := range libs {
		of[l] = &soaked{library: l}
		if l.name == gompi {
			var err error
			if of[l].counter, err = collectionCounter(l.prefix); err != nil {
				fmt.Fprintln(os.Stderr, "Garbage collections will not be counted:", err)
			}
		}
	}
	c := startCircle(libs)
	play := func(command string, total time.Duration) {
		fmt.Fprintf(os.Stderr, "Soak, %s: %v for each library\n", command, total)
		for left := total; left > 0; left -= soakTurn {
			c.lap(func(p *player) error {
				_, err := p.ask(soakTurn, command, min(left, soakTurn).Seconds())
				return err
			})
		}
	}
	play("warm-up", duration/10)
	c.lap(func(p *player) error { return of[p.library].readFootprint(p, &of[p.library].warm) })
	play("traffic", duration)
	c.lap(func(p *player) error { return of[p.library].readFootprint(p, &of[p.library].end) })
	c.lap(func(p *player) error { return readHistogram(p, "trips", &of[p.library].trips) })
	c.lap(func(p *player) error { return readHistogram(p, "cycles", &of[p.library].cycles) })
	c.finish()
	for _, l := range c.survivors(libs) {
		results = append(results, of[l])
	}
	return results, c.failures
}

func writeSoak(w io.Writer, results []*soaked) {
	if len(results) == 0 {
		return
	}
	head := []string{"soak"}
	for _, s := range results {
		head = append(head, s.title)
	}
	writeHead(w, head...)
	line := func(title string, cell func(*soaked) string) {
		cells := []string{title}
		for _, s := range results {
			cells = append(cells, cell(s))
		}
		writeLine(w, cells...)
	}
	spread := func(counted, timed string, h func(*soaked) histogram) {
		line(counted, func(s *soaked) string { return fmt.Sprintf("%.0f", h(s).total()) })
		for _, percent := range percentiles {
			name := fmt.Sprintf("p%g", percent)
			if percent == 100 {
				name = "max"
			}
			line(timed+", "+name+", µs", func(s *soaked) string { return threeDigits(h(s).percentile(percent)) })
		}
	}
	spread("round trips of 8 B", "latency", func(s *soaked) histogram { return s.trips })
	spread("cycles of all the traffic", "cycle", func(s *soaked) histogram { return s.cycles })
	line("resident MiB after the warm-up", func(s *soaked) string { return threeDigits(s.warm.residentKiB / 1024) })
	line("resident MiB at the end", func(s *soaked) string { return threeDigits(s.end.residentKiB / 1024) })
	line("resident MiB at the peak", func(s *soaked) string { return threeDigits(s.end.peakKiB / 1024) })
	line("garbage collections after the warm-up", func(s *soaked) string {
		if s.counter == 0 {
			return ""
		}
		return fmt.Sprintf("%.0f", s.end.collections-s.warm.collections)
	})
	writeSoakGoals(w, results)
}

func writeSoakGoals(w io.Writer, results []*soaked) {
	tails := samples{}
	for _, s := range results {
		tails[s.name] = []float64{s.trips.percentile(tailGoal)}
		if s.name == gompi {
			growth := s.end.peakKiB / s.warm.peakKiB
			fmt.Fprintf(w, "\ngompi's peak memory at the end is %.2f of that after the warm-up (goal %s).\n", growth, judge(growth, flatGrowth))
		}
	}
	if c, ok := tails.compare(); ok {
		fmt.Fprintf(w, "Its p%g of latency is %.2f of the best peer's (goal %s).\n", tailGoal, c.ratio, judge(c.ratio, 1))
	}
}

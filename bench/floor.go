package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// bareRing is the name, among a row's samples, of src/ring/ring.c. It is no peer.
const bareRing = "ring"

func floorRows(rows []row) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.name != "latency-8" && r.name != "rate-8" })
}

func buildRing(work string) error {
	return compile(filepath.Join(work, bareRing), filepath.Join(work, "src", "ring", "ring.c"))
}

// runRing returns the bare ring's microseconds by row name.
func runRing(work string, rows []row, budget time.Duration) (map[string]float64, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience+20*budget)
	defer cancel()
	output, err := exec.CommandContext(ctx, filepath.Join(work, bareRing), fmt.Sprint(budget.Seconds())).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the bare ring: %w\n%s", err, output)
	}
	return parseResults(string(output), rows)
}

func writeFloor(w io.Writer, rows []row, results map[string]samples) {
	if rows = slices.DeleteFunc(floorRows(rows), func(r row) bool { return len(results[r.name][bareRing]) == 0 }); len(rows) == 0 {
		return
	}
	fmt.Fprintln(w)
	writeHead(w, "µs per operation", "bare ring, no MPI", "gompi / ring", "best peer / ring")
	for _, r := range rows {
		s := results[r.name]
		cells := []string{r.title, threeDigits(median(s[bareRing])), "", ""}
		for i, name := range []string{gompi, s.bestPeer()} {
			if len(s[name]) > 0 {
				cells[2+i] = fmt.Sprintf("%.2f", median(s.ratios(name, bareRing)))
			}
		}
		writeLine(w, cells...)
	}
}

package rounds

import (
	"fmt"
	"io"
	"slices"
)

// WriteChosen prints, as Markdown, the counts of what is chosen for 1,024 ranks on hosts of 32.
func WriteChosen(w io.Writer) error {
	var c counter
	fmt.Fprintf(w, "\n| %v%s", shapes[1], heading)
	for i := range collectives {
		k := &collectives[i]
		if k.varying() {
			continue // they differ little from the forms with equal blocks
		}
		long := 2 << 20
		if k.perRank() {
			long = 2 << 10
		}
		for _, bytes := range k.sizes {
			if bytes > wordBytes && bytes != long {
				continue
			}
			n, err := c.count(trial{shapes[1], k, bytes, auto})
			if err != nil {
				return err
			}
			n.write(w, k.name+", "+inUnits(bytes))
		}
	}
	return nil
}

// WriteAll prints the counts of every algorithm, at every size, in every job.
func WriteAll(w io.Writer) error {
	var c counter
	for _, s := range shapes {
		fmt.Fprintf(w, "\n| %v%s", s, heading)
		for i := range collectives {
			k := &collectives[i]
			for _, bytes := range k.sizes {
				for _, algorithm := range slices.Insert(k.algorithms(), 0, auto) {
					n, err := c.count(trial{s, k, bytes, algorithm})
					if err != nil {
						return err
					}
					n.write(w, fmt.Sprintf("%s, %s, `%s`", k.name, inUnits(bytes), algorithm))
				}
			}
		}
	}
	return nil
}

const heading = " | rounds | messages, rank | bytes, rank | messages, link | bytes, link | scratch | cost, µs |\n|---|--:|--:|--:|--:|--:|--:|--:|\n"

func (n counts) write(w io.Writer, title string) {
	fmt.Fprintf(w, "| %s | %d | %d | %s | %d | %s | %s | %.0f |\n", title, n.rounds,
		n.busiest.messages, inUnits(n.busiest.bytes), n.crossing.messages, inUnits(n.crossing.bytes), inUnits(n.scratch), n.cost)
}

func inUnits(bytes int) string {
	n, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1000 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.3g %s", n, units[0])
}

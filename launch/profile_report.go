package launch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"gompi/impl/protocol/profile"
)

// The most rows of each table, which keep the report to a screen for a job of any size.
const (
	shownCalls    = 10
	shownRanks    = 8
	shownCulprits = 5
	// culpritsPerRank is how many of its longest waits a rank's row names.
	culpritsPerRank = 2
)

// figures are the sums of --profile. Times are in nanoseconds.
type figures struct {
	calls map[string]*callFigures
	ranks []rankFigures
}

type callFigures struct {
	name        string
	calls, time int64
	byRank      map[int]int64
}

type rankFigures struct {
	number               int
	span, inMPI, waiting int64
	longest              []wait // by falling time
	caused               int64  // the other ranks' waits for this one
	worstHit             wait
}

type wait struct {
	rank int
	time int64
}

func newFigures(size int) *figures {
	f := &figures{calls: map[string]*callFigures{}, ranks: make([]rankFigures, size)}
	for i := range f.ranks {
		f.ranks[i].number = i
	}
	return f
}

func (f *figures) add(rank int, e *profile.Event, function string) {
	switch r, peer := &f.ranks[rank], int(e.In.Peer); {
	case e.Kind == profile.Span:
		r.span += e.End - e.Start
	case e.Kind == profile.Total:
		if f.calls[function] == nil {
			f.calls[function] = &callFigures{name: function, byRank: map[int]int64{}}
		}
		c := f.calls[function]
		c.calls, c.time, r.inMPI = c.calls+e.Start, c.time+e.End, r.inMPI+e.End
		c.byRank[rank] += e.End
	case uint(peer) < uint(len(f.ranks)):
		total := r.waitedFor(peer, e.End)
		culprit := &f.ranks[peer]
		if culprit.caused += e.End; total > culprit.worstHit.time {
			culprit.worstHit = wait{rank, total}
		}
	}
}

// waitedFor returns the time with that of the rank's earlier lives, as far as it is kept.
func (r *rankFigures) waitedFor(peer int, time int64) int64 {
	r.waiting += time
	if i := slices.IndexFunc(r.longest, func(w wait) bool { return w.rank == peer }); i >= 0 {
		time += r.longest[i].time
		r.longest = slices.Delete(r.longest, i, i+1)
	}
	r.longest = falling(append(r.longest, wait{peer, time}), func(w wait) int64 { return w.time })
	r.longest = r.longest[:min(len(r.longest), culpritsPerRank)]
	return time
}

func falling[T any](rows []T, by func(T) int64) []T {
	slices.SortStableFunc(rows, func(a, b T) int { return cmp.Compare(by(b), by(a)) })
	return rows
}

func seconds(nanoseconds int64) string { return fmt.Sprintf("%.4f", float64(nanoseconds)/1e9) }

func percent(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func (f *figures) report() string {
	ranks := slices.DeleteFunc(slices.Clone(f.ranks), func(r rankFigures) bool { return r.span == 0 })
	var all rankFigures
	var longest int64
	for _, r := range ranks {
		all.span, all.inMPI, all.waiting, longest = all.span+r.span, all.inMPI+r.inMPI, all.waiting+r.waiting, max(longest, r.span)
	}
	var text strings.Builder
	counted := fmt.Sprint(len(ranks))
	if len(ranks) < len(f.ranks) {
		counted += fmt.Sprint(" of ", len(f.ranks))
	}
	noun := "ranks"
	if len(f.ranks) == 1 {
		noun = "rank"
	}
	fmt.Fprintf(&text, "profile of %s %s over %s s: %s of the time in MPI, %s waiting for another rank\n",
		counted, noun, seconds(longest), percent(all.inMPI, all.span), percent(all.waiting, all.span))
	for _, rows := range [][]string{f.byCall(all.inMPI), byRank(ranks), f.byCulprit(all.waiting)} {
		if len(rows) > 1 {
			table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "\n  %s\n", strings.Join(rows, "\n  "))
			_ = table.Flush() // into memory
		}
	}
	lines := strings.Split(strings.TrimSpace(text.String()), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func (f *figures) byCall(inMPI int64) []string {
	rows := []string{"call\t    count\t  seconds\tof MPI\tmost on one rank"}
	row := func(c *callFigures, most string) {
		rows = append(rows, fmt.Sprintf("%s\t%9d\t%9s\t%6s\t%s", c.name, c.calls, seconds(c.time), percent(c.time, inMPI), most))
	}
	calls := slices.SortedFunc(maps.Values(f.calls), func(a, b *callFigures) int {
		return cmp.Or(cmp.Compare(b.time, a.time), cmp.Compare(a.name, b.name))
	})
	shown := len(calls)
	if shown > shownCalls {
		shown = shownCalls - 1
	}
	for _, c := range calls[:shown] {
		worst := slices.MaxFunc(slices.Sorted(maps.Keys(c.byRank)), func(a, b int) int { return cmp.Compare(c.byRank[a], c.byRank[b]) })
		row(c, fmt.Sprintf("%s (rank %d)", seconds(c.byRank[worst]), worst))
	}
	if shown < len(calls) {
		rest := callFigures{name: fmt.Sprint(len(calls)-shown, " others")}
		for _, c := range calls[shown:] {
			rest.calls, rest.time = rest.calls+c.calls, rest.time+c.time
		}
		row(&rest, "")
	}
	return rows
}

// byRank shows all ranks of a small job, and of a large one those with the most and the least time in MPI.
func byRank(ranks []rankFigures) []string {
	rows := []string{"rank\t   in MPI\t share\t  waiting\tmostly for"}
	show := func(label string, r rankFigures) {
		var culprits []string
		for _, w := range r.longest {
			culprits = append(culprits, fmt.Sprintf("rank %d (%s)", w.rank, seconds(w.time)))
		}
		rows = append(rows, fmt.Sprintf("%s\t%9s\t%6s\t%9s\t%s",
			label, seconds(r.inMPI), percent(r.inMPI, r.span), seconds(r.waiting), strings.Join(culprits, ", ")))
	}
	each := func(ranks []rankFigures) {
		for _, r := range ranks {
			show(fmt.Sprint(r.number), r)
		}
	}
	if len(ranks) <= shownRanks+1 {
		each(ranks)
		return rows
	}
	falling(ranks, func(r rankFigures) int64 { return r.inMPI })
	const end = shownRanks / 2
	var sum rankFigures
	between := ranks[end : len(ranks)-end]
	for _, r := range between {
		sum.span, sum.inMPI, sum.waiting = sum.span+r.span, sum.inMPI+r.inMPI, sum.waiting+r.waiting
	}
	n := int64(len(between))
	each(ranks[:end])
	show(fmt.Sprint("mean of ", n, " more"), rankFigures{span: sum.span / n, inMPI: sum.inMPI / n, waiting: sum.waiting / n})
	each(ranks[len(ranks)-end:])
	return rows
}

func (f *figures) byCulprit(waiting int64) []string {
	rows := []string{"waited for\t  seconds\tof waits\twaited itself\tmost by"}
	for _, r := range falling(slices.Clone(f.ranks), func(r rankFigures) int64 { return r.caused }) {
		if r.caused > 0 && len(rows) <= shownCulprits {
			rows = append(rows, fmt.Sprintf("rank %d\t%9s\t%8s\t%13s\trank %d (%s)",
				r.number, seconds(r.caused), percent(r.caused, waiting), seconds(r.waiting), r.worstHit.rank, seconds(r.worstHit.time)))
		}
	}
	return rows
}

package survey

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// few ranks are told apart rather than folded, if they differ at all.
const few = 4

// fold is ranks that do the same at the same place, though perhaps with other peers and tags.
type fold struct {
	ranks    []int
	activity Activity
	waits    []Wait // one for each of ranks, if they wait
}

func foldRanks(states []State) (folds []*fold) {
	byLikeness := map[string]*fold{}
	add := func(rank int, activity Activity, likeness string, waits ...Wait) {
		if byLikeness[likeness] == nil {
			byLikeness[likeness] = &fold{activity: activity}
			folds = append(folds, byLikeness[likeness])
		}
		f := byLikeness[likeness]
		f.ranks, f.waits = append(f.ranks, rank), append(f.waits, waits...)
	}
	for rank, s := range states {
		if len(s.Waits) == 0 {
			add(rank, s.Activity, fmt.Sprint(s.Activity))
		}
		for _, w := range s.Waits {
			add(rank, Waiting, w.likeness(), w)
		}
	}
	var all []*fold
	for _, f := range folds {
		all = append(all, f.split()...)
	}
	slices.SortStableFunc(all, func(a, b *fold) int { return a.ranks[0] - b.ranks[0] })
	return all
}

func (w Wait) likeness() string {
	likeness := fmt.Sprintf("%q %q %v", w.Call, w.Site, w.Outside)
	if w.inCollective() {
		return likeness + w.For[0].Comm
	}
	for _, t := range w.For {
		likeness += fmt.Sprintf(" %v %v %v %q", t.Sends, t.Peer == Any, t.Tag == Any, t.Comm)
	}
	return likeness
}

func (w Wait) inCollective() bool { return len(w.For) > 0 && w.For[0].Collective }

func (w Wait) place() string {
	call := w.Call
	if call == "" {
		call = "an MPI call"
	}
	if w.Site == "" {
		return call
	}
	return call + " at " + plain(w.Site)
}

func (f *fold) split() (parts []*fold) {
	if len(f.waits) == 0 || len(f.ranks) > few {
		return []*fold{f}
	}
	byText := map[string]*fold{}
	for i, rank := range f.ranks {
		text := (&fold{ranks: f.ranks[i : i+1], waits: f.waits[i : i+1]}).doing(0)
		if byText[text] == nil {
			byText[text] = &fold{activity: f.activity}
			parts = append(parts, byText[text])
		}
		part := byText[text]
		part.ranks, part.waits = append(part.ranks, rank), append(part.waits, f.waits[i])
	}
	return parts
}

// doing describes the fold in a job of a size.
func (f *fold) doing(size int) string {
	if len(f.waits) == 0 {
		return [...]string{
			Silent: "no answer; stopped, or in a debugger?", Starting: "not yet through MPI_Init", Computing: "outside MPI",
			Communicating: "in MPI, and not waiting for long", Waiting: "in MPI", Finalized: "past MPI_Finalize", Exited: "ended",
		}[f.activity]
	}
	w := f.waits[0]
	switch {
	case w.Outside:
		return w.place() + ", waiting for a file, a connection or another job"
	case len(w.For) == 0 || w.inCollective() && w.For[0].Context == 0:
		return w.place()
	case w.inCollective():
		return w.place() + ", on " + f.comm(0)
	}
	const shown = 2
	var transfers []string
	for i := range min(len(w.For), shown) {
		transfers = append(transfers, f.transfer(i, size))
	}
	if len(w.For) > shown {
		transfers = append(transfers, "more")
	}
	return w.place() + ", " + strings.Join(transfers, "; and ")
}

// each returns a number for each rank's transfer i, and whether they are all the same.
func (f *fold) each(i int, of func(rank int, t Transfer) int) (values []int, same bool) {
	for n, w := range f.waits {
		values = append(values, of(f.ranks[n], w.For[i]))
	}
	return values, slices.Min(values) == slices.Max(values)
}

func (f *fold) transfer(i, size int) string {
	t := f.waits[0].For[i]
	tag := tagText(t.Tag)
	if tags, same := f.each(i, func(_ int, t Transfer) int { return t.Tag }); !same {
		tag = fmt.Sprintf("tags %d to %d", slices.Min(tags), slices.Max(tags))
	}
	if !t.Sends {
		return fmt.Sprintf("from %s with %s on %s", f.peer(i, size), tag, f.comm(i))
	}
	if _, same := f.each(i, func(_ int, t Transfer) int { return t.Bytes }); same {
		return fmt.Sprintf("%d bytes to %s with %s on %s", t.Bytes, f.peer(i, size), tag, f.comm(i))
	}
	return fmt.Sprintf("to %s with %s on %s", f.peer(i, size), tag, f.comm(i))
}

func (f *fold) peer(i, size int) string {
	peers, same := f.each(i, func(_ int, t Transfer) int { return t.Peer })
	if same {
		return f.waits[0].For[i].peerText()
	}
	steps, same := f.each(i, func(rank int, t Transfer) int { return (t.Peer - rank + size) % size })
	switch {
	case same && steps[0] <= size/2:
		return fmt.Sprintf("rank+%d", steps[0])
	case same:
		return fmt.Sprintf("rank-%d", size-steps[0])
	}
	return fmt.Sprintf("ranks %d, %d, %d, ... in turn", peers[0], peers[1], peers[2])
}

func (f *fold) comm(i int) string {
	t := f.waits[0].For[i]
	if _, same := f.each(i, func(_ int, t Transfer) int { return t.Context }); same || t.Comm != "" {
		return t.commText()
	}
	return "several communicators"
}

func (f *fold) lasted() time.Duration {
	least := f.waits[0].Lasted
	for _, w := range f.waits {
		least = min(least, w.Lasted)
	}
	return least.Round(100 * time.Millisecond)
}

func (t Transfer) peerText() string {
	switch {
	case t.Peer == Any:
		return "any rank"
	case t.Rank != t.Peer && t.Rank != Any:
		return fmt.Sprintf("rank %d (%d in the communicator)", t.Peer, t.Rank)
	}
	return "rank " + strconv.Itoa(t.Peer)
}

func (t Transfer) commText() string {
	if t.Comm != "" {
		return plain(t.Comm)
	}
	return fmt.Sprintf("unnamed communicator %04x", t.Context&0xffff)
}

func tagText(tag int) string {
	if tag == Any {
		return "any tag"
	}
	return "tag " + strconv.Itoa(tag)
}

// plain keeps a user's text from acting on the terminal.
func plain(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return strconv.Quote(text)
	}
	return text
}

// rankList names sorted ranks briefly, as in "ranks 0-5, 8, 10-254 by 2".
func rankList(ranks []int) string {
	const mostRuns = 5
	if ranks = slices.Compact(slices.Clone(ranks)); len(ranks) == 1 {
		return "rank " + strconv.Itoa(ranks[0])
	}
	var runs []string
	for rest := ranks; len(rest) > 0; {
		if len(runs) == mostRuns {
			return fmt.Sprintf("ranks %s and %d more", strings.Join(runs, ", "), len(rest))
		}
		n := min(2, len(rest))
		step := rest[n-1] - rest[0]
		for n < len(rest) && rest[n]-rest[n-1] == step {
			n++
		}
		switch {
		case n >= 3 && step == 1:
			runs = append(runs, fmt.Sprintf("%d-%d", rest[0], rest[n-1]))
		case n >= 4:
			runs = append(runs, fmt.Sprintf("%d-%d by %d", rest[0], rest[n-1], step))
		default:
			runs, n = append(runs, strconv.Itoa(rest[0])), 1
		}
		rest = rest[n:]
	}
	return "ranks " + strings.Join(runs, ", ")
}

package survey

import (
	"fmt"
	"slices"
	"strings"
)

// These keep a report on one screen.
const (
	mostFolds  = 12
	mostMisses = 4
	mostInLoop = 8
)

// Deadlock explains why the ranks are stuck.
func Deadlock(states []State) string {
	lines := []string{"deadlock: every rank is blocked in MPI, and no message is on its way"}
	lines = append(lines, listFolds(states, mostFolds, func(f *fold) []string {
		return []string{"  " + rankList(f.ranks) + ": " + f.doing(len(states))}
	})...)
	if loop := findCycle(states); loop != nil {
		lines = append(lines, "  cycle: "+describeCycle(loop))
		if hint := hintFor(states, loop); hint != "" {
			lines = append(lines, "  hint: "+hint)
		}
	}
	misses := nearMisses(states)
	for _, miss := range misses[:min(len(misses), mostMisses)] {
		lines = append(lines, "  near miss: "+miss)
	}
	if more := len(misses) - mostMisses; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more near misses", more))
	}
	return strings.Join(lines, "\n")
}

func listFolds(states []State, most int, describe func(*fold) []string) (lines []string) {
	folds := foldRanks(states)
	for _, f := range folds[:min(len(folds), most)] {
		lines = append(lines, describe(f)...)
	}
	if len(folds) > most {
		var rest []int
		for _, f := range folds[most:] {
			rest = append(rest, f.ranks...)
		}
		slices.Sort(rest)
		lines = append(lines, fmt.Sprintf("  %s: in %d other states", rankList(rest), len(folds)-most))
	}
	return lines
}

// awaited returns the ranks that a rank waits for by name.
func awaited(states []State, rank int) (peers []int) {
	for _, w := range states[rank].Waits {
		for _, t := range w.For {
			if t.Peer != Any && t.Peer < len(states) {
				peers = append(peers, t.Peer)
			}
		}
	}
	return peers
}

// findCycle returns ranks of which each waits for the next and the last for the first, or nil.
func findCycle(states []State) []int {
	const onPath, cleared = 1, 2
	var path []int
	seen := make([]uint8, len(states))
	var visit func(rank int) []int
	visit = func(rank int) []int {
		switch seen[rank] {
		case onPath:
			return path[slices.Index(path, rank):]
		case cleared:
			return nil
		}
		seen[rank], path = onPath, append(path, rank)
		for _, peer := range awaited(states, rank) {
			if loop := visit(peer); loop != nil {
				return loop
			}
		}
		seen[rank], path = cleared, path[:len(path)-1]
		return nil
	}
	for rank := range states {
		if loop := visit(rank); loop != nil {
			return withoutRelays(states, loop)
		}
	}
	return nil
}

// withoutRelays leaves out the ranks that only pass a collective's messages on, and starts with the lowest.
func withoutRelays(states []State, loop []int) []int {
	var kept []int
	for i, rank := range loop {
		w, before := states[rank].Waits[0], states[loop[(i+len(loop)-1)%len(loop)]].Waits[0]
		if !w.inCollective() || !before.inCollective() || w.Call != before.Call || w.For[0].Context != before.For[0].Context {
			kept = append(kept, rank)
		}
	}
	if len(kept) < 2 {
		kept = loop
	}
	lowest := slices.Index(kept, slices.Min(kept))
	return slices.Concat(kept[lowest:], kept[:lowest])
}

func describeCycle(loop []int) string {
	var names []string
	for _, rank := range append(slices.Clone(loop), loop[0]) {
		names = append(names, fmt.Sprint("rank ", rank))
	}
	if len(loop) <= mostInLoop {
		return strings.Join(names, " -> ")
	}
	return fmt.Sprintf("%s (%d ranks)", strings.Join(slices.Concat(names[:3], []string{"..."}, names[len(names)-2:]), " -> "), len(loop))
}

func hintFor(states []State, loop []int) string {
	sends, collectives := 0, 0
	for _, rank := range loop {
		switch w := states[rank].Waits[0]; {
		case len(w.For) == 0:
		case w.inCollective() && w.For[0].Context == 0:
			return fmt.Sprintf("rank %d is through with MPI, while another rank still expects something of it", rank)
		case w.inCollective():
			collectives++
		case w.For[0].Sends:
			sends++
		}
	}
	switch len(loop) {
	case sends:
		return "a send may wait for its receive, and a long one does: use MPI_Sendrecv, or post MPI_Irecv first"
	case collectives:
		return "all ranks must make the same collective calls, with the same root, in the same order; --check compares those on communicators"
	}
	return ""
}

// nearMisses finds, for each receive that a rank is blocked on, a message that is one mistake away from matching.
func nearMisses(states []State) (misses []string) {
	strays := map[int][]stray{} // by sender
	for rank, s := range states {
		for _, m := range s.Arrived {
			strays[m.Peer] = append(strays[m.Peer], stray{m, rank})
		}
	}
	for rank, s := range states {
		for _, w := range s.Waits {
			for _, t := range w.For {
				if miss := nearMiss(rank, t, s.Arrived, strays[t.Peer]); miss != "" && !slices.Contains(misses[max(len(misses)-MaxTransfers, 0):], miss) {
					misses = append(misses, miss)
				}
			}
		}
	}
	return misses
}

// stray is a message that nobody has received, and where it is.
type stray struct {
	Transfer
	at int
}

func nearMiss(rank int, wanted Transfer, arrived []Transfer, ofSender []stray) string {
	if wanted.Sends || wanted.Collective {
		return ""
	}
	sameTag := func(m Transfer) bool { return wanted.Tag == Any || wanted.Tag == m.Tag }
	for _, m := range arrived {
		samePeer, sameComm := wanted.Peer == Any || wanted.Peer == m.Peer, wanted.Context == m.Context
		switch {
		case samePeer && sameComm && !sameTag(m):
			return fmt.Sprintf("rank %d sent tag %d, rank %d waits for tag %d", m.Peer, m.Tag, rank, wanted.Tag)
		case samePeer && !sameComm && sameTag(m):
			return fmt.Sprintf("rank %d sent tag %d on %s, rank %d waits on %s", m.Peer, m.Tag, m.commText(), rank, wanted.commText())
		case !samePeer && sameComm && sameTag(m):
			return fmt.Sprintf("rank %d sent tag %d to rank %d, which waits for it from rank %d", m.Peer, m.Tag, rank, wanted.Peer)
		}
	}
	for _, m := range ofSender {
		if m.at != rank && m.Context == wanted.Context && sameTag(m.Transfer) {
			return fmt.Sprintf("rank %d sent tag %d to rank %d, while rank %d waits for it", m.Peer, m.Tag, m.at, rank)
		}
	}
	return ""
}

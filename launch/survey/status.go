package survey

import (
	"fmt"
	"slices"
	"strings"
)

// Status says what each rank is doing, with its queues.
func Status(states []State) string {
	const mostInStatus = 64
	return strings.Join(listFolds(states, mostInStatus, func(f *fold) []string {
		ranks := slices.Compact(slices.Clone(f.ranks))
		line := "  " + rankList(ranks) + whereabouts(states, ranks) + ": " + f.doing(len(states))
		if len(f.waits) > 0 {
			line += fmt.Sprintf(", for %v", f.lasted())
		}
		return append([]string{line}, queues(states, ranks)...)
	}), "\n")
}

func whereabouts(states []State, ranks []int) string {
	var hosts, pids []string
	for _, rank := range ranks {
		if s := states[rank]; s.PID != 0 {
			hosts, pids = append(hosts, plain(s.Host)), append(pids, fmt.Sprint(s.PID))
		}
	}
	slices.Sort(hosts)
	switch hosts = slices.Compact(hosts); {
	case len(hosts) == 0:
		return ""
	case len(hosts) > 1:
		return fmt.Sprintf(" (on %d hosts)", len(hosts))
	case len(pids) > few:
		return " (on " + hosts[0] + ")"
	}
	return " (pid " + strings.Join(pids, ", ") + " on " + hosts[0] + ")"
}

// queues lists the start of each rank's, or their total lengths for many ranks.
func queues(states []State, ranks []int) (lines []string) {
	var receives, sends, messages int
	for _, rank := range ranks {
		s := states[rank]
		receives, sends, messages = receives+s.Receives, sends+s.Sends, messages+s.Messages
		if len(ranks) > few {
			continue
		}
		list := func(name string, length int, all []Transfer, sends bool) {
			all = slices.DeleteFunc(slices.Clone(all), func(t Transfer) bool { return t.Sends != sends })
			if length > 0 {
				lines = append(lines, fmt.Sprintf("    rank %d, %s (%d): %s", rank, name, length, listTransfers(all, length)))
			}
		}
		list("posted receives", s.Receives, s.Pending, false)
		list("pending sends", s.Sends, s.Pending, true)
		list("unreceived messages", s.Messages, s.Arrived, false)
	}
	if len(ranks) > few && receives+sends+messages > 0 {
		return []string{fmt.Sprintf("    in all, posted receives: %d; pending sends: %d; unreceived messages: %d", receives, sends, messages)}
	}
	return lines
}

func listTransfers(all []Transfer, length int) string {
	const shown = 3
	var items []string
	for _, t := range all[:min(len(all), shown)] {
		way := "from"
		if t.Sends {
			way = "to"
		}
		items = append(items, fmt.Sprintf("%d bytes %s %s with %s on %s", t.Bytes, way, t.peerText(), tagText(t.Tag), t.commText()))
	}
	if length > len(items) {
		items = append(items, "...")
	}
	return strings.Join(items, "; ")
}

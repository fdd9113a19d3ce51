package param

import "strings"

// Nearest returns the candidate that word most likely is a misspelling or a
// shortening of, ignoring case. The first wins a tie; no candidates give "".
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best, bestCost := "", 0
	for i, candidate := range candidates {
		lower := strings.ToLower(candidate)
		cost := editDistance(word, lower)
		// A word cut short is a small slip however much is missing.
		if len(word) >= 3 && strings.HasPrefix(lower, word) {
			cost = min(cost, 2)
		}
		if i == 0 || cost < bestCost {
			best, bestCost = candidate, cost
		}
	}
	return best
}

// editDistance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func editDistance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			replace := previous[j-1]
			if a[i-1] != b[j-1] {
				replace++
			}
			row[j] = min(replace, previous[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}

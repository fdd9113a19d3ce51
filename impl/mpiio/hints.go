package mpiio

import "strconv"

// Choice says whether to use an optimization.
type Choice int

// The choices, which ROMIO's hints name.
const (
	Automatic Choice = iota
	Enable
	Disable
)

func (c Choice) String() string { return [...]string{"automatic", "enable", "disable"}[c] }

// Hints tune a file. They are pointer-free, and the same on every rank.
type Hints struct {
	chunk, aggregators, stripe, sieve int
	gatherReads, gatherWrites, sieves Choice
}

const maxBuffer = 1 << 30

// DefaultHints suit a file that the given number of ranks have open.
func DefaultHints(ranks int) Hints {
	return Hints{chunk: 1 << 20, aggregators: min(ranks, 64), sieve: 1 << 20}
}

func (h *Hints) each(number func(string, *int), choice func(string, *Choice)) {
	number("cb_buffer_size", &h.chunk)
	number("cb_nodes", &h.aggregators)
	number("striping_unit", &h.stripe)
	number("ind_rd_buffer_size", &h.sieve)
	choice("romio_cb_read", &h.gatherReads)
	choice("romio_cb_write", &h.gatherWrites)
	choice("romio_ds_read", &h.sieves)
}

// Update takes the hints that have a usable value.
func (h *Hints) Update(value func(key string) string, ranks int) {
	switch value("collective_buffering") {
	case "true":
		h.gatherReads, h.gatherWrites = Automatic, Automatic
	case "false":
		h.gatherReads, h.gatherWrites = Disable, Disable
	}
	h.each(func(key string, to *int) {
		if n, err := strconv.Atoi(value(key)); err == nil && n > 0 {
			*to = min(n, maxBuffer)
		}
	}, func(key string, to *Choice) {
		for c := range Disable + 1 {
			if value(key) == c.String() {
				*to = c
			}
		}
	})
	h.aggregators = min(h.aggregators, ranks)
}

// Report gives the hints in use.
func (h *Hints) Report(put func(key, value string)) {
	put("collective_buffering", strconv.FormatBool(h.gatherReads != Disable || h.gatherWrites != Disable))
	h.each(func(key string, n *int) {
		if *n > 0 {
			put(key, strconv.Itoa(*n))
		}
	}, func(key string, c *Choice) { put(key, c.String()) })
}

// chunkBytes is how much of the file an aggregator handles at once: whole stripes, if those are known.
func (h *Hints) chunkBytes() int {
	if h.stripe == 0 {
		return h.chunk
	}
	return max(h.chunk/h.stripe, 1) * h.stripe
}

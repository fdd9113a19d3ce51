package impl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const apartKey = "alloc_shared_noncontig"

// windowHint is a promise of the program's, which gompi keeps and reports.
type windowHint struct {
	key, standard string
	parse         func(string) string // returns "" for a value that it does not know
}

func windowHints() []windowHint {
	return []windowHint{
		{"no_locks", "false", truthHint},
		{"accumulate_ordering", "rar,raw,war,waw", orderingHint},
		{"accumulate_ops", "same_op_no_op", func(text string) string { return oneOf(text, "same_op", "same_op_no_op") }},
		{"mpi_accumulate_granularity", "0", sizeHint},
		{"same_size", "false", truthHint},
		{"same_disp_unit", "false", truthHint},
		{apartKey, "false", truthHint},
	}
}

func oneOf(text string, known ...string) string {
	if i := slices.Index(known, strings.ToLower(strings.TrimSpace(text))); i >= 0 {
		return known[i]
	}
	return ""
}

func truthHint(text string) string { return oneOf(text, "true", "false") }

func sizeHint(text string) string {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil && n >= 0 {
		return strconv.Itoa(n)
	}
	return ""
}

func orderingHint(text string) string {
	var orders []string
	for order := range strings.SplitSeq(text, ",") {
		if order = oneOf(order, "rar", "raw", "war", "waw"); order == "" {
			return oneOf(text, "none")
		}
		orders = append(orders, order)
	}
	slices.Sort(orders)
	return strings.Join(slices.Compact(orders), ",")
}

// SetInfo is MPI_Win_set_info. Unknown keys and values are ignored, and hints
// that info does not name stay as they are.
func (w *Win) SetInfo(info *Info) {
	if info == nil {
		return
	}
	if w.hints == nil {
		w.hints = map[string]string{}
	}
	for _, hint := range windowHints() {
		if value := hint.parse(info.value(hint.key)); value != "" {
			w.hints[hint.key] = value
		}
	}
}

// GetInfo is MPI_Win_get_info.
func (w *Win) GetInfo() *Info {
	info := NewInfo()
	for _, hint := range windowHints() {
		info.put(hint.key, cmp.Or(w.hints[hint.key], hint.standard))
	}
	info.put(memoryKindsKey, w.comm.GetInfo().value(memoryKindsKey))
	return info
}

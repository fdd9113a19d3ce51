package rma

import (
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/op"
)

// The kinds of record that tests forge.
const (
	PutRecord        = put
	AccumulateRecord = accumulate
	UnknownRecord    = reply + 1
)

// Forge sends a record that no check at the origin has seen, with n bytes of ones.
func (w *Window) Forge(rank int, k kind, s datatype.Stripe, basic *datatype.Type, n int) {
	r := record{kind: k, op: uint8(slices.Index(operators, op.Sum)), basic: uint8(slices.Index(basics, basic)), stripe: s}
	data := w.linkTo(rank).add(r, n, 0)
	for i := range data {
		data[i] = 1
	}
}

// Backlog returns how many bytes of records wait at this rank.
func (w *Window) Backlog() (bytes int) {
	for _, v := range w.server.visitors {
		for _, records := range v.backlog {
			bytes += len(records)
		}
	}
	return bytes
}

// IsDirect reports whether the window's memory is mapped by all its ranks.
func (w *Window) IsDirect() bool { return w.segment != nil }

// Package match pairs messages with receives in the order MPI demands, in
// constant time however long the queues are.
//
// Both queues are pointer-free and hold records of a mem.Table that start with
// a request.Entry, so that the C fast lane works on the very same memory.
// Their zero values are empty queues.
package match

import (
	"cmp"
	"slices"

	"gompi/impl/mem"
	"gompi/impl/request"
)

// Pattern says which fields of a key are wildcards.
type Pattern uint8

// The bits of a Pattern, and how many patterns there are.
const (
	Exact     Pattern = 0
	AnySource Pattern = 1
	AnyTag    Pattern = 2
	Patterns          = 4
)

func patternOf(k request.Key) (p Pattern) {
	if k.Source == request.AnySource {
		p |= AnySource
	}
	if k.Tag == request.AnyTag {
		p |= AnyTag
	}
	return p % Patterns
}

// blank returns the key of a receive of this pattern that would match k.
func (p Pattern) blank(k request.Key) request.Key {
	if p&AnySource != 0 {
		k.Source = request.AnySource
	}
	if p&AnyTag != 0 {
		k.Tag = request.AnyTag
	}
	return k
}

// Posted holds receives that wait for a message. Each is filed under its own
// key, wildcards and all; a message looks under the four keys that can match
// it, and takes the receive that was posted first.
type Posted struct {
	Index   Index
	Order   uint64
	Waiting [Patterns]uint32
}

// Add queues the receive with the given index, whose Key is set.
func (q *Posted) Add(records *mem.Table, id uint32, arena *mem.Arena) error {
	v := view{records, Exact}
	if err := q.Index.insert(v, id, arena); err != nil {
		return err
	}
	e := v.entry(id)
	q.Order++
	e.Order = q.Order
	q.Waiting[patternOf(e.Key)]++
	return nil
}

// Take removes and returns the receive that a message matches, or returns 0.
func (q *Posted) Take(records *mem.Table, message request.Key) (first uint32) {
	v := view{records, Exact}
	for p := range Pattern(Patterns) {
		if q.Waiting[p] == 0 {
			continue
		}
		id := q.Index.find(v, p.blank(message))
		if id != 0 && (first == 0 || v.entry(id).Order < v.entry(first).Order) {
			first = id
		}
	}
	if first != 0 {
		q.Remove(records, first)
	}
	return first
}

// Remove takes a receive out of the queue.
func (q *Posted) Remove(records *mem.Table, id uint32) {
	v := view{records, Exact}
	q.Index.remove(v, id)
	q.Waiting[patternOf(v.entry(id).Key)]--
}

// Unexpected holds messages that wait for a receive. It has an index per
// pattern, and builds each the first time that a receive needs it: programs
// without wildcards pay for one.
type Unexpected struct {
	Indexes [Patterns]Index
	Order   uint64
	// Wildcards has bit p set once the index of pattern p is kept.
	Wildcards uint32
}

func (q *Unexpected) keeps(p Pattern) bool { return (q.Wildcards|1)>>p&1 != 0 }

// Len returns how many messages wait.
func (q *Unexpected) Len() int { return int(q.Indexes[Exact].Count) }

// Add queues the message with the given index, whose Key is set.
func (q *Unexpected) Add(records *mem.Table, id uint32, arena *mem.Arena) error {
	q.Order++
	view{records, Exact}.entry(id).Order = q.Order
	for p := range Pattern(Patterns) {
		if q.keeps(p) {
			if err := q.Indexes[p].insert(view{records, p}, id, arena); err != nil {
				return err
			}
		}
	}
	return nil
}

// Find returns the oldest message that a receive matches, or 0.
func (q *Unexpected) Find(records *mem.Table, receive request.Key, arena *mem.Arena) (uint32, error) {
	if q.Len() == 0 {
		return 0, nil
	}
	v := view{records, patternOf(receive)}
	if !q.keeps(v.pattern) {
		if err := q.build(v, arena); err != nil {
			return 0, err
		}
	}
	return q.Indexes[v.pattern].find(v, receive), nil
}

// FindWhere returns the oldest message with exactly this key that passes the test, or 0.
func (q *Unexpected) FindWhere(records *mem.Table, key request.Key, test func(id uint32) bool) uint32 {
	v := view{records, Exact}
	id := q.Indexes[Exact].find(v, key)
	for id != 0 && (v.entry(id).Key != key || !test(id)) {
		id = v.link(id).Next
	}
	return id
}

func (q *Unexpected) build(v view, arena *mem.Arena) error {
	ids := q.All(v.records)
	slices.SortFunc(ids, func(a, b uint32) int { return cmp.Compare(v.entry(a).Order, v.entry(b).Order) })
	for _, id := range ids {
		if err := q.Indexes[v.pattern].insert(v, id, arena); err != nil {
			return err
		}
	}
	q.Wildcards |= 1 << v.pattern
	return nil
}

// All returns every waiting message, in no order.
func (q *Unexpected) All(records *mem.Table) []uint32 {
	ids := make([]uint32, 0, q.Len())
	q.Indexes[Exact].each(view{records, Exact}, func(id uint32) { ids = append(ids, id) })
	return ids
}

// Remove takes a message out of the queue.
func (q *Unexpected) Remove(records *mem.Table, id uint32) {
	for p := range Pattern(Patterns) {
		if q.keeps(p) {
			q.Indexes[p].remove(view{records, p}, id)
		}
	}
}

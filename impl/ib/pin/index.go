package pin

import (
	"slices"
	"sort"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// span is the addresses from start up to, but without, end.
type span struct{ start, end mem.Addr }

var everything = span{0, ^mem.Addr(0)}

func (s span) size() int             { return int(s.end - s.start) }
func (s span) has(at mem.Addr) bool  { return s.start <= at && at < s.end }
func (s span) overlaps(t span) bool  { return s.start < t.end && t.start < s.end }
func (s span) contains(t span) bool  { return s.start <= t.start && t.end <= s.end }
func (s span) union(t span) span     { return span{min(s.start, t.start), max(s.end, t.end)} }
func (s span) sharedWith(t span) int { return int(min(s.end, t.end) - max(s.start, t.start)) }

func (e *Entry) serves(s span, access verbs.Access) bool {
	return e.contains(s) && e.access&access == access
}

// index holds entries by their start. They may overlap: one gives way only to
// another that serves all it did, so buffers cannot push each other out.
type index struct {
	entries []*Entry
	longest mem.Addr // no entry has been longer
}

// below counts the entries that start below at.
func (x *index) below(at mem.Addr) int {
	return sort.Search(len(x.entries), func(i int) bool { return x.entries[i].start >= at })
}

// near bounds the entries that may overlap s.
func (x *index) near(s span) (from, to int) {
	return x.below(s.start - min(s.start, x.longest)), x.below(s.end)
}

func (x *index) find(s span, access verbs.Access) *Entry {
	for i := x.below(s.start+1) - 1; i >= 0 && x.entries[i].start+x.longest >= s.end; i-- {
		if x.entries[i].serves(s, access) {
			return x.entries[i]
		}
	}
	return nil
}

// merge widens s, up to limit bytes, by the entries of the same access with which it
// shares more than a page. Consecutive parts of a buffer share one, and stay apart.
func (x *index) merge(s span, access verbs.Access, page, limit int) span {
	merged := s
	from, to := x.near(s)
	for _, e := range x.entries[from:to] {
		if e.access == access && e.sharedWith(s) > page && merged.union(e.span).size() <= limit {
			merged = merged.union(e.span)
		}
	}
	return merged
}

func (x *index) add(e *Entry) {
	x.entries = slices.Insert(x.entries, x.below(e.start), e)
	x.longest = max(x.longest, e.end-e.start)
}

// removeIf takes out the chosen entries among those that overlap s, and hands each to removed.
func (x *index) removeIf(s span, chosen func(*Entry) bool, removed func(*Entry)) {
	from, to := x.near(s)
	kept := from
	for _, e := range x.entries[from:to] {
		if e.overlaps(s) && chosen(e) {
			removed(e)
		} else {
			x.entries[kept] = e
			kept++
		}
	}
	x.entries = slices.Delete(x.entries, kept, to)
}

// list keeps entries in the order of their adding. An entry is in one list at a time.
type list struct{ oldest, newest *Entry }

func (l *list) add(e *Entry) {
	if e.older, e.newer = l.newest, nil; e.older == nil {
		l.oldest = e
	} else {
		e.older.newer = e
	}
	l.newest = e
}

func (l *list) remove(e *Entry) {
	if e.older == nil {
		l.oldest = e.newer
	} else {
		e.older.newer = e.newer
	}
	if e.newer == nil {
		l.newest = e.older
	} else {
		e.newer.older = e.older
	}
	e.older, e.newer = nil, nil
}

package match

import (
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Bucket is a list of records, oldest first.
type Bucket struct{ Head, Tail uint32 }

// Index is a hash table over records of a mem.Table. Records with the same key
// stay in the order they were added.
type Index struct {
	Buckets mem.Addr
	Mask    uint32
	Count   uint32
}

// HashFactor spreads keys over buckets.
const HashFactor = 0x9e3779b97f4a7c15

const firstBuckets = 512

// bucket keeps runs of tags in neighbouring buckets, which is kind to caches.
func (x *Index) bucket(k request.Key) *Bucket {
	mixed := (k.Context ^ uint64(uint32(k.Source))<<32 ^ uint64(uint32(k.Tag)>>4)) * HashFactor
	slot := (uint32(mixed>>32) + uint32(k.Tag)) & x.Mask
	return (*Bucket)((x.Buckets + mem.Addr(slot)*8).Pointer())
}

// view says how an index sees its records: with the fields of the pattern
// blanked in their keys, and through the link that belongs to that pattern.
type view struct {
	records *mem.Table
	pattern Pattern
}

func (v view) entry(id uint32) *request.Entry { return (*request.Entry)(v.records.At(id).Pointer()) }

func (v view) link(id uint32) *request.Link { return &v.entry(id).Links[v.pattern%Patterns] }

func (x *Index) find(v view, k request.Key) uint32 {
	if x.Count == 0 {
		return 0
	}
	id := x.bucket(k).Head
	for id != 0 {
		e := v.entry(id)
		if v.pattern.blank(e.Key) == k {
			break
		}
		id = e.Links[v.pattern%Patterns].Next
	}
	return id
}

func (x *Index) add(v view, id uint32) {
	e := v.entry(id)
	b := x.bucket(v.pattern.blank(e.Key))
	e.Links[v.pattern%Patterns] = request.Link{Prev: b.Tail}
	if b.Tail == 0 {
		b.Head = id
	} else {
		v.link(b.Tail).Next = id
	}
	b.Tail = id
	x.Count++
}

func (x *Index) remove(v view, id uint32) {
	e := v.entry(id)
	b, at := x.bucket(v.pattern.blank(e.Key)), e.Links[v.pattern%Patterns]
	if at.Prev == 0 {
		b.Head = at.Next
	} else {
		v.link(at.Prev).Next = at.Next
	}
	if at.Next == 0 {
		b.Tail = at.Prev
	} else {
		v.link(at.Next).Prev = at.Prev
	}
	x.Count--
}

// each visits every record. The visitor may move the one it is given elsewhere.
func (x *Index) each(v view, visit func(id uint32)) {
	if x.Count == 0 {
		return
	}
	for _, b := range mem.Slice[Bucket](x.Buckets, int(x.Mask)+1) {
		for id := b.Head; id != 0; {
			next := v.link(id).Next
			visit(id)
			id = next
		}
	}
}

// insert is add for an index that may have to grow first.
func (x *Index) insert(v view, id uint32, arena *mem.Arena) error {
	if x.Count >= x.Mask {
		if err := x.grow(v, arena); err != nil {
			return err
		}
	}
	x.add(v, id)
	return nil
}

func (x *Index) grow(v view, arena *mem.Arena) error {
	size := max(firstBuckets, 4*(x.Mask+1))
	buckets, err := arena.Map(int(size) * 8)
	if err != nil {
		return err
	}
	old := *x
	*x = Index{Buckets: buckets, Mask: size - 1}
	old.each(v, func(id uint32) { x.add(v, id) })
	arena.Unmap(old.Buckets)
	return nil
}

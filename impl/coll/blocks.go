package coll

import (
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// Blocks is a buffer with one block for each rank.
type Blocks struct {
	first  datatype.Buffer // the base address, and whatever the blocks share
	stride int             // elements from one equal block to the next
	limit  int             // if positive, the element at which equal blocks are cut off
	deal   deal            // if it has rails, how first is cut
	counts []int
	displs []int
	types  []*datatype.Type
}

// Equal describes blocks like first, each following the one before.
func Equal(first datatype.Buffer) Blocks { return Blocks{first: first, stride: first.Count} }

// Varying describes blocks of one type, displaced in units of its extent.
func Varying(addr mem.Addr, counts, displs []int, t *datatype.Type) Blocks {
	return Blocks{first: datatype.Buffer{Addr: addr, Type: t}, counts: counts, displs: displs}
}

// Mixed describes blocks with a type each, displaced in bytes.
func Mixed(addr mem.Addr, counts, displs []int, types []*datatype.Type) Blocks {
	return Blocks{first: datatype.Buffer{Addr: addr}, counts: counts, displs: displs, types: types}
}

// repeated gives every rank the same block.
func repeated(buf datatype.Buffer) Blocks { return Blocks{first: buf} }

// split cuts a buffer that is not empty into n blocks. The last may be short.
func split(buf datatype.Buffer, n int) Blocks {
	b := Equal(slice(buf, 0, (buf.Count+n-1)/n))
	b.limit = buf.Count
	return b
}

// dealt cuts a buffer into the parts that a host's ranks carry.
func dealt(buf datatype.Buffer, d deal) Blocks { return Blocks{first: buf, deal: d} }

// At returns the block of the given rank.
func (b *Blocks) At(rank int) datatype.Buffer {
	switch {
	case b.types != nil:
		if b.counts[rank] == 0 {
			return empty() // its type may be null
		}
		return datatype.Buffer{Addr: b.first.Addr.Plus(b.displs[rank]), Count: b.counts[rank], Type: b.types[rank]}
	case b.counts != nil:
		return slice(b.first, b.displs[rank], b.counts[rank])
	case b.deal.rails > 0:
		start, count := b.deal.of(rank)
		return slice(b.first, start, count)
	case b.limit > 0:
		start := min(rank*b.stride, b.limit)
		return slice(b.first, start, min(b.stride, b.limit-start))
	}
	return slice(b.first, rank*b.stride, b.first.Count)
}

func (b *Blocks) inPlace() bool { return b.first.Addr == InPlace }

func (b *Blocks) equal() bool { return b.counts == nil && b.limit == 0 && b.deal.rails == 0 }

// bytes returns the packed size of n blocks from rank first on, in a circle of
// size ranks.
func (b *Blocks) bytes(first, n, size int) int {
	if b.equal() {
		return n * b.first.Size()
	}
	total := 0
	for i := range n {
		total += b.At(wrap(first+i, size)).Size()
	}
	return total
}

// slice returns count elements of buf from element first on.
func slice(buf datatype.Buffer, first, count int) datatype.Buffer {
	_, extent := buf.Type.Extent()
	return datatype.Buffer{Addr: buf.Addr.Plus(first * extent), Count: count, Type: buf.Type}
}

// clip is slice, cut off at the end of buf.
func clip(buf datatype.Buffer, first, count int) datatype.Buffer {
	return slice(buf, first, max(0, min(count, buf.Count-first)))
}

// moved returns a buffer like buf at another address.
func moved(buf datatype.Buffer, addr mem.Addr) datatype.Buffer {
	buf.Addr = addr
	return buf
}

// packBlocks fills packed with all blocks, in a circle from rank first.
func (x *exec) packBlocks(packed datatype.Buffer, blocks *Blocks, first int) {
	offset := 0
	for i := range x.size {
		block := blocks.At(wrap(first+i, x.size))
		x.copy(slice(packed, offset, block.Size()), block)
		offset += block.Size()
	}
}

// unpackBlocks is the reverse of packBlocks.
func (x *exec) unpackBlocks(blocks *Blocks, first int, packed datatype.Buffer) {
	offset := 0
	for i := range x.size {
		block := blocks.At(wrap(first+i, x.size))
		x.copy(block, slice(packed, offset, block.Size()))
		offset += block.Size()
	}
}

// packedRange returns where packed bytes [offset, offset+n) of buf can be sent
// from or received: buf's own memory if it is contiguous, or else staged scratch.
func (x *exec) packedRange(buf datatype.Buffer, offset, n int) (bytes datatype.Buffer, staged bool) {
	if addr, ok := buf.Contiguous(); ok {
		return datatype.Bytes(addr.Plus(offset), n), false
	}
	return x.scratch(n), true
}

package mpiio

import (
	"math"
	"math/bits"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// The file is cut into aligned chunks, which are dealt to the aggregators in
// turn. In a round each aggregator handles one chunk, starting from the lowest
// that any rank still needs. Only bytes that were given are written, so holes
// need neither reading nor locking.

const (
	piecesTag = iota
	dataTag
)

// piece is a run of bytes within a chunk.
type piece struct{ at, size int32 }

// offer is what a rank has for an aggregator in this round.
type offer struct {
	pieces, bytes int
	next          int // the offset of the rank's first byte after this round
	failed        bool
}

// parcel is one rank's part of one chunk.
type parcel struct {
	rank   int
	pieces []piece
	from   int // where data starts in the rank's access
	data   []byte
}

type rounds struct {
	chunk      int // bytes; 0 unless the access is aggregated
	base       int // the offset of the chunk that this rank handles
	dealt      int // how much of the access earlier rounds have covered
	out, in    []offer
	sent, held []parcel
	pieces     []piece // of all that is sent
	image      []byte  // of the chunk
	covered    bitmap
	lasting    loans
	passing    loans // for one round
}

// take notes a lack of memory as the access's failure.
func (c *collective) take(l *loans, n int) []byte {
	block, err := l.take(c.Device, n)
	c.fail(err)
	return block
}

func (c *collective) aggregator(i int) int {
	return i % c.Hints.aggregators * c.size() / c.Hints.aggregators
}

func (c *collective) beginRounds(first int) {
	c.chunk = c.Hints.chunkBytes()
	c.out, c.in = make([]offer, c.size()), make([]offer, c.size())
	for i := range c.Hints.aggregators {
		if c.aggregator(i) == c.Context.Rank {
			c.image = c.take(&c.lasting, c.chunk)
		}
	}
	c.deal(first)
}

// deal splits this rank's data among the chunks of the round that starts at an offset.
func (c *collective) deal(first int) {
	clear(c.out)
	c.sent, c.pieces = c.sent[:0], c.pieces[:0]
	size := c.Data.Size()
	for i := first / c.chunk; i < first/c.chunk+c.Hints.aggregators; i++ {
		rank, base := c.aggregator(i), i*c.chunk
		if rank == c.Context.Rank {
			c.base = base
		}
		if n := c.View.below(c.Position+c.dealt, size-c.dealt, base+c.chunk); n > 0 {
			before := len(c.pieces)
			c.View.eachPiece(c.Position+c.dealt, n, func(offset, size int) bool {
				c.pieces = append(c.pieces, piece{int32(offset - base), int32(size)})
				return true
			})
			c.sent = append(c.sent, parcel{rank, c.pieces[before:], c.dealt, c.packed(c.dealt, n)})
			c.out[rank] = offer{pieces: len(c.pieces) - before, bytes: n}
			c.dealt += n
		}
	}
	next := math.MaxInt
	if c.dealt < size {
		next = c.View.Offset(c.Position + c.dealt)
	}
	for i := range c.out {
		c.out[i].next, c.out[i].failed = next, c.err != nil
	}
	out, in := coll.Equal(raw(c.out[:1])), coll.Equal(raw(c.in[:1]))
	c.together(func() error { return c.Team.Alltoall(&out, &in) }, c.exchange)
}

// packed returns n bytes of the access in one run: the program's own, if they are.
func (c *collective) packed(from, n int) []byte {
	if at, contiguous := c.Data.Contiguous(); contiguous {
		return at.Plus(from).Bytes(n)
	}
	block := c.take(&c.passing, n)
	if c.Writes {
		c.Data.Pack(block, from)
	}
	return block
}

func (c *collective) send(buf datatype.Buffer, rank, tag int) {
	c.waiting = append(c.waiting, awaited{id: c.Device.Isend(c.Context, buf, rank, tag, ch3.Standard)})
}

func (c *collective) receive(buf datatype.Buffer, rank, tag int, then func(request.Status)) {
	c.waiting = append(c.waiting, awaited{c.Device.Irecv(c.Context, buf, rank, tag), then})
}

// exchange brings the aggregators the lists of pieces, and the data of a write.
func (c *collective) exchange() {
	for _, o := range c.in {
		if o.failed || c.severed {
			c.endRounds()
			return
		}
	}
	c.held = c.held[:0]
	for rank, o := range c.in {
		if o.bytes == 0 || rank == c.Context.Rank {
			continue
		}
		const pieceBytes = 8
		list := c.take(&c.passing, o.pieces*pieceBytes)
		p := parcel{rank: rank, pieces: mem.Slice[piece](mem.AddrOf(list), len(list)/pieceBytes), data: c.take(&c.passing, o.bytes)}
		c.held = append(c.held, p)
		if c.receive(raw(list), rank, piecesTag, nil); c.Writes {
			c.receive(raw(p.data), rank, dataTag, nil)
		}
	}
	for _, p := range c.sent {
		if p.rank == c.Context.Rank {
			c.held = append(c.held, p)
		} else if c.send(raw(p.pieces), p.rank, piecesTag); c.Writes {
			c.send(raw(p.data), p.rank, dataTag)
		}
	}
	if c.next = c.readChunk; c.Writes {
		c.next = c.writeChunk
	}
}

func (c *collective) writeChunk() {
	c.moved, c.next = c.dealt, c.endRound
	if c.err != nil || len(c.held) == 0 {
		return
	}
	var err error
	unlocked(c.Device, func() {
		c.covered.reset(c.chunk)
		for _, p := range c.held {
			data := p.data
			for _, run := range p.pieces {
				data = data[copy(c.image[run.at:run.at+run.size], data):]
				c.covered.set(int(run.at), int(run.at+run.size))
			}
		}
		for at := c.covered.find(0, true); at < c.chunk && err == nil; {
			end := c.covered.find(at, false)
			_, err = c.Disk.writeAt(c.image[at:end], c.base+at)
			at = c.covered.find(end, true)
		}
	})
	c.fail(c.Disk.failure("write", err))
}

// readChunk answers each rank with as much of its data as the file has.
func (c *collective) readChunk() {
	if c.err == nil && len(c.held) > 0 {
		var err error
		unlocked(c.Device, func() { err = c.fillParcels() })
		c.fail(c.Disk.failure("read", err))
	}
	for _, p := range c.held {
		if c.err != nil {
			p.data = nil
		}
		if p.rank == c.Context.Rank {
			c.deliver(p, len(p.data))
		} else {
			c.send(raw(p.data), p.rank, dataTag)
		}
	}
	for _, p := range c.sent {
		if p.rank != c.Context.Rank {
			c.receive(raw(p.data), p.rank, dataTag, func(s request.Status) { c.deliver(p, s.Bytes) })
		}
	}
	c.next = c.endRound
}

func (c *collective) fillParcels() error {
	first, end := c.chunk, 0
	for _, p := range c.held {
		last := p.pieces[len(p.pieces)-1]
		first, end = min(first, int(p.pieces[0].at)), max(end, int(last.at+last.size))
	}
	got, err := c.Disk.readAt(c.image[first:end], c.base+first)
	end = first + got
	for i, p := range c.held {
		n := 0
		for _, run := range p.pieces {
			n += copy(p.data[n:], c.image[min(int(run.at), end):min(int(run.at+run.size), end)])
		}
		c.held[i].data = p.data[:n]
	}
	return err
}

func (c *collective) deliver(p parcel, n int) {
	if _, contiguous := c.Data.Contiguous(); !contiguous {
		c.Data.Unpack(p.data[:n], p.from)
	}
	c.moved += n
}

func (c *collective) endRound() {
	c.passing.giveBack(c.Device)
	next := math.MaxInt
	for _, o := range c.in {
		next = min(next, o.next)
	}
	if next == math.MaxInt {
		c.endRounds()
	} else {
		c.deal(next)
	}
}

func (c *collective) endRounds() {
	c.passing.giveBack(c.Device)
	c.lasting.giveBack(c.Device)
	c.conclude()
}

// bitmap has a bit for each byte of a chunk, and at least one more that stays clear.
type bitmap []uint64

func (b *bitmap) reset(n int) {
	if *b == nil {
		*b = make(bitmap, n/64+1)
	}
	clear(*b)
}

func (b bitmap) set(from, to int) {
	first, last := from/64, to/64
	head, tail := ^uint64(0)<<(from%64), uint64(1)<<(to%64)-1
	if first == last {
		b[first] |= head & tail
		return
	}
	b[first] |= head
	for i := first + 1; i < last; i++ {
		b[i] = ^uint64(0)
	}
	b[last] |= tail
}

// find returns the first bit from the given one on that has the value, or the bitmap's length.
func (b bitmap) find(from int, value bool) int {
	var flip uint64
	if !value {
		flip = ^flip
	}
	mask := ^uint64(0) << (from % 64)
	for i := from / 64; i < len(b); i, mask = i+1, ^uint64(0) {
		if word := (b[i] ^ flip) & mask; word != 0 {
			return i*64 + bits.TrailingZeros64(word)
		}
	}
	return len(b) * 64
}

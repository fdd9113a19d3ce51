package check

import (
	"math/bits"

	"gompi/impl/datatype"
	"gompi/impl/mem"
)

const (
	pageBytes = 16 << 10
	// largestBuffer leaves out the counts with which programs say "any length".
	largestBuffer = 16 << 30
)

// footprint is a set of bytes, in which buffers may interleave in any way. The zero value is empty.
type footprint struct {
	pages map[mem.Addr]*page // nil for a page that one run fills
	spare []*page
}

type page struct {
	bits [pageBytes / 64]uint64
	used int
}

// pieces yields the runs of buffers, cut where pages end.
func pieces(buffers []datatype.Buffer) func(func(mem.Addr, int) bool) {
	return func(yield func(mem.Addr, int) bool) {
		for _, buf := range buffers {
			if buf.Size() > largestBuffer {
				continue
			}
			for at, bytes := range buf.Runs {
				for bytes > 0 {
					n := min(bytes, pageBytes-int(at%pageBytes))
					if !yield(at, n) {
						return
					}
					at, bytes = at.Plus(n), bytes-n
				}
			}
		}
	}
}

// add changes nothing unless all the bytes are free. Otherwise it returns one that is not.
func (f *footprint) add(buffers []datatype.Buffer) (clash mem.Addr, free bool) {
	if f.pages == nil {
		f.pages = map[mem.Addr]*page{}
	}
	added := 0
	for at, n := range pieces(buffers) {
		if clash, free = f.mark(at, n); !free {
			for at, n := range pieces(buffers) {
				if added--; added < 0 {
					break
				}
				f.unmark(at, n)
			}
			return clash, false
		}
		added++
	}
	return 0, true
}

// remove undoes an add.
func (f *footprint) remove(buffers []datatype.Buffer) {
	for at, n := range pieces(buffers) {
		f.unmark(at, n)
	}
}

func (f *footprint) mark(at mem.Addr, n int) (clash mem.Addr, free bool) {
	base, offset := at-at%pageBytes, int(at%pageBytes)
	p, found := f.pages[base]
	switch last := len(f.spare) - 1; {
	case found && p == nil:
		return at, false
	case found:
	case n == pageBytes:
		f.pages[base] = nil
		return 0, true
	case last < 0:
		p = new(page)
		f.pages[base] = p
	default:
		p, f.spare = f.spare[last], f.spare[:last]
		f.pages[base] = p
	}
	for i := offset / 64; i*64 < offset+n; i++ {
		if both := p.bits[i] & mask(i, offset, n); both != 0 {
			return base.Plus(i*64 + bits.TrailingZeros64(both)), false
		}
	}
	p.flip(offset, n)
	p.used += n
	return 0, true
}

func (f *footprint) unmark(at mem.Addr, n int) {
	const spares = 256
	base := at - at%pageBytes
	if p := f.pages[base]; p != nil {
		p.flip(int(at-base), n)
		if p.used -= n; p.used > 0 {
			return
		}
		if len(f.spare) < spares {
			f.spare = append(f.spare, p)
		}
	}
	delete(f.pages, base)
}

func (p *page) flip(offset, n int) {
	for i := offset / 64; i*64 < offset+n; i++ {
		p.bits[i] ^= mask(i, offset, n)
	}
}

// mask returns the bits of the i'th word that n bytes at offset have.
func mask(i, offset, n int) uint64 {
	return ^uint64(0) << max(offset-i*64, 0) & (^uint64(0) >> max((i+1)*64-offset-n, 0))
}

func covers(buffers []datatype.Buffer, address mem.Addr) bool {
	for at, n := range pieces(buffers) {
		if at <= address && address < at.Plus(n) {
			return true
		}
	}
	return false
}

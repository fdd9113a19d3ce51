package mem

import "math/bits"

const (
	smallestBlock = 64
	// Blocks up to this size are cut from slabs; larger ones are regions of their own.
	largestCutBlock = 128 << 10
	slabBytes       = 1 << 20
	// Idle regions beyond this total go back to the system.
	maxIdleBytes = 64 << 20
)

// Pool hands out cache-line-aligned blocks outside the Go heap and keeps
// returned ones for reuse, so steady traffic neither allocates nor faults
// pages in. The zero value is ready. It is not safe for concurrent use.
type Pool struct {
	arena     Arena
	free      [4 * 64]Addr // by size class; a free block starts with the next one's address
	slab      Addr
	slabLeft  int
	idleBytes int
}

// sizeClass rounds n up to one of four sizes per power of two.
func sizeClass(n int) (class, size int) {
	n = max(n, smallestBlock)
	magnitude := bits.Len(uint(n - 1))
	step := max(magnitude-3, 6)
	steps := (n-1)>>step + 1
	return 4*magnitude + (steps-1)&3, steps << step
}

// Get returns a block of at least n bytes, with arbitrary contents.
func (p *Pool) Get(n int) (Addr, error) {
	if n >= 1<<62 {
		return p.arena.Map(n)
	}
	class, size := sizeClass(n)
	if block := p.free[class]; block != 0 {
		p.free[class] = *At[Addr](block)
		if size > largestCutBlock {
			p.idleBytes -= size
		}
		return block, nil
	}
	if size > largestCutBlock {
		return p.arena.Map(size)
	}
	if p.slabLeft < size {
		slab, err := p.arena.Map(slabBytes)
		if err != nil {
			return 0, err
		}
		p.slab, p.slabLeft = slab, slabBytes
	}
	block := p.slab
	p.slab, p.slabLeft = block.Plus(size), p.slabLeft-size
	return block, nil
}

// Put returns a block, with the n it was asked for by.
func (p *Pool) Put(block Addr, n int) {
	class, size := sizeClass(n)
	if size > largestCutBlock {
		if p.idleBytes+size > maxIdleBytes {
			p.arena.Unmap(block)
			return
		}
		p.idleBytes += size
	}
	*At[Addr](block) = p.free[class]
	p.free[class] = block
}

// Close frees every block, returned or not.
func (p *Pool) Close() {
	p.arena.Close()
	*p = Pool{}
}

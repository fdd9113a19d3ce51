package impl

import (
	"math"
	"strconv"

	"gompi/impl/errs"
	"gompi/impl/mem"
)

// userHeap holds the memory that the user's program may point at. It is never
// closed: programs read such memory after Finalize, as they can with MPICH.
type userHeap struct {
	pool   mem.Pool
	blocks map[mem.Addr]userBlock // by the base that AllocMem returned
}

type userBlock struct {
	start mem.Addr
	size  int
}

const (
	alignmentKey     = "mpi_minimum_memory_alignment"
	defaultAlignment = 16 // malloc's
)

func (h *userHeap) get(size int) (mem.Addr, error) {
	start, err := h.pool.Get(size)
	if err != nil {
		return 0, errs.New(errs.NoMem, "cannot allocate %d bytes: %v", size, err)
	}
	return start, nil
}

// AllocMem is MPI_Alloc_mem. Size zero gives a base of its own too.
func (p *Process) AllocMem(size int, info *Info) (mem.Addr, error) {
	if size < 0 {
		return 0, errs.Invalid(errs.Arg, "size", size, "must not be negative")
	}
	alignment, err := alignmentOf(info)
	if err != nil {
		return 0, err
	}
	if size > math.MaxInt/2-alignment {
		return 0, errs.New(errs.NoMem, "cannot allocate %d bytes aligned to %d: no address space is that large", size, alignment)
	}
	block := userBlock{size: max(size, 1)}
	if alignment > defaultAlignment {
		block.size += alignment - 1
	}
	if block.start, err = p.heap.get(block.size); err != nil {
		return 0, err
	}
	base := block.start.Plus(alignment-1) &^ mem.Addr(alignment-1)
	if p.heap.blocks == nil {
		p.heap.blocks = make(map[mem.Addr]userBlock)
	}
	p.heap.blocks[base] = block
	return base, nil
}

func alignmentOf(info *Info) (int, error) {
	text, found, err := info.Lookup(alignmentKey)
	if !found {
		return defaultAlignment, err
	}
	alignment, err := strconv.Atoi(text)
	if err != nil || alignment < 0 || alignment&(alignment-1) != 0 {
		return 0, errs.New(errs.InfoValue, "info key %s is %q: it must be a power of two", alignmentKey, text)
	}
	return max(alignment, defaultAlignment), nil
}

// FreeMem is MPI_Free_mem. As in MPICH, a null base is no error.
func (p *Process) FreeMem(base mem.Addr) error {
	if base == 0 {
		return nil
	}
	block, found := p.heap.blocks[base]
	if !found {
		return errs.New(errs.Base, "argument base is %#x: it must come from MPI_Alloc_mem and not be freed yet", uintptr(base))
	}
	delete(p.heap.blocks, base)
	p.heap.pool.Put(block.start, block.size)
	return nil
}

package lane

import "gompi/impl/mem"

// longestBlock bounds the memory that idle blocks keep.
const longestBlock = 128 << 10

// Block is memory from MPI_Alloc_mem, which the lane may take back and hand out
// again for the same size. To Go's heap it is in use all along.
type Block struct {
	Base mem.Addr // 0 in an empty slot
	Size int
	Idle bool // the program has freed it
}

// AddBlock makes a block known in place of the oldest. If that was idle, it is returned, to be freed.
func (s *State) AddBlock(base mem.Addr, size int) (idle mem.Addr) {
	if size > longestBlock {
		return 0
	}
	oldest := s.Blocks[len(s.Blocks)-1]
	copy(s.Blocks[1:], s.Blocks[:])
	if s.Blocks[0] = (Block{Base: base, Size: size}); oldest.Idle {
		return oldest.Base
	}
	return 0
}

// RemoveBlock forgets a block. If it was idle, it is returned, to be freed.
func (s *State) RemoveBlock(base mem.Addr) (idle mem.Addr) {
	for i, b := range s.Blocks {
		if b.Base == base {
			if s.Blocks[i] = (Block{}); b.Idle {
				return base
			}
		}
	}
	return 0
}

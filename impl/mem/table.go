package mem

import "gompi/impl/errs"

// The geometry of a Table.
const (
	RecordBytes = 128
	ChunkShift  = 12
	// MaxRecords is what fits in the index bits of a handle.
	MaxRecords = 1 << 26

	chunkRecords = 1 << ChunkShift
)

// Table holds pointer-free records of RecordBytes that never move, named by
// index. It is pointer-free itself, so C can use it in place. Index 0 is never
// handed out, and the first four bytes of a free record link to the next.
type Table struct {
	Chunks Addr   // the address of each chunk
	Free   uint32 // the first free record, or 0
	Len    uint32 // records ever handed out, counting index 0
}

// At returns the address of a record below Len.
func (t *Table) At(index uint32) Addr {
	chunk := *(*Addr)((t.Chunks + Addr(index>>ChunkShift)*8).Pointer())
	return chunk + Addr(index%chunkRecords)*RecordBytes
}

// Take returns an unused record, which keeps whatever it held before.
func (t *Table) Take(arena *Arena) (uint32, error) {
	index := t.Free
	if index == 0 {
		index = max(t.Len, 1)
		return index, t.Extend(arena, index+1)
	}
	t.Free = *At[uint32](t.At(index))
	return index, nil
}

// Give returns a record for reuse.
func (t *Table) Give(index uint32) {
	*At[uint32](t.At(index)) = t.Free
	t.Free = index
}

// Extend makes every index below length valid. New records are zero.
func (t *Table) Extend(arena *Arena, length uint32) (err error) {
	if length > MaxRecords {
		return errs.New(errs.NoMem,
			"more than %d operations are pending at once: complete or free requests as you go", MaxRecords)
	}
	if t.Chunks == 0 {
		if t.Chunks, err = arena.Map(MaxRecords / chunkRecords * 8); err != nil {
			return err
		}
	}
	chunks := Slice[Addr](t.Chunks, int(length+chunkRecords-1)>>ChunkShift)
	for i := int(t.Len >> ChunkShift); i < len(chunks); i++ {
		if chunks[i] == 0 {
			if chunks[i], err = arena.Map(chunkRecords * RecordBytes); err != nil {
				return err
			}
		}
	}
	t.Len = max(t.Len, length)
	return nil
}

package datatype

import (
	"unsafe"

	"gompi/impl/mem"
)

// Buffer is Count elements of Type at Addr. Addr is 0 (MPI_BOTTOM) when the
// type's displacements are addresses.
type Buffer struct {
	Addr  mem.Addr
	Count int
	Type  *Type
}

// Bytes returns the buffer of the n bytes at a.
func Bytes(a mem.Addr, n int) Buffer { return Buffer{a, n, Byte} }

// Size returns the number of bytes in the packed data.
func (b Buffer) Size() int { return b.Count * b.Type.size }

// Contiguous returns the address of the first byte, and whether the data is
// one run from there in type-map order.
func (b Buffer) Contiguous() (mem.Addr, bool) {
	t := b.Type
	return b.Addr + mem.Addr(t.trueLB), t.dense || b.Count == 0 || b.Count == 1 && t.oneRun
}

// Slice returns the count elements that start at index first.
func (b Buffer) Slice(first, count int) Buffer {
	return Buffer{b.Addr.Plus(first * b.Type.extent), count, b.Type}
}

// Pack fills dst with the packed data from offset on. It stops at the end of
// the data.
func (b Buffer) Pack(dst []byte, offset int) { b.move(packing, dst, offset) }

// Unpack stores src as the packed data from offset on. It stops at the end of
// the data.
func (b Buffer) Unpack(src []byte, offset int) { b.move(unpacking, src, offset) }

func (b Buffer) move(dir direction, packed []byte, offset int) {
	n := min(len(packed), b.Size()-offset)
	if n <= 0 {
		return
	}
	data := unsafe.Pointer(unsafe.SliceData(packed))
	if at, ok := b.Contiguous(); ok {
		moveRun(dir, at.Plus(offset), data, n)
		return
	}
	layout := b.Type.block(b.Count)
	layout.move(dir, b.Addr, data, offset, n)
}

// Copy moves as much data as both buffers hold, whatever their layouts.
func Copy(dst, src Buffer) {
	n := min(dst.Size(), src.Size())
	if n <= 0 {
		return
	}
	if at, ok := src.Contiguous(); ok {
		dst.Unpack(at.Bytes(n), 0)
		return
	}
	if at, ok := dst.Contiguous(); ok {
		src.Pack(at.Bytes(n), 0)
		return
	}
	to, from := dst.Type.block(dst.Count), src.Type.block(src.Count)
	if to.body == nil && from.body == nil && to.size == from.size {
		copyBlocks(dst.Addr.Plus(to.disp).Pointer(), to.stride,
			src.Addr.Plus(from.disp).Pointer(), from.stride, to.size, n/to.size)
		return
	}
	copyStaged(dst, src, n)
}

// copyStaged is apart from Copy so that only it pays for the large frame.
//
//go:noinline
func copyStaged(dst, src Buffer, n int) {
	var stage [4096]byte
	for offset := 0; offset < n; offset += len(stage) {
		piece := stage[:min(len(stage), n-offset)]
		src.Pack(piece, offset)
		dst.Unpack(piece, offset)
	}
}

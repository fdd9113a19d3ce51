package datatype

import (
	"unsafe"

	"gompi/impl/mem"
)

// word is what one load or store moves.
type word interface {
	uint8 | uint16 | uint32 | uint64 | [16]byte
}

func moveRun(dir direction, at mem.Addr, packed unsafe.Pointer, n int) {
	dst, src := packed, at.Pointer()
	if dir == unpacking {
		dst, src = src, dst
	}
	mem.Copy(unsafe.Slice((*byte)(dst), n), unsafe.Slice((*byte)(src), n))
}

func moveStrided(dir direction, at mem.Addr, stride int, packed unsafe.Pointer, packedStride, size, count int) {
	if dir == unpacking {
		copyBlocks(at.Pointer(), stride, packed, packedStride, size, count)
	} else {
		copyBlocks(packed, packedStride, at.Pointer(), stride, size, count)
	}
}

// copyBlocks copies count > 0 blocks of size bytes between two strided arrays.
func copyBlocks(dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, size, count int) {
	switch {
	case size == 8:
		copyWords[uint64](dst, dstStride, src, srcStride, count)
	case size == 4:
		copyWords[uint32](dst, dstStride, src, srcStride, count)
	case size == 16:
		copyWords[[16]byte](dst, dstStride, src, srcStride, count)
	case size == 2:
		copyWords[uint16](dst, dstStride, src, srcStride, count)
	case size == 1:
		copyWords[uint8](dst, dstStride, src, srcStride, count)
	case size < 4:
		copyEnds[uint16](dst, dstStride, src, srcStride, size-2, count)
	case size < 8:
		copyEnds[uint32](dst, dstStride, src, srcStride, size-4, count)
	case size < 16:
		copyEnds[uint64](dst, dstStride, src, srcStride, size-8, count)
	case size <= 32:
		copyEnds[[16]byte](dst, dstStride, src, srcStride, size-16, count)
	default:
		for i := range count {
			copy(unsafe.Slice((*byte)(unsafe.Add(dst, i*dstStride)), size),
				unsafe.Slice((*byte)(unsafe.Add(src, i*srcStride)), size))
		}
	}
}

// copyWords advances its pointers only onto a block that exists, since the
// garbage collector rejects a pointer past the end of its object.
func copyWords[W word](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, count int) {
	for ; count > 4; count -= 4 {
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStride)) = *(*W)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
		*(*W)(dst) = *(*W)(src)
		*(*W)(unsafe.Add(dst, dstStride)) = *(*W)(unsafe.Add(src, srcStride))
		dst, src = unsafe.Add(dst, 2*dstStride), unsafe.Add(src, 2*srcStride)
	}
	for i := range count {
		*(*W)(unsafe.Add(dst, i*dstStride)) = *(*W)(unsafe.Add(src, i*srcStride))
	}
}

// copyEnds covers each block with two words that may overlap, the second at
// offset last.
func copyEnds[W word](dst unsafe.Pointer, dstStride int, src unsafe.Pointer, srcStride, last, count int) {
	for d, s := 0, 0; count > 0; d, s, count = d+dstStride, s+srcStride, count-1 {
		to, from := unsafe.Add(dst, d), unsafe.Add(src, s)
		*(*W)(to) = *(*W)(from)
		*(*W)(unsafe.Add(to, last)) = *(*W)(unsafe.Add(from, last))
	}
}

// moveListed transfers runs of one size, if that is the size of a word.
func moveListed(dir direction, base mem.Addr, runs []run, packed unsafe.Pointer, size int) bool {
	switch size {
	case 1:
		moveWords(dir, base, runs, unsafe.Slice((*uint8)(packed), len(runs)))
	case 2:
		moveWords(dir, base, runs, unsafe.Slice((*uint16)(packed), len(runs)))
	case 4:
		moveWords(dir, base, runs, unsafe.Slice((*uint32)(packed), len(runs)))
	case 8:
		moveWords(dir, base, runs, unsafe.Slice((*uint64)(packed), len(runs)))
	case 16:
		moveWords(dir, base, runs, unsafe.Slice((*[16]byte)(packed), len(runs)))
	default:
		return false
	}
	return true
}

func moveWords[W word](dir direction, base mem.Addr, runs []run, packed []W) {
	packed = packed[:len(runs)]
	if dir == unpacking {
		for i := range runs {
			*(*W)(base.Plus(runs[i].disp).Pointer()) = packed[i]
		}
		return
	}
	for i := range runs {
		packed[i] = *(*W)(base.Plus(runs[i].disp).Pointer())
	}
}

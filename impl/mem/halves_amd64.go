//go:build !race

package mem

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"gompi/impl/cores"
)

// On Intel's processors Go's copy is the string instruction, which a loop does not beat.
var prefersHalves = cpu.X86.HasAVX2 && cores.AMD()

// copyByHalves copies both halves at once, which keeps more lines in flight. The two slices must
// be of one length, and apart. It reports false if it leaves the copy to the caller.
func copyByHalves(dst, src []byte) bool {
	if !prefersHalves {
		return false
	}
	head := copy(dst[:-uintptr(unsafe.Pointer(&src[0]))%lineBytes], src)
	half := (len(src) - head) / 2 &^ (lineBytes - 1)
	moveHalves(&dst[head], &src[head], half)
	copy(dst[head+2*half:], src[head+2*half:])
	return true
}

//go:noescape
func moveHalves(dst, src *byte, half int)

//go:build !amd64 || race

package mem

// CopyUncached is a plain copy here.
func CopyUncached(dst, src []byte) { copy(dst, src) }

// StreamLine is a plain copy here, which publishes the first word last.
func StreamLine(dst Addr, first uint64, rest *[lineBytes - 8]byte) {
	copy(dst.Plus(8).Bytes(lineBytes-8), rest[:])
	Publish(At[uint64](dst), first)
}

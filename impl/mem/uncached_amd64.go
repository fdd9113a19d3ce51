//go:build !race

package mem

const lineBytes = 64

// CopyUncached copies src to dst by way of memory, without first fetching dst's
// lines from whichever cache holds them. They must not overlap.
func CopyUncached(dst, src []byte) {
	head := copy(dst[:min(len(src), int(-AddrOf(dst)%lineBytes))], src)
	body := (len(src) - head) &^ (lineBytes - 1)
	copy(dst[head+body:len(src)], src[head+body:])
	if body > 0 {
		streamLines(&dst[head], &src[head], body)
	}
}

//go:noescape
func streamLines(dst, src *byte, n int)

//go:build !race

package mem

// CopyUncached copies src to dst by way of memory, without first fetching dst's
// lines from whichever cache holds them. They must not overlap. It ends with a fence.
func CopyUncached(dst, src []byte) {
	head := copy(dst[:min(len(src), int(-AddrOf(dst)%lineBytes))], src)
	body := (len(src) - head) &^ (lineBytes - 1)
	copy(dst[head+body:len(src)], src[head+body:])
	if body > 0 {
		streamLines(AddrOf(dst[head:]), &src[head], body)
	}
	fenceStores()
}

// StreamLine writes one cache line by way of memory. Until the next fence, its
// words and later stores may arrive in any order.
//
//go:noescape
func StreamLine(dst Addr, first uint64, rest *[lineBytes - 8]byte)

func fenceStores()

//go:noescape
func streamLines(dst Addr, src *byte, n int)

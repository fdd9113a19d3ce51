package guest

import (
	"runtime"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// ballast is never touched, so it takes no memory, but it spaces collections
// by its size. Each takes milliseconds when the spare Ps share a single core.
var ballast []byte

// The ballast waits for the first collection, since making it would start one.
func init() {
	runtime.AddCleanup(new([64]byte), func(bytes int) {
		ballast = make([]byte, bytes)
		// The runtime clears all of it if it begins in pages that have been used.
		_ = unix.Madvise(wholePages(ballast), unix.MADV_DONTNEED) // only the footprint depends on it
	}, 16<<20)
}

// wholePages trims b, since the kernel's pages may be larger than the runtime's.
func wholePages(b []byte) []byte {
	page := unix.Getpagesize()
	b = b[-mem.AddrOf(b)%mem.Addr(page):]
	return b[:len(b)-len(b)%page]
}

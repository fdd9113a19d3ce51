package guest

import "runtime"

// ballast is never touched, so it takes no memory, but it spaces collections
// by its size. Each takes milliseconds when the spare Ps share a single core.
var ballast []byte

// The ballast waits for the first collection, since making it would start one.
func init() {
	runtime.AddCleanup(new([64]byte), func(bytes int) {
		ballast = make([]byte, bytes)
		runtime.KeepAlive(ballast)
	}, 16<<20)
}

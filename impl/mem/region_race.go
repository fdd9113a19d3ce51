//go:build race

package mem

// The race detector is blind to mapped memory, so regions come from the heap.
func allocate(n int) ([]byte, error) {
	const page = 4096
	bytes := make([]byte, n+page)
	skip := int(-AddrOf(bytes) % page)
	return bytes[skip : skip+n], nil
}

func release([]byte) {}

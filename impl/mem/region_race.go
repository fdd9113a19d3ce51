//go:build race

package mem

import "syscall"

// The race detector is blind to mapped memory, so regions come from the heap.
func allocate(n int) ([]byte, error) {
	const most = 1 << 40
	page := syscall.Getpagesize()
	if n > most {
		return nil, syscall.ENOMEM // as mmap would; the heap would panic
	}
	bytes := make([]byte, n+page)
	skip := int(-AddrOf(bytes) % Addr(page))
	return bytes[skip : skip+n], nil
}

func release([]byte) {}

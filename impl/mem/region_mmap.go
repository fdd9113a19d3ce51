//go:build !race

package mem

import "golang.org/x/sys/unix"

func allocate(n int) ([]byte, error) {
	return unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// Unmapping what we mapped cannot fail.
func release(bytes []byte) { _ = unix.Munmap(bytes) }

//go:build !amd64 || race

package mem

// CopyUncached is a plain copy here.
func CopyUncached(dst, src []byte) { copy(dst, src) }

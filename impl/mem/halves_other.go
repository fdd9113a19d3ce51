//go:build !amd64 || race

package mem

func copyByHalves(_, _ []byte) bool { return false }

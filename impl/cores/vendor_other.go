//go:build !amd64

package cores

// Intel reports whether the processor is one of Intel's.
func Intel() bool { return false }

// AMD reports whether it is one of AMD's.
func AMD() bool { return false }

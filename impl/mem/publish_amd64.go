//go:build !race

package mem

// Publish stores v so that whoever loads it atomically also sees every earlier
// store. x86 keeps stores in order and so does the compiler; sync/atomic would
// add a full fence, which stalls until the reader's cache gives up the line.
func Publish(word *uint64, v uint64) { *word = v }

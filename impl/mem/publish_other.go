//go:build race || !amd64

package mem

import "sync/atomic"

// Publish stores v so that whoever loads it atomically also sees every earlier store.
func Publish(word *uint64, v uint64) { atomic.StoreUint64(word, v) }

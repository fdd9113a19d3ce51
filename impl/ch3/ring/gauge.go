package ring

import (
	"sync/atomic"
	"time"

	"gompi/impl/mem"
)

// UncachedFrom is the least data that is worth writing past the cache for a distant reader.
const UncachedFrom = 4 << 10

// FlushAhead is how far past the tail the fast lane empties lines out of a distant reader's cache.
const FlushAhead = 16 << 10

const (
	gaugeBytes = 4 << 10
	// A virtual machine's cores move, so the distance is measured anew after this much data.
	gaugeEvery = 4 << 20
)

// Gauge finds out whether the reader is Distant, by timing both ways to write to
// free room. It leaves out the lines that may have been flushed, which look near.
func (o *Outlet) Gauge() {
	w := &o.Writer
	const samples = 2 // the better one counts, in case of an interrupt
	const room = FlushAhead + 2*samples*gaugeBytes
	o.GaugeAt = w.Tail + room
	if w.Tail <= w.Mask || w.Tail&w.Mask+room > w.Mask || w.Reserve(room) == 0 {
		return // the reader has never held those lines, or they are not free
	}
	var fence atomic.Uint32
	var zeros [gaugeBytes]byte
	next := w.Frames + mem.Addr(w.Tail&w.Mask) + FlushAhead
	timed := func(uncached bool) time.Duration {
		start := time.Now()
		if uncached { // a call through a variable would move zeros to the heap
			mem.CopyUncached(next.Bytes(gaugeBytes), zeros[:])
		} else {
			mem.Copy(next.Bytes(gaugeBytes), zeros[:])
		}
		fence.Add(1) // waits for the stores
		next += gaugeBytes
		return time.Since(start)
	}
	cached, uncached := time.Hour, time.Hour
	for range samples {
		cached, uncached = min(cached, timed(false)), min(uncached, timed(true))
	}
	o.judge(cached, uncached)
}

// judge keeps the verdict where the times are close, as they are once the program has pushed
// the lines out of every cache. One measurement does not change it, but calls for a second.
func (o *Outlet) judge(cached, uncached time.Duration) {
	if distant := 4*cached > 5*uncached || o.Distant && 10*cached > 9*uncached; distant == o.Distant || o.Doubted {
		o.Distant, o.Doubted, o.GaugeAt = distant, false, o.Writer.Tail+gaugeEvery
	} else {
		o.Doubted = true
	}
}

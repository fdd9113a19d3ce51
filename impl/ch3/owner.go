package ch3

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"gompi/impl/futex"
	"gompi/impl/mem"
)

// The values of an OwnerWord's Lock.
const (
	Unlocked = iota
	Locked
	// Wanted asks the holder to wake a waiter, and to let go if it only waits itself.
	Wanted
)

// OwnerWord is the lock itself, which C may take as well.
type OwnerWord struct {
	Lock uint32
	// InLane is how the fast lane takes the engine while only one thread of the
	// program is in MPI: it sets InLane, and goes on if Lock is free.
	InLane uint32
}

// Owner is the lock that a thread holds for the whole of an MPI call, except
// while it waits or runs the user's code.
type Owner struct{ word *OwnerWord }

// NewOwner returns an unlocked Owner.
func NewOwner() *Owner {
	region, err := mem.Map(int(unsafe.Sizeof(OwnerWord{})))
	if err != nil {
		// The heap does not move its objects, so it serves when all else is full.
		return &Owner{new(OwnerWord)}
	}
	o := &Owner{mem.At[OwnerWord](region.Addr())}
	runtime.AddCleanup(o, mem.Region.Unmap, region)
	return o
}

// Word returns the lock's memory.
func (o *Owner) Word() *OwnerWord { return o.word }

// Lock waits for the engine.
func (o *Owner) Lock() {
	if !atomic.CompareAndSwapUint32(&o.word.Lock, Unlocked, Locked) {
		o.contend()
	}
}

func (o *Owner) contend() {
	const spins = 64
	lock := &o.word.Lock
	for atomic.SwapUint32(lock, Wanted) != Unlocked {
		for i := 0; i < spins && atomic.LoadUint32(lock) == Wanted; i++ {
			futex.Pause()
		}
		if atomic.LoadUint32(lock) == Wanted {
			futex.Wait(lock, Wanted, time.Hour)
		}
	}
}

// Unlock lets go of the engine.
func (o *Owner) Unlock() {
	if atomic.SwapUint32(&o.word.Lock, Unlocked) == Wanted {
		futex.Wake(&o.word.Lock, 1)
	}
}

func (o *Owner) wanted() bool { return atomic.LoadUint32(&o.word.Lock) == Wanted }

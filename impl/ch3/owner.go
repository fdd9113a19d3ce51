package ch3

import (
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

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
type Owner struct {
	word   *OwnerWord
	biased bool
}

// NewOwner returns an unlocked Owner.
func NewOwner() *Owner {
	region, err := mem.Map(int(unsafe.Sizeof(OwnerWord{})))
	if err != nil {
		// The heap does not move its objects, so it serves when all else is full.
		return &Owner{word: new(OwnerWord)}
	}
	o := &Owner{word: mem.At[OwnerWord](region.Addr())}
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

// Bias lets the fast lane use InLane, and reports whether it may: the process
// must have registered for membarrier(2).
func (o *Owner) Bias() bool {
	o.biased = fenceOtherThreads()
	return o.biased
}

// Unbias waits until no thread is in the fast lane by way of InLane. The caller
// holds the lock, and tells the lane to use that before it lets go.
func (o *Owner) Unbias() {
	if o.biased {
		fenceOtherThreads()
		for atomic.LoadUint32(&o.word.InLane) != 0 {
			futex.Yield()
		}
		o.biased = false
	}
}

func fenceOtherThreads() bool {
	const privateExpedited = 1 << 3
	_, _, errno := unix.RawSyscall(unix.SYS_MEMBARRIER, privateExpedited, 0, 0)
	return errno == 0
}

// Borrow takes the engine if nobody has it. The fast lane has no fence between
// setting InLane and reading Lock, so the borrower forces one on it.
func (o *Owner) Borrow() bool {
	inLane := func() bool { return atomic.LoadUint32(&o.word.InLane) != 0 }
	if inLane() || !atomic.CompareAndSwapUint32(&o.word.Lock, Unlocked, Locked) {
		return false
	}
	if o.biased && (!fenceOtherThreads() || inLane()) {
		o.Unlock()
		return false
	}
	return true
}

// Unlock lets go of the engine.
func (o *Owner) Unlock() {
	if atomic.SwapUint32(&o.word.Lock, Unlocked) == Wanted {
		futex.Wake(&o.word.Lock, 1)
	}
}

func (o *Owner) wanted() bool { return atomic.LoadUint32(&o.word.Lock) == Wanted }

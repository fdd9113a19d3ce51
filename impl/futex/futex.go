// Package futex lets threads and processes wait for a word of memory.
package futex

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Operations of futex(2), in the form that works across processes.
const (
	opWait = 0
	opWake = 1
)

// Wait sleeps while word holds value, for at most timeout. It may return early.
func Wait(word *uint32, value uint32, timeout time.Duration) {
	limit := unix.NsecToTimespec(int64(timeout))
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(value),
		uintptr(unsafe.Pointer(&limit)), 0, 0)
}

// Wake wakes at most n waiters.
func Wake(word *uint32, n int) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWake, uintptr(n))
}

// Yield offers this thread's core to any other that can run.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// Pause tells the processor that this is a spin loop.
func Pause()

// Event lets any number of threads sleep until the next Signal, at the price
// of one load to the signaller while nobody does. The word is odd while armed
// and only counts up, so a token from before a Signal never sleeps after it.
type Event struct{ Word uint32 }

// Arm announces a sleep. The caller then looks for work once more, and sleeps
// on the token if there is none.
func (e *Event) Arm() (token uint32) { return atomic.OrUint32(&e.Word, 1) | 1 }

// Sleep waits for the first Signal after the token's Arm, or for the timeout.
func (e *Event) Sleep(token uint32, timeout time.Duration) { Wait(&e.Word, token, timeout) }

// Signal wakes all who armed the event.
func (e *Event) Signal() {
	if word := atomic.LoadUint32(&e.Word); word&1 != 0 {
		e.wake(word)
	}
}

func (e *Event) wake(word uint32) {
	if atomic.CompareAndSwapUint32(&e.Word, word, word+1) {
		Wake(&e.Word, math.MaxInt32)
	}
}

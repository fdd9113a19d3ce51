package rma

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/futex"
	"gompi/impl/mem"
	"gompi/impl/posix"
)

const (
	segmentName = "gompi-window"
	cacheLine   = 64
	// largestWindow is beyond any address space, and keeps sums from overflowing.
	largestWindow = 1 << 56
)

// A segment is a memfd that every rank of a window maps. It starts with a
// cache line for its identity and a control for each rank; their parts follow.
type segment struct {
	reserved mem.Addr
	length   int // of the reservation, which has room to align start
	start    mem.Addr
}

// control holds a rank's two locks, each in a cache line of its own.
type control struct {
	holders atomic.Int32 // of MPI's lock: how many share it, or heldExclusively
	starved atomic.Bool  // a rank has waited long to hold it exclusively
	_       [cacheLine - 8]byte
	guard   atomic.Int32 // makes accumulates atomic
	_       [cacheLine - 4]byte
}

const heldExclusively = -1

// address tells the other ranks where to find rank 0's segment. The identity is zero if there is none.
type address struct {
	identity uint64
	pid, fd  int
}

func roundUp(n, multiple int) int { return (n + multiple - 1) &^ (multiple - 1) }

func tooLarge() error {
	return errs.New(errs.NoMem, "the window needs more memory than this host has: check the argument size")
}

func (w *Window) liesApart(offers []offer) bool {
	return w.flavor == Allocated || !slices.ContainsFunc(offers, func(o offer) bool { return !o.apart })
}

// arrange returns where each part starts, and the length and alignment of the whole.
func (w *Window) arrange(offers []offer) (starts []int, length, alignment int) {
	page := os.Getpagesize()
	apart := w.liesApart(offers)
	alignment = page
	for _, o := range offers {
		alignment = max(alignment, min(o.alignment, largestWindow))
	}
	length = roundUp(cacheLine+len(offers)*GuardStride, alignment)
	for _, o := range offers {
		if apart {
			length = roundUp(length, max(cacheLine, min(o.alignment, alignment)))
		}
		if apart && o.size >= page {
			length = roundUp(length, page)
		}
		starts = append(starts, length)
		length = min(length+min(o.size, largestWindow), largestWindow)
	}
	return starts, roundUp(length+1, page), alignment // an empty last part needs an address too
}

// share puts the window's memory in a segment. It succeeds on all ranks or on none.
func (w *Window) share(offers []offer) (err error) {
	starts, length, alignment := w.arrange(offers)
	at, fd := new(address), -1
	if w.ctx.Rank == 0 {
		fd, err = at.create(length)
	}
	if failure := w.team.Bcast(datatype.Bytes(mem.Of(at), int(unsafe.Sizeof(*at))), 0); failure != nil {
		err = failure
	} else if w.ctx.Rank != 0 && at.identity != 0 {
		fd, err = at.open()
	}
	var s *segment
	if fd >= 0 {
		defer posix.CloseQuietly(fd) // rank 0's must stay open until all have agreed
		if err == nil {
			s, err = mapSegment(fd, length, alignment)
		}
	}
	if err = w.agree(err); err != nil {
		if s != nil {
			s.unmap()
		}
		return err
	}
	w.segment = s
	apart := w.liesApart(offers)
	for rank, start := range starts {
		if !apart || offers[rank].size > 0 { // as in MPICH, an empty part on its own is at NULL
			w.parts[rank].Base = s.start.Plus(start)
		}
	}
	return nil
}

func identityBytes(identity *uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(identity)), 8)
}

func (a *address) create(length int) (fd int, err error) {
	// The kernel promises a memfd any size, and kills the process that then uses it.
	var host unix.Sysinfo_t
	if unix.Sysinfo(&host) == nil && uint64(length) > (host.Totalram+host.Totalswap)*uint64(host.Unit) {
		return -1, tooLarge()
	}
	identity := rand.Uint64() | 1 //nolint:gosec // it tells segments apart, and is no secret
	if fd, err = unix.MemfdCreate(segmentName, unix.MFD_CLOEXEC); err != nil {
		return -1, errs.New(errs.NoMem, "cannot create shared memory: %v", err)
	}
	if err = unix.Ftruncate(fd, int64(length)); err == nil {
		_, err = unix.Pwrite(fd, identityBytes(&identity), 0)
	}
	if err != nil {
		return fd, errs.New(errs.NoMem, "cannot get %d bytes of shared memory: %v", length, err)
	}
	*a = address{identity, os.Getpid(), fd}
	return fd, nil
}

func (a *address) open() (fd int, err error) {
	path := fmt.Sprintf("/proc/%d/fd/%d", a.pid, a.fd)
	unreachable := errs.New(errs.RMAShared, "cannot open rank 0's shared memory as %s: "+
		"the ranks must run on one host, as one user, and see each other's processes", path)
	// The id may be a stranger's here, and opening a stranger's file can have effects.
	if target, _ := os.Readlink(path); target != "/memfd:"+segmentName+" (deleted)" {
		return -1, unreachable
	}
	if fd, err = unix.Open(path, unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
		return -1, unreachable
	}
	var identity uint64
	if _, err = unix.Pread(fd, identityBytes(&identity), 0); err != nil || identity != a.identity {
		return fd, unreachable
	}
	return fd, nil
}

func mapSegment(fd, length, alignment int) (*segment, error) {
	s := &segment{length: length + alignment}
	reserved, err := unix.MmapPtr(-1, 0, nil, uintptr(s.length), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err == nil {
		s.reserved = mem.Addr(reserved)
		s.start = mem.Addr(roundUp(int(s.reserved), alignment))
		_, err = unix.MmapPtr(fd, 0, s.start.Pointer(), uintptr(length), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED)
		if err == nil {
			return s, nil
		}
		s.unmap()
	}
	return nil, errs.New(errs.NoMem, "cannot map %d bytes of shared memory (%v): raise the process's limits (ulimit -v) or use less", length, err)
}

func (s *segment) unmap() { _ = unix.MunmapPtr(s.reserved.Pointer(), uintptr(s.length)) }

func (s *segment) control(rank int) *control {
	return mem.At[control](s.start.Plus(cacheLine + rank*GuardStride))
}

// tryLock lets a shared lock pass a waiting exclusive one. Otherwise two ranks
// that each hold one shared lock and want the other's could wait for ever.
func (c *control) tryLock(exclusive bool) bool {
	for {
		switch n := c.holders.Load(); {
		case n == heldExclusively || exclusive && n != 0:
			return false
		case exclusive && c.holders.CompareAndSwap(0, heldExclusively), !exclusive && c.holders.CompareAndSwap(n, n+1):
			return true
		}
	}
}

func (c *control) unlock(exclusive bool) {
	if exclusive {
		if c.starved.Load() {
			c.starved.Store(false)
		}
		c.holders.Store(0)
	} else {
		c.holders.Add(-1)
	}
}

// enter takes the guard. Its holder never waits, so neither progress nor sleep is needed.
// One that a dead rank holds is taken over.
func (c *control) enter(dev *ch3.Device) {
	const spins = 200
	var wait vigil
	for turn := 0; c.guard.Load() != 0 || !c.guard.CompareAndSwap(0, 1); turn++ {
		switch {
		case turn < spins:
			futex.Pause()
		case wait.expired(dev.AnyDeath()):
			return
		default:
			futex.Yield()
		}
	}
}

func (c *control) leave() { c.guard.Store(0) }

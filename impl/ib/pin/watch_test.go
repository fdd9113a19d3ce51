package pin

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// eachLookup runs a test with the kernel's query of mappings, if it has one, and with their text.
func eachLookup(t *testing.T, name string, test func(fixture)) {
	for suffix, textOnly := range map[string]bool{"/query": false, "/text": true} {
		t.Run(name+suffix, func(t *testing.T) {
			f := watching(t)
			f.watch.mappings.textOnly = textOnly
			test(f)
		})
	}
}

func TestLostPagesAreRegisteredAnew(t *testing.T) {
	const move = unix.MREMAP_MAYMOVE | unix.MREMAP_FIXED
	for name, lose := range map[string]func(f fixture, at mem.Addr){
		"munmap":    func(f fixture, at mem.Addr) { call(f, unix.SYS_MUNMAP, int(at), mib); mapOver(f, at, mib) },
		"map over":  func(f fixture, at mem.Addr) { mapOver(f, at, mib) },
		"last page": func(f fixture, at mem.Addr) { mapOver(f, at.Plus(mib-page), page) },
		"dontneed":  func(f fixture, at mem.Addr) { call(f, unix.SYS_MADVISE, int(at)+page, page, unix.MADV_DONTNEED) },
		"free":      func(f fixture, at mem.Addr) { call(f, unix.SYS_MADVISE, int(at), mib, unix.MADV_FREE) },
		"shrink and grow": func(f fixture, at mem.Addr) {
			call(f, unix.SYS_MREMAP, int(at), mib, page)
			call(f, unix.SYS_MREMAP, int(at), page, mib)
		},
		"move away": func(f fixture, at mem.Addr) {
			call(f, unix.SYS_MREMAP, int(at), mib, mib, move|unix.MREMAP_DONTUNMAP, int(private(f, mib)))
		},
		"move onto": func(f fixture, at mem.Addr) { call(f, unix.SYS_MREMAP, int(private(f, mib)), mib, mib, move, int(at)) },
	} {
		eachLookup(t, name, func(f fixture) {
			at, other := private(f, mib), f.use(private(f, mib), mib, 0)
			for range 3 { // what comes in its place has to be watched too
				old := f.use(at, mib, writing)
				if old.closed {
					f.Fatal("not cached")
				}
				lose(f, at)
				if f.use(at, mib, writing) == old || !old.closed || other.closed {
					f.Fatalf("closed: the stale one %v, another %v", old.closed, other.closed)
				}
			}
		})
	}
}

func TestOnlyPrivateAnonymousMemoryIsCached(t *testing.T) {
	file := func(f fixture) int {
		fd, err := unix.MemfdCreate("buffer", unix.MFD_CLOEXEC)
		if err != nil || unix.Ftruncate(fd, mib) != nil {
			f.Fatal("no file: ", err)
		}
		f.Cleanup(func() { _ = unix.Close(fd) })
		return fd
	}
	for name, buffer := range map[string]func(fixture) mem.Addr{
		"shared":       func(f fixture) mem.Addr { return mapped(f, mib, unix.MAP_SHARED|unix.MAP_ANONYMOUS, -1) },
		"shared file":  func(f fixture) mem.Addr { return mapped(f, mib, unix.MAP_SHARED, file(f)) },
		"private file": func(f fixture) mem.Addr { return mapped(f, mib, unix.MAP_PRIVATE, file(f)) },
		"partly a file, once watched": func(f fixture) mem.Addr {
			at := private(f, mib)
			f.use(at, mib, 0)
			call(f, unix.SYS_MMAP, int(at)+mib/2, page, readWrite, unix.MAP_PRIVATE|unix.MAP_FIXED, file(f))
			return at
		},
	} {
		eachLookup(t, name, func(f fixture) {
			at := buffer(f)
			for range refusalUses + 3 {
				if r := f.use(at, mib, 0); !r.closed || r.access != 0 {
					f.Fatalf("got %+v", r)
				}
			}
		})
	}
}

func TestStaticArraysAreCached(t *testing.T) {
	f, at := watching(t), endOfData()
	if f.watch.mappings.find(at-1).anonymous || !f.watch.mappings.find(at.Plus(page)).anonymous {
		t.Fatalf("the program's file does not end at %#x", at)
	}
	if f.use(at, 2*page, 0).closed || !f.use(at.Plus(-page), 2*page, 0).closed {
		t.Error("want the file's last page cached, and no other")
	}
}

func TestReadOnlyMemoryIsNotCached(t *testing.T) {
	f := watching(t)
	f.domain.refuse = func(_ span, access verbs.Access) error {
		if access&verbs.LocalWrite != 0 {
			return unix.EFAULT
		}
		return nil
	}
	if !f.use(private(t, mib), mib, 0).closed {
		t.Error("pages that may be copied on write were cached")
	}
}

func TestEntryInUseGoesAtRelease(t *testing.T) {
	f, at := watching(t), private(t, mib)
	first, old := f.hold(at, mib, 0)
	second, _ := f.hold(at, mib, 0)
	mapOver(t, at, mib)
	fresh := f.use(at, mib, 0)
	if f.Release(first); fresh == old || old.closed {
		t.Fatalf("reused %v, closed %v", fresh == old, old.closed)
	}
	if f.Release(second); !old.closed || fresh.closed {
		t.Errorf("closed: old %v, fresh %v", old.closed, fresh.closed)
	}
}

func TestMoreEventsThanTheRingHolds(t *testing.T) {
	f, at, noise := watching(t), private(t, mib), private(t, page)
	old := f.use(at, mib, 0)
	f.use(noise, page, 0)
	mapOver(t, at, mib)
	for range 2100 {
		call(t, unix.SYS_MADVISE, int(noise), page, unix.MADV_DONTNEED)
	}
	if fresh := f.use(at, mib, 0); fresh == old || fresh.closed {
		t.Errorf("reused %v, closed %v", fresh == old, fresh.closed)
	}
}

// The addresses are free, and can be mapped and sent from, before munmap has its event read.
func TestAnotherThreadIsStillInMunmap(t *testing.T) {
	f, at := watching(t), private(t, mib)
	for range 200 {
		old, done := f.use(at, mib, 0), make(chan struct{})
		for i := 0; i < mib; i += page {
			*mem.At[byte](at.Plus(i)) = 1 // makes the unmapping slow
		}
		go func() {
			_, _, _ = unix.Syscall(unix.SYS_MUNMAP, uintptr(at), mib, 0)
			close(done)
		}()
		for errno := unix.EEXIST; errno != 0; runtime.Gosched() {
			_, _, errno = unix.Syscall6(unix.SYS_MMAP, uintptr(at), mib, readWrite, anonymous|unix.MAP_FIXED_NOREPLACE, ^uintptr(0), 0)
		}
		fresh := f.use(at, mib, 0)
		if <-done; fresh == old {
			t.Fatal("got the registration of the unmapped pages")
		}
	}
}

// A raw system call keeps its P, and holds up a stop of the world.
func TestReaderNeedsNothingOfGo(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	f, at := watching(t), private(t, mib)
	old := f.use(at, mib, 0)
	_, _, _ = unix.RawSyscall(unix.SYS_MADVISE, uintptr(at), mib, unix.MADV_DONTNEED)
	if f.use(at, mib, 0) == old {
		t.Error("the event was missed")
	}
}

func TestWatchingSplitsNoMapping(t *testing.T) {
	f, at, to := watching(t), private(t, 3*mib), private(t, 4*mib)
	f.use(at+mib, mib, 0)
	call(t, unix.SYS_MREMAP, int(at), 3*mib, 4*mib, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED, int(to))
}

func TestAnotherUserfaultfdKeepsItsMemory(t *testing.T) {
	f, at := watching(t), private(t, mib)
	owner := watching(t)
	owned := owner.use(at, mib, 0)
	f.use(private(t, mib), mib, 0)
	if !f.use(at, mib, 0).closed {
		t.Error("cached without a watch")
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	if mapOver(t, at, mib); owner.use(at, mib, 0) == owned {
		t.Error("Close ended the other's watch")
	}
}

// A forked child has such a copy. If memory stayed registered, the unmapping here would hang.
func TestCloseWhileTheDescriptorHasACopy(t *testing.T) {
	f, at, to := watching(t), private(t, mib), private(t, mib)
	f.use(at, mib, 0)
	call(t, unix.SYS_MREMAP, int(at), mib, mib, unix.MREMAP_MAYMOVE|unix.MREMAP_FIXED|unix.MREMAP_DONTUNMAP, int(to))
	copied := call(t, unix.SYS_DUP, int(f.watch.faults))
	defer call(t, unix.SYS_CLOSE, int(copied))
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	next := watching(t)
	if next.use(at, mib, 0).closed || next.use(to, mib, 0).closed {
		t.Fatal("the memory is still registered")
	}
}

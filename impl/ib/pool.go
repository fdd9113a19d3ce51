package ib

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const noBuffer = -1

// pool is registered memory, cut into equal pieces.
type pool struct {
	base          mem.Addr
	size          int
	local, remote uint32 // the keys
	free          []int
}

func (e *endpoint) newPool(count, size int, access verbs.Access) (p pool, err error) {
	bytes, err := unix.Mmap(-1, 0, count*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return p, os.NewSyscallError("mmap", err)
	}
	e.atClose(func() error { return unix.Munmap(bytes) })
	// Before Linux 5.12, a fork would otherwise leave the pinned pages to the child.
	if err = unix.Madvise(bytes, unix.MADV_DONTFORK); err != nil {
		return p, os.NewSyscallError("madvise", err)
	}
	// Without LocalWrite the kernel may pin the shared page of zeros.
	region, err := e.domain.Register(mem.AddrOf(bytes), len(bytes), access|verbs.LocalWrite)
	if err != nil {
		return p, Explain(fmt.Sprintf("register %d KiB of buffers with %s", len(bytes)>>10, e.adapter.Name), err)
	}
	e.atClose(region.Close)
	e.counts.pinned += len(bytes)
	p = pool{base: mem.AddrOf(bytes), size: size}
	p.local, p.remote = region.Keys()
	for index := range count {
		p.give(index)
	}
	return p, nil
}

func (p *pool) at(index int) mem.Addr { return p.base.Plus(index * p.size) }

func (p *pool) take() (index int) {
	if len(p.free) == 0 {
		return noBuffer
	}
	index, p.free = p.free[len(p.free)-1], p.free[:len(p.free)-1]
	return index
}

func (p *pool) give(index int) { p.free = append(p.free, index) }

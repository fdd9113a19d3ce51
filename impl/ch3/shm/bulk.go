package shm

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
)

// Bulk finds out by trying whether the kernel lets us at the peer's memory.
// Reading the identity also shows that its process id means the same here.
func (l *link) Bulk() channel.Bulk {
	if !l.from.singleCopy {
		return nil
	}
	identity := new(uint64)
	if l.Read(mem.Of(identity), l.to.card.header, 8) != nil || *identity != l.to.card.identity {
		return nil
	}
	return l
}

func (l *link) Read(local, remote mem.Addr, n int) error {
	return os.NewSyscallError("process_vm_readv", l.transfer(unix.SYS_PROCESS_VM_READV, local, remote, n))
}

func (l *link) Write(local, remote mem.Addr, n int) error {
	return os.NewSyscallError("process_vm_writev", l.transfer(unix.SYS_PROCESS_VM_WRITEV, local, remote, n))
}

// transfer loops because one call moves less than 2 GiB.
func (l *link) transfer(call uintptr, local, remote mem.Addr, n int) error {
	for done := 0; done < n; {
		here := unix.RemoteIovec{Base: uintptr(local.Plus(done)), Len: n - done}
		there := unix.RemoteIovec{Base: uintptr(remote.Plus(done)), Len: n - done}
		moved, _, errno := unix.Syscall6(call, uintptr(l.to.card.pid),
			uintptr(unsafe.Pointer(&here)), 1, uintptr(unsafe.Pointer(&there)), 1, 0)
		if errno != 0 {
			return errno
		}
		if moved == 0 {
			return io.ErrNoProgress
		}
		done += int(moved)
	}
	return nil
}

func (l *link) Issue() uint64               { return l.from.header.ticket.Issue() }
func (l *link) Withdraw(ticket uint64) bool { return l.from.header.ticket.Take(ticket) }
func (l *link) Accept(ticket uint64) bool   { return l.to.header.ticket.Take(ticket) }

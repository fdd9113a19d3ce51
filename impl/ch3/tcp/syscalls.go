package tcp

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// None of these calls blocks, so they bypass Go's scheduler. They take
// addresses, since the user's memory is not Go's.

type span struct {
	at mem.Addr
	n  int
}

// message is a struct msghdr.
type message struct {
	_     [2]uintptr
	spans *[2]span
	count uintptr
	_     [3]uintptr
}

// transfer sends or receives a and then b, either of which may be empty.
func transfer(one, both uintptr, fd int, a, b span) (int, unix.Errno) {
	const flags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL
	if a.n == 0 {
		a, b = b, a
	}
	if b.n == 0 {
		n, _, errno := unix.RawSyscall6(one, uintptr(fd), uintptr(a.at), uintptr(a.n), flags, 0, 0)
		return max(int(n), 0), errno
	}
	m := message{spans: &[2]span{a, b}, count: 2}
	n, _, errno := unix.RawSyscall(both, uintptr(fd), uintptr(unsafe.Pointer(&m)), flags)
	return max(int(n), 0), errno
}

func send(fd int, a, b span) (int, unix.Errno) {
	return transfer(unix.SYS_SENDTO, unix.SYS_SENDMSG, fd, a, b)
}

func receive(fd int, a, b span) (int, unix.Errno) {
	return transfer(unix.SYS_RECVFROM, unix.SYS_RECVMSG, fd, a, b)
}

func passing(errno unix.Errno) bool { return errno == unix.EAGAIN || errno == unix.EINTR }

func epollNow(epoll int, events []unix.EpollEvent) int {
	n, _, _ := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	return max(int(n), 0)
}

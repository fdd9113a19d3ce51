package tcp

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
	"gompi/impl/posix"
)

// pipeBytes is small enough that a host's ranks stay within a user's allowance for pipes.
const pipeBytes = 256 << 10

// conduit is the pipe through which the program's own pages reach a socket.
// One link at a time uses it; the others copy meanwhile.
type conduit struct {
	ends    [2]int
	open    bool
	refused bool  // by the kernel or a sandbox, for good
	user    *link // whose next bytes it holds
	holds   int
}

func (c *conduit) serves(l *link) bool {
	if !c.open && !c.refused {
		if c.open = unix.Pipe2(c.ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) == nil; !c.open {
			c.refused = true
		} else if _, err := unix.FcntlInt(uintptr(c.ends[1]), unix.F_SETPIPE_SZ, pipeBytes); err != nil {
			c.refuse()
		}
	}
	return c.open && (c.holds == 0 || c.user == l)
}

func (c *conduit) refuse() {
	c.close()
	c.refused = true
}

// close drops what the pipe holds.
func (c *conduit) close() {
	if c.open {
		posix.CloseQuietly(c.ends[0])
		posix.CloseQuietly(c.ends[1])
	}
	*c = conduit{refused: c.refused}
}

// pass moves bytes into a socket until that is full. Those left in the pipe do not count as taken.
func (c *conduit) pass(socket int, data span) (taken int, errno unix.Errno) {
	for taken < data.n {
		if c.holds == 0 {
			rest := span{data.at.Plus(taken), data.n - taken}
			n, _, errno := unix.RawSyscall6(unix.SYS_VMSPLICE, uintptr(c.ends[1]), uintptr(unsafe.Pointer(&rest)), 1, unix.SPLICE_F_NONBLOCK, 0, 0)
			if errno != 0 {
				return taken, errno
			}
			c.holds = int(n)
		}
		n, _, errno := unix.RawSyscall6(unix.SYS_SPLICE, uintptr(c.ends[0]), 0, uintptr(socket), 0, uintptr(c.holds), unix.SPLICE_F_NONBLOCK)
		if errno != 0 {
			return taken, errno
		}
		taken, c.holds = taken+int(n), c.holds-int(n)
	}
	return taken, 0
}

func (l *link) Lend(data mem.Addr, n int) (taken int) {
	c := &l.from.conduit
	if l.Flush(); l.blocked || l.broken || !c.serves(l) {
		return l.Pour(data, n)
	}
	var errno unix.Errno
	withoutSIGPIPE(func() bool {
		taken, errno = c.pass(l.socket, span{data, n})
		return errno == unix.EPIPE
	})
	c.user, l.unpoured = l, l.unpoured-taken
	switch errno {
	case 0:
	case unix.EAGAIN, unix.EINTR:
		l.setBlocked(true)
	case unix.ENOSYS, unix.EPERM, unix.EINVAL:
		c.refuse()
		taken += l.Pour(data.Plus(taken), n-taken)
	default: // some memory cannot be lent, and Pour knows what the other errors mean
		c.close()
		taken += l.Pour(data.Plus(taken), n-taken)
	}
	return taken
}

// withoutSIGPIPE does for splice what MSG_NOSIGNAL does for send.
func withoutSIGPIPE(write func() (raised bool)) {
	const setBytes = 8
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var only, before unix.Sigset_t
	only.Val[0] = 1 << (unix.SIGPIPE - 1)
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &only, &before) // it fails only for bad arguments
	if write() {
		var now unix.Timespec
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&only)), 0, uintptr(unsafe.Pointer(&now)), setBytes, 0, 0)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
}

package impl

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"gompi/impl/errs"
	"gompi/impl/protocol"
)

// CommJoin is MPI_Comm_join. It leaves the socket as it found it, with nothing unread.
func (p *Process) CommJoin(fd int) (*Comm, error) {
	if err := p.protocols.Allow(protocol.OtherJobs); err != nil {
		return nil, err
	}
	if err := p.CheckWorld(); err != nil {
		return nil, err
	}
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	if _, unconnected := unix.Getpeername(fd); err != nil || unconnected != nil || kind != unix.SOCK_STREAM {
		return nil, errs.Invalid(errs.Arg, "fd", fd, "must be a connected socket of type SOCK_STREAM")
	}
	return p.self.join(0, func() (parley, error) { return p.parleyOver(borrowedSocket(fd), errs.Other), nil })
}

// borrowedSocket is the program's, and may or may not block.
type borrowedSocket int

func (s borrowedSocket) when(event int16, try func() (int, error)) (int, error) {
	for {
		n, err := try()
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR) {
			return max(n, 0), err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(s), Events: event}}, -1) // the next try tells
	}
}

func (s borrowedSocket) Read(b []byte) (int, error) {
	n, err := s.when(unix.POLLIN, func() (int, error) { return unix.Read(int(s), b) })
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (s borrowedSocket) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		n, err = s.when(unix.POLLOUT, func() (int, error) { return unix.SendmsgN(int(s), b[written:], nil, nil, unix.MSG_NOSIGNAL) })
		written += n
	}
	return written, err
}

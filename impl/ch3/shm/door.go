package shm

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/posix"
)

// door hands a segment's descriptor to processes of the same user, also while
// the program computes. Its socket is abstract, so nothing is left behind.
type door struct{ listener *os.File }

func doorAddress(identity uint64) unix.Sockaddr {
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@%s-%x", segmentName, identity)}
}

func openDoor(identity uint64, segment int) (*door, error) {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	if err = errors.Join(unix.Bind(fd, doorAddress(identity)), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		posix.CloseQuietly(fd)
		return nil, os.NewSyscallError("listen", err)
	}
	d := &door{os.NewFile(uintptr(fd), segmentName)}
	poller, err := d.listener.SyscallConn()
	if err != nil {
		d.close()
		return nil, err
	}
	go func() {
		// Read calls back whenever the socket is ready, until it is closed.
		_ = poller.Read(func(listener uintptr) bool {
			for answer(int(listener), segment) {
			}
			return false
		})
	}()
	return d, nil
}

// close returns once no caller is being answered.
func (d *door) close() { _ = d.listener.Close() }

func answer(listener, segment int) (again bool) {
	caller, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
	if err != nil {
		return errors.Is(err, unix.EINTR) || errors.Is(err, unix.ECONNABORTED)
	}
	defer posix.CloseQuietly(caller)
	if posix.SameUser(caller) {
		// A caller that gets nothing reports it.
		_ = unix.Sendmsg(caller, []byte{0}, unix.UnixRights(segment), nil, unix.MSG_NOSIGNAL)
	}
	return true
}

// knock fetches the descriptor of the segment with the given identity.
func knock(identity uint64) (int, error) {
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, os.NewSyscallError("socket", err)
	}
	defer posix.CloseQuietly(socket)
	if err = posix.Uninterrupted(func() error { return unix.Connect(socket, doorAddress(identity)) }); err != nil {
		return 0, os.NewSyscallError("connect", err)
	}
	if !posix.SameUser(socket) {
		return 0, errors.New("it belongs to another user")
	}
	control := make([]byte, unix.CmsgSpace(4))
	if err = posix.Uninterrupted(func() error {
		_, n, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
		if err == nil {
			control = control[:n]
		}
		return err
	}); err != nil {
		return 0, os.NewSyscallError("recvmsg", err)
	}
	if messages, err := unix.ParseSocketControlMessage(control); err == nil && len(messages) == 1 {
		if fds, err := unix.ParseUnixRights(&messages[0]); err == nil && len(fds) == 1 {
			return fds[0], nil
		}
	}
	return 0, errors.New("it sent no descriptor; this process may be at its limit of open files (ulimit -n)")
}

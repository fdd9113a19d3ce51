// Package hostnames publishes names to one user's processes on one host.
//
// A name is a Unix socket in the abstract namespace, at which its publisher
// answers. So there is no file or daemon, and a name ends with its process.
// Each side checks that the other runs as the same user.
package hostnames

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/posix"
)

// ErrTaken is Publish's answer for a name that some process holds.
var ErrTaken = errors.New("the name is taken")

const (
	maxAnswer = 4096
	backlog   = 4096
	// retryTime is the pause after a failure that may pass, such as a full table of descriptors.
	retryTime = 10 * time.Millisecond
)

func address(service string) *unix.SockaddrUnix {
	hash := fnv.New128a()
	_, _ = hash.Write([]byte(service)) // a hash never fails
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@gompi-name-%d-%x", os.Geteuid(), hash.Sum(nil))}
}

func newSocket() (int, error) {
	return unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
}

// Name is a published name.
type Name struct{ listener *os.File }

// Publish answers for the service until Withdraw. Neither text may hold a NUL.
func Publish(service, port string) (Name, error) {
	fd, err := newSocket()
	if err != nil {
		return Name{}, err
	}
	if err = unix.Bind(fd, address(service)); err == nil {
		err = unix.Listen(fd, backlog)
	}
	if err != nil {
		_ = unix.Close(fd) // the first error is the one to tell
		if errors.Is(err, unix.EADDRINUSE) {
			err = ErrTaken
		}
		return Name{}, err
	}
	n := Name{os.NewFile(uintptr(fd), "published name")}
	go n.serve([]byte(service + "\x00" + port))
	return n, nil
}

func (n Name) serve(answer []byte) {
	conn, closed := n.listener.SyscallConn()
	for closed == nil {
		var err error
		closed = conn.Read(func(listener uintptr) bool {
			var fd int
			if fd, _, err = unix.Accept4(int(listener), unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK); err != nil {
				return !errors.Is(err, unix.EAGAIN)
			}
			if posix.SameUser(fd) {
				_, _ = unix.SendmsgN(fd, answer, nil, nil, unix.MSG_NOSIGNAL) // the asker may have left
			}
			_ = unix.Close(fd)
			return true
		})
		if err != nil {
			time.Sleep(retryTime)
		}
	}
}

// Withdraw frees the name.
func (n Name) Withdraw() {
	if conn, err := n.listener.SyscallConn(); err == nil {
		// A forked child may hold the socket too, and must not leave askers waiting.
		_ = conn.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
	}
	_ = n.listener.Close() // a socket has nothing to flush
}

// Lookup asks the service's publisher, and waits for it at most so long.
func Lookup(service string, patience time.Duration) (port string, found bool, err error) {
	fd, err := newSocket()
	if err != nil {
		return "", false, err
	}
	deadline := time.Now().Add(patience)
	err = unix.Connect(fd, address(service))
	for ; errors.Is(err, unix.EAGAIN) && time.Now().Before(deadline); err = unix.Connect(fd, address(service)) {
		time.Sleep(retryTime)
	}
	trusted := err == nil && posix.SameUser(fd)
	file := os.NewFile(uintptr(fd), "published name")
	defer func() { _ = file.Close() }()
	switch {
	case errors.Is(err, unix.ECONNREFUSED):
		return "", false, nil
	case err != nil:
		return "", false, err
	case !trusted:
		return "", false, errors.New("another user's process holds the name's socket")
	}
	_ = file.SetReadDeadline(deadline) // a socket always takes one
	answer := make([]byte, maxAnswer)
	n, err := file.Read(answer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return "", false, fmt.Errorf("its publisher has not answered for %v; is it stopped?", patience)
	}
	// Any other failure means that the name has just been withdrawn.
	if port, found = strings.CutPrefix(string(answer[:n]), service+"\x00"); !found {
		return "", false, nil
	}
	return port, true, nil
}

// Package posix has the habits that all users of system calls share.
package posix

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// CloseQuietly is for descriptors with nothing to flush.
func CloseQuietly(fd int) { _ = unix.Close(fd) }

// Uninterrupted repeats a call that a signal has interrupted.
func Uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// SameUser reports whether the peer of a Unix socket runs as this process's user.
func SameUser(socket int) bool {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err == nil && int(peer.Uid) == os.Geteuid()
}

package launch

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
)

// openStdin returns a rank's standard input. Rank 0 shares ours, so that input
// of any size arrives without a copy and what it leaves stays unread. Only a
// terminal must be relayed, because the rank is not in its foreground group.
// Under an agent, the input comes through the tree.
func (s *supervisor) openStdin(rank int) (int, error) {
	if rank != 0 {
		return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if _, err := unix.IoctlGetTermios(unix.Stdin, unix.TCGETS); err != nil && s.parent == nil {
		return unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	}
	read, write, err := newPipe()
	switch {
	case err != nil:
	case s.parent != nil:
		go s.feed(write)
	default:
		go func() {
			relayStdin(func(data []byte) error { return writeAll(write, data) })
			_ = unix.Close(write) // a pipe has nothing to flush
		}()
	}
	return read, err
}

// relayStdin passes on standard input until it ends or send fails.
func relayStdin(send func([]byte) error) {
	// With SIGTTIN blocked, a read from the background fails instead of stopping us.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mask unix.Sigset_t
	mask.Val[0] = 1 << (unix.SIGTTIN - 1)
	defer setSignalMask(setSignalMask(mask))

	// No signal tells a running job that it has come to the foreground.
	const foregroundCheck = 100 * time.Millisecond
	buffer := make([]byte, wire.MaxChunk)
	for {
		await(unix.Stdin, unix.POLLIN)
		n, err := unix.Read(unix.Stdin, buffer)
		switch {
		case n > 0:
			if send(buffer[:n]) != nil {
				return
			}
		case interrupted(err) || errors.Is(err, unix.EAGAIN):
		case errors.Is(err, unix.EIO) && hasTerminal():
			time.Sleep(foregroundCheck)
		default:
			return
		}
	}
}

func hasTerminal() bool {
	_, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil
}

package launch

import (
	"errors"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// openStdin returns a rank's standard input. Rank 0 shares ours, so that input
// of any size arrives without a copy and what it leaves stays unread. Only a
// terminal must be relayed, because the rank is not in its foreground group.
func openStdin(rank int) (int, error) {
	if rank != 0 {
		return unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if _, err := unix.IoctlGetTermios(unix.Stdin, unix.TCGETS); err != nil {
		return unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	}
	read, write, err := newPipe()
	if err == nil {
		go relayTerminal(write)
	}
	return read, err
}

func relayTerminal(pipe int) {
	defer func() { _ = unix.Close(pipe) }()
	// With SIGTTIN blocked, a read from the background fails instead of stopping us.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mask unix.Sigset_t
	mask.Val[0] = 1 << (unix.SIGTTIN - 1)
	defer setSignalMask(setSignalMask(mask))

	// No signal tells a running job that it has come to the foreground.
	const foregroundCheck = 100 * time.Millisecond
	buffer := make([]byte, 4096)
	for {
		await(unix.Stdin, unix.POLLIN)
		n, err := unix.Read(unix.Stdin, buffer)
		switch {
		case n > 0:
			if writeAll(pipe, buffer[:n]) != nil {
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

package gate

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// Send writes to a connection. Unlike Write, it raises no SIGPIPE if the peer has hung up.
func Send(conn io.Writer, data []byte) error {
	file, isSocket := conn.(*os.File)
	if !isSocket {
		_, err := conn.Write(data)
		return err
	}
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	closed := raw.Write(func(fd uintptr) bool {
		for err = nil; len(data) > 0 && (err == nil || errors.Is(err, unix.EINTR)); {
			var n int
			if n, err = unix.SendmsgN(int(fd), data, nil, nil, unix.MSG_NOSIGNAL); err == nil {
				data = data[n:]
			}
		}
		return !errors.Is(err, unix.EAGAIN)
	})
	return errors.Join(closed, err)
}

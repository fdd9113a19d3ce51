package launch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"gompi/impl/posix"
	"gompi/launch/wire"
)

// spool gives each life of rank 0 the same standard input.
type spool struct {
	mu   sync.Mutex
	from int
	kept *os.File // nil until there is input
	size int64
	over bool
}

// newSpool keeps a copy of the descriptor from.
func newSpool(from int) (*spool, error) {
	own, err := unix.FcntlInt(uintptr(from), unix.F_DUPFD_CLOEXEC, 0)
	return &spool{from: own}, err
}

// open returns a pipe with all the input, from its start.
func (s *spool) open(failed func(error)) (int, error) {
	read, write, err := newPipe()
	if err != nil {
		return -1, err
	}
	go func() {
		buffer := make([]byte, wire.MaxChunk)
		for at := int64(0); ; {
			n, err := s.readAt(buffer, at)
			if err != nil && !errors.Is(err, io.EOF) {
				failed(fmt.Errorf("cannot keep standard input for --recover: %w; set TMPDIR to a folder with room", err))
				return // the rank must not take this for the end of its input
			}
			if at += int64(n); n == 0 || writeAll(write, buffer[:n]) != nil {
				_ = unix.Close(write) // a pipe has nothing to flush
				return
			}
		}
	}()
	return read, nil
}

// readAt reads what has been kept, or else waits for more.
func (s *spool) readAt(buffer []byte, at int64) (int, error) {
	for ; ; await(s.from, unix.POLLIN) {
		if n, err := s.tryReadAt(buffer, at); !errors.Is(err, unix.EAGAIN) && !interrupted(err) {
			return n, err
		}
	}
}

func (s *spool) tryReadAt(buffer []byte, at int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at < s.size {
		return s.kept.ReadAt(buffer, at)
	}
	if s.over {
		return 0, nil
	}
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.from), Events: unix.POLLIN}}, 0); ready < 1 {
		return 0, unix.EAGAIN
	}
	if n, err = unix.Read(s.from, buffer); errors.Is(err, unix.EAGAIN) || interrupted(err) {
		return 0, err
	}
	if s.over = n <= 0; s.over {
		return 0, nil
	}
	if s.kept == nil {
		if s.kept, err = posix.UnnamedFile(os.TempDir()); err != nil {
			return 0, err
		}
	}
	if _, err = s.kept.WriteAt(buffer[:n], s.size); err != nil {
		return 0, err
	}
	s.size += int64(n)
	return n, nil
}

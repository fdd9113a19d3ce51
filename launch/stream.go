package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// holdTime is how long a partial line waits for its end: a little under the
	// 100 ms that we promise.
	holdTime = 90 * time.Millisecond
	// longLine is the size from which a partial line is no longer held in memory.
	// It is passed on as it comes, while the other ranks wait.
	longLine = 64 << 10
	// longLineTime is how long, in all, they wait for a rank to produce such a line.
	longLineTime = time.Second
	firstBuffer  = 4 << 10
)

// sink is a destination of output. Its lock is held for whole lines.
type sink struct {
	sync.Mutex
	fd      int
	name    string
	midLine *stream // whose unfinished line was written last
}

// inlet is a rank's pipe, on this host or another.
type inlet interface {
	read(p []byte, deadline time.Time) (int, error)
	close()
}

// stream carries one pipe of one rank to a sink, line by line.
type stream struct {
	source inlet
	sink   *sink
	prefix string
	held   []byte // read, and not yet written
	tagged []byte // scratch for adding prefixes
}

// run relays until the pipe ends or the sink fails.
func (s *stream) run() error {
	var due time.Time // when the partial line must go out; zero if there is none
	for {
		old := len(s.held)
		readErr := s.fill(due)
		ready := len(s.held)
		if readErr == nil && ready < longLine {
			if ready = bytes.LastIndexByte(s.held[old:], '\n') + 1; ready > 0 {
				ready += old
			}
		}
		if ready > 0 {
			if err := s.pass(ready, readErr == nil); err != nil {
				return fmt.Errorf("cannot write to %s: %w", s.sink.name, err)
			}
			// Time spent waiting for a slow reader does not count against the rank.
			due = time.Time{}
		}
		if readErr != nil && !errors.Is(readErr, os.ErrDeadlineExceeded) {
			return nil
		}
		if due.IsZero() && len(s.held) > 0 {
			due = time.Now().Add(holdTime)
		}
	}
}

// fill reads once. The buffer grows only for a rank that fills it.
func (s *stream) fill(deadline time.Time) error {
	s.held = slices.Grow(s.held, firstBuffer)
	room := s.held[len(s.held):cap(s.held)]
	n, err := s.source.read(room, deadline)
	s.held = s.held[:len(s.held)+n]
	if n == len(room) && cap(s.held) < longLine {
		s.held = slices.Grow(s.held, longLine)
	}
	return err
}

// pass writes the first n held bytes. If they end within a line and more may
// come, it keeps the sink until that line ends, or the rank pauses or dawdles.
func (s *stream) pass(n int, more bool) error {
	s.sink.Lock()
	defer s.sink.Unlock()
	if end := bytes.LastIndexByte(s.held[:n], '\n'); more && end >= 0 {
		n = end + 1
	}
	for patience := longLineTime; ; {
		if err := s.write(n); err != nil {
			return err
		}
		if s.sink.midLine != s || !more || patience <= 0 {
			return nil
		}
		start := time.Now()
		more = s.fill(start.Add(holdTime)) == nil
		patience -= time.Since(start)
		if n = bytes.LastIndexByte(s.held, '\n') + 1; n == 0 {
			n = len(s.held)
		}
	}
}

// write sends the first n held bytes to the sink, whose lock is held.
func (s *stream) write(n int) error {
	if n == 0 {
		return nil
	}
	data := s.held[:n]
	if s.prefix != "" {
		data = s.tag(data)
	}
	s.sink.midLine = s
	if data[len(data)-1] == '\n' {
		s.sink.midLine = nil
	}
	err := writeAll(s.sink.fd, data)
	s.held = slices.Delete(s.held, 0, n)
	return err
}

// tag puts the prefix before each line. Only here, where the output is known to
// be text, is another rank's unfinished line given a newline.
func (s *stream) tag(data []byte) []byte {
	s.tagged = s.tagged[:0]
	continuing := s.sink.midLine == s
	if s.sink.midLine != nil && !continuing {
		s.tagged = append(s.tagged, '\n')
	}
	for line := range bytes.Lines(data) {
		if !continuing {
			s.tagged = append(s.tagged, s.prefix...)
		}
		s.tagged, continuing = append(s.tagged, line...), false
	}
	return s.tagged
}

// source is the read end of a rank's pipe.
type source struct {
	fd   int
	file *os.File

	mu        sync.Mutex
	finishing bool
	left      int // bytes still to read once finishing; -1 until counted
}

func newSource() (s *source, writeEnd int, err error) {
	fd, writeEnd, err := newPipe()
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, -1, err
	}
	return &source{fd: fd, file: os.NewFile(uintptr(fd), "output pipe"), left: -1}, writeEnd, nil
}

// read waits for data until the deadline, if there is one.
func (s *source) read(p []byte, deadline time.Time) (int, error) {
	if s.waitUntil(deadline) {
		n, err := s.file.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if s.waitUntil(deadline) {
			// If it was we who were slow, the rest of the line is there by now.
			if n, _ = unix.Read(s.fd, p); n > 0 && bytes.IndexByte(p[:n], '\n') >= 0 {
				return n, nil
			}
			return max(n, 0), err
		}
	}
	if s.left < 0 {
		s.left, _ = unix.IoctlGetInt(s.fd, unix.TIOCINQ)
	}
	n, _ := unix.Read(s.fd, p[:min(len(p), s.left)])
	if n <= 0 {
		return 0, io.EOF
	}
	s.left -= n
	return n, nil
}

// waitUntil sets the deadline of reads, and reports whether they may still wait at all.
func (s *source) waitUntil(deadline time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.finishing {
		_ = s.file.SetReadDeadline(deadline) // a pipe always takes one
	}
	return !s.finishing
}

func (s *source) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishing = true
	_ = s.file.SetReadDeadline(time.Now()) // fails if the stream has ended already
}

func (s *source) close() { _ = s.file.Close() }

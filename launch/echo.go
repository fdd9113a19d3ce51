package launch

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"gompi/impl/control"
)

// echo stands between all the lives of a rank and one of its output streams, and passes on what is new.
type echo struct {
	writeEnd int

	mu      sync.Mutex
	from    *source
	to      int
	life    int
	repeats repeats
	buffer  [4 << 10]byte
}

// newEcho keeps a copy of the descriptor to.
func newEcho(to int) (e *echo, err error) {
	e = new(echo)
	if e.to, err = unix.FcntlInt(uintptr(to), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return nil, err
	}
	if e.from, e.writeEnd, err = newSource(); err != nil {
		return nil, err
	}
	conn, err := e.from.file.SyscallConn()
	if err != nil {
		return nil, err
	}
	go func() {
		_ = conn.Read(func(uintptr) (ended bool) { // it fails only on a closed file
			e.whenDrained(func(over bool) { ended = over })
			return ended
		})
		e.mu.Lock()
		defer e.mu.Unlock()
		e.pass(e.repeats.flush())
		_ = unix.Close(e.to) // a pipe has nothing to flush
		e.from.close()
		e.from = nil
	}()
	return e, nil
}

// whenDrained acts once all that the rank has written so far is through.
func (e *echo) whenDrained(act func(ended bool)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.from != nil {
		n, err := unix.Read(e.from.fd, e.buffer[:])
		if n > 0 {
			e.pass(e.repeats.filter(e.buffer[:n]))
		} else if !interrupted(err) {
			act(!errors.Is(err, unix.EAGAIN))
			return
		}
	}
}

func (e *echo) pass(data []byte) { _ = writeAll(e.to, data) } // the stream has ended, and has said why

func (e *echo) rewind() {
	e.whenDrained(func(bool) {
		e.life++
		e.repeats.rewind()
	})
}

func (e *echo) mark(life int, topic control.Topic, checkpoint int) {
	e.whenDrained(func(bool) {
		switch {
		case life != e.life:
		case topic == control.OutputResumes:
			e.pass(e.repeats.resume())
		default:
			e.repeats.reach(checkpoint, topic == control.OutputAfterJump)
		}
	})
}

func (e *echo) aside(text string) { e.whenDrained(func(bool) { e.pass([]byte(text)) }) }

// end lets the stream end with the rank's last process. A failed replay's last words are no repeats.
func (e *echo) end(failed bool) {
	e.whenDrained(func(bool) {
		if failed {
			e.pass(e.repeats.lastDropped())
		}
	})
	_ = unix.Close(e.writeEnd) // nothing was written through our copy
}

package launch

import (
	"bufio"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/pmi"
)

// link is our end of a rank's PMI socket.
type link struct {
	fd      int
	ended   bool
	drained func() // to run once every request has been served
}

// listen posts each request of the rank as an event, and then the link's end.
func (s *supervisor) listen(r *rank) {
	file := os.NewFile(uintptr(r.link.fd), "PMI socket")
	lines := bufio.NewReaderSize(file, pmi.MaxLine)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		request, err := pmi.Parse(string(line))
		if isSpawn(line) {
			err = errors.New("this mpiexec cannot spawn processes")
		}
		s.post(func() {
			if err == nil {
				err = s.serve(r, request)
			}
			if err != nil {
				s.end(ExitFailure, fmt.Sprintf("rank %d sent a PMI request that cannot be served: %v", r.number, err))
			}
		})
	}
	s.post(func() {
		r.link.ended = true
		_ = file.Close() // a socket has nothing to flush
		if r.link.drained != nil {
			r.link.drained()
		} else {
			s.after(hangUpTime, func() { s.hungUp(r) })
		}
	})
}

// isSpawn recognises the first line of PMI's only request of several lines.
func isSpawn(line []byte) bool { return string(line) == "mcmd=spawn\n" }

// drain runs done after the requests that are already in the socket, even if a
// child of the rank keeps it open.
func (l *link) drain(done func()) {
	if l.ended {
		done()
		return
	}
	l.drained = done
	_ = unix.Shutdown(l.fd, unix.SHUT_RD) // cannot fail on an open socket pair
}

// reply never waits: a rank reads each reply before it asks again. That a rank
// is gone is no error here, since its exit says more.
func (l *link) reply(command string, pairs ...string) error {
	if l.ended {
		return nil
	}
	line := pmi.NewMessage(command, pairs...).Line()
	n, err := unix.SendmsgN(l.fd, line, nil, nil, unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT)
	if errors.Is(err, unix.EAGAIN) || err == nil && n < len(line) {
		return errors.New("it does not read the replies")
	}
	return nil
}

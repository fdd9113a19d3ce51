package launch

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/pmi"
)

// link is our end of a rank's PMI socket.
type link struct {
	fd      int
	ended   bool
	drained func() // to run once every request has been served
	// descriptors have come with the request that is being served.
	descriptors []int
}

// receiver reads a rank's socket, and posts the descriptors that come with the bytes.
type receiver struct {
	file *os.File
	got  func(descriptors []int)
}

func (r receiver) Read(p []byte) (n int, err error) {
	conn, err := r.file.SyscallConn()
	if err != nil {
		return 0, err
	}
	var control [64]byte
	var length int
	closed := conn.Read(func(fd uintptr) bool {
		n, length, _, _, err = unix.Recvmsg(int(fd), p, control[:], unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	})
	if closed != nil || err != nil || n == 0 {
		return 0, cmp.Or(closed, err, io.EOF)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:length]) // the kernel wrote them
	for _, message := range messages {
		if descriptors, err := unix.ParseUnixRights(&message); err == nil {
			r.got(descriptors)
		}
	}
	return n, nil
}

// hold keeps descriptors in place of any that no request has used.
func (l *link) hold(descriptors []int) {
	(&childDescriptors{fds: l.descriptors}).close()
	l.descriptors = descriptors
}

// listen posts each request of the rank as an event, and then the link's end.
func (s *supervisor) listen(r *rank) {
	file := os.NewFile(uintptr(r.link.fd), "PMI socket")
	lines := bufio.NewReaderSize(receiver{file, func(fds []int) { s.post(func() { r.link.hold(fds) }) }}, pmi.MaxLine)
	for {
		line, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		request, err := pmi.Parse(string(line))
		if isSpawn(line) {
			err = errors.New("this mpiexec cannot spawn processes for any MPI library but gompi")
		}
		s.post(func() {
			if err == nil {
				err = s.serve(r, request)
			}
			s.refuse(r, err)
		})
	}
	s.post(func() {
		r.link.ended = true
		r.link.hold(nil)
		_ = file.Close() // a socket has nothing to flush
		if r.link.drained != nil {
			r.link.drained()
		} else {
			s.after(hangUpTime, func() { s.hungUp(r) })
		}
	})
}

// refuse ends the job if a request of the rank has failed.
func (s *supervisor) refuse(r *rank, err error) {
	if err != nil {
		s.fail(ends, ExitFailure, fmt.Sprintf("rank %d sent a PMI request that cannot be served: %v", r.number, err))
	}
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

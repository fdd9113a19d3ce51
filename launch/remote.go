package launch

import (
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
)

// An agent sends its ranks' output as it comes, and mpiexec makes lines of it as it
// does for ranks of its own. Only the agent can tell that a rank pauses within a
// line, so it says so. Each stream has a window, so a slow reader holds back the
// ranks and never the links.

const (
	windowChunks = 4
	// transitTime is how much longer than at a pipe mpiexec waits for the rest of a line.
	transitTime = 2 * time.Second
)

// window counts the chunks that have been sent and not yet used.
type window chan struct{}

func newWindow() window { return make(window, windowChunks) }

func (w window) await() { w <- struct{}{} }

func (w window) open() {
	select {
	case <-w:
	default:
	}
}

// streamID names a rank's stdout or stderr by its descriptor.
type streamID struct{ rank, fd int }

// attachToParent is attach for an agent.
func (o *outputs) attachToParent(parent *wire.Link, rank int, merged bool, theirs *childDescriptors) (stdout, stderr int) {
	send := func(fd int) (int, error) {
		from, writeEnd, err := newSource()
		if err != nil {
			return -1, err
		}
		w := newWindow()
		o.windows[streamID{rank, fd}] = w
		o.start(from, func() error {
			pump(from, func(data []byte) {
				w.await()
				parent.Send(wire.Message{Kind: wire.Output, Rank: rank, Code: fd, Data: string(data)})
			})
			return nil
		})
		return writeEnd, nil
	}
	if stdout = theirs.add(send(unix.Stdout)); merged {
		return stdout, stdout
	}
	return stdout, theirs.add(send(unix.Stderr))
}

// pump sends all that a pipe gives, and an empty chunk whenever an unfinished line is due.
func pump(from *source, send func([]byte)) {
	buffer := make([]byte, firstBuffer)
	var due time.Time
	for unfinished := 0; ; {
		n, err := from.read(buffer, due)
		if n > 0 {
			start := time.Now()
			send(buffer[:n])
			if end := bytes.LastIndexByte(buffer[:n], '\n'); end >= 0 {
				unfinished, due = n-end-1, time.Time{}
			} else {
				unfinished += n
			}
			if due.IsZero() || unfinished >= longLine {
				due = time.Now().Add(holdTime)
			} else {
				due = due.Add(time.Since(start)) // waiting for a slow reader does not count against the rank
			}
		}
		if err != nil && unfinished > 0 {
			send(nil)
			unfinished = 0
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		if unfinished == 0 {
			due = time.Time{}
		}
		if n == len(buffer) && n < wire.MaxChunk {
			buffer = make([]byte, wire.MaxChunk)
		}
	}
}

// remoteSource is mpiexec's end of a stream from another host.
type remoteSource struct {
	chunks  chan string
	rest    string // of the chunk being read
	receipt func()
	finish  func() // no more will come
}

// expect sets up the streams of a site's ranks, and notes which ranks need only one.
func (o *outputs) expect(at *site, route func(wire.Message)) error {
	for _, rank := range at.Ranks {
		outlets, err := o.outlets(rank, at)
		if err != nil {
			return err
		}
		at.merged = append(at.merged, len(outlets) == 1)
		for i, s := range outlets {
			id := streamID{rank, unix.Stdout + i}
			from := &remoteSource{chunks: make(chan string, windowChunks)}
			from.receipt = func() { route(wire.Message{Kind: wire.Written, Host: at.number, Rank: rank, Code: id.fd}) }
			from.finish = sync.OnceFunc(func() { close(from.chunks) })
			o.remote[id], s.source = from, from
			o.start(from, s.run)
		}
	}
	return nil
}

func (o *outputs) receive(m wire.Message) error {
	if from := o.remote[streamID{m.Rank, m.Code}]; from != nil {
		select {
		case from.chunks <- m.Data:
			return nil
		default: // beyond its window
		}
	}
	return wire.ErrDamaged
}

// finishRemote ends the streams from other hosts, once no agent has more to send.
func (o *outputs) finishRemote() {
	for _, from := range o.remote {
		from.finish()
	}
	clear(o.remote)
}

func (r *remoteSource) read(p []byte, deadline time.Time) (int, error) {
	if r.rest == "" {
		var late <-chan time.Time
		if !deadline.IsZero() {
			late = time.After(max(time.Until(deadline), 0) + transitTime)
		}
		select {
		case chunk, open := <-r.chunks:
			if !open {
				return 0, io.EOF
			}
			r.receipt()
			r.rest = chunk
		case <-late:
		}
		if r.rest == "" {
			return 0, os.ErrDeadlineExceeded
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// close discards what is still to come, so that the agent can finish.
func (r *remoteSource) close() {
	go func() {
		for range r.chunks {
			r.receipt()
		}
	}()
}

// sendInput relays mpiexec's standard input to the agent of rank 0.
func (s *supervisor) sendInput(host int) {
	send := func(data []byte) error {
		s.inputWindow.await()
		s.route(wire.Message{Kind: wire.Input, Host: host, Data: string(data)})
		return nil
	}
	relayStdin(send)
	_ = send(nil) // it cannot fail
}

func (s *supervisor) queueInput(data string) error {
	select {
	case s.input <- data:
		return nil
	default: // beyond its window
		return wire.ErrDamaged
	}
}

// feed writes the input that comes from mpiexec into rank 0's pipe.
func (s *supervisor) feed(pipe int) {
	defer func() { _ = unix.Close(pipe) }()
	for data := range s.input {
		if data == "" || writeAll(pipe, []byte(data)) != nil {
			return
		}
		s.parent.Send(wire.Message{Kind: wire.Taken})
	}
}

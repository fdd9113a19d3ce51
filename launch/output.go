package launch

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Output says where the ranks' output goes. In each pattern %r is the rank, %h
// the host's name, %g and %p are 0 (the first world, the first host), and %% is %.
type Output struct {
	// StdoutPrefix and StderrPrefix are patterns for the start of every line.
	StdoutPrefix, StderrPrefix string
	// StdoutFile and StderrFile are patterns for files that replace our own streams.
	StdoutFile, StderrFile string
}

func expand(pattern string, rank int) string {
	if !strings.Contains(pattern, "%") {
		return pattern
	}
	host, _ := os.Hostname() // "" if the host has no name
	return strings.NewReplacer("%r", strconv.Itoa(rank), "%h", host, "%g", "0", "%p", "0", "%%", "%").Replace(pattern)
}

// outputs connects the ranks' streams to their destinations.
type outputs struct {
	Output
	stdout, stderr *sink
	sinks          map[fileID]*sink
	streams        []*stream
	open           int         // streams whose end the supervisor has not yet seen
	ended          func(error) // called from a stream's goroutine
}

type fileID struct{ device, inode uint64 }

func newOutputs(config Output, ended func(error)) *outputs {
	o := &outputs{Output: config, sinks: map[fileID]*sink{}, ended: ended}
	o.stdout = o.sinkFor(unix.Stdout, "standard output")
	o.stderr = o.sinkFor(unix.Stderr, "standard error")
	return o
}

// sinkFor gives all descriptors of one file, pipe or terminal the same sink, so
// that lines stay whole after 2>&1 too.
func (o *outputs) sinkFor(fd int, name string) *sink {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return &sink{fd: fd, name: name}
	}
	id := fileID{stat.Dev, stat.Ino}
	if o.sinks[id] == nil {
		o.sinks[id] = &sink{fd: fd, name: name}
	}
	return o.sinks[id]
}

func (o *outputs) destination(pattern string, rank int, standard *sink) (*sink, error) {
	if pattern == "" {
		return standard, nil
	}
	name := expand(pattern, rank)
	var stat unix.Stat_t
	if unix.Stat(name, &stat) == nil && o.sinks[fileID{stat.Dev, stat.Ino}] != nil {
		return o.sinks[fileID{stat.Dev, stat.Ino}], nil
	}
	// O_NONBLOCK, lest a named pipe without a reader stall the supervisor.
	fd, err := unix.Open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC|unix.O_CLOEXEC|unix.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot create the output file %q: %w", name, err)
	}
	return o.sinkFor(fd, strconv.Quote(name)), nil
}

// attach returns the descriptors that a rank writes to. Where both lead to the
// same place they are one pipe, which keeps the rank's lines in their order.
func (o *outputs) attach(rank int, theirs *childDescriptors) (stdout, stderr int) {
	out, err := o.destination(o.StdoutFile, rank, o.stdout)
	var diagnostics *sink
	if err == nil {
		diagnostics, err = o.destination(o.StderrFile, rank, o.stderr)
	}
	if err != nil {
		return theirs.add(-1, err), -1
	}
	stdout = theirs.add(o.relay(out, expand(o.StdoutPrefix, rank)))
	if out == diagnostics && o.StdoutPrefix == o.StderrPrefix {
		return stdout, stdout
	}
	return stdout, theirs.add(o.relay(diagnostics, expand(o.StderrPrefix, rank)))
}

func (o *outputs) relay(to *sink, prefix string) (writeEnd int, err error) {
	readEnd, writeEnd, err := newPipe()
	if err == nil {
		err = unix.SetNonblock(readEnd, true)
	}
	if err != nil {
		return -1, err
	}
	s := &stream{source: newSource(readEnd), sink: to, prefix: prefix}
	o.streams = append(o.streams, s)
	o.open++
	go func() { o.ended(s.run()) }()
	return writeEnd, nil
}

// finish has every stream pass on what is in its pipe and then end, even if some
// process still holds the other end.
func (o *outputs) finish() {
	for _, s := range o.streams {
		s.source.finish()
	}
}

// say writes a line of our own to standard error.
func (o *outputs) say(line string) {
	o.stderr.Lock()
	defer o.stderr.Unlock()
	if o.stderr.midLine != nil {
		line = "\n" + line
	}
	o.stderr.midLine = nil
	_ = writeAll(unix.Stderr, []byte(line+"\n")) // nobody is left to tell
}

func readerLeft(err error) bool { return errors.Is(err, unix.EPIPE) }

// writeAll bypasses os.File, which would answer a closed stdout by killing us on the spot.
func writeAll(fd int, data []byte) error {
	for len(data) > 0 {
		n, err := unix.Write(fd, data)
		switch {
		case err == nil:
			data = data[n:]
		case errors.Is(err, unix.EAGAIN):
			await(fd, unix.POLLOUT)
		case !interrupted(err):
			return err
		}
	}
	return nil
}

// await waits until fd is ready, or returns early. The next call on fd tells which.
func await(fd int, event int16) {
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: event}}, -1)
}

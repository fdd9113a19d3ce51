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
// the host's name, %p its number, %g is 0 (the first world), and %% is %.
type Output struct {
	// StdoutPrefix and StderrPrefix are patterns for the start of every line.
	StdoutPrefix, StderrPrefix string
	// StdoutFile and StderrFile are patterns for files that replace our own streams.
	StdoutFile, StderrFile string
	// Append keeps what those files hold.
	Append bool
}

func expand(pattern string, rank int, at *site) string {
	if !strings.Contains(pattern, "%") {
		return pattern
	}
	host := at.Name
	if host == "" {
		host, _ = os.Hostname() // "" if the host has no name
	}
	return strings.NewReplacer("%r", strconv.Itoa(rank), "%h", host, "%g", "0", "%p", strconv.Itoa(at.number), "%%", "%").Replace(pattern)
}

// outputs connects the ranks' streams to their destinations.
type outputs struct {
	Output
	stdout, stderr *sink
	sinks          map[fileID]*sink
	pipes          []*source
	remote         map[streamID]*remoteSource // in mpiexec
	windows        map[streamID]window        // in an agent
	open           int                        // streams whose end the supervisor has not yet seen
	ended          func(error)                // called from a stream's goroutine
}

type fileID struct{ device, inode uint64 }

func newOutputs(config Output, ended func(error)) *outputs {
	o := &outputs{Output: config, sinks: map[fileID]*sink{}, ended: ended,
		remote: map[streamID]*remoteSource{}, windows: map[streamID]window{}}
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

func (o *outputs) destination(name string, standard *sink) (*sink, error) {
	if name == "" {
		return standard, nil
	}
	var stat unix.Stat_t
	if unix.Stat(name, &stat) == nil && o.sinks[fileID{stat.Dev, stat.Ino}] != nil {
		return o.sinks[fileID{stat.Dev, stat.Ino}], nil
	}
	start := unix.O_TRUNC
	if o.Append {
		start = unix.O_APPEND
	}
	// O_NONBLOCK, lest a named pipe without a reader stall the supervisor.
	fd, err := unix.Open(name, unix.O_WRONLY|unix.O_CREAT|start|unix.O_CLOEXEC|unix.O_NONBLOCK, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot create the output file %q: %w", name, err)
	}
	return o.sinkFor(fd, strconv.Quote(name)), nil
}

// outlets returns a rank's stdout and stderr, as yet without sources. Where both
// lead to the same place they are one, which keeps the rank's lines in their order.
func (o *outputs) outlets(rank int, at *site) ([]*stream, error) {
	out, err := o.destination(expand(o.StdoutFile, rank, at), o.stdout)
	if err != nil {
		return nil, err
	}
	diagnostics, err := o.destination(expand(o.StderrFile, rank, at), o.stderr)
	if err != nil {
		return nil, err
	}
	streams := []*stream{{sink: out, prefix: expand(o.StdoutPrefix, rank, at)}}
	if out == diagnostics && o.StdoutPrefix == o.StderrPrefix {
		return streams, nil
	}
	return append(streams, &stream{sink: diagnostics, prefix: expand(o.StderrPrefix, rank, at)}), nil
}

// attach returns the descriptors that a rank writes to.
func (o *outputs) attach(rank int, at *site, theirs *childDescriptors) (stdout, stderr int) {
	outlets, err := o.outlets(rank, at)
	if err != nil {
		return theirs.add(-1, err), -1
	}
	var ends []int
	for _, s := range outlets {
		from, writeEnd, err := newSource()
		if ends = append(ends, theirs.add(writeEnd, err)); err == nil {
			s.source = from
			o.start(from, s.run)
		}
	}
	return ends[0], ends[len(ends)-1]
}

// start runs a relay. Its source is closed only after its end has been told, or
// a rank's SIGPIPE could be taken for the first failure.
func (o *outputs) start(from inlet, relay func() error) {
	if pipe, local := from.(*source); local {
		o.pipes = append(o.pipes, pipe)
	}
	o.open++
	go func() {
		o.ended(relay())
		from.close()
	}()
}

// finish has every stream pass on what is in its pipe and then end, even if some
// process still holds the other end.
func (o *outputs) finish() {
	for _, pipe := range o.pipes {
		pipe.finish()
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

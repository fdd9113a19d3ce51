package launch

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gompi/impl/posix"
	"gompi/impl/protocol/profile"
)

// traceFile is the file of --trace. Events wait in a nameless file until the job
// has ended, since only then are the hosts' clocks and both ends of each message known.
type traceFile struct {
	out, waiting *os.File
	kept         int64 // bytes of whole chunks in waiting
	failure      error // of the first chunk that could not be kept
	clocks       clockSamples
}

// chunkHead precedes each part of a ledger in the waiting file.
type chunkHead struct{ Rank, Restarts, Bytes int32 }

// OpenTrace creates the file of --trace, if the job has one, so that a bad name fails before the job starts.
func (j *Job) OpenTrace() (err error) {
	name := j.profiling().Trace
	if name == "" {
		return nil
	}
	if looksLikeProgram(name) {
		return fmt.Errorf("will not write the trace over the program %q: name the trace's file first, as in --trace job.json", name)
	}
	t := new(traceFile)
	if t.out, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666); err != nil {
		return traceError(name, err, "give --trace a file in a folder that exists and that you may write to")
	}
	folder := filepath.Dir(name) // which must have room for the trace anyway
	if info, err := t.out.Stat(); err != nil || !info.Mode().IsRegular() {
		folder = os.TempDir()
	}
	if t.waiting, err = posix.UnnamedFile(folder); err != nil {
		t.waiting, err = posix.UnnamedFile(os.TempDir())
	}
	if err != nil {
		return traceError(name, err, "it needs a temporary file beside it or in TMPDIR, so make one of these folders writable")
	}
	j.trace = t
	return nil
}

func looksLikeProgram(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	var start [4]byte
	_, _ = file.Read(start[:]) // a shorter file is no program
	return string(start[:]) == "\x7fELF" || string(start[:2]) == "#!"
}

func traceError(name string, cause error, remedy string) error {
	if withPath, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = withPath.Err
	}
	return fmt.Errorf("cannot write the trace %q: %w; %s", name, cause, remedy)
}

func (t *traceFile) keep(from life, data []byte) {
	if t.failure != nil {
		return
	}
	chunk, _ := binary.Append(nil, binary.LittleEndian, chunkHead{int32(from.rank), int32(from.restarts), int32(len(data))}) // its size is fixed
	chunk = append(chunk, data...)
	if _, t.failure = t.waiting.Write(chunk); t.failure == nil {
		t.kept += int64(len(chunk))
	}
}

// each visits all kept events, those of one life in order.
func (t *traceFile) each(visit func(from life, e *profile.Event, name string)) error {
	in, decoders := bufio.NewReader(io.NewSectionReader(t.waiting, 0, t.kept)), map[life]*profile.Decoder{}
	var data []byte
	for {
		var head chunkHead
		if err := binary.Read(in, binary.LittleEndian, &head); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data = append(data[:0], make([]byte, head.Bytes)...)
		if _, err := io.ReadFull(in, data); err != nil {
			return err
		}
		from := life{int(head.Rank), int(head.Restarts)}
		decoders[from] = cmp.Or(decoders[from], new(profile.Decoder))
		decoders[from].Decode(data, func(e *profile.Event, name string) { visit(from, e, name) })
	}
}

// write turns the kept events into the trace. ownClock names mpiexec's.
func (t *traceFile) write(sources map[life]*witness, ownClock string) (remark string, err error) {
	arrows := newArrows()
	err = t.each(arrows.add)
	line := newTimeline(sources, t.clocks, ownClock, arrows)
	w := newTraceWriter(t.out, sources, line)
	err = cmp.Or(err, t.each(w.event))
	backwards := w.arrows(arrows)
	if err = cmp.Or(t.failure, err, w.finish(), t.out.Close()); err != nil {
		return "", traceError(t.out.Name(), err, "it is incomplete, so make room there or trace a shorter run")
	}
	if backwards > 0 {
		remark = fmt.Sprintf("the trace lacks %d arrows that would point back in time, since the hosts' clocks have not run evenly", backwards)
	}
	return remark, nil
}

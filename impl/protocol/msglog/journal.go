package msglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
	"gompi/impl/posix"
)

// A journal is a file of records, described in docs/recovery.md. It is written
// through a shared mapping, so each record outlives the process without a system call.

// FormatVersion is that of journals and recordings.
const FormatVersion = 1

const (
	magic       = "gompi journal\n\x00\x00"
	headerBytes = 64
	windowBytes = 256 << 10
	// directFrom is the length from which a system call costs less than the page faults.
	directFrom = 16 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// header starts the file. Each field changes with one store.
type header struct {
	Magic    [len(magic)]byte
	Version  uint64
	End      uint64 // of the last whole record
	Polls    uint64 // so far
	LastMark uint64 // where the newest mark starts, or 0
	Followed uint64 // the same for the newest one after which the program has sent data
}

func readHeader(file *os.File) (h header, err error) {
	err = binary.Read(io.NewSectionReader(file, 0, headerBytes), binary.LittleEndian, &h)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || err == nil && string(h.Magic[:]) != magic:
		return h, errForeign
	case err == nil && h.Version != FormatVersion:
		return h, fmt.Errorf("its format has version %d, and this gompi reads version %d: use a newer gompi", h.Version, FormatVersion)
	}
	return h, err
}

var errForeign = errors.New("it is no recording of gompi's")

// startJournal makes a file an empty journal.
func startJournal(file *os.File) error {
	h := header{Magic: [len(magic)]byte([]byte(magic)), Version: FormatVersion, End: headerBytes}
	empty := make([]byte, headerBytes)
	_, _ = binary.Encode(empty, binary.LittleEndian, h) // it fits
	if _, err := file.WriteAt(empty, 0); err != nil {
		return err
	}
	return file.Truncate(headerBytes)
}

// journal appends to the file.
type journal struct {
	file     *os.File
	head     *header
	headPage []byte
	window   []byte
	windowAt int
	size     int // of the file, which has zeros past the header's End
	lastPoll uint64
	scratch  []byte
}

func openJournal(file *os.File) (*journal, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	j := &journal{file: file, size: int(size)}
	if j.headPage, err = j.mapPart(0, headerBytes); err != nil {
		return nil, err
	}
	j.head = mem.At[header](mem.AddrOf(j.headPage))
	return j, nil
}

func (j *journal) mapPart(at, length int) ([]byte, error) {
	// Blocks that exist already cannot turn a full disk into SIGBUS.
	if missing := at + length - j.size; missing > 0 {
		if _, err := j.file.WriteAt(make([]byte, missing), int64(j.size)); err != nil {
			return nil, err
		}
		j.size += missing
	}
	return unix.Mmap(int(j.file.Fd()), int64(at), length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func (j *journal) end() int { return int(j.head.End) }

func (j *journal) append(r record) error {
	out := r.appendHead(j.scratch[:0], j.lastPoll)
	sum := crc32.Update(crc32.Checksum(out, castagnoli), castagnoli, r.data)
	at := j.end()
	if len(r.data) < directFrom {
		out = append(out, r.data...)
	} else {
		if err := errors.Join(j.write(at, out), j.write(at+len(out), r.data)); err != nil {
			return err
		}
		at, out = at+len(out)+len(r.data), out[:0]
	}
	j.scratch = binary.LittleEndian.AppendUint32(out, sum)
	if err := j.write(at, j.scratch); err != nil {
		return err
	}
	j.lastPoll = r.poll
	atomic.StoreUint64(&j.head.End, uint64(at+len(j.scratch)))
	return nil
}

func (j *journal) write(at int, data []byte) (err error) {
	if at+len(data) > j.windowAt+len(j.window) {
		if len(data) >= directFrom {
			_, err = j.file.WriteAt(data, int64(at))
			j.size = max(j.size, at+len(data))
			return err
		}
		unmap(j.window)
		j.windowAt = at &^ (os.Getpagesize() - 1)
		if j.window, err = j.mapPart(j.windowAt, windowBytes); err != nil {
			return err
		}
	}
	copy(j.window[at-j.windowAt:], data)
	return nil
}

func (j *journal) close() error {
	end := j.end()
	unmap(j.window)
	unmap(j.headPage)
	return errors.Join(j.file.Truncate(int64(end)), j.file.Close())
}

func unmap(mapped []byte) {
	if mapped != nil {
		_ = unix.Munmap(mapped) // cannot fail on what we mapped
	}
}

// punch gives the space of a part of a file back, where the file system can.
func punch(file *os.File, from, to int) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(from), int64(to-from))
}

// temporaryFile returns a file without a name, in dir or else in a usual place on a disk.
func temporaryFile(dir string) (file *os.File, err error) {
	places := []string{dir}
	if dir == "" {
		places = []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp"}
	}
	for _, place := range places {
		if place == "" {
			continue
		}
		if file, err = posix.UnnamedFile(place); err == nil {
			return file, nil
		}
	}
	return nil, err
}

package msglog

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
)

// kind says what a record is. The values are stored.
type kind byte

const (
	described kind = 1 // the job, in a recording's first record
	delivered kind = 2 // the peer's next frame, which only a recording holds
	sent      kind = 3 // the fingerprint of a frame for the peer
	clockRead kind = 4
	decided   kind = 5
	setUp     kind = 6 // the program's set-up is over
	marked    kind = 7 // a checkpoint that a replay can jump to
)

type record struct {
	kind kind
	poll uint64 // how many the device had begun
	peer int
	data []byte
	at   int // where it starts, once it has been read
}

func (r *record) appendHead(out []byte, lastPoll uint64) []byte {
	out = append(out, byte(r.kind))
	for _, n := range [...]uint64{r.poll - lastPoll, uint64(r.peer), uint64(len(r.data))} {
		out = binary.AppendUvarint(out, n)
	}
	return out
}

// reader goes through a journal. Each record's data lasts until the next.
type reader struct {
	in      *bufio.Reader
	at, end int
	record
}

// newReader starts at a record whose predecessor had the given poll.
func newReader(file *os.File, at, end int, poll uint64) *reader {
	in := bufio.NewReaderSize(io.NewSectionReader(file, int64(at), int64(end-at)), 64<<10)
	return &reader{in: in, at: at, end: end, record: record{poll: poll}}
}

// next gives io.EOF after the last record.
func (r *reader) next() error {
	if r.at == r.end {
		return io.EOF
	}
	if !r.read() {
		return fmt.Errorf("it is damaged or cut short at byte %d", r.at)
	}
	return nil
}

func (r *reader) read() (whole bool) {
	const sumBytes = 4
	head, _ := r.in.Peek(1 + 3*binary.MaxVarintLen64) // less near the end
	if len(head) == 0 {
		return false
	}
	f := fields{rest: head[1:]}
	polls, peer, length := f.number(), f.number(), f.number()
	headBytes := len(head) - len(f.rest)
	if f.bad || length > r.end-r.at-headBytes-sumBytes {
		return false
	}
	r.kind, r.poll, r.peer, r.record.at = kind(head[0]), r.poll+uint64(polls), peer, r.at
	sum := crc32.Checksum(head[:headBytes], castagnoli)
	_, _ = r.in.Discard(headBytes) // they have been peeked at
	all := slices.Grow(r.data[:0], length+sumBytes)[:length+sumBytes]
	_, err := io.ReadFull(r.in, all)
	r.data = all[:length]
	if err != nil || crc32.Update(sum, castagnoli, r.data) != binary.LittleEndian.Uint32(all[length:]) {
		return false
	}
	r.at += headBytes + length + sumBytes
	return true
}

// fields takes a record's data apart. Past its end they are zero, and bad is set.
type fields struct {
	rest []byte
	bad  bool
}

func (f *fields) number() int {
	n, length := binary.Uvarint(f.rest)
	if length <= 0 || int(n) < 0 {
		f.rest, f.bad = nil, true
		return 0
	}
	f.rest = f.rest[length:]
	return int(n)
}

func (f *fields) text() string {
	length := f.number()
	if length > len(f.rest) {
		f.rest, f.bad = nil, true
		return ""
	}
	text := string(f.rest[:length])
	f.rest = f.rest[length:]
	return text
}

func (f *fields) texts() (all []string) {
	for n := f.number(); n > 0 && !f.bad; n-- {
		all = append(all, f.text())
	}
	return all
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(appendNumbers(out, len(text)), text...)
}

func appendTexts(out []byte, all []string) []byte {
	out = appendNumbers(out, len(all))
	for _, text := range all {
		out = appendText(out, text)
	}
	return out
}

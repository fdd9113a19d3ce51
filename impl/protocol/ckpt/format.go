package ckpt

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/request"
)

// docs/checkpoints.md describes the format.
const (
	magic = "GOMPICKP"
	// Version is that of the format.
	Version = 1

	wordBytes = 8
	headBytes = 10 * wordBytes
	// ofManifest is the rank in a manifest's head.
	ofManifest = -1
)

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// writer builds a series of little-endian 64-bit words, and texts.
type writer struct{ out []byte }

func (w *writer) word(values ...uint64) {
	for _, v := range values {
		w.out = binary.LittleEndian.AppendUint64(w.out, v)
	}
}

func (w *writer) number(values ...int) {
	for _, v := range values {
		w.word(uint64(v))
	}
}

func (w *writer) flag(set bool) {
	if set {
		w.word(1)
	} else {
		w.word(0)
	}
}

func (w *writer) text(text string) {
	w.number(len(text))
	w.out = append(w.out, text...)
}

// reader undoes a writer. Once it has failed it returns zeros.
type reader struct {
	in     []byte
	failed bool
}

func (r *reader) word() uint64 {
	if r.failed = r.failed || len(r.in) < wordBytes; r.failed {
		return 0
	}
	v := binary.LittleEndian.Uint64(r.in)
	r.in = r.in[wordBytes:]
	return v
}

func (r *reader) number() int { return int(r.word()) }

func (r *reader) flag() bool { return r.word() != 0 }

func (r *reader) upTo(limit int) int {
	n := r.number()
	if r.failed = r.failed || n < 0 || n > limit; r.failed {
		return 0
	}
	return n
}

func (r *reader) text() string {
	n := r.upTo(len(r.in) - wordBytes)
	text := string(r.in[:n])
	r.in = r.in[n:]
	return text
}

// Identity ties the files of one checkpoint together.
type Identity struct {
	Run    uint64 // the same through all restarts of a job
	Number int
	Began  int // in nanoseconds since 1970
	Ranks  int
}

// Time returns when the checkpoint began.
func (id Identity) Time() time.Time { return time.Unix(0, int64(id.Began)) }

func (w *writer) identity(id Identity) {
	w.word(id.Run)
	w.number(id.Number, id.Began, id.Ranks)
}

func (r *reader) identity() Identity {
	return Identity{r.word(), r.number(), r.number(), r.upTo(math.MaxInt32)}
}

// head starts every file, and is all of a manifest.
type head struct {
	Identity
	rank                  int
	tableBytes, dataBytes int
}

func (h head) encode() []byte {
	w := writer{[]byte(magic)}
	w.number(Version)
	w.identity(h.Identity)
	w.number(h.rank, h.tableBytes, h.dataBytes)
	w.word(uint64(checksum(0, w.out)))
	return w.out
}

func readHead(file io.Reader, path string) (head, error) {
	raw := make([]byte, headBytes)
	if _, err := io.ReadFull(file, raw); err != nil {
		return head{}, damaged(path, "has no whole header (%v)", err)
	}
	if string(raw[:len(magic)]) != magic {
		return head{}, damaged(path, "does not start as a checkpoint's files do")
	}
	r := reader{in: raw[len(magic):]}
	if version := r.word(); version != Version {
		return head{}, damaged(path, "has format version %d, and this gompi reads version %d", version, Version)
	}
	const huge = 1 << 60
	h := head{r.identity(), r.number(), r.upTo(huge), r.upTo(huge)}
	if r.word() != uint64(checksum(0, raw[:headBytes-wordBytes])) || r.failed {
		return head{}, damaged(path, "has a header that fails its checksum")
	}
	return h, nil
}

// extent is a named run of bytes: a region, in memory or in a file.
type extent struct {
	name string
	size int
	data []byte
}

// mailbox is the messages that wait in one communicator, oldest first.
type mailbox struct {
	address
	messages []ch3.Arrival
	sizes    []int // of the messages, in a table that was read
}

// image is what a rank saves.
type image struct {
	setUp     uint64 // see directory
	regions   []extent
	mailboxes []*mailbox
}

func (m *image) table() []byte {
	var w writer
	w.word(m.setUp)
	w.number(len(m.regions))
	for _, region := range m.regions {
		w.text(region.name)
		w.number(region.size)
	}
	w.number(len(m.mailboxes))
	for _, box := range m.mailboxes {
		w.word(box.members, box.context)
		w.number(box.ordinal, box.lateOrdinal, len(box.messages))
		for _, message := range box.messages {
			w.number(int(message.Key.Source), int(message.Key.Tag), len(message.Data))
		}
	}
	return w.out
}

// pieces returns the data in the order of the file.
func (m *image) pieces() (pieces [][]byte) {
	for _, region := range m.regions {
		pieces = append(pieces, region.data)
	}
	for _, box := range m.mailboxes {
		for _, message := range box.messages {
			pieces = append(pieces, message.Data)
		}
	}
	return pieces
}

// parseTable returns an image without data, or nil unless the table describes exactly dataBytes.
func parseTable(table []byte, dataBytes int) *image {
	r := reader{in: table}
	size := func() int {
		n := r.upTo(dataBytes)
		dataBytes -= n
		return n
	}
	m := &image{setUp: r.word()}
	for n := r.number(); n > 0 && !r.failed; n-- {
		m.regions = append(m.regions, extent{name: r.text(), size: size()})
	}
	for n := r.number(); n > 0 && !r.failed; n-- {
		box := &mailbox{address: address{r.word(), r.word(), r.number(), r.number()}}
		for n := r.number(); n > 0 && !r.failed; n-- {
			key := request.Key{Source: int32(r.upTo(math.MaxInt32)), Tag: int32(r.upTo(request.MaxTag))}
			box.messages, box.sizes = append(box.messages, ch3.Arrival{Key: key}), append(box.sizes, size())
		}
		m.mailboxes = append(m.mailboxes, box)
	}
	if r.failed || len(r.in) != 0 || dataBytes != 0 {
		return nil
	}
	return m
}

package ring

import (
	"bytes"
	"encoding/binary"
	"testing"

	"gompi/impl/futex"
	"gompi/impl/mem"
)

var testShape = Shape{Bytes: 1024, MaxFrame: 400}

func newRing(t *testing.T) (Writer, Reader) {
	region, err := mem.Map(testShape.Footprint())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(region.Unmap)
	return NewWriter(region.Addr(), testShape), NewReader(region.Addr(), testShape, 0)
}

// Every line of payload is made to look like the frame that the reader will
// expect there one lap later. Some frames go by way of memory.
func TestOldPayloadIsNeverAFrame(t *testing.T) {
	writer, r := newRing(t)
	var arrival futex.Event
	o := Outlet{Writer: writer, Arrival: mem.Of(&arrival)}
	w := &o.Writer
	for i := range 2000 {
		length := []int{400, 8, 8, 130, 8, 57, 8}[i%7]
		frame, want := w.Reserve(length), bytes.Repeat([]byte{byte(i)}, length)
		for line := LineBytes; line+4 <= PrefixBytes+length; line += LineBytes {
			binary.NativeEndian.PutUint32(want[line-PrefixBytes:], stamp(w.Tail+uint64(line+testShape.Bytes)))
		}
		if length >= HeadBytes && i%3 != 0 {
			o.SendUncached((*[HeadBytes]byte)(want), want[HeadBytes:])
		} else {
			copy(frame.Bytes(length), want)
			w.Commit(length)
		}
		if got, n := r.Peek(); got != frame || !bytes.Equal(got.Bytes(n), want) {
			t.Fatalf("frame %d: got %d bytes at %#x, want %d at %#x, or other bytes", i, n, got, length, frame)
		}
		r.Release(length)
		if ghost, _ := r.Peek(); ghost != 0 {
			t.Fatalf("a frame appeared after frame %d", i)
		}
	}
}

func TestWriterIsWokenOnce(t *testing.T) {
	w, r := newRing(t)
	frames := 0
	for ; w.Reserve(8) != 0; frames++ {
		w.Commit(8)
	}
	if frames != testShape.Bytes/LineBytes {
		t.Fatalf("the ring took %d frames", frames)
	}
	w.AskForWake()
	if first, second := r.Release(8), r.Release(8); !first || second {
		t.Errorf("Release asked for a wake: %v, then %v", first, second)
	}
}

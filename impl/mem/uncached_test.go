package mem

import (
	"bytes"
	"testing"
)

func TestCopyUncachedAtEveryAlignment(t *testing.T) {
	source := make([]byte, 4200)
	for i := range source {
		source[i] = byte(1 + i%251)
	}
	for offset := range 64 {
		for _, n := range []int{0, 1, 63, 64, 65, 127, 128, 129, 4096, 4133} {
			src := source[offset%7:][:n]
			got, want := make([]byte, n+192), make([]byte, n+192)
			CopyUncached(got[offset:], src)
			if copy(want[offset:], src); !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at offset %d are wrong, or their neighbours", n, offset)
			}
		}
	}
}

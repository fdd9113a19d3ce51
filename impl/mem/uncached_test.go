package mem

import (
	"bytes"
	"testing"
)

func TestCopyUncachedAtEveryAlignment(t *testing.T) { copyAtEveryAlignment(t, CopyUncached) }
func TestCopyForeignAtEveryAlignment(t *testing.T)  { copyAtEveryAlignment(t, CopyForeign) }

func copyAtEveryAlignment(t *testing.T, copier func(dst, src []byte)) {
	source := make([]byte, 3*halvesFrom)
	for i := range source {
		source[i] = byte(1 + i%251)
	}
	for offset := range 64 {
		for _, n := range []int{0, 1, 63, 64, 65, 127, 128, 129, 4096, 4133, halvesFrom, halvesFrom + 127, 2*halvesFrom + 65} {
			src := source[offset%7:][:n]
			got, want := make([]byte, n+192), make([]byte, n+192)
			copier(got[offset:], src)
			if copy(want[offset:], src); !bytes.Equal(got, want) {
				t.Fatalf("%d bytes at offset %d are wrong, or their neighbours", n, offset)
			}
		}
	}
}

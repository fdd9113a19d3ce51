package mem

import (
	"bytes"
	"testing"

	"gompi/impl/errs"
)

func TestSizeClassesFitAndDoNotMix(t *testing.T) {
	sizes := map[int]int{}
	for n := 0; n < 1<<40; n += 1 + n/50 {
		class, size := sizeClass(n)
		if size < n || size%64 != 0 || size > n+n/4+64 || sizes[class] != 0 && sizes[class] != size {
			t.Fatalf("%d bytes get class %d of %d bytes, which also had %d", n, class, size, sizes[class])
		}
		sizes[class] = size
	}
}

func TestPoolBlocksAreDisjointAndReused(t *testing.T) {
	var pool Pool
	defer pool.Close()
	blocks := map[int]Addr{}
	for n := 8; n < 4<<20; n += n/2 + 1 {
		block, err := pool.Get(n)
		if err != nil {
			t.Fatal(err)
		}
		blocks[n] = block
		block.Bytes(n)[0], block.Bytes(n)[n-1] = byte(n), byte(n)
	}
	for n, block := range blocks {
		if bytes := block.Bytes(n); bytes[0] != byte(n) || bytes[n-1] != byte(n) {
			t.Errorf("the block of %d bytes was overwritten", n)
		}
		pool.Put(block, n)
		if again, _ := pool.Get(n); again != block {
			t.Errorf("the block of %d bytes was not reused", n)
		}
	}
}

func TestTableKeepsRecordsInPlace(t *testing.T) {
	var (
		arena Arena
		table Table
	)
	defer arena.Close()
	const records = 3*chunkRecords + 1
	for want := uint32(1); want < records; want++ {
		if index, err := table.Take(&arena); index != want || err != nil {
			t.Fatalf("got record %d (%v), want %d", index, err, want)
		}
		*At[uint32](table.At(want) + RecordBytes - 4) = want
	}
	for index := uint32(1); index < records; index++ {
		if got := *At[uint32](table.At(index) + RecordBytes - 4); got != index {
			t.Fatalf("record %d holds %d", index, got)
		}
	}
	table.Give(77)
	if index, _ := table.Take(&arena); index != 77 {
		t.Errorf("got record %d, want the freed one", index)
	}
	if err := table.Extend(&arena, MaxRecords+1); errs.ClassOf(err) != errs.NoMem {
		t.Errorf("too many records: %v", err)
	}
}

func TestCopyEqualsGoCopy(t *testing.T) {
	original := make([]byte, 3*uncachedCopy)
	for i := range original {
		original[i] = byte(i + i>>8 + i>>16)
	}
	const n = uncachedCopy + 77
	for _, c := range []struct{ to, from, room int }{{n, 0, n}, {0, n, n}, {5, 0, n}, {0, 5, n}, {n + 60, 3, n}, {n, 0, n - 50}, {n, 0, n - 100}, {n, 0, 9}} {
		got, want := bytes.Clone(original), bytes.Clone(original)
		Copy(got[c.to:][:c.room], got[c.from:][:n])
		if copy(want[c.to:][:c.room], want[c.from:][:n]); !bytes.Equal(got, want) {
			t.Errorf("%+v gave other bytes", c)
		}
	}
}

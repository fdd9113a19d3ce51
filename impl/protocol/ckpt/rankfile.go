package ckpt

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/errs"
)

const (
	// chunkBytes is how much is written before its checksum and its way to the disk begin.
	chunkBytes = 4 << 20
	// Smaller pieces are gathered, and larger ones pass the buffer by.
	bufferBytes = 64 << 10
	// cachedBytes is how far behind the writing the page cache is let go. The disk has usually caught up by then.
	cachedBytes = 8 * chunkBytes
)

// write makes a rank's file, and returns once it is on the disk.
func (s Store) write(id Identity, rank int, m *image) error {
	table, pieces := m.table(), m.pieces()
	h := head{Identity: id, rank: rank, tableBytes: len(table)}
	for _, piece := range pieces {
		h.dataBytes += len(piece)
	}
	path := s.rankPath(id.Number, rank)
	// Writing past the limit would raise SIGXFSZ.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) == nil && uint64(h.fileBytes()) > limit.Cur {
		return unsaved(&fs.PathError{Op: "write", Path: path, Err: unix.EFBIG})
	}
	if startsAs(path, magic) { // an earlier life of this rank began it
		_ = os.Remove(path) // creating it says why not
	}
	err := create(path, func(file *os.File) error { return stream(file, h, slices.Insert(pieces, 0, table)) })
	if errors.Is(err, unix.EFAULT) {
		return fail(Refused, errs.Buffer, "a protected region is not readable memory: protect it again after moving or freeing it")
	}
	return unsaved(err)
}

func (h head) fileBytes() int { return headBytes + h.tableBytes + h.dataBytes + wordBytes }

// create makes a file that did not exist, and syncs it.
func create(path string, fill func(*os.File) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if err = fill(file); err == nil {
		err = file.Sync()
		uncache(file, 0, 0)
	}
	return cmp.Or(err, file.Close())
}

// uncache frees the pages of a range that are on the disk; a length of 0 reaches to the end. They are
// seldom read, would crowd out the program's, and would be freed by rank 0 alone when it removes the file.
func uncache(file *os.File, offset, length int) {
	_ = unix.Fadvise(int(file.Fd()), int64(offset), int64(length), unix.FADV_DONTNEED) // only a hint
}

// stream writes from where the pieces lie. The checksum follows the kernel, which
// answers a bad address with an error, and the disk works while later chunks are copied.
func stream(file *os.File, h head, pieces [][]byte) error {
	written, sums := make(chan []byte, 256), make(chan uint32)
	go func() {
		var sum uint32
		for chunk := range written {
			sum = checksum(sum, chunk)
		}
		sums <- sum
	}()
	out := bufio.NewWriterSize(file, bufferBytes)
	_, err := out.Write(h.encode())
	offset, started := headBytes, 0
	for _, piece := range pieces {
		for ; len(piece) > 0 && err == nil; piece = piece[min(len(piece), chunkBytes):] {
			chunk := piece[:min(len(piece), chunkBytes)]
			if len(chunk) < bufferBytes {
				_, err = out.Write(chunk)
			} else if err = out.Flush(); err == nil {
				_, err = file.Write(chunk)
			}
			if err != nil {
				break
			}
			written <- chunk
			if offset += len(chunk); offset-started >= chunkBytes {
				end := offset &^ (bufferBytes - 1)
				_ = unix.SyncFileRange(int(file.Fd()), int64(started), int64(end-started), unix.SYNC_FILE_RANGE_WRITE) // only a hint
				if started >= cachedBytes {
					uncache(file, started-cachedBytes, end-started)
				}
				started = end
			}
		}
	}
	close(written)
	var trailer writer
	if trailer.word(uint64(<-sums)); err == nil {
		_, err = out.Write(trailer.out)
	}
	return cmp.Or(err, out.Flush())
}

// rankFile is a rank's file, read as far as its data.
type rankFile struct {
	head
	*image
	file *os.File
	in   *bufio.Reader
	sum  uint32
}

// openPlain does not wait on a pipe that has taken a file's place.
func openPlain(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
}

func closeQuietly(file *os.File) { _ = file.Close() } // it was only read

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return damaged(path, "cannot be read: %v", err)
}

// read opens a rank's file for use. What it says is unproven until its data has been read.
func (s Store) read(id Identity, rank int, use func(*rankFile) error) error {
	path := s.rankPath(id.Number, rank)
	file, err := openPlain(path)
	if err != nil {
		return unreadable(path, err)
	}
	defer closeQuietly(file)
	f := &rankFile{file: file, in: bufio.NewReaderSize(file, bufferBytes)}
	if f.head, err = readHead(f.in, path); err != nil {
		return err
	}
	if f.Identity != id || f.rank != rank {
		return damaged(path, "belongs to another checkpoint or rank")
	}
	info, err := file.Stat()
	if err != nil {
		return unreadable(path, err)
	}
	if int(info.Size()) != f.fileBytes() {
		return damaged(path, "has %d bytes and should have %d", info.Size(), f.fileBytes())
	}
	table := make([]byte, f.tableBytes)
	if err = f.fill(table); err != nil {
		return err
	}
	if f.image = parseTable(table, f.dataBytes); f.image == nil {
		return damaged(path, "has a table of contents that does not fit its data")
	}
	return use(f)
}

func (f *rankFile) fill(piece []byte) error {
	for chunk := range slices.Chunk(piece, chunkBytes) {
		if _, err := io.ReadFull(f.in, chunk); err != nil {
			return unreadable(f.file.Name(), err)
		}
		f.sum = checksum(f.sum, chunk)
	}
	return nil
}

// finish follows the last of the data.
func (f *rankFile) finish() error {
	sum, trailer := f.sum, make([]byte, wordBytes)
	if err := f.fill(trailer); err != nil {
		return err
	}
	if (&reader{in: trailer}).word() != uint64(sum) {
		return damaged(f.file.Name(), "fails its checksum")
	}
	return nil
}

// verify reads the data, and keeps none of it.
func (f *rankFile) verify() error {
	buffer := make([]byte, min(f.dataBytes, 1<<20))
	for left := f.dataBytes; left > 0; left -= len(buffer) {
		if err := f.fill(buffer[:min(left, len(buffer))]); err != nil {
			return err
		}
	}
	return f.finish()
}

// Verify reads all of a rank's file, and says what is wrong with it.
func (s Store) Verify(id Identity, rank int) error { return s.read(id, rank, (*rankFile).verify) }

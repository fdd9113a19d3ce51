package ckpt

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Store is the folder of a job's checkpoints.
type Store string

// A checkpoint's folder gets its manifest first and loses it last, so its owner is
// always known. The manifest has its final name only while all ranks' files are there.
const (
	folderPrefix = "ckpt-"
	rankPrefix   = "rank-"
	finalName    = "manifest"
	partialName  = "manifest.partial"
)

// Path returns the folder of one checkpoint.
func (s Store) Path(number int) string {
	return filepath.Join(string(s), folderPrefix+strconv.Itoa(number))
}

func (s Store) rankPath(number, rank int) string {
	return filepath.Join(s.Path(number), rankPrefix+strconv.Itoa(rank))
}

// numberIn reads a name that is a prefix and a number, as this package spells them.
func numberIn(name, prefix string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(name, prefix))
	return n, err == nil && n >= 0 && n < 1<<62 && name == prefix+strconv.Itoa(n)
}

// Entry is a checkpoint in a Store.
type Entry struct {
	Identity         // only its Number is set if no file says more
	Unfinished bool  // it is being written or removed, or its job died meanwhile
	Damage     error // of its manifest
}

func headOf(path string) (head, error) {
	file, err := openPlain(path)
	if err != nil {
		return head{}, unreadable(path, err)
	}
	defer closeQuietly(file)
	return readHead(file, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENOTDIR)
}

// entry reports false for a folder that shows no sign of being a checkpoint.
func (s Store) entry(number int) (Entry, bool) {
	path := filepath.Join(s.Path(number), finalName)
	var e Entry
	if partial := filepath.Join(s.Path(number), partialName); exists(partial) {
		path, e.Unfinished = partial, true
	}
	h, err := headOf(path)
	if err == nil && (h.rank != ofManifest || h.Number != number) {
		err = damaged(path, "belongs to another checkpoint")
	}
	if err != nil {
		var unknown error
		if h, unknown = headOf(s.rankPath(number, 0)); unknown != nil && !exists(path) {
			return Entry{Identity: Identity{Number: number}, Damage: err}, false
		}
	}
	e.Identity, e.Damage = h.Identity, err
	e.Number = number
	return e, true
}

// numbers returns those that are taken, the highest first.
func (s Store) numbers() (numbers []int, err error) {
	names, err := os.ReadDir(string(s))
	for _, name := range names {
		if n, ok := numberIn(name.Name(), folderPrefix); ok {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	slices.Reverse(numbers)
	return numbers, err
}

// List returns the checkpoints, the newest first. It reads only their manifests.
func (s Store) List() (entries []Entry, err error) {
	numbers, err := s.numbers()
	for _, n := range numbers {
		if e, ours := s.entry(n); ours {
			entries = append(entries, e)
		}
	}
	return entries, err
}

// Bytes returns the size of a checkpoint's files.
func (s Store) Bytes(number int) (total int) {
	files, _ := os.ReadDir(s.Path(number)) // what cannot be listed counts as empty
	for _, file := range files {
		if _, ours := numberIn(file.Name(), rankPrefix); ours {
			if info, err := file.Info(); err == nil {
				total += int(info.Size())
			}
		}
	}
	return total
}

// candidates returns what a restart may try, the newest first, and the run that
// it continues: the chosen one, or else that of the newest checkpoint, or 0.
func candidates(entries []Entry, chosen uint64) (numbers []int, run uint64) {
	run = chosen
	for _, e := range entries {
		if e.Unfinished {
			continue
		}
		if run = cmp.Or(run, e.Run); e.Run == run || e.Run == 0 {
			numbers = append(numbers, e.Number)
		}
	}
	if run == 0 && len(entries) > 0 {
		run = entries[0].Run // so that what it left unfinished is cleared away
	}
	return numbers, run
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	defer closeQuietly(folder)
	if err = folder.Sync(); errors.Is(err, unix.EINVAL) {
		return nil // some network file systems have nothing to sync there
	}
	return err
}

func (s Store) prepare() error {
	if exists(string(s)) {
		return nil
	}
	if err := os.MkdirAll(string(s), 0o777); err != nil {
		return err
	}
	_ = syncFolder(filepath.Dir(string(s))) // the parent need not be readable
	return nil
}

// begin makes the folder of a run's next checkpoint.
func (s Store) begin(run uint64, ranks int) (id Identity, err error) {
	if err = s.prepare(); err != nil {
		return id, unsaved(err)
	}
	taken, err := s.numbers()
	if err != nil {
		return id, unsaved(err)
	}
	id = Identity{Run: run, Began: int(time.Now().UnixNano()), Ranks: ranks}
	if len(taken) > 0 {
		id.Number = taken[0]
	}
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); err = os.Mkdir(s.Path(id.Number), 0o700) {
		id.Number++
	}
	if err != nil {
		return id, unsaved(err)
	}
	err = create(filepath.Join(s.Path(id.Number), partialName), func(file *os.File) error {
		_, err := file.Write(head{Identity: id, rank: ofManifest}.encode())
		return err
	})
	if err != nil {
		_ = s.remove(id.Number) // the first error says more
	}
	return id, unsaved(err)
}

// commit makes a checkpoint count. All ranks' files are on the disk, though their names may not be.
func (s Store) commit(number int) error {
	folder := s.Path(number)
	err := syncFolder(folder)
	if err == nil {
		final := filepath.Join(folder, finalName)
		if err = os.Rename(filepath.Join(folder, partialName), final); errors.Is(err, fs.ErrNotExist) && exists(final) {
			err = nil // an earlier life of this rank did it
		}
	}
	if err == nil {
		err = cmp.Or(syncFolder(folder), syncFolder(string(s)))
	}
	return unsaved(err)
}

// prune removes what a checkpoint's run wrote before it, except for the newest one that is whole.
func (s Store) prune(newest int, knownDamaged []int) error {
	entries, err := s.List()
	var run uint64
	spared := false
	for _, e := range entries {
		switch {
		case e.Number == newest:
			run = e.Run
		case run == 0 || e.Run != run:
		case !spared && !e.Unfinished && e.Damage == nil && !slices.Contains(knownDamaged, e.Number):
			spared = true
		default:
			err = cmp.Or(err, s.remove(e.Number))
		}
	}
	return err
}

// remove deletes the files of a checkpoint that have our names and our magic, and then its folder if that is empty.
func (s Store) remove(number int) error {
	folder := s.Path(number)
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return err // a link is not ours to follow
	}
	final, partial := filepath.Join(folder, finalName), filepath.Join(folder, partialName)
	if startsAs(final, magic) && !exists(partial) {
		if err := os.Rename(final, partial); err != nil {
			return err
		}
	}
	files, err := os.ReadDir(folder)
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		if _, ours := numberIn(file.Name(), rankPrefix); ours && startsAs(path, magic) {
			err = cmp.Or(err, os.Remove(path))
		}
	}
	if err == nil && startsAs(partial, magic) {
		err = os.Remove(partial)
	}
	_ = unix.Rmdir(folder) // it stays if it holds someone else's files
	return err
}

// startsAs reports whether a plain file starts with the text, or with as much of it as a dying writer left.
func startsAs(path, text string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := openPlain(path)
	if err != nil {
		return false
	}
	defer closeQuietly(file)
	start, err := io.ReadAll(io.LimitReader(file, int64(len(text))))
	return err == nil && strings.HasPrefix(text, string(start))
}

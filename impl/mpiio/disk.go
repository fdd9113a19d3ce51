// Package mpiio moves data between buffers and a file that several ranks have
// open. It takes no file locks and makes no file of its own. Callers hold the
// engine's lock, which is let go around every system call that may block.
package mpiio

import (
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/posix"
)

// Disk is one rank's descriptor of a file.
type Disk struct {
	dev  *ch3.Device
	path string
	fd   int
	// cached says that hosts do not see each other's writes unless they ask.
	cached bool
}

// Path drops the prefix by which ROMIO's users name a file system.
func Path(filename string) string {
	known := []string{"ufs", "nfs", "lustre", "gpfs", "xfs", "panfs", "pvfs2", "beegfs"}
	if prefix, rest, found := strings.Cut(filename, ":"); found && slices.Contains(known, strings.ToLower(prefix)) {
		return rest
	}
	return filename
}

// Absolute returns a path that keeps its meaning if the working folder changes, where there is one.
func Absolute(path string) string {
	folder, err := unix.Getwd()
	if err != nil || strings.HasPrefix(path, "/") || len(folder)+1+len(path) >= unix.PathMax {
		return path
	}
	return folder + "/" + path // not cleaned: ".." may follow a link
}

// unlocked runs work, which must not touch the engine, while other threads may.
func unlocked(dev *ch3.Device, work func()) {
	dev.Leaving()
	dev.Owner().Unlock()
	defer dev.Owner().Lock()
	work()
}

func (d *Disk) do(verb string, call func() error) (err error) {
	unlocked(d.dev, func() { err = posix.Uninterrupted(call) })
	return d.failure(verb, err)
}

func (d *Disk) failure(verb string, err error) error {
	if err == nil {
		return nil
	}
	return errs.New(classOf(err), "cannot %s %q: %v", verb, d.path, err)
}

func classOf(err error) errs.Class {
	errno, _ := errors.AsType[unix.Errno](err)
	switch errno {
	case unix.ENOSPC:
		return errs.NoSpace
	case unix.EDQUOT:
		return errs.Quota
	case unix.ENOENT:
		return errs.NoSuchFile
	case unix.EACCES, unix.EPERM:
		return errs.Access
	case unix.EROFS:
		return errs.ReadOnly
	case unix.EEXIST:
		return errs.FileExists
	case unix.EBUSY, unix.ETXTBSY:
		return errs.FileInUse
	case unix.ENAMETOOLONG, unix.ENOTDIR, unix.EISDIR, unix.ELOOP:
		return errs.BadFile
	case unix.ENOMEM:
		return errs.NoMem
	default:
		return errs.IO
	}
}

// Open opens a file with the flags and permissions of open(2).
func Open(dev *ch3.Device, path string, flags int, permissions uint32) (*Disk, error) {
	d := &Disk{dev: dev, path: path}
	err := d.do("open", func() (err error) {
		if d.fd, err = unix.Open(path, flags|unix.O_CLOEXEC, permissions); errors.Is(err, unix.ENOENT) {
			// An NFS client remembers that a name was missing, though another host has made it since.
			refresh(unix.AT_FDCWD, path[:strings.LastIndexByte(path, '/')+1])
			d.fd, err = unix.Open(path, flags|unix.O_CLOEXEC, permissions)
		}
		if err != nil {
			return err
		}
		var stat unix.Stat_t
		if unix.Fstat(d.fd, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			_ = unix.Close(d.fd)
			return unix.EISDIR
		}
		var system unix.Statfs_t
		d.cached = unix.Fstatfs(d.fd, &system) == nil && system.Type == unix.NFS_SUPER_MAGIC
		return nil
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Share prepares for writers on other hosts. An NFS client writes back whole pages, over its neighbours'
// bytes, and an aggregator's cache would hide a rank's data from that rank, so the cache is bypassed.
func (d *Disk) Share() error {
	if !d.cached {
		return nil
	}
	_, err := unix.FcntlInt(uintptr(d.fd), unix.F_SETFL, unix.O_DIRECT) // NFS asks for no alignment
	return d.failure("bypass the cache for", err)
}

// Delete removes a file.
func Delete(dev *ch3.Device, path string) error {
	return (&Disk{dev: dev, path: path}).do("delete", func() error { return unix.Unlink(path) })
}

// Close reports the failures that a file system has put off until now.
func (d *Disk) Close() (err error) {
	fd := d.fd
	d.fd = -1
	unlocked(d.dev, func() { err = unix.Close(fd) })
	return d.failure("close", err)
}

// Size returns the file's length in bytes.
func (d *Disk) Size() (int, error) {
	var stat unix.Stat_t
	err := d.do("find the size of", func() error {
		d.revalidate()
		return unix.Fstat(d.fd, &stat)
	})
	return int(stat.Size), err
}

// revalidate makes an NFS client ask its server whether the file has changed.
func (d *Disk) revalidate() {
	if d.cached {
		refresh(d.fd, "")
	}
}

// refresh fetches the attributes of what a path leads to from fd, which is fd itself if the path is empty.
func refresh(fd int, path string) {
	_ = unix.Statx(fd, path, unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, new(unix.Statx_t))
}

// Resize cuts or extends the file.
func (d *Disk) Resize(size int) error {
	return d.do("resize", func() error { return unix.Ftruncate(d.fd, int64(size)) })
}

// Preallocate reserves storage for the first size bytes. Where the file system
// cannot, it writes zeros from the present end on.
func (d *Disk) Preallocate(size int) error {
	if size == 0 {
		return nil
	}
	return d.do("reserve space for", func() error {
		if err := unix.Fallocate(d.fd, 0, 0, int64(size)); !errors.Is(err, unix.EOPNOTSUPP) {
			return err
		}
		var stat unix.Stat_t
		err := unix.Fstat(d.fd, &stat)
		zeros := make([]byte, min(size, slabBytes))
		for at := int(stat.Size); at < size && err == nil; at += len(zeros) {
			_, err = d.writeAt(zeros[:min(len(zeros), size-at)], at)
		}
		return err
	})
}

// Sync returns once this rank's writes are on the storage device, and lets it see those of others.
func (d *Disk) Sync() error {
	return d.do("flush", func() error {
		// EINVAL comes from a device that stores nothing, such as /dev/null.
		if err := unix.Fsync(d.fd); err != nil && !errors.Is(err, unix.EINVAL) {
			return err
		}
		if d.revalidate(); d.cached {
			return unix.Fadvise(d.fd, 0, 0, unix.FADV_DONTNEED)
		}
		return nil
	})
}

// Cohere is Sync where hosts need that to see each other's writes.
func (d *Disk) Cohere() error {
	if !d.cached {
		return nil
	}
	return d.Sync()
}

// writeAt writes all of data, or says why not.
func (d *Disk) writeAt(data []byte, at int) (done int, err error) {
	for done < len(data) {
		switch n, err := unix.Pwrite(d.fd, data[done:], int64(at+done)); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, err
		case n == 0:
			return done, unix.EIO
		default:
			done += n
		}
	}
	return done, nil
}

// readAt fills data, unless the file ends first.
func (d *Disk) readAt(data []byte, at int) (done int, err error) {
	for done < len(data) {
		switch n, err := unix.Pread(d.fd, data[done:], int64(at+done)); {
		case errors.Is(err, unix.EINTR):
		case err != nil || n == 0:
			return done, err
		default:
			done += n
		}
	}
	return done, nil
}

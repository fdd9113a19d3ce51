package mpiio

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestShareBypassesOnlyIncoherentCaches(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data")
	for _, cached := range []bool{false, true} {
		fd, err := unix.Open(path, unix.O_CREAT|unix.O_RDWR|unix.O_DIRECT, 0o600)
		if err != nil {
			t.Skipf("this file system has no direct access: %v", err)
		}
		t.Cleanup(func() { _ = unix.Close(fd) })
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, 0); err != nil {
			t.Fatal(err)
		}
		if err := (&Disk{path: path, fd: fd, cached: cached}).Share(); err != nil {
			t.Fatal(err)
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err != nil || (flags&unix.O_DIRECT != 0) != cached {
			t.Errorf("with cached=%v the flags are %#o (%v)", cached, flags, err)
		}
	}
}

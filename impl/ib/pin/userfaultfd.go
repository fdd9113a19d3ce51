package pin

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From linux/userfaultfd.h.
const (
	userModeOnly = 1
	apiVersion   = 0xaa

	featureWriteProtect = 1 << 0
	featureRemap        = 1 << 2
	featureRemove       = 1 << 3
	featureUnmap        = 1 << 6
	modeWriteProtect    = 1 << 1

	ioctlAPI          = 0xc018aa3f
	ioctlRegister     = 0xc020aa00
	ioctlUnregister   = 0x8010aa01
	ioctlWriteProtect = 0xc018aa06
)

// faults is a userfaultfd. Memory is registered in write-protect mode and never
// protected, so there are events but no page fault ever waits. Without the fork
// feature, a child's memory is not registered.
type faults int

func openFaults() (faults, error) {
	var name unix.Utsname
	if unix.Uname(&name) == nil && isTooOld(unix.ByteSliceToString(name.Release[:])) {
		return -1, errors.New("it needs Linux 5.14 or later")
	}
	fd, _, errno := unix.Syscall(unix.SYS_USERFAULTFD, unix.O_CLOEXEC|unix.O_NONBLOCK|userModeOnly, 0, 0)
	if errno != 0 {
		return -1, fmt.Errorf("the kernel or a container's seccomp filter refuses that call (%w)", errno)
	}
	const features = featureWriteProtect | featureRemap | featureRemove | featureUnmap
	f, api := faults(fd), [4]uint64{apiVersion, features}
	if f.ioctl(ioctlAPI, &api) != 0 || api[1]&features != features {
		f.close()
		return -1, errors.New("this kernel's userfaultfd has no write-protect mode")
	}
	return f, nil
}

// isTooOld tells kernels whose answer to probe is wrong when two threads unmap
// at once. Before 5.12, fork could also take pinned pages from the parent.
func isTooOld(release string) bool {
	var major, minor int
	_, err := fmt.Sscanf(release, "%d.%d", &major, &minor)
	return err != nil || major < 5 || major == 5 && minor < 14
}

func (f faults) ioctl(request uintptr, argument *[4]uint64) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(f), request, uintptr(unsafe.Pointer(argument)))
	return errno
}

// register fails for memory that another userfaultfd has.
func (f faults) register(s span) bool {
	return f.ioctl(ioctlRegister, &[4]uint64{uint64(s.start), uint64(s.size()), modeWriteProtect}) == 0
}

// unregister leaves another userfaultfd's memory alone, which older kernels do not see to.
func (f faults) unregister(s span) {
	if f.register(s) {
		f.ioctl(ioctlUnregister, &[4]uint64{uint64(s.start), uint64(s.size())})
	}
}

// The answers to probe.
const (
	changing = unix.EAGAIN
	quiet    = unix.EINVAL
)

// probe tells whether registered memory has changed and the event is not yet read.
// The kernel checks that before it finds that the range to protect is empty.
func (f faults) probe() unix.Errno {
	var empty [3]uint64
	_, _, errno := unix.RawSyscall(unix.SYS_IOCTL, uintptr(f), ioctlWriteProtect, uintptr(unsafe.Pointer(&empty)))
	return errno
}

func (f faults) close() { _ = unix.Close(int(f)) }

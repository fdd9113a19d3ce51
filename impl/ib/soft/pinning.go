package soft

import (
	"fmt"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"gompi/impl/mem"
)

// pin does what the kernel does for a registration, short of holding the pages:
// it charges them to the limit on locked memory, and faults them in.
func (v *provider) pin(at mem.Addr, n int, writable bool) (bytes int, err error) {
	mask := mem.Addr(unix.Getpagesize() - 1)
	start, end := at&^mask, (at.Plus(n)+mask)&^mask
	bytes = int(end - start)
	limit := v.lockLimit()
	if limit == 0 {
		return 0, refuse(unix.EPERM, "the process may lock no memory")
	}
	if total := v.pinned.Add(int64(bytes)); total > limit {
		err = refuse(unix.ENOMEM, "%d KiB would be pinned, and the limit is %d KiB", total>>10, limit>>10)
	} else if !faultIn(start, end, writable) {
		err = refuse(unix.EFAULT, "the %d bytes at %#x are not all mapped with the access asked for", n, at)
	}
	if err != nil {
		v.unpin(bytes)
		return 0, err
	}
	return bytes, nil
}

func (v *provider) unpin(bytes int) { v.pinned.Add(-int64(bytes)) }

func (v *provider) lockLimit() int64 {
	if v.faults.memlock != 0 {
		return int64(v.faults.memlock)
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Cur > math.MaxInt64 || mayLockAll() {
		return math.MaxInt64
	}
	return int64(limit.Cur)
}

func mayLockAll() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0
}

func faultIn(start, end mem.Addr, writable bool) bool {
	advice := uintptr(unix.MADV_POPULATE_READ)
	if writable {
		advice = unix.MADV_POPULATE_WRITE
	}
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, uintptr(start), uintptr(end-start), advice)
	// EINVAL is either the wrong protection, or a kernel before 5.14.
	return errno == 0 || errno == unix.EINVAL && isMapped(start, end, writable)
}

func isMapped(start, end mem.Addr, writable bool) bool {
	maps, _ := os.ReadFile("/proc/self/maps") // without it nothing counts as mapped
	for line := range strings.Lines(string(maps)) {
		var from, to mem.Addr
		var mode string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &mode); err != nil || to <= start {
			continue
		}
		if from > start || mode[0] != 'r' || writable && !strings.HasPrefix(mode, "rw") {
			return false
		}
		if start = to; start >= end {
			return true
		}
	}
	return false
}

// Package cores tells which processors this process may use, and how they are laid out.
package cores

import (
	"math"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Allowed returns the CPUs in the calling thread's affinity mask, in rising
// order. It is never empty.
func Allowed() []int {
	var cpus []int
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		for cpu := range runtime.NumCPU() {
			cpus = append(cpus, cpu)
		}
		return cpus
	}
	for cpu, count := 0, set.Count(); len(cpus) < count; cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// Quota returns how many cores' worth of time the process's control groups
// grant: the least over its own group and all above it, in cgroup v1 or v2.
func Quota() (cores float64, limited bool) { return quota(readFile) }

// Usable returns how many threads can run flat out at once. It is at least 1.
func Usable() int {
	usable := len(Allowed())
	if cores, limited := Quota(); limited {
		usable = int(math.Min(float64(usable), cores))
	}
	return max(usable, 1)
}

// readFile gives "" for a file that cannot be read. It bypasses os.Open, which
// would start the runtime's poller in every rank.
func readFile(path string) string {
	fd, err := unix.Open(path, os.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var text []byte
	var chunk [4096]byte
	for {
		n, _ := unix.Read(fd, chunk[:])
		if n <= 0 {
			return string(text)
		}
		text = append(text, chunk[:n]...)
	}
}

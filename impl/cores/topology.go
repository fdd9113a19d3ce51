package cores

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Level is a kind of hardware that CPUs share.
type Level uint8

// The levels, roughly from smallest to largest. The zero Level is the whole machine.
const (
	Machine Level = iota
	Thread
	Core
	L1Cache
	L2Cache
	L3Cache
	NUMA
	Socket
)

// maxCPU bounds the numbers in a CPU list, far above any real machine.
const maxCPU = 1 << 16

// Topology answers from the files of /sys. Its argument is a path, and it
// gives "" for a missing file.
type Topology func(path string) string

// Host returns the topology of this machine.
func Host() Topology { return readFile }

// Group splits cpus into the sets that share one object of the level, ordered
// by socket and then by lowest CPU. Where the kernel does not say, every CPU is
// a core of its own and the larger objects span the machine.
func (t Topology) Group(cpus []int, level Level) [][]int {
	if level == Machine {
		return [][]int{cpus}
	}
	socketOf := map[int]int{}
	for i, socket := range t.split(cpus, Socket) {
		for _, cpu := range socket {
			socketOf[cpu] = i
		}
	}
	groups := t.split(cpus, level)
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(socketOf[a[0]], socketOf[b[0]]) })
	return groups
}

// Enclosing returns a number for the one object of the level that holds all of
// cpus, which must not be empty, and whether there is such an object.
func (t Topology) Enclosing(cpus []int, level Level) (id int, found bool) {
	if level == Machine {
		return 0, true
	}
	sharers := t.sharers(cpus[0], level)
	switch {
	case sharers == nil && level >= L3Cache:
		return 0, true
	case sharers == nil:
		return cpus[0], len(cpus) == 1
	}
	return sharers[0], !slices.ContainsFunc(cpus, func(cpu int) bool { return !slices.Contains(sharers, cpu) })
}

func (t Topology) split(cpus []int, level Level) (groups [][]int) {
	for left := slices.Clone(cpus); len(left) > 0; {
		first := left[0]
		sharers := t.sharers(first, level)
		everyone := sharers == nil && level >= L3Cache
		var group []int
		left = slices.DeleteFunc(left, func(cpu int) bool {
			if everyone || cpu == first || slices.Contains(sharers, cpu) {
				group = append(group, cpu)
				return true
			}
			return false
		})
		groups = append(groups, group)
	}
	return groups
}

// sharers lists the CPUs on the same object as cpu, or nil if that is unknown.
func (t Topology) sharers(cpu int, level Level) []int {
	folder := fmt.Sprintf("/sys/devices/system/cpu/cpu%d/", cpu)
	switch level {
	case Core:
		return t.list(folder + "topology/thread_siblings_list")
	case Socket:
		return t.list(folder + "topology/core_siblings_list")
	case NUMA:
		for _, node := range t.list("/sys/devices/system/node/online") {
			if cpus := t.list(fmt.Sprintf("/sys/devices/system/node/node%d/cpulist", node)); slices.Contains(cpus, cpu) {
				return cpus
			}
		}
	case L1Cache, L2Cache, L3Cache:
		for index := 0; ; index++ {
			cache := fmt.Sprintf("%scache/index%d/", folder, index)
			depth := t.list(cache + "level")
			if depth == nil {
				break
			}
			if depth[0] == int(level-L1Cache)+1 {
				return t.list(cache + "shared_cpu_list")
			}
		}
	}
	return nil
}

func (t Topology) list(path string) []int {
	numbers, _ := ParseList(t(path)) // nil if missing or garbled
	return numbers
}

// ParseList reads a list of CPUs in the kernel's form, such as "0-3,8".
func ParseList(text string) ([]int, error) {
	var cpus []int
	for item := range strings.SplitSeq(strings.TrimSpace(text), ",") {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		first, lowErr := strconv.Atoi(low)
		last, highErr := strconv.Atoi(high)
		if lowErr != nil || highErr != nil || first > last || last >= maxCPU {
			return nil, fmt.Errorf("%q is neither a CPU's number nor a range such as 0-3", item)
		}
		for cpu := first; cpu <= last; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

package impl

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const tasksFolder = "/proc/self/task/"

// othersParked reports whether each of the program's threads, except the given ones, sleeps until
// another of them wakes it. switches changes if one has run. What cannot be read counts as running.
func othersParked(except []int) (switches uint64, parked bool) {
	tasks, err := os.ReadDir(tasksFolder)
	if err != nil {
		return 0, false
	}
	for _, task := range tasks {
		read := func(name string) string {
			text, _ := os.ReadFile(tasksFolder + task.Name() + "/" + name)
			return string(text)
		}
		if id, _ := strconv.Atoi(task.Name()); slices.Contains(except, id) || read("comm") == runtimeThreadName+"\n" {
			continue
		}
		var voluntary uint64
		_, count, _ := strings.Cut(read("status"), "\nvoluntary_ctxt_switches:")
		if _, err := fmt.Sscan(count, &voluntary); err != nil || !waitsForAThread(read("syscall")) {
			return 0, false
		}
		switches += voluntary
	}
	return switches, true
}

// runtimeThreadName is what capi gives the Go runtime's threads. A program's threads inherit
// the name of its file, which cannot have a slash.
const runtimeThreadName = "gompi/runtime"

// waitsForAThread judges a system call as /proc shows it: a futex without a
// time limit, which is private to the process or is that of pthread_join.
func waitsForAThread(call string) bool {
	const wait, waitBitset, private, realtime = 0, 9, 128, 256
	var number int
	var word, operation, value, timeout uint64
	if _, err := fmt.Sscan(call, &number, &word, &operation, &value, &timeout); err != nil || number != unix.SYS_FUTEX || timeout != 0 {
		return false
	}
	if kind := uint32(operation) &^ (private | realtime); kind != wait && kind != waitBitset {
		return false
	}
	if operation&private != 0 {
		return true
	}
	_, err := os.Stat(tasksFolder + strconv.FormatUint(value, 10))
	return err == nil
}

package pmi

import (
	"bytes"
	"iter"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// rankMark is the name of a mapping that shows, in /proc, that a process is a rank.
const rankMark = "mpi-rank"

// markAsRank lets the programs that this one starts see that its place in the
// job is taken. A mapping, unlike a variable, changes nothing that the program uses.
func markAsRank() {
	fd, err := unix.MemfdCreate(rankMark, unix.MFD_CLOEXEC)
	if err != nil {
		return // its children then need GOMPI_SINGLETON
	}
	_, _ = unix.Mmap(fd, 0, 1, unix.PROT_NONE, unix.MAP_PRIVATE)
	_ = unix.Close(fd)
}

// startedByRank reports whether the launcher's variables were meant for an
// ancestor, which has used them. Its search ends at the launcher, whose own differ.
func startedByRank(getenv func(string) string) bool {
	names := []string{"PMI_FD", "PMI_PORT", "PMI_ID", "PMIX_NAMESPACE", "SLURM_STEP_ID"}
	for _, l := range launchers {
		names = append(names, l.rank)
	}
	for folder := range Ancestors() {
		environ, err := os.ReadFile(folder + "/environ")
		if err != nil {
			return false
		}
		entries := "\x00" + string(environ)
		for _, name := range names {
			if value := getenv(name); value != "" && !strings.Contains(entries, "\x00"+name+"="+value+"\x00") {
				return false
			}
		}
		if maps, _ := os.ReadFile(folder + "/maps"); bytes.Contains(maps, []byte("/memfd:"+rankMark+" ")) {
			return true
		}
	}
	return false
}

// Ancestors yields the folder in /proc of this process's parent, then of its parent, and so on.
func Ancestors() iter.Seq[string] {
	return func(yield func(string) bool) {
		for pid := os.Getppid(); pid > 0; {
			folder := "/proc/" + strconv.Itoa(pid)
			if !yield(folder) {
				return
			}
			// The state and the parent follow the command, which is in brackets and may hold anything.
			stat, _ := os.ReadFile(folder + "/stat")
			fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
			if len(fields) < 2 {
				return
			}
			pid, _ = strconv.Atoi(fields[1])
		}
	}
}

package launch

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Three things see to it that no process of a job outlives it.
//
//   - A rank has SIGKILL as its parent-death signal.
//   - A rank holds a lifeline, which kills its whole process group when mpiexec
//     exits or is killed. No process of ours has to survive for that.
//   - When it ends a job, mpiexec kills every descendant, whatever its group or
//     session. Orphans stay its descendants because it is a subreaper.
//
// An agent does as mpiexec does, and has a keeper besides.

// armLifeline has the kernel send SIGKILL to a process group once the write end
// of the pipe is closed. Nothing is ever written to it.
func armLifeline(readEnd, group int) error {
	for _, step := range [][2]int{{unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETOWN, -group}, {unix.F_SETFL, unix.O_ASYNC}} {
		if _, err := unix.FcntlInt(uintptr(readEnd), step[0], step[1]); err != nil {
			return err
		}
	}
	return nil
}

// family finds the processes of the job.
type family struct {
	// spared are the children that lead to agents, and those from before the job
	// began, as the tee is in `mpiexec ... > >(tee log)`.
	spared map[int]bool
}

func adoptDescendants() family {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, the lifelines remain
	f := family{spared: map[int]bool{}}
	var info unix.Siginfo
	if unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) == nil {
		for _, p := range livingChildren()[os.Getpid()] {
			f.spared[p.pid] = true
		}
	}
	return f
}

// kill kills the job's processes and waits, briefly, until they are gone. It
// looks again because one of them may have forked meanwhile.
func (f family) kill() {
	const patience = 200 * time.Millisecond
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if f.killBelow(os.Getpid(), livingChildren()) == 0 {
			return
		}
	}
}

func (f family) killBelow(parent int, children map[int][]process) (killed int) {
	below := children[parent]
	delete(children, parent) // the listing is no snapshot, and could hold a cycle
	for _, p := range below {
		if f.spared[p.pid] || p.group == unix.Getpgrp() {
			continue
		}
		if unix.Kill(p.pid, unix.SIGKILL) == nil {
			killed++
		}
		killed += f.killBelow(p.pid, children)
	}
	return killed
}

type process struct{ pid, group int }

// livingChildren lists the machine's processes by parent, without zombies.
func livingChildren() map[int][]process {
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc") // without it, the lifelines remain
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has just gone
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent, group int
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group); err == nil && state != "Z" {
			children[parent] = append(children[parent], process{pid, group})
		}
	}
	return children
}

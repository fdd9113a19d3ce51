package pmi

import "golang.org/x/sys/unix"

// LifelineVariable names the descriptor of a rank's lifeline under gompi's
// mpiexec: a pipe that makes the kernel kill the rank's process group when
// mpiexec goes away, however it does so.
const LifelineVariable = "MPIEXEC_LIFELINE_FD"

// holdLifeline points the lifeline at this process's group, which is not the
// one that mpiexec made if a wrapper such as timeout(1) or setsid(1) stands between.
// It reports whether there is a lifeline.
func holdLifeline(getenv func(string) string) bool {
	fd, err := environmentNumber(getenv, LifelineVariable)
	if err != nil {
		return false
	}
	if signal, err := unix.FcntlInt(uintptr(fd), unix.F_GETSIG, 0); err != nil || signal != int(unix.SIGKILL) {
		return false // the variable came from an outer job, and the number is now something else
	}
	unix.CloseOnExec(fd)
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETOWN, -unix.Getpgrp()) // on failure it keeps its old aim
	return true
}

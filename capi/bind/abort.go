package bind

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/errs"
	"gompi/impl/pmi"
)

// abortRequest is how MPI_Abort reaches react.
type abortRequest int

func (a abortRequest) Error() string { return fmt.Sprintf("called MPI_Abort with code %d", int(a)) }

func abortFor(r *reaction, function string, err error) {
	status, class := r.code&classMask, ""
	if _, ok := errors.AsType[*codeError](err); !ok {
		class = " (" + errs.ClassOf(err).Name() + ")"
	}
	end := abort // a rank that has only lost a peer needs no backtrace
	switch cause := errs.ClassOf(err); {
	case cause == errs.ProcAborted || cause == errs.InStatus && proc.Active() && proc.Device().Engine().Failures != 0:
		status = pmi.LostPeerCode
	case cause != errs.ProcFailed && cause != errs.ProcFailedPending:
		end = abortWithBacktrace
	}
	end(r, max(status, 1), fmt.Sprintf("fatal error in %s: %v%s", function, err, class))
}

// abort prints the reason itself, because a launcher may not.
func abort(r *reaction, status int32, reason string) {
	fmt.Fprintf(stderr{}, "gompi: %s%s\n", rankPrefix(), reason)
	leaveJob(r, status)
}

// abortWithBacktrace is abort for a failure of the calling thread's MPI call.
func abortWithBacktrace(r *reaction, status int32, reason string) {
	if reportWithBacktrace(reason, status) {
		leaveJob(r, status)
	} else {
		abort(r, status, reason)
	}
}

func leaveJob(r *reaction, status int32) {
	awaitOutput()
	if !triedToJoin.Swap(true) {
		pmi.AbortUnjoined(joinOptions(), int(status))
	}
	proc.Abort(int(status), "")
	*r = reaction{action: exit, code: status}
}

// awaitOutput gives the launcher a moment to read this rank's last words. Hydra
// drops what is still in the pipes when it learns of an abort.
func awaitOutput() {
	deadline := time.Now().Add(200 * time.Millisecond)
	for _, fd := range []int{unix.Stdout, unix.Stderr} {
		for unreadInPipe(fd) && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}

func unreadInPipe(fd int) bool {
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFIFO {
		return false
	}
	n, err := unix.IoctlGetUint32(fd, unix.TIOCINQ)
	return err == nil && n > 0
}

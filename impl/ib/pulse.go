package ib

import (
	"os"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// A queue pair notices a dead peer only when it sends. So that a rank which only
// waits does too, it now and then writes nothing to each peer. The adapter there
// answers, even if its process computes or stands in a debugger.

// openPulse takes the quarter of GOMPI_NET_TIMEOUT that the retries leave.
func (e *endpoint) openPulse() (err error) {
	if e.pulse, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	e.atClose(func() error { return unix.Close(e.pulse) })
	period := unix.NsecToTimespec(int64(e.settings.NetTimeout / 4))
	return os.NewSyscallError("timerfd_settime", unix.TimerfdSettime(e.pulse, 0, &unix.ItimerSpec{Interval: period, Value: period}, nil))
}

func (e *endpoint) takePulse() {
	var beats [8]byte
	if n, _ := unix.Read(e.pulse, beats[:]); n <= 0 || e.closing { // it fails only before the next beat
		return
	}
	for _, l := range e.links {
		if l.hasRoom() {
			l.queue(verbs.Work{Operation: verbs.Write}, slot{buffer: noBuffer})
			l.Flush()
			e.counts.work-- // it belongs to no message
		}
	}
}

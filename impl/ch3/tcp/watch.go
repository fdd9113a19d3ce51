package tcp

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// A lost host shows in its kernel's silence, so a peer that computes or is
// stopped in a debugger is never taken for lost. Keepalive probes give an idle
// connection something to answer. TCP_USER_TIMEOUT would not do: it also cuts a
// connection whose reader is merely late.

// tcpRTOMaxMS, from Linux 6.15 on, bounds the pause between probes of a full window.
const tcpRTOMaxMS = 44

// keepAlive needs the lock. Only the time to notice a loss depends on these options.
func (s *switchboard) keepAlive(socket int) {
	const manyProbes = 100 // the watch decides, not the kernel
	every := max(s.options.Timeout/6, time.Second)
	_ = unix.SetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_KEEPALIVE, 1)
	for option, value := range map[int]int{
		unix.TCP_KEEPIDLE:  min(int(every.Seconds()), 3600),
		unix.TCP_KEEPINTVL: min(int(every.Seconds()), 3600),
		unix.TCP_KEEPCNT:   manyProbes,
		tcpRTOMaxMS:        int(min(every, 2*time.Minute).Milliseconds()),
	} {
		_ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, option, value)
	}
	if !s.watching {
		s.watching = true
		go s.watch()
	}
}

func (s *switchboard) watch() {
	clock := time.NewTicker(s.options.Timeout / 8)
	defer clock.Stop()
	for {
		select {
		case <-s.life.Done():
			return
		case <-clock.C:
			s.cutSilentLines()
		}
	}
}

func (s *switchboard) cutSilentLines() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.lines {
		if l.socket == noSocket || l.silence != nil {
			continue
		}
		info, err := unix.GetsockoptTCPInfo(l.socket, unix.IPPROTO_TCP, unix.TCP_INFO)
		if err != nil || info.Retransmits == 0 && info.Probes < 2 {
			continue
		}
		if quiet := time.Duration(min(info.Last_ack_recv, info.Last_data_recv)) * time.Millisecond; quiet > s.options.Timeout {
			l.silence = fmt.Errorf("it has not answered for %.0f s (GOMPI_NET_TIMEOUT sets the time)", quiet.Seconds())
			_ = unix.Shutdown(l.socket, unix.SHUT_RDWR) // whoever polls finds its end
		}
	}
}

package tcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/posix"
)

// switchboard makes connections in the background, so that a process answers
// while its program computes, and passes them on as news.
//
// Both sides may dial at once. The one of lower rank keeps the first connection
// that it sees complete, whoever dialled, and says so with one byte. It closes the others.
type switchboard struct {
	self     channel.Peer
	size     int
	options  gate.Options
	listener *gate.Listener
	bell     int // an eventfd, readable while there is news
	life     context.Context
	stop     context.CancelFunc

	mu       sync.Mutex
	lines    map[channel.Peer]*line
	news     []news
	watching bool
	closed   bool
}

// hostName is the first thing that a caller says, for the sake of messages.
type hostName [64]byte

// line is the switchboard's record of a peer.
type line struct {
	settled  bool // it has had its connection, or its failure
	socket   int
	stopDial context.CancelFunc
	silence  error // why the watch has cut it
}

// news is a connection or a failure.
type news struct {
	peer    channel.Peer
	socket  int
	host    string
	failure error
}

func openSwitchboard(setup channel.Setup, options gate.Options) (*switchboard, error) {
	bell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("eventfd", err)
	}
	s := &switchboard{self: setup.Self, size: setup.Size, options: options, bell: bell, lines: map[channel.Peer]*line{}}
	s.life, s.stop = context.WithCancel(context.Background())
	if s.listener, err = gate.Listen(options, s.answer); err != nil {
		s.stop()
		posix.CloseQuietly(bell)
		return nil, err
	}
	return s, nil
}

// line needs the lock.
func (s *switchboard) line(peer channel.Peer) *line {
	if s.lines[peer] == nil {
		s.lines[peer] = &line{socket: noSocket}
	}
	return s.lines[peer]
}

func (s *switchboard) answer(conn *os.File, caller uint64) {
	if caller >= uint64(s.size) || channel.Peer(caller) == s.self {
		_ = conn.Close() // nothing was sent
		return
	}
	_ = conn.SetReadDeadline(time.Now().Add(s.options.Timeout)) // it is open
	var host hostName
	if _, err := io.ReadFull(conn, host[:]); err != nil {
		_ = conn.Close() // nothing was sent
		return
	}
	_ = s.settle(channel.Peer(caller), gate.HostOf(unix.ByteSliceToString(host[:])), conn) // the caller is the one who needs it
}

func (s *switchboard) dial(peer channel.Peer, address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.line(peer)
	if l.settled {
		return
	}
	ctx, stop := context.WithCancel(s.life)
	l.stopDial = stop
	go func() {
		defer stop()
		conn, err := gate.Dial(ctx, address, uint64(s.self), s.options)
		if err == nil {
			var host hostName
			copy(host[:], gate.HostOf(s.listener.Address()))
			_ = gate.Send(conn, host[:]) // settling finds a broken connection too
			err = s.settle(peer, gate.HostOf(address), conn)
		}
		if errors.Is(err, errTurnedDown) {
			// The connection that the peer has kept is on its way.
			select {
			case <-ctx.Done():
			case <-time.After(s.options.Timeout):
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if !l.settled {
			l.settled = true
			s.post(news{peer: peer, failure: err})
		}
	}()
}

var errTurnedDown = errors.New("it closed the new connection: it has ended, or is at its limit of open files (ulimit -n)")

// settle keeps a proven connection or closes it.
func (s *switchboard) settle(peer channel.Peer, host string, conn *os.File) error {
	defer func() { _ = conn.Close() }() // what is kept is a duplicate, out of the runtime's poller
	verdict := []byte{1}
	if peer < s.self {
		_ = conn.SetReadDeadline(time.Now().Add(s.options.Timeout)) // it is open
		if _, err := io.ReadFull(conn, verdict); errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("host %s fell silent while connecting (GOMPI_NET_TIMEOUT sets the time)", host)
		} else if err != nil {
			return errTurnedDown
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.line(peer)
	if l.settled || s.life.Err() != nil {
		return errTurnedDown
	}
	socket, err := duplicate(conn)
	if err != nil {
		return err
	}
	if peer > s.self {
		if err := gate.Send(conn, verdict); err != nil {
			posix.CloseQuietly(socket)
			return errTurnedDown
		}
	}
	if l.settled, l.socket = true, socket; l.stopDial != nil {
		l.stopDial()
	}
	s.keepAlive(socket)
	s.post(news{peer: peer, socket: socket, host: host})
	return nil
}

func duplicate(conn *os.File) (socket int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return noSocket, err
	}
	var refusal error
	err = raw.Control(func(fd uintptr) { socket, refusal = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 3) })
	if refusal != nil {
		err = errors.New(refusal.Error() + ": raise ulimit -n")
	}
	return socket, err
}

// post needs the lock.
func (s *switchboard) post(n news) {
	if !s.closed {
		s.news = append(s.news, n)
		s.ring()
	}
}

func (s *switchboard) ring() {
	_, _ = unix.Write(s.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // it fails only if it has been rung
}

// report has a failure come as news after a delay.
func (s *switchboard) report(peer channel.Peer, cause error, delay time.Duration) {
	time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.post(news{peer: peer, failure: cause})
	})
}

func (s *switchboard) eachNews(hear func(news)) {
	s.mu.Lock()
	_, _ = unix.Read(s.bell, make([]byte, 8)) // it fails only if it has not been rung
	all := s.news
	s.news = nil
	s.mu.Unlock()
	for _, n := range all {
		hear(n)
	}
}

// hangUp closes a peer's socket. It returns the cause if the watch had cut it.
func (s *switchboard) hangUp(peer channel.Peer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.line(peer)
	l.hangUp()
	return l.silence
}

func (l *line) hangUp() {
	if l.socket != noSocket {
		_ = unix.Shutdown(l.socket, unix.SHUT_WR) // for the sake of a forked child's copy
		posix.CloseQuietly(l.socket)
		l.socket = noSocket
	}
}

func (s *switchboard) stopListening() {
	s.stop()
	s.listener.Close()
}

func (s *switchboard) close() {
	s.stopListening()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.lines {
		l.hangUp()
	}
	s.closed = true
	posix.CloseQuietly(s.bell)
}

package soft

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// A device owns a LID by listening on an abstract socket of that name. Before
// its first packet a pair calls there, and the two devices trade memory files.

const (
	firstMulticastLID = 0xc000
	// nowhere is the LID of a path that leads to no port.
	nowhere = 0
	// pause is how long to wait for a shortage to pass.
	pause = 5 * time.Millisecond
	// helloVersion changes with anything that two devices share.
	helloVersion = 1
)

// hello is a pair's call. The answer repeats it.
type hello struct {
	Version, From, To, FirstPacket uint32
	Wire                           int64 // its offset in the file
	LID, MTU                       uint16
	NotReadyRetries                uint8
}

func address(format string, args ...any) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: fmt.Sprintf("@gompi-soft-ib/%d/", os.Geteuid()) + fmt.Sprintf(format, args...)}
}

func portAddress(lid uint16) *unix.SockaddrUnix { return address("%d", lid) }

func newSocket(kind int) (int, error) {
	fd, err := unix.Socket(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	return fd, os.NewSyscallError("socket", err)
}

// gids returns the table of the port with a LID, which each entry ends in.
func (d *device) gids(lid uint16) []verbs.GIDEntry {
	high, low := byte(lid>>8), byte(lid)
	local := verbs.GID{0: 0xfe, 1: 0x80, 8: 2, 14: high, 15: low}
	if !d.faults.roce {
		return []verbs.GIDEntry{{GID: local}}
	}
	ip := verbs.GID{10: 0xff, 11: 0xff, 12: 127, 13: 1, 14: high, 15: low}
	return []verbs.GIDEntry{{GID: local}, {Index: 1, GID: local, RoCEv2: true}, {Index: 2, GID: ip}, {Index: 3, GID: ip, RoCEv2: true}}
}

// resolve returns the LID that a path leads to. As on a fabric, a wrong one shows only when packets get lost.
func (d *device) resolve(path verbs.Path) (uint16, error) {
	if err := checkPort(path.Port); err != nil {
		return nowhere, err
	}
	switch {
	case path.ServiceLevel > 15:
		return nowhere, refuse(unix.EINVAL, "there is no service level %d", path.ServiceLevel)
	case !path.Global && d.faults.roce:
		return nowhere, refuse(unix.EINVAL, "a path on RoCE must be global")
	case !path.Global:
		return path.LID, nil
	case path.GIDIndex < 0 || path.GIDIndex >= len(d.gids(d.lid)):
		return nowhere, refuse(unix.EINVAL, "the port has no GID at index %d", path.GIDIndex)
	}
	lid := path.LID
	if d.faults.roce {
		lid = binary.BigEndian.Uint16(path.GID[14:])
	}
	if !slices.ContainsFunc(d.gids(lid), func(e verbs.GIDEntry) bool { return e.GID == path.GID }) {
		return nowhere, nil
	}
	return lid, nil
}

func (d *device) listen() error {
	fd, err := newSocket(unix.SOCK_SEQPACKET)
	if err != nil {
		return err
	}
	for range 1000 {
		d.lid = 1 + rand.N[uint16](firstMulticastLID-1)
		if err = unix.Bind(fd, portAddress(d.lid)); !errors.Is(err, unix.EADDRINUSE) {
			break
		}
	}
	if err == nil {
		err = unix.Listen(fd, maxPairs)
	}
	if err != nil {
		closeDescriptor(fd)
		return fmt.Errorf("cannot take a LID: %w", err)
	}
	d.listener = os.NewFile(uintptr(fd), "soft port")
	return nil
}

// isAlive finds out whether a LID is taken, without waking its owner.
func isAlive(lid uint16) bool {
	fd, err := newSocket(unix.SOCK_SEQPACKET)
	if err != nil {
		return true
	}
	defer closeDescriptor(fd)
	return unix.Bind(fd, portAddress(lid)) != nil
}

// whenReadable repeats a call on a socket until it does not say to wait. It holds no thread meanwhile.
func whenReadable(socket *os.File, call func(fd int) error) (err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return os.ErrClosed
	}
	if raw.Read(func(fd uintptr) bool {
		for err = unix.EINTR; errors.Is(err, unix.EINTR); {
			err = call(int(fd))
		}
		return !errors.Is(err, unix.EAGAIN)
	}) != nil {
		return os.ErrClosed
	}
	return err
}

func (d *device) acceptCalls() {
	for {
		var conn int
		switch err := whenReadable(d.listener, func(fd int) (err error) {
			conn, _, err = unix.Accept4(fd, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
			return err
		}); {
		case errors.Is(err, os.ErrClosed):
			return
		case err != nil:
			time.Sleep(pause)
		default:
			d.running.Go(func() { d.talk(conn, d.answer) })
		}
	}
}

// talk takes over a connection, and uses it if the other end is this user's. Closing the device ends it.
func (d *device) talk(fd int, use func(*os.File)) {
	if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Uid) != os.Geteuid() {
		closeDescriptor(fd)
		return
	}
	conn := os.NewFile(uintptr(fd), "soft call")
	d.mu.Lock()
	if !d.closed {
		d.talks[conn] = true
		d.mu.Unlock()
		use(conn)
		d.mu.Lock()
		delete(d.talks, conn)
	}
	d.mu.Unlock()
	_ = conn.Close() // Close may have done it
}

// sendHello leaves a failure for the other end to notice.
func (d *device) sendHello(conn *os.File, h hello) {
	message, _ := binary.Append(nil, binary.LittleEndian, h) // its size is fixed
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.Sendmsg(int(fd), message, unix.UnixRights(d.home.fd), nil, unix.MSG_NOSIGNAL)
		})
	}
}

// receiveHello returns a hello and the memory file that came with it.
func receiveHello(conn *os.File) (h hello, file int, ok bool) {
	message, control := make([]byte, binary.Size(h)+1), make([]byte, unix.CmsgSpace(4))
	var n, controlBytes int
	if whenReadable(conn, func(fd int) (err error) {
		n, controlBytes, _, _, err = unix.Recvmsg(fd, message, control, unix.MSG_CMSG_CLOEXEC)
		return err
	}) != nil {
		return h, 0, false
	}
	var files []int
	if parts, _ := unix.ParseSocketControlMessage(control[:controlBytes]); len(parts) != 0 {
		files, _ = unix.ParseUnixRights(&parts[0]) // none is refused below
	}
	if used, err := binary.Decode(message[:n], binary.LittleEndian, &h); err == nil && used == n && h.Version == helloVersion && len(files) == 1 {
		return h, files[0], true
	}
	for _, fd := range files {
		closeDescriptor(fd)
	}
	return h, 0, false
}

func (d *device) answer(conn *os.File) {
	h, file, ok := receiveHello(conn)
	if !ok {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	s, err := d.visit(file)
	if err != nil {
		return
	}
	if p := d.pair(h.To); p != nil && p.expects(h) {
		if p.in, err = openWire(s, int(h.Wire)); err == nil {
			p.caller = h
			d.sendHello(conn, h)
			return
		}
	}
	d.leave(s)
}

// expects says whether a caller's packets would be taken and their acknowledgements would find it.
func (p *pair) expects(h hello) bool {
	return !p.device.isCut() && p.datagrams == nil && (p.state == readyToReceive || p.state == readyToSend) && p.caller == hello{} &&
		h.LID == p.peerLID && h.From == p.peer.Number && h.FirstPacket == p.peer.FirstPacket&numberMask
}

// connect calls the peer, as often as the first packet would be sent.
func (p *pair) connect() {
	d := p.device
	if p.dialling || !p.needsPeer() || p.nextTry != 0 && !p.isDue(p.nextTry) {
		return
	}
	if p.tries > int(p.sending.Retries) && p.timeout() != 0 {
		p.abort(verbs.RetriesExhausted)
		return
	}
	p.dialling = true
	p.tries++
	h := hello{
		Version: helloVersion, From: p.number, To: p.peer.Number, FirstPacket: p.sending.FirstPacket & numberMask,
		Wire: int64(p.out.offset), LID: d.lid, MTU: uint16(p.peer.MTU), NotReadyRetries: p.sending.NotReadyRetries,
	}
	d.running.Go(func() {
		file, answered := d.dial(p.peerLID, h)
		d.mu.Lock()
		defer d.mu.Unlock()
		p.dialled(file, answered)
	})
}

func (p *pair) needsPeer() bool {
	for i := range p.work.n {
		if p.work.at(i).Operation < verbs.Bind {
			return true
		}
	}
	return false
}

func (d *device) dial(lid uint16, h hello) (file int, answered bool) {
	if d.isCut() {
		return 0, false
	}
	fd, err := newSocket(unix.SOCK_SEQPACKET)
	if err != nil {
		return 0, false
	}
	if unix.Connect(fd, portAddress(lid)) != nil {
		closeDescriptor(fd)
		return 0, false
	}
	d.talk(fd, func(conn *os.File) {
		d.sendHello(conn, h)
		_, file, answered = receiveHello(conn)
	})
	return file, answered
}

func (p *pair) dialled(file int, answered bool) {
	d := p.device
	p.dialling = false
	if p.state != readyToSend {
		if answered {
			closeDescriptor(file)
		}
		return
	}
	if answered {
		p.target, _ = d.visit(file) // without it, this try is lost too
	}
	p.nextTry = d.now() + max(p.timeout(), time.Millisecond)
	p.serve()
}

package soft

import (
	"encoding/binary"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// A datagram pair has a socket named after its LID and number, and one more for
// each group, named after the group and the lowest seat that was free. A sender
// goes through the seats until it has found many empty in a row.

const (
	maxMTU     = 4096
	maxMembers = 1024
	emptySeats = 16
	// patience is how long a datagram waits for a full socket before it is lost.
	patience = 100 * time.Millisecond

	// A packet has the queue key, then the global route header, then the data.
	keyBytes     = 4
	packetPrefix = keyBytes + verbs.DatagramPrefix
	// bounceOffset is a part of the memory file after the bell, by way of which datagrams are copied.
	bounceOffset = bellBytes / 2
)

type addressHandle struct {
	domain *domain
	path   verbs.Path
	lid    uint16
	source verbs.GID
	closed bool
}

func (o *domain) NewAddressHandle(path verbs.Path) (verbs.AddressHandle, error) {
	d := o.device
	d.enter()
	defer d.mu.Unlock()
	lid, err := d.resolve(path)
	if err != nil {
		return nil, err
	}
	if err = o.usable(); err != nil {
		return nil, err
	}
	h := &addressHandle{domain: o, path: path, lid: lid}
	if path.Global {
		h.source = d.gids(d.lid)[path.GIDIndex].GID
	}
	o.users++
	return h, nil
}

func (o *domain) owns(handle verbs.AddressHandle) bool {
	h, _ := handle.(*addressHandle)
	return h != nil && h.domain == o && !h.closed
}

func (h *addressHandle) Close() error {
	h.domain.device.enter()
	defer h.domain.device.mu.Unlock()
	if err := retire("address handle", &h.closed, 0); err != nil {
		return err
	}
	h.domain.users--
	return nil
}

type group struct {
	gid verbs.GID
	lid uint16
}

// groupOf checks a multicast address. RoCE has no LIDs, and allows IPv4 groups.
func (d *device) groupOf(gid verbs.GID, lid uint16) (g group, valid bool) {
	if d.faults.roce {
		return group{gid: gid}, gid[0] == 0xff || [12]byte(gid[:]) == [12]byte{10: 0xff, 11: 0xff} && gid[12]>>4 == 0xe
	}
	return group{gid, lid}, gid[0] == 0xff && lid >= firstMulticastLID && lid != 0xffff
}

func (g group) seat(n int) *unix.SockaddrUnix { return address("%x/%d/%d", g.gid[:], g.lid, n) }

func pairAddress(lid uint16, number uint32) *unix.SockaddrUnix { return address("%d/%d", lid, number) }

// destination is a pair, or a seat of a group.
type destination struct {
	group  group
	number uint32
}

// datagrams is what only a datagram pair has.
type datagrams struct {
	key       uint32
	own       *mailbox
	groups    map[group]*mailbox
	addresses map[destination]*unix.SockaddrUnix // so that sending allocates nothing

	// How far the oldest work has got.
	seat, empty  int
	blockedSince time.Duration
}

// mailbox is a socket whose datagrams go to a pair.
type mailbox struct {
	fd     int
	file   *os.File
	closed bool
}

func (p *pair) openDatagrams() error {
	own, err := p.openMailbox(1, func(int) *unix.SockaddrUnix { return pairAddress(p.device.lid, p.number) })
	if err == nil {
		p.datagrams = &datagrams{own: own, groups: map[group]*mailbox{}, addresses: map[destination]*unix.SockaddrUnix{}}
	}
	return err
}

// openMailbox takes the first of some names that is free.
func (p *pair) openMailbox(names int, name func(int) *unix.SockaddrUnix) (*mailbox, error) {
	fd, err := newSocket(unix.SOCK_DGRAM)
	if err != nil {
		return nil, err
	}
	if err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err == nil {
		for i := range names {
			if err = unix.Bind(fd, name(i)); !errors.Is(err, unix.EADDRINUSE) {
				break
			}
		}
	}
	if err != nil {
		closeDescriptor(fd)
		return nil, os.NewSyscallError("bind", err)
	}
	m := &mailbox{fd: fd, file: os.NewFile(uintptr(fd), "soft datagrams")}
	p.device.running.Go(func() { p.readMailbox(m) })
	return m, nil
}

func (m *mailbox) close() {
	m.closed = true
	_ = m.file.Close() // it has nothing to flush
}

func (p *pair) readMailbox(m *mailbox) {
	// There is room for the credentials alone, so no descriptor can come in.
	packet, control := make([]byte, packetPrefix+maxMTU+1), make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	var n, controlBytes int
	for whenReadable(m.file, func(fd int) (err error) {
		n, controlBytes, _, _, err = unix.Recvmsg(fd, packet, control, unix.MSG_CMSG_CLOEXEC)
		return err
	}) == nil {
		if n < packetPrefix || n == len(packet) || !isFromThisUser(control[:controlBytes]) {
			continue
		}
		p.device.mu.Lock()
		if !m.closed {
			p.deliver(packet[:n])
		}
		p.device.mu.Unlock()
	}
}

func isFromThisUser(control []byte) bool {
	parts, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(parts) == 0 {
		return false
	}
	sender, err := unix.ParseUnixCredentials(&parts[0])
	return err == nil && int(sender.Uid) == os.Getuid()
}

// deliver silently drops what the pair is not ready for.
func (p *pair) deliver(packet []byte) {
	d, data := p.device, packet[keyBytes:]
	if p.state < readyToReceive || p.state == failed || d.isCut() || binary.LittleEndian.Uint32(packet) != p.datagrams.key ||
		p.receives.buffers.n == 0 || strikes(&d.tally.datagrams, d.faults.dropEvery) {
		return
	}
	p.takeBuffer()
	copy(d.home.mapping[bounceOffset:], data)
	switch span := p.buffer.Span; {
	case len(data) > span.N:
		p.received(verbs.LocalLength, 0)
		p.fail()
	case !p.receives.domain.allowsLocal(span, verbs.LocalWrite) || !d.home.transfer(unix.SYS_PREAD64, bounceOffset, span.At, len(data)):
		p.received(verbs.LocalProtection, 0)
		p.fail()
	default:
		p.received(verbs.Success, len(data))
	}
}

func (p *pair) sendDatagrams(mayRead bool) {
	d := p.device
	for p.work.n > 0 {
		r := p.work.at(0)
		if !mayRead && !r.Inline {
			d.home.ring(p.number)
			return
		}
		packet, status := p.pack(r)
		if status != verbs.Success {
			p.abort(status)
			return
		}
		if !r.lost && !d.isCut() && !p.transmit(r, packet) {
			p.wakeAt(d.now() + doze/4)
			return
		}
		p.datagrams.seat, p.datagrams.empty = 0, 0
		p.finish(verbs.Success)
	}
}

func (p *pair) pack(r *request) ([]byte, verbs.Status) {
	d, n := p.device, r.Local.N
	h, _ := r.To.(*addressHandle)
	switch {
	case h.closed:
		return nil, verbs.LocalOperation
	case n > d.mtu():
		return nil, verbs.LocalLength
	}
	packet := d.home.mapping[bounceOffset:][:packetPrefix+n]
	clear(packet[:packetPrefix])
	key := r.QueueKey
	if key>>31 != 0 { // such a key stands for the pair's own
		key = p.datagrams.key
	}
	binary.LittleEndian.PutUint32(packet, key)
	if header := packet[keyBytes:]; h.path.Global {
		header[0] = 6 << 4 // the version
		copy(header[8:], h.source[:])
		copy(header[24:], h.path.GID[:])
	}
	if r.Inline {
		copy(packet[packetPrefix:], r.data)
	} else if !p.domain.allowsLocal(r.Local, 0) || !d.home.transfer(unix.SYS_PWRITE64, bounceOffset+packetPrefix, r.Local.At, n) {
		return nil, verbs.LocalProtection
	}
	return packet, verbs.Success
}

// transmit says whether the packet has gone to all that it is for.
func (p *pair) transmit(r *request, packet []byte) bool {
	s := p.datagrams
	h, _ := r.To.(*addressHandle)
	if r.Number != verbs.MulticastPair {
		return !errors.Is(p.offer(packet, destination{group{lid: h.lid}, r.Number}), unix.EAGAIN)
	}
	g, valid := p.device.groupOf(h.path.GID, h.path.LID)
	for ; valid && h.path.Global && s.empty < emptySeats; s.seat++ {
		switch err := p.offer(packet, destination{g, uint32(s.seat)}); {
		case errors.Is(err, unix.EAGAIN):
			return false
		case err != nil:
			s.empty++
		default:
			s.empty = 0
		}
	}
	return true
}

// offer returns EAGAIN while it is worth waiting for room.
func (p *pair) offer(packet []byte, to destination) error {
	s := p.datagrams
	if s.addresses[to] == nil {
		if s.addresses[to] = pairAddress(to.group.lid, to.number); to.group.gid != (verbs.GID{}) {
			s.addresses[to] = to.group.seat(int(to.number))
		}
	}
	err := unix.Sendto(s.own.fd, packet, unix.MSG_NOSIGNAL, s.addresses[to])
	if errors.Is(err, unix.EAGAIN) {
		if s.blockedSince == 0 {
			s.blockedSince = p.device.now()
		}
		if p.device.now()-s.blockedSince < patience {
			return err
		}
		err = nil
	}
	s.blockedSince = 0
	return err
}

func (p *pair) membership(gid verbs.GID, lid uint16) (group, error) {
	g, valid := p.device.groupOf(gid, lid)
	switch {
	case p.closed:
		return g, errClosed("queue pair")
	case p.device.faults.noMulticast:
		return g, refuse(unix.EOPNOTSUPP, "the device has no multicast")
	case p.datagrams == nil:
		return g, refuse(unix.EINVAL, "only a datagram pair can be in a group")
	case !valid:
		return g, refuse(unix.EINVAL, "GID %v with LID %#x is no multicast group", gid, lid)
	}
	return g, nil
}

func (p *pair) Attach(gid verbs.GID, lid uint16) error {
	p.device.enter()
	defer p.device.mu.Unlock()
	g, err := p.membership(gid, lid)
	if err != nil || p.datagrams.groups[g] != nil {
		return err
	}
	m, err := p.openMailbox(maxMembers, g.seat)
	if err == nil {
		p.datagrams.groups[g] = m
	}
	return err
}

func (p *pair) Detach(gid verbs.GID, lid uint16) error {
	p.device.enter()
	defer p.device.mu.Unlock()
	g, err := p.membership(gid, lid)
	if err != nil {
		return err
	}
	if p.datagrams.groups[g] == nil {
		return refuse(unix.EINVAL, "the pair is not in group %v", gid)
	}
	p.datagrams.groups[g].close()
	delete(p.datagrams.groups, g)
	return nil
}

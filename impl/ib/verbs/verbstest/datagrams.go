package verbstest

import (
	"errors"
	"net/netip"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

const queueKey = 0x11223344

func (e *end) startDatagrams() {
	e.Helper()
	e.config.Datagram = true
	e.ok(e.newPair().Init(e.path.Port, 0, queueKey))
	e.ok(e.pair.ReadyToReceive(verbs.Peer{}))
	e.ok(e.pair.ReadyToSend(verbs.Sending{}))
}

func (e *end) datagram(path verbs.Path, number uint32, n int) verbs.Work {
	e.Helper()
	work := send(1, e.memory.filled(0, n))
	work.To, work.Number, work.QueueKey = keep(e.domain.NewAddressHandle(path))(e), number, queueKey
	return work
}

// toOther starts both ends, and returns a datagram from e.
func (e *end) toOther(n int) verbs.Work {
	e.Helper()
	e.startDatagrams()
	e.other.startDatagrams()
	return e.datagram(e.pathToOther(), e.other.pair.Number(), n)
}

func (e *end) listen() { e.receive(2, e.memory.span(0, bufferSize)) }

func (e *end) heard(n int) {
	e.Helper()
	e.received(2, verbs.DatagramPrefix+n)
	clear(e.memory.at.Bytes(verbs.DatagramPrefix))
	e.holds(e.memory, verbs.DatagramPrefix, n)
	clear(e.memory.at.Bytes(bufferSize))
}

func (e *end) group() verbs.Path {
	e.need("multicast", e.device.Limits().MulticastPairs > 0)
	path := e.path
	path.Global, path.LID, path.GID = true, 0xc001, netip.MustParseAddr("ff12:401b:ffff::77").As16()
	if netip.AddrFrom16(e.path.GID).Is4In6() {
		group := netip.MustParseAddr("239.255.0.77")
		path.GID = group.As16()
		e.joinAsHost(group)
	}
	return path
}

// joinAsHost does for RoCE what librdmacm would: Attach tells only the adapter,
// and the IP layer brings in no group that the host has not joined.
func (e *end) joinAsHost(group netip.Addr) {
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0))(e)
	e.Cleanup(func() { e.ok(unix.Close(socket)) })
	membership := unix.IPMreq{Multiaddr: group.As4(), Interface: netip.AddrFrom16(e.path.GID).As4()}
	// ENODEV is for an address that only the provider knows.
	if err := unix.SetsockoptIPMreq(socket, unix.IPPROTO_IP, unix.IP_ADD_MEMBERSHIP, &membership); !errors.Is(err, unix.ENODEV) {
		e.ok(err)
	}
}

func datagramChecks() checks {
	return checks{
		"datagram": func(a, b *end) {
			work := a.toOther(0)
			for _, n := range []int{0, 1, a.port.MTU} {
				b.listen()
				work.Local, work.Inline = a.memory.filled(0, n), n <= a.pair.MaxInline()
				a.do(work, verbs.Success)
				b.heard(n)
			}
		},
		"datagram-without-a-buffer-is-lost": func(a, b *end) {
			work := a.toOther(8)
			a.do(work, verbs.Success)
			b.idle()
			b.listen()
			work.Local = a.memory.filled(0, 9)
			a.do(work, verbs.Success)
			b.heard(9)
		},
		"datagram-with-the-wrong-key-is-lost": func(a, b *end) {
			work := a.toOther(8)
			b.listen()
			work.QueueKey++
			a.do(work, verbs.Success)
			b.idle()
		},
		"datagram-longer-than-its-buffer": func(a, b *end) {
			work := a.toOther(scattered + 1)
			b.receive(2, b.memory.span(0, verbs.DatagramPrefix+scattered))
			a.do(work, verbs.Success)
			b.expect(2, verbs.LocalLength)
		},
		"datagram-longer-than-a-packet": func(a, b *end) {
			work := a.toOther(4097)
			b.listen()
			// It may be refused, fail or vanish.
			if _, err := a.pair.Post([]verbs.Work{work}); err == nil {
				a.next()
			}
			b.idle()
		},
		"datagram-pairs-only-send": func(a, _ *end) {
			work := a.toOther(8)
			work.Operation = verbs.Write
			a.refused("a write", errorOf(a.pair.Post([]verbs.Work{work})), unix.EINVAL)
			work.Operation, work.To = verbs.Send, nil
			a.refused("a send to nowhere", errorOf(a.pair.Post([]verbs.Work{work})), unix.EINVAL)
		},
		"multicast-membership": func(a, b *end) {
			group := a.group()
			a.refused("attaching a reliable pair", a.newPair().Attach(group.GID, group.LID), unix.EINVAL)
			a.startDatagrams()
			a.refused("attaching to a port", a.pair.Attach(b.path.GID, group.LID), unix.EINVAL)
			a.refused("detaching a stranger", a.pair.Detach(group.GID, group.LID), unix.EINVAL)
			a.ok(a.pair.Attach(group.GID, group.LID))
			a.refused("closing a member", a.pair.Close(), unix.EBUSY)
			a.ok(a.pair.Detach(group.GID, group.LID))
		},
		"multicast-reaches-members": func(a, b *end) {
			group := a.group()
			a.startDatagrams()
			work := a.datagram(group, verbs.MulticastPair, 100)
			members := map[uint32]verbs.Pair{}
			b.Cleanup(func() {
				for _, member := range members {
					b.ok(member.Detach(group.GID, group.LID))
				}
			})
			for range 2 {
				b.startDatagrams()
				b.ok(b.pair.Attach(group.GID, group.LID))
				b.ok(b.pair.Attach(group.GID, group.LID)) // which adds no copy
				members[b.pair.Number()] = b.pair
				for range 3 {
					b.listen()
				}
			}
			a.do(work, verbs.Success)
			first, second := b.next(), b.next()
			if first.Pair == second.Pair || first.Status != verbs.Success || second.Status != verbs.Success {
				b.Fatalf("the two members heard %+v and %+v", first, second)
			}
			b.ok(members[first.Pair].Detach(group.GID, group.LID))
			delete(members, first.Pair)
			b.pair = members[second.Pair]
			a.do(work, verbs.Success)
			b.heard(100)
			b.idle()
		},
	}
}

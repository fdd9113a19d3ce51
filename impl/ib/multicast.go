package ib

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"net/netip"

	"gompi/impl/ch3/channel"
	"gompi/impl/gate"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

const (
	datagramReceives = 64
	datagramSends    = 16
	// datagramRoom fits any packet of any fabric, as one that did not fit would break the pair.
	datagramRoom = verbs.DatagramPrefix + 4096
	// datagramFlag marks the IDs of the datagram pair's work.
	datagramFlag = 1 << 63
	// sealBytes of an HMAC-SHA256 follow each datagram, and prove the job's secret.
	sealBytes = 16
)

// multicast is a process's datagram pair, attached to the job's group.
type multicast struct {
	from     *endpoint
	pair     verbs.Pair
	to       verbs.AddressHandle
	queueKey uint32
	buffers  pool // the first datagramReceives of them are for receives
	reserved int
	broken   bool
	hear     func(mem.Addr, int)

	mac     hash.Hash
	sum     [sha256.Size]byte
	work    [1]verbs.Work
	receive [1]verbs.Receive

	sent, heard, rejected int
}

// offerMulticast adds to offers if it can. Nothing depends on that.
func (e *endpoint) offerMulticast(offers *channel.Capabilities) {
	if !e.settings.IBMulticast {
		return
	}
	m := &multicast{from: e, reserved: noBuffer, mac: hmac.New(sha256.New, derive(e.setup.Secret, "multicast seal"))}
	e.multicast = m
	if err := m.open(); err != nil {
		if m.broken = true; e.setup.Self == 0 && e.setup.Warn != nil {
			e.setup.Warn(fmt.Sprintf("GOMPI_IB_MULTICAST has no effect on rank 0, and perhaps others: %v", err))
		}
		return
	}
	offers.Multicast = m
	offers.Report = func() string {
		return fmt.Sprintf("%s datagrams-sent=%d datagrams-heard=%d datagrams-rejected=%d", e.report(), m.sent, m.heard, m.rejected)
	}
}

func derive(secret gate.Secret, purpose string) []byte {
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// groupOf returns the job's group, in the family of a port's own address: within
// 239.192.0.0/14 or ff15::/16, which are for a site's own use. Jobs that get the
// same group still differ in their queue keys and seals.
func groupOf(secret gate.Secret, own verbs.GID) (group verbs.GID, queueKey uint32) {
	random := derive(secret, "multicast group")
	queueKey = binary.LittleEndian.Uint32(random[16:]) >> 1 // the high bit is for privileged users
	if netip.AddrFrom16(own).Is4In6() {
		return netip.AddrFrom4([4]byte{239, 192 | random[0]&3, random[1], random[2]}).As16(), queueKey
	}
	group = verbs.GID(random)
	group[0], group[1] = 0xff, 0x15
	group[12] |= 0x80 // the group IDs that hosts may pick
	return group, queueKey
}

func (m *multicast) open() (err error) {
	e, a := m.from, m.from.adapter
	switch {
	case !a.State.Ethernet:
		// Without the subnet administrator's answer, any LID that we made up could be another group's.
		return fmt.Errorf("%s is InfiniBand, and gompi joins groups only on RoCE", a)
	case a.Limits().MulticastPairs == 0:
		return errors.New(a.Name + " has no multicast")
	case e.maxSignalled < 2*(datagramReceives+datagramSends):
		return errors.New(a.Name + " has too short a completion queue")
	}
	if m.buffers, err = e.newPool(datagramReceives+datagramSends, datagramRoom, verbs.LocalWrite); err != nil {
		return err
	}
	m.buffers.free = m.buffers.free[datagramReceives:]
	var group verbs.GID
	group, m.queueKey = groupOf(e.setup.Secret, a.GID.GID)
	if err = m.attach(group); err != nil {
		return Explain(fmt.Sprintf("attach to the group %s on %s", group, a), err)
	}
	if e.settings.IBProvider == "verbs" && a.GID.RoCEv2 {
		if err = e.subscribe(netip.AddrFrom16(group).Unmap(), netip.AddrFrom16(a.GID.GID).Unmap()); err != nil {
			return fmt.Errorf("cannot join the group %s from %s: %w", group, a.GID.GID, err)
		}
	}
	e.maxSignalled -= datagramReceives + datagramSends
	for index := 0; index < datagramReceives && err == nil; index++ {
		err = m.postReceive(index)
	}
	return err
}

func (m *multicast) attach(group verbs.GID) (err error) {
	e := m.from
	if m.to, err = e.domain.NewAddressHandle(e.adapter.PathTo(0, group)); err != nil {
		return err
	}
	e.atClose(m.to.Close)
	m.pair, err = e.domain.NewPair(verbs.PairConfig{Datagram: true, Completions: e.queue, SendDepth: datagramSends, ReceiveDepth: datagramReceives})
	if err != nil {
		return err
	}
	e.atClose(m.pair.Close)
	if err = m.pair.Init(e.adapter.Number, 0, m.queueKey); err != nil {
		return err
	}
	if err = m.pair.ReadyToReceive(verbs.Peer{}); err != nil {
		return err
	}
	if err = m.pair.ReadyToSend(verbs.Sending{}); err != nil {
		return err
	}
	if err = m.pair.Attach(group, 0); err == nil {
		e.atClose(func() error { return m.pair.Detach(group, 0) })
	}
	return err
}

func (m *multicast) span(index, n int) verbs.Span {
	return verbs.Span{At: m.buffers.at(index), N: n, Key: m.buffers.local}
}

func (m *multicast) postReceive(index int) error {
	m.receive[0] = verbs.Receive{ID: datagramFlag | uint64(index), Span: m.span(index, datagramRoom)}
	_, err := m.pair.PostReceives(m.receive[:])
	return err
}

func (m *multicast) seal(data []byte) []byte {
	m.mac.Reset()
	m.mac.Write(data)
	return m.mac.Sum(m.sum[:0])[:sealBytes]
}

func (m *multicast) Listen(hear func(mem.Addr, int)) { m.hear = hear }

func (m *multicast) MaxDatagram() int { return m.from.adapter.MTU - sealBytes }

func (m *multicast) Reserve() mem.Addr {
	if m.broken {
		return 0
	}
	if m.reserved = m.buffers.take(); m.reserved == noBuffer {
		return 0
	}
	return m.buffers.at(m.reserved)
}

func (m *multicast) Commit(length int) {
	packet := m.buffers.at(m.reserved).Bytes(length + sealBytes)
	copy(packet[length:], m.seal(packet[:length]))
	m.work[0] = verbs.Work{
		ID: datagramFlag | uint64(m.reserved), Operation: verbs.Send, Signalled: true, Local: m.span(m.reserved, len(packet)),
		To: m.to, Number: verbs.MulticastPair, QueueKey: m.queueKey,
	}
	if _, err := m.pair.Post(m.work[:]); err != nil {
		m.broken = true
		return
	}
	m.sent++
	m.from.counts.work++
}

// complete reports whether a packet came, sound or not, so that a flood cannot keep Poll from returning.
func (m *multicast) complete(c verbs.Completion) (delivered bool) {
	index := int(uint32(c.ID))
	if m.broken = m.broken || c.Status != verbs.Success; m.broken || m.from.closing {
		return false
	}
	if index >= datagramReceives {
		m.buffers.give(index)
		return false
	}
	at, length := m.buffers.at(index).Plus(verbs.DatagramPrefix), int(c.Bytes)-verbs.DatagramPrefix-sealBytes
	if length <= 0 || c.Bytes > datagramRoom || !hmac.Equal(at.Plus(length).Bytes(sealBytes), m.seal(at.Bytes(length))) {
		m.rejected++
	} else if m.heard++; m.hear != nil {
		m.hear(at, length)
	}
	m.broken = m.postReceive(index) != nil
	return true
}

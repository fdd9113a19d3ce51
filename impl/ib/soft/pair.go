package soft

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

type state uint8

const (
	reset state = iota
	initialised
	readyToReceive
	readyToSend
	failed
)

func (s state) String() string {
	return [...]string{"reset", "initialised", "ready to receive", "ready to send", "failed"}[s]
}

// numberMask covers a pair's number, and a packet's.
const numberMask = 1<<24 - 1

type pair struct {
	device      *device
	domain      *domain
	completions *completionQueue
	receives    *receiveQueue
	shares      bool   // receives
	number      uint32 // its slot, plus a multiple of maxPairs
	inline      int
	state       state
	closed      bool
	access      verbs.Access
	peer        verbs.Peer
	peerLID     uint16
	soughtPath  bool
	sending     verbs.Sending
	alarm       time.Duration // when the agent is to serve it, or 0

	requester
	responder
	datagrams *datagrams // nil on a reliable pair
}

func (o *domain) NewPair(c verbs.PairConfig) (verbs.Pair, error) {
	d := o.device
	d.enter()
	defer d.mu.Unlock()
	if err := o.checkConfig(c); err != nil {
		return nil, err
	}
	slot := slices.Index(d.pairs, nil)
	if slot < 0 {
		if slot = len(d.pairs); slot == maxPairs {
			return nil, refuse(unix.ENOMEM, "the device has all its %d queue pairs", maxPairs)
		}
		d.pairs = append(d.pairs, nil)
	}
	d.serial++
	p := &pair{device: d, domain: o, number: (1+d.serial%(numberMask/maxPairs-1))*maxPairs + uint32(slot)}
	if !d.faults.noInline {
		p.inline = min(c.Inline, maxInline)
	}
	if c.Datagram {
		if err := p.openDatagrams(); err != nil {
			return nil, err
		}
	}
	p.work = newFifo[request](c.SendDepth)
	room := make([]byte, c.SendDepth*p.inline)
	for i := range p.work.items {
		p.work.items[i].data = room[i*p.inline:][:p.inline]
	}
	p.completions, _ = c.Completions.(*completionQueue)
	if p.receives, p.shares = c.Shared.(*receiveQueue); !p.shares {
		p.receives = &receiveQueue{domain: o, buffers: newFifo[verbs.Receive](c.ReceiveDepth)}
	}
	p.completions.users++
	p.receives.users++
	o.users++
	d.pairs[slot] = p
	return p, nil
}

func (o *domain) checkConfig(c verbs.PairConfig) error {
	if q, _ := c.Completions.(*completionQueue); q == nil || q.device != o.device || q.closed {
		return refuse(unix.EINVAL, "a queue pair needs an open completion queue of its device")
	}
	if c.Shared == nil {
		if err := checkDepth("receive queue", c.ReceiveDepth, 0, maxDepth); err != nil {
			return err
		}
	} else if q, _ := c.Shared.(*receiveQueue); q == nil || q.domain.device != o.device || q.closed {
		return refuse(unix.EINVAL, "the shared queue is not an open one of this device")
	}
	if c.Inline < 0 {
		return refuse(unix.EINVAL, "a queue pair cannot carry %d bytes inline", c.Inline)
	}
	if err := checkDepth("send queue", c.SendDepth, 0, maxDepth); err != nil {
		return err
	}
	return o.usable()
}

func (d *device) pair(number uint32) *pair {
	if slot := int(number % maxPairs); slot < len(d.pairs) && d.pairs[slot] != nil && d.pairs[slot].number == number {
		return d.pairs[slot]
	}
	return nil
}

func (p *pair) Number() uint32 { return p.number }
func (p *pair) MaxInline() int { return p.inline }

// advance moves the pair one state on, if prepare agrees.
func (p *pair) advance(to state, prepare func() error) error {
	p.device.enter()
	defer p.device.mu.Unlock()
	if p.closed {
		return errClosed("queue pair")
	}
	if p.state != to-1 && (p.state != initialised || to != initialised) {
		return refuse(unix.EINVAL, "a queue pair that is %v cannot become %v", p.state, to)
	}
	if err := prepare(); err != nil {
		return err
	}
	p.state = to
	return nil
}

func (p *pair) Init(port int, access verbs.Access, queueKey uint32) error {
	return p.advance(initialised, func() error {
		if err := checkPort(port); err != nil {
			return err
		}
		if p.access = access; p.datagrams != nil {
			p.datagrams.key = queueKey
		}
		return nil
	})
}

func (p *pair) ReadyToReceive(peer verbs.Peer) error {
	return p.advance(readyToReceive, func() (err error) {
		switch {
		case p.datagrams != nil:
			return nil
		case peer.MTU < 256 || peer.MTU > p.device.mtu() || peer.MTU&(peer.MTU-1) != 0:
			return refuse(unix.EINVAL, "the MTU is a power of two from 256 to %d, not %d", p.device.mtu(), peer.MTU)
		case peer.Reads < 0 || peer.Reads > maxReads || peer.NotReadyTimer > 31 || peer.Number > numberMask:
			return refuse(unix.EINVAL, "the peer's number, reads or timer is out of range")
		case p.device.faults.lostARP && !p.soughtPath:
			p.soughtPath = true
			return refuse(unix.ETIMEDOUT, "the peer has not answered ARP")
		}
		p.peer = peer
		p.peerLID, err = p.device.resolve(peer.Path)
		return err
	})
}

func (p *pair) ReadyToSend(s verbs.Sending) error {
	return p.advance(readyToSend, func() (err error) {
		switch {
		case p.datagrams != nil:
			return nil
		case s.Timeout > 31 || s.Retries > 7 || s.NotReadyRetries > verbs.RetryForever || s.Reads < 0 || s.Reads > maxReads:
			return refuse(unix.EINVAL, "the timeout, retries or reads are out of range")
		}
		p.sending = s
		p.out, err = p.device.newWire()
		return err
	})
}

func (p *pair) Fail() error {
	p.device.enter()
	defer p.device.mu.Unlock()
	if p.closed {
		return errClosed("queue pair")
	}
	p.fail()
	return nil
}

// fail enters the error state, and flushes whatever is posted.
func (p *pair) fail() {
	p.state = failed
	p.stopResponding()
	p.stopRequesting()
	for p.work.n > 0 {
		p.finish(verbs.Flushed)
	}
	if p.filling {
		p.received(verbs.Flushed, 0)
	}
	for !p.shares && p.receives.buffers.n > 0 {
		p.takeBuffer()
		p.received(verbs.Flushed, 0)
	}
}

func (p *pair) PostReceives(receives []verbs.Receive) (int, error) {
	p.device.enter()
	defer p.device.mu.Unlock()
	switch {
	case p.closed:
		return 0, errClosed("queue pair")
	case p.shares:
		return 0, refuse(unix.EINVAL, "the queue pair receives through a shared queue")
	case p.state == reset:
		return 0, refuse(unix.EINVAL, "a queue pair that is reset takes no buffers")
	}
	posted, err := p.receives.post(receives)
	if p.state == failed {
		p.fail()
	}
	return posted, err
}

// serve does all that the adapter can do for the pair just now.
func (p *pair) serve() {
	p.device.served = true
	if p.in != nil {
		p.respond()
	}
	if p.work.n != 0 {
		p.request(true)
	}
}

func (p *pair) Close() error {
	d := p.device
	d.enter()
	defer d.mu.Unlock()
	groups := 0
	if p.datagrams != nil {
		groups = len(p.datagrams.groups)
	}
	if err := retire("queue pair", &p.closed, groups); err != nil {
		return err
	}
	p.state = failed
	p.stopResponding()
	p.stopRequesting()
	if p.filling {
		p.receives.taken--
	}
	if p.datagrams != nil {
		p.datagrams.own.close()
	}
	p.completions.users--
	p.receives.users--
	p.domain.users--
	d.pairs[p.number%maxPairs] = nil
	return nil
}

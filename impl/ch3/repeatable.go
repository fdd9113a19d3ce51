package ch3

import (
	"math"

	"gompi/impl/ch3/channel"
	"gompi/impl/param"
	"gompi/impl/request"
)

// Carrier makes a device repeatable: what it does then depends only on the calls
// made to it and on the frames that each Poll of its one channel delivers. All its
// messages are eager, it has no progress thread, and its frames hold no address or
// request id. That channel must never be full, and is trusted.
type Carrier struct {
	Crowded bool
	// Rest stands in for yielding and sleeping. It returns when Poll may have work, or sooner.
	Rest func()
	// Rouse ends a Rest.
	Rouse func()
}

func repeatableSettings(chosen *param.Settings) *param.Settings {
	const unbounded = math.MaxInt64 / 2
	s := *chosen
	s.EagerLimit, s.NarrowEagerLimit, s.EagerBudget, s.ProgressThread = unbounded, unbounded, unbounded, false
	return &s
}

// question is what a send waits to hear from its receiver.
type question uint32

const (
	matchedYet   question = 2 << 30
	recalledYet  question = 3 << 30
	sequenceMask          = 1<<30 - 1
)

type sendName struct {
	peer channel.Peer
	name request.ID
}

// nameSend returns what stands for a send in a frame, until sendNamed takes the answer.
func (d *Device) nameSend(p *peer, id request.ID, q question) request.ID {
	if d.config.Carrier == nil {
		return id
	}
	name := request.ID(uint32(q) | d.Request(id).Sequence&sequenceMask)
	d.sendNames[sendName{p.id, name}] = id
	return name
}

func (d *Device) sendNamed(p *peer, name request.ID) request.ID {
	if d.config.Carrier == nil {
		return name
	}
	id := d.sendNames[sendName{p.id, name}]
	delete(d.sendNames, sendName{p.id, name})
	return id
}

// PeerCounts is how many envelopes have passed between this process and a peer.
type PeerCounts struct{ Peer, Sent, Received uint32 }

// SettledCounts waits until no send expects an answer, which needs all synchronous ones to
// have matched. Once all envelopes have arrived too, the counts are all that peers go on from.
func (d *Device) SettledCounts() (all []PeerCounts) {
	for w := (Waiter{}); len(d.sendNames) > 0; {
		d.Advance(&w)
	}
	for _, p := range d.peers {
		if p != nil {
			all = append(all, PeerCounts{uint32(p.id), p.Sent, p.Received})
		}
	}
	return all
}

// SetCounts goes on from an earlier life's SettledCounts.
func (d *Device) SetCounts(all []PeerCounts) {
	for _, counts := range all {
		p := d.peer(channel.Peer(counts.Peer))
		p.Sent, p.Received, p.Inbound = counts.Sent, counts.Received, request.Null
	}
}

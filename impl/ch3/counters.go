package ch3

import "gompi/impl/ch3/channel"

// Traffic counts messages. Those of a process to itself do not count.
type Traffic struct {
	MessagesSent, MessagesReceived int
	// A message's bytes count once it has matched, at the receiver, and once it is under way, at the sender.
	BytesSent, BytesReceived int
}

// Counters is a snapshot of what a device holds and has moved.
type Counters struct {
	Posted, Unexpected int // the lengths of the match queues
	Traffic
}

// Counters adds up the peers' accounts, which the message path keeps anyway.
func (d *Device) Counters() Counters {
	return Counters{Posted: int(d.engine.Posted.Index.Count), Unexpected: d.engine.Unexpected.Len(), Traffic: d.traffic(func(*peer) bool { return true })}
}

// EachChannel visits the traffic of each open channel.
func (d *Device) EachChannel(visit func(name string, traffic Traffic)) {
	for _, r := range d.routes {
		visit(r.Name, d.traffic(func(p *peer) bool { return p.route == r }))
	}
}

// Reports returns what the channels have counted for themselves.
func (d *Device) Reports() (lines []string) {
	for _, r := range d.routes {
		if r.report != nil {
			lines = append(lines, r.Name+" "+r.report())
		}
	}
	return lines
}

// BetweenHosts returns the traffic with the peers on other hosts.
func (d *Device) BetweenHosts() Traffic {
	return d.traffic(func(p *peer) bool { return d.hosts.Of(int(p.id)) != d.hosts.Of(int(d.self)) })
}

func (d *Device) traffic(counts func(*peer) bool) (t Traffic) {
	for id := range channel.Peer(d.size) {
		// The fast lane counts messages from peers that Go has never met.
		if id == d.self || d.peers[id] == nil && d.account(id).Received == 0 {
			continue
		}
		if p := d.peer(id); counts(p) {
			t.MessagesSent += int(p.Sent)
			t.MessagesReceived += int(p.Received)
			t.BytesSent += p.settledOut + p.Spent
			t.BytesReceived += p.settledIn + p.Owed
		}
	}
	return t
}

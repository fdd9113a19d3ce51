package ch3

// Counters is a snapshot of what a device holds and has moved. Messages of a
// process to itself do not count as traffic.
type Counters struct {
	Posted, Unexpected             int // the lengths of the match queues
	MessagesSent, MessagesReceived int
	// A message's bytes count once it has matched, at the receiver, and once it is under way, at the sender.
	BytesSent, BytesReceived int
}

// Counters adds up the peers' accounts, which the message path keeps anyway.
func (d *Device) Counters() Counters {
	c := Counters{Posted: int(d.engine.Posted.Index.Count), Unexpected: d.engine.Unexpected.Len()}
	for _, p := range d.peers {
		if p != nil && p.id != d.self {
			c.MessagesSent += int(p.Sent)
			c.MessagesReceived += int(p.Received)
			c.BytesSent += p.settledOut + p.Spent
			c.BytesReceived += p.settledIn + p.Owed
		}
	}
	return c
}

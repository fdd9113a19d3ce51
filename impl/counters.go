package impl

import "gompi/impl/ch3"

// Counters returns the device's queue lengths, and its traffic added to that of
// the devices of earlier sessions. It works at any time.
func (p *Process) Counters() ch3.Counters {
	var c ch3.Counters
	if p.dev != nil {
		c = p.dev.Counters()
	}
	c.MessagesSent += p.pastTraffic.MessagesSent
	c.MessagesReceived += p.pastTraffic.MessagesReceived
	c.BytesSent += p.pastTraffic.BytesSent
	c.BytesReceived += p.pastTraffic.BytesReceived
	return c
}

package impl

import (
	"fmt"

	"gompi/impl/ch3"
)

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

// BetweenHosts returns the open device's traffic with other hosts.
func (p *Process) BetweenHosts() ch3.Traffic { return p.dev.BetweenHosts() }

// printTraffic is GOMPI_STATS.
func (p *Process) printTraffic() {
	if !p.settings.Stats {
		return
	}
	p.dev.EachChannel(func(name string, t ch3.Traffic) {
		if t.MessagesSent != 0 || t.MessagesReceived != 0 || p.job.Size == 1 {
			p.warn(fmt.Sprintf("rank %d: %s: sent %d messages, %d bytes; received %d messages, %d bytes",
				p.job.Rank, name, t.MessagesSent, t.BytesSent, t.MessagesReceived, t.BytesReceived))
		}
	})
	p.printProtocols(fmt.Sprintf("rank %d: ", p.job.Rank))
	for _, line := range p.dev.Reports() {
		p.warn(fmt.Sprintf("rank %d: %s", p.job.Rank, line))
	}
}

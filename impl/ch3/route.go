package ch3

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gompi/impl/ch3/channel"
	"gompi/impl/pmi"
	"gompi/impl/request"
)

// Route is a channel that the device may use. Each peer gets the first that reaches it.
type Route struct {
	Name    string
	Channel channel.Channel
	// Local channels reach only this host, through memory that the user's
	// processes share anyway. They need no secret, and their frames no checks.
	Local bool
	// Optional channels leave their peers to the next if they do not open, or do not reach them.
	Optional bool
}

type route struct {
	Route
	report func() string
	bridge *Bridge // nil for the job's own
}

const (
	// While shared memory has work, a network is polled only now and then.
	busyPollsPerNetworkPoll = 16
	// noCard stands for the card of an optional channel that did not open.
	noCard = "none"
	// lanePolls take a few microseconds.
	lanePolls = 512
)

func (r *route) cardKey(p channel.Peer) string { return "gompi-" + r.Name + "-" + strconv.Itoa(int(p)) }

// openRoutes opens the channels, publishes their cards, and returns what the first one offers.
func (d *Device) openRoutes(job pmi.Job, crowded bool) (best channel.Capabilities, err error) {
	store := d.config.PMI
	for _, config := range d.config.Routes {
		r := &route{Route: config}
		setup := channel.Setup{
			Self: d.self, Size: job.Size, Neighbours: job.LocalSize, Crowded: crowded,
			Sink: (*sink)(d), Disarm: d.alarm.Ring, Warn: d.config.Warn,
		}
		setup.Card = func(p channel.Peer) (string, error) {
			card, err := store.GetFrom(int(p), r.cardKey(p))
			if err != nil {
				err = fmt.Errorf("it has not opened the channel %s, so give all ranks the same GOMPI_CHANNEL: %w", r.Name, err)
			}
			if card == noCard {
				err = fmt.Errorf("it has no %s channel: %w", r.Name, channel.ErrUnreached)
			}
			return card, err
		}
		if !r.Local && d.config.Carrier == nil {
			setup.Sink = checkedSink{(*sink)(d)}
			if setup.Secret, err = store.Secret(); err != nil {
				return best, err
			}
		}
		card, offers, err := r.Channel.Open(setup)
		if err != nil && r.Optional {
			if !errors.Is(err, channel.ErrAbsent) {
				d.unopenedRoute, d.unopened = r, err
			}
			if err = store.Put(r.cardKey(d.self), noCard); err != nil {
				return best, err
			}
			continue
		}
		if err != nil {
			return best, err
		}
		if d.routes, r.report = append(d.routes, r), offers.Report; len(d.routes) == 1 {
			best = offers
		}
		if offers.Multicast != nil && d.multicast == nil {
			d.useMulticast(r, offers.Multicast)
		}
		if err = cmp.Or(d.alarm.Add(r.Channel, offers), store.Put(r.cardKey(d.self), card)); err != nil {
			return best, err
		}
	}
	return best, nil
}

// noteNetworks tells the fast lane whether frames can come by other ways than the Inbox.
func (d *Device) noteNetworks() {
	d.engine.Networked, d.engine.Yields = 0, d.patience.laneYields()
	if len(d.bridges) != 0 || slices.ContainsFunc(d.routes, func(r *route) bool { return !r.Local }) {
		d.engine.Networked, d.engine.Yields = 1, 0
	}
}

// Abandon is Shut for a device whose peers may be dead, and need nothing that it has sent.
func (d *Device) Abandon() error {
	for _, r := range d.routes {
		if hasty, ok := r.Channel.(channel.Abandonable); ok {
			r.Channel = abandoned{r.Channel, hasty}
		}
	}
	return d.Shut()
}

type abandoned struct {
	channel.Channel
	hasty channel.Abandonable
}

func (a abandoned) Close() error { return a.hasty.Abandon() }

func (d *Device) closeRoutes() (err error) {
	for _, b := range d.bridges {
		err = cmp.Or(err, b.route.Channel.Close())
	}
	for _, r := range d.routes {
		err = cmp.Or(err, r.Channel.Close())
	}
	d.routes, d.bridges = nil, nil
	return err
}

func (d *Device) mayReach(r *route, p channel.Peer) bool {
	return !r.Local || d.hosts.Of(int(p)) == d.hosts.Of(int(d.self))
}

func (d *Device) firstRoute(p channel.Peer) *route {
	for _, r := range d.routes {
		if d.mayReach(r, p) {
			return r
		}
	}
	return d.routes[0]
}

// dial goes on to the network if shared memory fails, as it does between containers.
func (d *Device) dial(p *peer) error {
	if b := p.route.bridge; b != nil {
		link, err := p.route.Channel.Connect(p.id - b.first)
		if err == nil {
			p.use(p.route, link)
		}
		return err
	}
	var failures []error
	for ; p.passed < len(d.routes); p.passed++ {
		r := d.routes[p.passed]
		if !d.mayReach(r, p.id) {
			continue
		}
		link, err := r.Channel.Connect(p.id)
		if err == nil {
			if p.use(r, link); d.config.Carrier != nil {
				p.batch, _ = link.(channel.Batch)
			}
			return nil
		}
		if failures = append(failures, err); r.Optional {
			d.noteDetour(r, p, err)
		}
	}
	return cmp.Or(errors.Join(failures...), errors.New("it is on another host, and only shared memory is in use"))
}

func (p *peer) use(r *route, link channel.Link) {
	p.setRoute(r)
	p.link, p.stream, p.batch, p.placing = link, link.Stream(), nil, nil
	if placement := link.Placement(); placement != nil {
		p.batch, p.placing = placement, &placing{link: placement}
	} else if p.stream != nil {
		p.batch = p.stream
	}
}

// reroute moves a peer off an optional route that has not reached it. All that
// was sent to it is still queued, since the link was full from the start.
func (d *Device) reroute(p *peer, cause error) bool {
	if p.link == nil || !p.route.Optional {
		return p.link == nil
	}
	d.noteDetour(p.route, p, cause)
	waiting := p.placing
	if p.passed++; d.dial(p) != nil {
		return false
	}
	for waiting != nil && waiting.receives.head != request.Null {
		id := d.pop(&waiting.receives)
		d.askForStream(p, id, d.Request(id))
	}
	return true
}

// noteDetour says, once and for one rank of each host, that traffic takes a slower way.
func (d *Device) noteDetour(r *route, p *peer, cause error) {
	if d.mayWarn {
		d.mayWarn = false
		d.config.Warn(fmt.Sprintf("rank %d uses a slower channel than %s for rank %d, and perhaps others: %v", d.self, r.Name, p.id, cause))
	}
}

// tellOfUnopened lets rank 0 speak for the job, and the first rank of a host for that, if they have the same trouble.
func (d *Device) tellOfUnopened(rankZeroHas bool) {
	first := channel.Peer(0)
	for d.hosts.Of(int(first)) != d.hosts.Of(int(d.self)) {
		first++
	}
	if d.config.Warn == nil || d.self != 0 && rankZeroHas {
		return
	}
	if d.mayWarn = first == d.self; d.unopened == nil {
		return
	}
	if card, _ := d.config.PMI.GetFrom(int(first), d.unopenedRoute.cardKey(first)); first == d.self || card != noCard {
		d.mayWarn = false
		d.config.Warn(fmt.Sprintf("rank %d falls back on a slower channel; %s is not used: %v", d.self, d.unopenedRoute.Name, d.unopened))
	}
}

func (d *Device) pollRoutes(greedy bool) (moved bool) {
	d.greedy = greedy
	d.polls++
	moved = d.routes[0].Channel.Poll()
	if len(d.routes)+len(d.bridges) == 1 || moved && !greedy && d.polls%busyPollsPerNetworkPoll != 0 && d.engine.LanePolls != 0 {
		return moved
	}
	d.engine.LanePolls = lanePolls
	for _, r := range d.routes[1:] {
		moved = r.Channel.Poll() || moved
	}
	for _, b := range d.bridges {
		moved = b.route.Channel.Poll() || moved
	}
	return moved
}

package rounds

import (
	"fmt"
	"slices"

	"gompi/impl/coll"
	"gompi/impl/param"
)

// medium is the cost of a message, in microseconds.
type medium struct {
	latency  float64
	overhead float64 // at each end
	perByte  float64
}

// These are typical figures, not measured ones.
var (
	sharedMemory = medium{latency: 0.3, overhead: 0.1, perByte: 1 / 10e3}
	network      = medium{latency: 1.5, overhead: 0.3, perByte: 1 / 12.5e3}
)

// workPerByte is the cost of copying or reducing within a rank.
const workPerByte = 1 / 10e3

type traffic struct{ messages, bytes int }

func (t *traffic) add(bytes int) { t.messages, t.bytes = t.messages+1, t.bytes+bytes }

func (t *traffic) raise(to traffic) {
	t.messages, t.bytes = max(t.messages, to.messages), max(t.bytes, to.bytes)
}

// counts describes one call. Traffic is that of the busier direction.
type counts struct {
	rounds   int     // the longest chain of messages, each sent after the one before has arrived
	busiest  traffic // the most of any rank
	crossing traffic // the most of any host, with other hosts
	scratch  int     // the most of any rank
	cost     float64 // in microseconds
}

// trial is one call of a collective in one job.
type trial struct {
	shape
	*collective
	bytes     int
	algorithm string
}

func (t trial) String() string {
	return fmt.Sprintf("%s of %s on %v (%s)", t.name, inUnits(t.bytes), t.shape, t.algorithm)
}

// player is a rank that follows its schedule.
type player struct {
	host             int
	next, end        int     // its moves
	unwaited         int     // the first move that no wait has seen to
	awaits           int32   // the peer whose message holds it up, or none
	clock            float64 // of its core
	sending, taking  float64 // until when bytes are leaving, and arriving
	rounds           int32
	sent, received   traffic
	outward, inwards traffic // the part of those that is with other hosts
}

const none = -1

type message struct {
	arrival float64 // of its first byte
	bytes   int
	rounds  int32
	next    int32 // in its queue, or among the free ones
}

// queue has the messages under way from one rank to another. Message 0 stands for none.
type queue struct{ first, last int32 }

// counter keeps its memory from one trial to the next. The zero value is ready.
type counter struct {
	env      []string // the settings of other collectives, which may be phases of the one counted
	moves    []coll.Move
	players  []player
	scratch  int
	queues   []queue
	messages []message
	free     int32
	ready    []int32
}

// plan records the schedules of the first so many ranks.
func (c *counter) plan(t trial, ranks int) error {
	settings, _, err := param.Load(slices.Concat(c.env, []string{t.setting + "=" + t.algorithm}))
	if err != nil {
		return err
	}
	hosts := t.hosts()
	planner := coll.NewPlanner(settings, hosts)
	defer planner.Close()
	const send, recv = 1 << 50, 2 << 50 // never touched
	a := newArguments(t.ranks, t.bytes, send, recv)
	c.moves, c.players, c.scratch = c.moves[:0], c.players[:0], 0
	for a.rank = range ranks {
		first := len(c.moves)
		moves, scratch, err := planner.Plan(c.moves, a.rank, func(of *coll.Team) error { return t.call(team{of, a.rank}, &a) })
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		c.moves, c.scratch = moves, max(c.scratch, scratch)
		c.players = append(c.players, player{host: hosts[a.rank], next: first, unwaited: first, end: len(c.moves), awaits: none})
	}
	return nil
}

// count plays the schedules of all ranks against each other.
func (c *counter) count(t trial) (counts, error) {
	if err := c.plan(t, t.ranks); err != nil {
		return counts{}, err
	}
	if len(c.queues) < t.ranks*t.ranks {
		c.queues = make([]queue, t.ranks*t.ranks)
	}
	clear(c.queues)
	c.messages, c.free, c.ready = append(c.messages[:0], message{}), 0, c.ready[:0]
	for rank := range int32(t.ranks) {
		c.ready = append(c.ready, rank)
	}
	for len(c.ready) > 0 {
		rank := c.ready[len(c.ready)-1]
		c.ready = c.ready[:len(c.ready)-1]
		c.advance(rank)
	}
	total, err := c.sum()
	if err != nil {
		err = fmt.Errorf("%v: %w", t, err)
	}
	return total, err
}

// advance plays a rank until it ends, or needs a message that is not yet sent.
func (c *counter) advance(rank int32) {
	p := &c.players[rank]
	for ; p.next < p.end; p.next++ {
		switch move := c.moves[p.next]; move.Kind {
		case coll.Receive:
		case coll.Work:
			p.clock += float64(move.Bytes) * workPerByte
		case coll.Send:
			c.send(rank, move)
		case coll.Wait:
			for ; p.unwaited < p.next; p.unwaited++ {
				if posted := c.moves[p.unwaited]; posted.Kind == coll.Receive && !c.receive(rank, posted) {
					p.awaits = posted.Peer
					return
				}
			}
			p.clock = max(p.clock, p.sending)
			p.taking = p.clock // bytes arrive only once their receive is posted
		}
	}
}

func (c *counter) send(rank int32, move coll.Move) {
	p, to, m := &c.players[rank], &c.players[move.Peer], &sharedMemory
	if p.sent.add(move.Bytes); p.host != to.host {
		m = &network
		p.outward.add(move.Bytes)
	}
	p.clock += m.overhead
	start := max(p.clock, p.sending)
	p.sending = start + float64(move.Bytes)*m.perByte

	id := c.free
	if id == 0 {
		id, c.messages = int32(len(c.messages)), append(c.messages, message{})
	}
	c.free = c.messages[id].next
	c.messages[id] = message{arrival: start + m.latency, bytes: move.Bytes, rounds: p.rounds + 1}
	q := &c.queues[int(move.Peer)*len(c.players)+int(rank)]
	if q.first == 0 {
		q.first = id
	} else {
		c.messages[q.last].next = id
	}
	if q.last = id; to.awaits == rank {
		to.awaits, c.ready = none, append(c.ready, move.Peer)
	}
}

// receive takes the message, if it is sent. One of the wrong size is never taken.
func (c *counter) receive(rank int32, move coll.Move) bool {
	q := &c.queues[int(rank)*len(c.players)+int(move.Peer)]
	id := q.first
	got := &c.messages[id]
	if id == 0 || got.bytes != move.Bytes {
		return false
	}
	q.first, got.next, c.free = got.next, c.free, id

	p, m := &c.players[rank], &sharedMemory
	if p.received.add(move.Bytes); p.host != c.players[move.Peer].host {
		m = &network
		p.inwards.add(move.Bytes)
	}
	p.taking = max(p.taking, got.arrival) + float64(move.Bytes)*m.perByte
	p.clock = max(p.clock, p.taking) + m.overhead
	p.rounds = max(p.rounds, got.rounds)
	return true
}

// sum gives as cost the time at which the last rank ends, or the time for which
// the busiest host's link is in use, if that is more.
func (c *counter) sum() (counts, error) {
	total, unreceived := counts{scratch: c.scratch}, 0
	links := make([]struct{ out, in traffic }, len(c.players))
	for rank := range c.players {
		p := &c.players[rank]
		if p.next < p.end {
			return total, fmt.Errorf("rank %d never gets the message that it expects from rank %d", rank, p.awaits)
		}
		unreceived += p.sent.messages - p.received.messages
		total.rounds, total.cost = max(total.rounds, int(p.rounds)), max(total.cost, p.clock)
		total.busiest.raise(p.sent)
		total.busiest.raise(p.received)
		link := &links[p.host]
		link.out = traffic{link.out.messages + p.outward.messages, link.out.bytes + p.outward.bytes}
		link.in = traffic{link.in.messages + p.inwards.messages, link.in.bytes + p.inwards.bytes}
		total.crossing.raise(link.out)
		total.crossing.raise(link.in)
	}
	if unreceived != 0 {
		return total, fmt.Errorf("%d messages are never received", unreceived)
	}
	total.cost = max(total.cost, float64(total.crossing.bytes)*network.perByte)
	return total, nil
}

// atLeast bounds a trial's cost from below by what rank 0 alone has to do, which
// takes a thousandth of the time to find.
func (c *counter) atLeast(t trial) (float64, error) {
	if err := c.plan(t, 1); err != nil {
		return 0, err
	}
	var core, out, in float64
	for _, move := range c.moves {
		m := &sharedMemory
		if int(move.Peer) >= t.perHost {
			m = &network
		}
		switch bytes := float64(move.Bytes); move.Kind {
		case coll.Wait:
		case coll.Work:
			core += bytes * workPerByte
		case coll.Send:
			core, out = core+m.overhead, out+bytes*m.perByte
		case coll.Receive:
			core, in = core+m.overhead, in+bytes*m.perByte
		}
	}
	return max(core, out, in), nil
}

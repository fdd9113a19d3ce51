package ch3

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/tcp"
	"gompi/impl/datatype"
	"gompi/impl/gate"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Bridge joins processes of several jobs, through a tcp channel with a secret
// and a numbering of its own. Its members of other jobs get places at the end of
// the peer table for as long as it is open. A process that is on two bridges is
// two peers, so each bridge closes without regard to the others.
type Bridge struct {
	// Vital makes the loss of a member as grave as that of a rank of the job.
	Vital bool

	dev     *Device
	route   route
	members []Member
	self    int
	first   channel.Peer // member n, if it is of another job, is peer first+n
	context uint64
	cards   []string
	closed  bool
}

// Member names a process among all jobs.
type Member struct {
	Job           uint64
	JobSize, Rank int32
}

// Compare orders members by job, and then by rank.
func (m Member) Compare(other Member) int {
	return cmp.Or(cmp.Compare(m.Job, other.Job), cmp.Compare(m.JobSize, other.JobSize), cmp.Compare(m.Rank, other.Rank))
}

// BridgePlan is what all members of a bridge must agree on.
type BridgePlan struct {
	Members []Member // in order, and of at least two jobs
	Secret  gate.Secret
	Context uint64 // a context id that no other bridge has
	OneHost bool   // so loopback will do
}

// Member returns the name of a rank of this job.
func (d *Device) Member(rank int) Member { return Member{d.job, int32(d.size), int32(rank)} }

// OpenBridge starts to listen, and returns the card that the other members need.
func (d *Device) OpenBridge(plan BridgePlan) (b *Bridge, card string, err error) {
	b = &Bridge{dev: d, members: plan.Members, context: plan.Context | farewellContext}
	b.route = route{Route: Route{Name: "tcp", Channel: tcp.New(d.config.Settings)}, bridge: b}
	b.self, _ = slices.BinarySearchFunc(b.members, d.Member(int(d.self)), Member.Compare)
	if b.first, err = d.vacancy(len(b.members)); err != nil {
		return nil, "", err
	}
	setup := channel.Setup{
		Self: channel.Peer(b.self), Size: len(b.members), Secret: plan.Secret,
		Card: b.card, Sink: bridgeSink{b, checkedSink{(*sink)(d)}}, Disarm: d.alarm.Ring, Warn: d.config.Warn,
	}
	if plan.OneHost {
		setup.Neighbours = setup.Size
	}
	card, offers, err := b.route.Channel.Open(setup)
	if err != nil {
		return nil, "", err
	}
	if err = d.alarm.Add(b.route.Channel, offers); err != nil {
		d.alarm.Remove(b.route.Channel)
		return nil, "", errors.Join(err, b.route.Channel.Close())
	}
	for n := range b.members {
		id := b.first + channel.Peer(n)
		*d.account(id) = Account{}
		d.peers[id] = &peer{Account: d.account(id), id: id}
		d.peers[id].setRoute(&b.route)
	}
	d.bridges = append(d.bridges, b)
	d.noteNetworks()
	if d.wantHelper(); d.helper.calls != nil {
		d.callHelper()
	}
	d.alarm.Wake() // sleepers have not armed the new channel
	return b, card, nil
}

// vacancy finds or makes n free places in a row in the peer table.
func (d *Device) vacancy(n int) (channel.Peer, error) {
	start := d.size
	for id := start; id < len(d.peers) && id < start+n; id++ {
		if d.peers[id] != nil {
			start = id + 1
		}
	}
	if err := d.engine.Accounts.Extend(&d.arena, uint32(start+n)); err != nil {
		return 0, err
	}
	d.peers = append(d.peers, make([]*peer, max(start+n-len(d.peers), 0))...)
	return channel.Peer(start), nil
}

func (b *Bridge) card(n channel.Peer) (string, error) {
	if b.cards == nil {
		return "", errors.New("it has not said where it listens")
	}
	return b.cards[n], nil
}

// Peer returns the place of a member in the peer table, for a Context.
func (b *Bridge) Peer(m Member) group.Proc {
	if m.Job == b.dev.job {
		return group.Proc(m.Rank)
	}
	n, _ := slices.BinarySearchFunc(b.members, m, Member.Compare)
	return group.Proc(b.first) + group.Proc(n)
}

func (b *Bridge) peers() []*peer { return b.dev.peers[b.first:][:len(b.members)] }

func (b *Bridge) describe(id channel.Peer) string {
	return fmt.Sprintf("rank %d of a connected job", b.members[id-b.first].Rank)
}

// partners are few, mutual, and include some of each other job. Only they are
// linked from the start, which is enough for a job to see another one end.
func (b *Bridge) partners() (partners []int) {
	var jobs [][2]int // the first member, and how many
	var index, ours int
	for start, end := 0, 0; start < len(b.members); start = end {
		for end < len(b.members) && b.members[end].Job == b.members[start].Job {
			end++
		}
		if start <= b.self && b.self < end {
			index, ours = b.self-start, end-start
		} else {
			jobs = append(jobs, [2]int{start, end - start})
		}
	}
	for _, job := range jobs {
		for n := index % job[1]; n < job[1]; n += ours {
			partners = append(partners, job[0]+n)
		}
	}
	return partners
}

// The tags of the empty messages between partners.
const (
	greeting = iota
	farewell
)

func (b *Bridge) hail(tag int) (pending []request.ID) {
	c := &Context{ID: b.context, Rank: b.self, Peers: group.Range(group.Proc(b.first), len(b.members))}
	nothing := datatype.Bytes(0, 0)
	for _, n := range b.partners() {
		pending = append(pending, b.dev.Irecv(c, nothing, n, tag), b.dev.Isend(c, nothing, n, tag, Standard))
	}
	return pending
}

// Greet takes the cards of all members, and links this one with some of each other job.
func (b *Bridge) Greet(cards []string) (err error) {
	b.cards = cards
	for _, id := range b.hail(greeting) {
		err = cmp.Or(err, b.dev.Wait(id).Err)
	}
	return err
}

// Farewell, followed by a Meet, waits until each member of the bridges has
// called it too, has closed its end or has died.
func (d *Device) Farewell(bridges []*Bridge) {
	var pending []request.ID
	for _, b := range bridges {
		b.Vital = false
		pending = append(pending, b.hail(farewell)...)
	}
	for _, id := range pending {
		d.Wait(id) // a failure means that the partner is gone, which is as good
	}
}

var errDisconnected = errors.New("it has disconnected")

// Close sends what is queued, ends all that still depends on the bridge, and
// frees it. It needs no help from the other members.
func (b *Bridge) Close() error {
	d := b.dev
	b.Vital = false
	var w Waiter
	for slices.ContainsFunc(b.peers(), (*peer).hasQueued) {
		d.Advance(&w)
	}
	d.endBurst()
	d.alarm.Remove(b.route.Channel)
	d.bridges = slices.DeleteFunc(d.bridges, func(other *Bridge) bool { return other == b })
	d.noteNetworks()
	d.discardMessages(b)
	named := map[channel.Peer]bool{}
	d.eachRecord(func(_ request.ID, r *request.Request) { named[r.Peer] = true })
	for _, p := range b.peers() {
		if named[p.id] {
			d.fail(p, errDisconnected)
		}
		p.link = nil
	}
	// A place stays taken while a request names it.
	b.closed = true
	for _, p := range d.peers[d.size:] {
		if p != nil && p.route.bridge.closed && !named[p.id] {
			d.peers[p.id] = nil
		}
	}
	err := b.route.Channel.Close()
	b.route.Channel, b.cards = nil, nil
	return err
}

// discardMessages drops the farewells of the members that were already in MPI_Finalize.
func (d *Device) discardMessages(b *Bridge) {
	d.eachRecord(func(id request.ID, r *request.Request) {
		if r.Kind == request.Message && r.Key.Context == b.context {
			d.engine.Unexpected.Remove(&d.engine.Records, uint32(id))
			d.free(id, r)
		}
	})
}

// bridgeSink turns a bridge's numbers into the device's.
type bridgeSink struct {
	bridge *Bridge
	next   checkedSink
}

func (s bridgeSink) Deliver(n channel.Peer, frame mem.Addr, length int) bool {
	return s.next.Deliver(s.bridge.first+n, frame, length)
}
func (s bridgeSink) Room(n channel.Peer) (mem.Addr, int) { return s.next.Room(s.bridge.first + n) }
func (s bridgeSink) Fill(n channel.Peer, data mem.Addr, length int) {
	s.next.Fill(s.bridge.first+n, data, length)
}
func (s bridgeSink) Placed(n channel.Peer) { s.next.Placed(s.bridge.first + n) }
func (s bridgeSink) Failed(n channel.Peer, cause error) {
	s.bridge.dev.lose(s.bridge.peers()[n], cause)
}
func (s bridgeSink) Left(n channel.Peer) { s.bridge.dev.fail(s.bridge.peers()[n], errDisconnected) }

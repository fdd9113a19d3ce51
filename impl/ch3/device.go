// Package ch3 is the device: it matches messages with receives, chooses
// between eager and rendezvous transfers, keeps senders within their credit,
// and waits. Channels below it only move frames.
//
// The calling thread does the work, holding the Owner. Arguments are
// trusted; failures show in a request's status.
package ch3

import (
	"cmp"
	"fmt"
	"strconv"
	"time"
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/match"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/request"
)

// Context is what the device knows of a communicator. It needs no registration.
type Context struct {
	ID    uint64
	Rank  int          // this process's, in the local group
	Peers *group.Group // whom ranks name: the remote group of an intercommunicator
}

// Config is what a device is made from.
type Config struct {
	Settings *param.Settings
	Owner    *Owner
	PMI      pmi.Client
	Channel  channel.Channel
	Threads  bool // several threads may be in MPI at once
}

// Engine is the part of the device that lies outside the Go heap, where the C
// fast lane shares it.
type Engine struct {
	Records    mem.Table // of request.Request
	Accounts   mem.Table // of Account, by peer
	Posted     match.Posted
	Unexpected match.Unexpected
	Inbox      mem.Addr // the channel's ring.Inbox, or 0
	EagerLimit int
	Credit     int // how many eager bytes a sender may have outstanding
	Spins      int // how often a waiting thread polls before it yields
	Yields     int // how often the fast lane then yields before it leaves the wait to Go
	Sleeps     int // how many more times a waiting thread sleeps where it would yield
	Self       channel.Peer
	Backlog    uint32 // progress has more to do than poll
	Waiters    uint32 // threads that have let go of the Owner to wait
	Expecting  uint32 // peers may need a nudge
	Failures   uint32 // peers that cannot be reached
}

// Device is one process's message engine.
type Device struct {
	engine  *Engine
	config  Config
	channel channel.Channel
	self    channel.Peer
	size    int
	peers   []*peer
	arena   mem.Arena
	scratch mem.Pool
	layouts request.Slots[datatype.Buffer] // of buffers that are not contiguous

	backlogged []*peer // those with frames that found no room
	pulls      queue   // matched receives that can fetch their own data
	greedy     bool    // the current poll goes on after a request completes

	tasks       tasks
	helper      helper
	opened      time.Time
	testedSince time.Duration // when a test first found nothing while peers might need a nudge

	patience   patience
	jobCrowded bool
}

const (
	crowdedKey = "gompi-crowded"
	// A sender's share of the eager budget stops shrinking at this many senders.
	maxCreditShares = 256
)

func cardKey(p channel.Peer) string { return "gompi-card-" + strconv.Itoa(int(p)) }

// Open starts a device. It returns once every process of the job has published
// its card, and connects to none.
func Open(config Config) (*Device, error) {
	job := config.PMI.Job()
	d := &Device{config: config, channel: config.Channel, self: channel.Peer(job.Rank), size: job.Size, opened: time.Now()}
	if err := d.open(job); err != nil {
		d.arena.Close()
		return nil, fmt.Errorf("cannot start the message engine: %w", err)
	}
	return d, nil
}

func (d *Device) open(job pmi.Job) error {
	engine, err := d.arena.Map(int(unsafe.Sizeof(Engine{})))
	if err != nil {
		return err
	}
	d.engine, d.peers = mem.At[Engine](engine), make([]*peer, job.Size)
	if err = d.engine.Accounts.Extend(&d.arena, uint32(job.Size)); err != nil {
		return err
	}
	settings := d.config.Settings
	d.engine.Self, d.engine.EagerLimit = d.self, int(settings.EagerLimit)
	d.engine.Credit = int(settings.EagerBudget) / min(max(job.Size-1, 1), maxCreditShares)

	card, offers, err := d.channel.Open(channel.Setup{
		Self:       d.self,
		Neighbours: job.LocalSize,
		Card:       func(p channel.Peer) (string, error) { return d.config.PMI.Get(cardKey(p)) },
		Sink:       (*sink)(d),
	})
	if err != nil {
		return err
	}
	crowded := job.LocalSize > hostCores(settings)
	d.patience = newPatience(settings.Wait, crowded, offers.Yield)
	d.engine.Inbox, d.engine.Spins, d.engine.Yields = offers.Inbox, d.patience.spins, d.patience.laneYields()
	if err = d.introduce(card, crowded); err != nil {
		_ = d.channel.Close() // the first error says more
		return err
	}
	if settings.ProgressThread && offers.Nudges != nil && job.Size > 1 {
		d.startHelper(offers.Nudges)
	}
	return nil
}

// introduce publishes the card, and takes over rank 0's view of crowding so
// that all ranks choose the same collective algorithms.
func (d *Device) introduce(card string, crowded bool) error {
	store := d.config.PMI
	if err := store.Put(cardKey(d.self), card); err != nil {
		return err
	}
	if d.self == 0 {
		if err := store.Put(crowdedKey, strconv.FormatBool(crowded)); err != nil {
			return err
		}
	}
	if err := store.Fence(); err != nil {
		return err
	}
	verdict, err := store.Get(crowdedKey)
	d.jobCrowded = verdict == "true"
	return err
}

// Close waits until every process of the job has called it, and frees the
// device. Sends that a peer still receives are finished meanwhile; the rest,
// and unmatched messages, are dropped.
func (d *Device) Close() error {
	_, err := d.Meet(false)
	return cmp.Or(err, d.Shut())
}

// Shut is the second half of Close, for use after a Meet at which nobody stayed.
func (d *Device) Shut() error {
	d.stopHelper()
	err := d.channel.Close()
	d.engine = nil
	d.scratch.Close()
	d.arena.Close()
	return err
}

// farewellContext has both class bits set, which no communicator's traffic has.
const farewellContext = 3

// Meet is a barrier over a tree, which needs few connections. It is
// made of messages, since peers may need our progress until they arrive.
// It reports whether any process of the job wants to stay.
func (d *Device) Meet(stay bool) (anyStays bool, failure error) {
	const fan = 4
	rank, nothing := int(d.self), datatype.Bytes(0, 0)
	c := &Context{ID: farewellContext, Rank: rank, Peers: group.Range(0, d.size)}
	firstChild, end := fan*rank+1, min(fan*rank+fan+1, d.size)
	stays := 0 // travels as the tag
	if stay {
		stays = 1
	}
	hear := func(from int) {
		status := d.Recv(c, nothing, from, request.AnyTag)
		stays, failure = max(stays, status.Tag), cmp.Or(failure, status.Err)
	}
	tell := func(to int) { failure = cmp.Or(failure, d.Send(c, nothing, to, stays, Standard)) }
	for child := firstChild; child < end; child++ {
		hear(child)
	}
	if rank > 0 {
		tell((rank - 1) / fan)
		hear((rank - 1) / fan)
	}
	for child := firstChild; child < end; child++ {
		tell(child)
	}
	return stays != 0, failure
}

// Crowded reports whether ranks outnumber cores. All ranks get the same answer.
func (d *Device) Crowded() bool { return d.jobCrowded }

// Scratch returns the pool for temporary buffers.
func (d *Device) Scratch() *mem.Pool { return &d.scratch }

// Engine returns the state that the C fast lane shares.
func (d *Device) Engine() *Engine { return d.engine }

// Owner returns the lock that guards the device.
func (d *Device) Owner() *Owner { return d.config.Owner }

// Threads reports whether several threads may be in MPI at once.
func (d *Device) Threads() bool { return d.config.Threads }

// must ends the job if there is no memory for a message: the frame in hand can
// be neither kept nor refused.
func (d *Device) must(err error) {
	if err != nil {
		d.abort(err)
	}
}

func (d *Device) abort(cause error) {
	err := errs.New(errs.ClassOf(cause), "%v (%d messages wait for a receive)", cause, d.engine.Unexpected.Len())
	d.config.PMI.Abort(1, err.Error())
	panic(err)
}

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
	"time"
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/match"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/gate"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/protocol"
	"gompi/impl/request"
)

// Context is what the device knows of a communicator. It needs no registration.
type Context struct {
	ID    uint64
	Rank  int          // this process's, in the local group
	Peers *group.Group // whom ranks name: the remote group of an intercommunicator
	// SpansJobs says that some peers may be those of a Bridge.
	SpansJobs bool
}

// Config is what a device is made from.
type Config struct {
	Settings *param.Settings
	Owner    *Owner
	PMI      pmi.Client
	Routes   []Route // the best first
	Threads  bool    // several threads may be in MPI at once
	// Lost, if set, hears of a peer that a channel has lost, on any thread. What
	// was sent may be gone, and waits that name no peer would never end.
	Lost func(error)
	Warn func(string) // may be nil
	// Revoked, if set, hears from a peer's TellOfRevocation, inside some thread's progress.
	Revoked  func(context uint64)
	Survival *Survival // nil if the job ends with its first death

	// Stalled, if set, runs before each sleep of a wait that has lasted, on its thread.
	Stalled func(*Stall)

	Protocols protocol.Stack
	Carrier   *Carrier // nil in an ordinary device
}

// Engine is the part of the device that lies outside the Go heap, where the C
// fast lane shares it.
type Engine struct {
	Records    mem.Table // of request.Request
	Accounts   mem.Table // of Account, by peer
	Posted     match.Posted
	Unexpected match.Unexpected
	// Spares lists free blocks for unexpected messages of up to WholeLimit, by the
	// logarithm of their size. A free block starts with the next one's address.
	Spares     [13]mem.Addr
	Inbox      mem.Addr // the channel's ring.Inbox, or 0
	EagerLimit int
	RingLimit  int // the longest message that goes through a large ring even if it could take a single copy
	Credit     int // how many eager bytes a sender may have outstanding
	Spins      int // how often a waiting thread polls before it yields
	Yields     int // how often the fast lane then yields before it leaves the wait to Go
	Sleeps     int // how many more times a waiting thread sleeps where it would yield
	Self       channel.Peer
	Backlog    uint32 // progress has more to do than poll
	Waiters    uint32 // threads that have let go of the Owner to wait
	Expecting  uint32 // peers may need a nudge
	Failures   uint32 // peers that cannot be reached
	Deaths     uint32 // peers that have died, in a job that outlives them
	News       uint32 // events wait for Go; any goroutine may set it
	Held       uint32 // frames wait in links for others to join them
	// Networked is set if frames can come by other ways than Inbox. The fast lane
	// then leaves to Go once it has polled LanePolls times.
	Networked uint32
	LanePolls uint32
}

// Device is one process's message engine.
type Device struct {
	engine        *Engine
	config        Config
	routes        []*route
	bridges       []*Bridge
	unopened      error // why an optional route is missing
	unopenedRoute *route
	mayWarn       bool
	alarm         channel.Alarm
	hosts         pmi.Hosts
	self          channel.Peer
	size          int
	job           uint64 // random, and the same on all its ranks
	peers         []*peer
	arena         mem.Arena
	scratch       mem.Pool
	layouts       request.Slots[datatype.Buffer] // of buffers that are not contiguous

	backlogged []*peer // those with frames that found no room
	pulls      queue   // matched receives that can fetch their own data
	greedy     bool    // the current poll goes on after a request completes
	polls      uint
	burst      burst
	multicast  *multicast // nil unless a channel offers it
	watchers   *watchers  // nil unless a protocol sees transfers
	sendNames  map[sendName]request.ID

	news     news
	deaths   deaths
	closures closures

	tasks       tasks
	stalls      stalls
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

// Open starts a device. It returns once every process of the job has published
// its card, and connects to none.
func Open(config Config) (*Device, error) {
	job := config.PMI.Job()
	d := &Device{config: config, hosts: job.Hosts, self: channel.Peer(job.Rank), size: job.Size, opened: time.Now()}
	if d.watchers = newWatchers(config.Protocols); config.Carrier != nil {
		d.config.Settings, d.sendNames = repeatableSettings(config.Settings), map[sendName]request.ID{}
	}
	if err := d.open(job); err != nil {
		_ = d.Shut() // the first error says more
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

	cores := max(hostCores(settings), 1)
	crowded := job.LocalSize > cores
	offers, err := d.openRoutes(job, crowded)
	if err != nil {
		return err
	}
	if crowded {
		d.engine.EagerLimit = min(d.engine.EagerLimit, int(settings.NarrowEagerLimit))
	}
	d.engine.RingLimit = min(d.engine.EagerLimit, ringLimit(settings, crowded))
	d.patience = newPatience(settings.Wait, job.LocalSize, cores, offers.Yield)
	if d.engine.Spins = d.patience.spins; d.watchers == nil {
		d.engine.Inbox = offers.Inbox
	}
	if d.noteNetworks(); d.config.Carrier != nil {
		d.jobCrowded = d.config.Carrier.Crowded
		return nil
	}
	if err = d.introduce(crowded); err != nil {
		return err
	}
	d.helper.nudges, d.helper.slowdown = offers.Nudges, min(max(job.LocalSize/cores/2, 1), 32)
	if job.Size > 1 {
		d.wantHelper()
	}
	return nil
}

// introduce makes the cards visible, and takes over rank 0's view of crowding
// so that all ranks choose the same collective algorithms, and its number for the job.
func (d *Device) introduce(crowded bool) error {
	store := d.config.PMI
	if d.self == 0 {
		if err := store.Put(crowdedKey, fmt.Sprint(crowded, gate.Unique(), d.unopened != nil)); err != nil {
			return err
		}
	}
	if err := store.Fence(); err != nil {
		return err
	}
	verdict, err := store.GetFrom(0, crowdedKey)
	var unopened bool
	if err == nil {
		_, err = fmt.Sscan(verdict, &d.jobCrowded, &d.job, &unopened)
	}
	d.tellOfUnopened(unopened)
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
	d.stopNews()
	d.alarm.Close()
	err := d.closeRoutes()
	d.engine = nil
	d.scratch.Close()
	d.arena.Close()
	return err
}

// Crowded reports whether ranks outnumber cores. All ranks get the same answer.
func (d *Device) Crowded() bool { return d.jobCrowded }

// Self returns this process's rank in the job.
func (d *Device) Self() int { return int(d.self) }

// Hosts says where the processes of the job are.
func (d *Device) Hosts() pmi.Hosts { return d.hosts }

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

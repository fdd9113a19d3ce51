package msglog

import (
	"encoding/binary"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// courier carries the streams over an ordinary device, and so over any channel.
// That device's progress thread serves the peers while the program computes.
type courier struct {
	config    *Config
	epochs    *epochs // nil unless ranks can be restarted
	dev       *ch3.Device
	world     ch3.Context
	store     store
	exchanges []*exchange // by peer; nil until used
	ready     []*exchange // those that hold bytes
	inbox     []byte
	receive   request.ID
	waiter    ch3.Waiter
	resting   bool // a thread has let go of the Owner inside dev
}

func newCourier(config *Config) *courier {
	job, settings := config.Device.PMI.Job(), config.Device.Settings
	return &courier{
		config:    config,
		world:     ch3.Context{ID: 8, Rank: job.Rank, Peers: group.Range(0, job.Size)},
		store:     store{limit: int(settings.LogMemory), dir: settings.LogDir, warn: config.warn},
		exchanges: make([]*exchange, job.Size),
		inbox:     make([]byte, chunkBytes),
	}
}

func (c *courier) fail(cause error) { c.config.fail(cause) }

// open starts a device, and with it every conversation.
func (c *courier) open(config ch3.Config) (err error) {
	if config.Routes, err = c.config.Routes(); err != nil {
		return err
	}
	config.Protocols, config.Stalled = nil, nil
	if c.dev, err = ch3.Open(config); err != nil {
		return err
	}
	c.waiter = ch3.Waiter{}
	c.dev.Stand(1)
	c.listen()
	for e := range c.used {
		e.forgetSend()
		e.conversation = newConversation(false)
		e.Resume()
	}
	return nil
}

// used visits the exchanges that exist.
func (c *courier) used(visit func(*exchange) bool) {
	for _, e := range c.exchanges {
		if e != nil && !visit(e) {
			return
		}
	}
}

func (c *courier) with(peer int) *exchange {
	if c.exchanges[peer] == nil {
		c.exchanges[peer] = &exchange{courier: c, peer: peer, conversation: newConversation(c.epochs == nil || c.epochs.current == 0)}
	}
	return c.exchanges[peer]
}

func (c *courier) listen() {
	c.receive = c.dev.Irecv(&c.world, datatype.Bytes(mem.AddrOf(c.inbox), chunkBytes), request.AnySource, request.AnyTag)
	c.dev.Notify(c.receive, c)
}

// Resume takes the message that has come.
func (c *courier) Resume() {
	if status := c.dev.Status(c.receive); c.succeeded(c.receive) {
		c.with(status.Source).hear(status.Tag, c.inbox[:status.Bytes])
	}
	c.listen()
}

// succeeded frees a request that is done.
func (c *courier) succeeded(id request.ID) bool {
	err := c.dev.Status(id).Err
	if c.dev.Release(id); err != nil && c.epochs != nil {
		c.epochs.lost(c.epochs.current, err)
	} else if err != nil {
		c.config.Device.Lost(err)
	}
	return err == nil
}

// parcel keeps a short message's bytes until they have left.
type parcel struct {
	courier *courier
	id      request.ID
	bytes   [16]byte
}

func (p *parcel) Resume() { p.courier.succeeded(p.id) }

func (c *courier) tell(peer, tag, first, second int) {
	p := &parcel{courier: c}
	binary.LittleEndian.PutUint64(p.bytes[:], uint64(first))
	binary.LittleEndian.PutUint64(p.bytes[8:], uint64(second))
	p.id = c.dev.Ask(&c.world, datatype.Bytes(mem.Of(&p.bytes), len(p.bytes)), peer, tag)
	c.dev.Notify(p.id, p)
}

// collect passes on all whole frames up to a phase, and reports whether there were any.
func (c *courier) collect(phase uint32, deliver func(peer int, frame []byte)) (any bool) {
	if c.dev.Poll() {
		c.waiter = ch3.Waiter{}
	}
	if len(c.ready) == 0 {
		return false
	}
	for _, e := range c.ready {
		for frame := e.nextFrame(phase); frame != nil; frame = e.nextFrame(phase) {
			deliver(e.peer, frame)
			any = true
		}
	}
	c.ready = slices.DeleteFunc(c.ready, func(e *exchange) bool {
		e.listed = len(e.in) > 0
		return !e.listed
	})
	return any
}

// rest is one turn of a wait. It may let go of the Owner, and replace the device.
func (c *courier) rest() {
	c.resting = true
	c.dev.Advance(&c.waiter)
	if c.resting = false; c.epochs != nil {
		c.epochs.keepUp()
	}
}

// close returns once no rank can need this one's streams.
func (c *courier) close() (err error) {
	if c.epochs == nil {
		err = c.dev.Close()
	} else if err = c.epochs.finish(); err == nil {
		err = c.dev.Abandon()
	}
	c.dev = nil
	for e := range c.used {
		e.forgetSend()
		c.store.seal(&e.out)
	}
	c.store.close()
	return err
}

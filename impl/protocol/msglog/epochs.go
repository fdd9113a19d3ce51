package msglog

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"gompi/impl/control"
	"gompi/impl/pmi"
)

// Whenever mpiexec has restarted a rank, every rank throws its courier's device
// away and opens a new one. No channel needs to know of a second life.

// verdictTime is how long mpiexec has to explain a lost peer by a restart.
const verdictTime = 10 * time.Second

var errSuperseded = errors.New("a newer epoch has begun")

type epochs struct {
	courier *courier
	current int // that of the courier's device; guarded by the Owner

	mu        sync.Mutex
	changed   sync.Cond
	newest    int
	published int // the newest in which all ranks have
	finished  bool
}

// followEpochs opens the courier's first device. A rank that has been restarted was not in epoch 0.
func followEpochs(c *courier, restarted bool) error {
	e := &epochs{courier: c, current: unknown, published: unknown}
	c.epochs, e.changed.L = e, &e.mu
	e.on(control.Epoch, func(n control.Note) { e.newest = n.Code })
	e.on(control.Published, func(n control.Note) { e.published = n.Code })
	e.on(control.Finished, func(control.Note) { e.finished = true })
	e.mu.Lock()
	for restarted && e.newest == 0 {
		e.changed.Wait()
	}
	e.mu.Unlock()
	return e.enterNewest()
}

func (e *epochs) on(topic control.Topic, learn func(control.Note)) {
	e.courier.config.Control.Handle(topic, func(n control.Note) {
		e.mu.Lock()
		defer e.mu.Unlock()
		learn(n)
		if e.changed.Broadcast(); topic != control.Published {
			go e.attend()
		}
	})
}

func (e *epochs) news() (newest int, finished bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.newest, e.finished
}

// attend acts on a note, or has the thread that waits inside the device do so.
func (e *epochs) attend() {
	c := e.courier
	c.config.Device.Owner.Lock()
	defer c.config.Device.Owner.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			c.config.Fail(fmt.Errorf("cannot rejoin the job after a rank's restart: %v", cause))
		}
	}()
	switch {
	case c.dev == nil:
	case c.resting:
		c.dev.Rouse()
	default:
		e.keepUp()
		c.dev.Leaving()
	}
}

func (e *epochs) keepUp() {
	if err := e.enterNewest(); err != nil {
		e.courier.fail(fmt.Errorf("cannot rejoin the job after a rank's restart: %w", err))
	}
}

// enterNewest holds the Owner until all ranks have shut their old devices, since
// until then they may read or write the courier's memory.
func (e *epochs) enterNewest() error {
	c := e.courier
	for {
		number, finished := e.news()
		if number == e.current || finished {
			return nil
		}
		if c.dev != nil {
			_ = c.dev.Abandon() // what it has failed to send is sent again
		}
		config := c.config.Device
		config.PMI = epochStore{pmi.WithKeyPrefix(config.PMI, fmt.Sprint("e", number, "-")), e, number}
		config.Lost = func(cause error) { e.lost(number, cause) }
		if c.dev, e.current = nil, number; number > 0 {
			config.Warn = func(string) {} // it has been said
		}
		if err := c.open(config); err != nil && !errors.Is(err, errSuperseded) {
			return err
		}
	}
}

// epochStore has a fence that a rank's death calls off.
type epochStore struct {
	pmi.Client
	epochs *epochs
	number int
}

func (s epochStore) Fence() error {
	e := s.epochs
	if err := e.courier.config.Control.Send(control.Note{Topic: control.Published, Code: s.number}); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.newest == s.number && e.published != s.number {
		e.changed.Wait()
	}
	if e.newest != s.number {
		return errSuperseded
	}
	return nil
}

// lost ends the job for a peer that is out of reach although it has not died.
func (e *epochs) lost(epoch int, cause error) {
	time.AfterFunc(verdictTime, func() {
		if newest, finished := e.news(); newest == epoch && !finished {
			e.courier.config.Device.Lost(cause)
		}
	})
}

// finish serves the other ranks until none can be restarted any more.
func (e *epochs) finish() error {
	if err := e.courier.config.Control.Send(control.Note{Topic: control.Finished}); err != nil {
		return err
	}
	for _, finished := e.news(); !finished; _, finished = e.news() {
		e.courier.rest()
	}
	return nil
}

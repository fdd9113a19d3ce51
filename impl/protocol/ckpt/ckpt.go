// Package ckpt takes coordinated checkpoints, and restarts from them.
//
// What it does with the device depends only on the messages that it receives and
// on what passes through Journal.Decide, so that a message log can replay it.
package ckpt

import (
	"cmp"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/protocol"
)

// Config is what a Checkpointer is made from.
type Config struct {
	Store   Store // "" for a job without checkpoints
	Every   time.Duration
	Restart bool
	Run     uint64 // 0 unless the user has chosen one

	Rank, Ranks int
	Context     uint64 // of the protocol's own messages
	Device      func() *ch3.Device
	// Obstacle says why the program is not at a safe point, where the device cannot tell.
	Obstacle func() error
	Warn     func(string)

	Journal Journal // nil without a message log
}

// Host is the process around the engine. A nil function does nothing.
type Host struct {
	Flush func() // the program's buffered output
	// Asked reports whether a signal has asked for a checkpoint since it was last called.
	Asked func() bool
	// Stopping reports whether one has asked for a last checkpoint, and Stop then ends the process.
	Stopping func() bool
	Stop     func()
	Release  func() // gives the signals back to the program
}

// Callbacks tell the program of a checkpoint. Any may be nil.
type Callbacks struct{ Checkpoint, Continue, Restart func() error }

// Checkpointer is one rank's part in checkpoints. The caller holds the device's lock.
type Checkpointer struct {
	Config
	Host Host

	team      ch3.Context
	inbox     []byte
	regions   map[string][]byte
	callbacks []Callbacks
	comms     directory
	busy      bool
	started   bool    // it has been restored, or has taken a checkpoint
	landed    *uint32 // the checksum of the regions, from a jump until the next call

	// Only rank 0 uses these.
	latest, looked time.Time // the last checkpoint, and the last look for a request
	damaged        []int
}

// New returns a Checkpointer. The device need not be open yet.
func New(config Config) *Checkpointer {
	return &Checkpointer{
		Config:  config,
		team:    ch3.Context{ID: config.Context, Rank: config.Rank, Peers: group.Range(0, config.Ranks)},
		inbox:   make([]byte, ch3.WholeLimit),
		regions: map[string][]byte{},
		comms:   directory{live: map[uint64]*communicator{}, hidden: map[uint64]bool{}},
		latest:  time.Now(),
	}
}

// Protocol returns the layer for the stack. It sees no transfers, so the fast lane stays open.
// Its hooks reach into the device only for the match queues, which are at rest when they run.
func (c *Checkpointer) Protocol() *protocol.Protocol {
	return &protocol.Protocol{
		Name:      "checkpoints",
		CommMade:  func(comm protocol.Comm) { c.comms.add(c.Device(), comm) },
		CommFreed: func(comm protocol.Comm) { c.comms.forget(c.Device(), comm.Context) },
		Dump:      c.dump,
	}
}

// Hide says that a new communicator is a window's or a file's, and not the program's.
func (c *Checkpointer) Hide(context uint64) {
	if c.Store != "" {
		c.comms.hidden[context] = true
		c.comms.forget(c.Device(), context)
	}
}

func (c *Checkpointer) dump(w io.Writer) {
	var text strings.Builder
	fmt.Fprintf(&text, "checkpoints in %s\n", c.Store)
	for _, region := range c.extents() {
		fmt.Fprintf(&text, "  region %q: %d bytes\n", region.name, region.size)
	}
	if err := c.CheckDelivered(); err != nil {
		fmt.Fprintf(&text, "  %v\n", err)
	}
	_, _ = io.WriteString(w, text.String()) // a dump has nobody to complain to
}

const maxName = 255

// Protect is MPIX_Checkpoint_protect.
func (c *Checkpointer) Protect(name string, at mem.Addr, size int) error {
	const addressSpace = 1 << 56
	switch {
	case name == "" || len(name) > maxName:
		return errs.Invalid(errs.Arg, "name", fmt.Sprintf("%.40q", name), "must have 1 to %d characters", maxName)
	case size < 0 || size >= addressSpace:
		return errs.Invalid(errs.Count, "bytes", size, "must be the region's size, or 0 to drop it")
	case size == 0:
		delete(c.regions, name)
	case at < 4096 || at >= addressSpace:
		return errs.Invalid(errs.Buffer, "buf", fmt.Sprintf("%#x", at), "must be a valid address, since bytes is %d", size)
	default:
		c.regions[name] = at.Bytes(size)
	}
	return nil
}

// extents returns the regions by name.
func (c *Checkpointer) extents() (all []extent) {
	for name, data := range c.regions {
		all = append(all, extent{name, len(data), data})
	}
	slices.SortFunc(all, func(a, b extent) int { return strings.Compare(a.name, b.name) })
	return all
}

// AddCallbacks is MPIX_Checkpoint_add_callbacks.
func (c *Checkpointer) AddCallbacks(callbacks Callbacks) {
	c.callbacks = append(c.callbacks, callbacks)
}

// callAll runs every callback, even after one has failed.
func callAll(all []Callbacks, which func(Callbacks) func() error) (err error) {
	for _, callbacks := range all {
		if call := which(callbacks); call != nil {
			err = cmp.Or(err, call())
		}
	}
	return err
}

// alone keeps a callback or another thread from starting a second collective call.
func (c *Checkpointer) alone(call func() error) error {
	if c.busy {
		return errs.New(errs.Other, "a checkpoint or a restore is under way: call this from one thread, and not from a checkpoint's callback")
	}
	c.busy = true
	defer func() { c.busy = false }()
	return call()
}

// outside does slow work on the disk while peers are served.
func (c *Checkpointer) outside(work func() error) (err error) {
	c.Device().Outside(func() {
		defer func() {
			if cause := recover(); cause != nil {
				err = errs.New(errs.Intern, "%v\n%s", cause, debug.Stack())
			}
		}()
		err = work()
	}, func() {})
	return err
}

func isSet(flag func() bool) bool { return flag != nil && flag() }

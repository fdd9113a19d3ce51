// Package channeltest is the conformance suite that every channel passes. It
// serves both go test and `gompi channel-test`.
package channeltest

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"gompi/impl/ch3/channel"
)

// Maker returns n channels, not yet open, that can reach each other.
type Maker func(n int) []channel.Channel

// Check is one rule of the contract of package channel.
type Check struct {
	Name string // one word
	Rule string
	run  func(*trial)
}

// Checks returns the suite.
func Checks() []Check {
	return []Check{
		{"lengths", "a frame of any length arrives whole", everyLength},
		{"order", "order holds among many ranks", orderAmongMany},
		{"dial", "both sides may dial at once", bothDial},
		{"full", "a full link says so, and recovers", fullLink},
		{"uncommitted", "a frame without its commit stays hidden", uncommittedFrame},
		{"stop", "a receiver that stops a poll loses nothing", stoppedPoll},
		{"outlive", "committed frames outlive their sender", framesOutliveSender},
		{"close", "ranks with full links can close at once", closeTogether},
		{"gone", "sending to a rank that has closed does no harm", sendToClosed},
		{"secret", "a rank with another secret is kept out", wrongSecret},
		{"wake", "a sleeper wakes for a call, a frame and room", sleepersWake},
		{"idle", "the descriptor of an idle channel is quiet", idleDescriptor},
		{"nudge", "nudges reach a busy peer", nudges},
		{"bulk", "bulk copies and tickets work", bulkCopies},
		{"hold", "held frames leave in order", heldFrames},
		{"runs", "runs of bytes arrive between their frames", runs},
		{"place", "data that is put is in place before the next frame", placement},
	}
}

// Skip is the result of a check that does not apply to a channel. It says why.
type Skip string

func (s Skip) Error() string { return string(s) }

// T is what Run needs of *testing.T.
type T[Self any] interface {
	Run(name string, test func(Self)) bool
	Error(args ...any)
	Skip(args ...any)
}

// Run makes each check a subtest.
func Run[Test T[Test]](t Test, newChannels Maker) {
	for _, c := range Checks() {
		t.Run(c.Name, func(t Test) {
			if err := c.Run(newChannels, time.Minute); errors.As(err, new(Skip)) {
				t.Skip(err)
			} else if err != nil {
				t.Error(c.Rule+":", err)
			}
		})
	}
}

// Run returns nil, a Skip or the first fault. Whatever makes no progress for
// as long as patience counts as stuck. A call that hangs is left running.
func (c Check) Run(newChannels Maker, patience time.Duration) error {
	t := &trial{newChannels: newChannels, patience: patience}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		t.guard(func() { c.run(t) })
		t.others.Wait()
		t.closeAll()
	}()
	for seen := uint64(0); ; {
		select {
		case <-finished:
			return t.result()
		case <-time.After(2 * patience):
		}
		now := t.heartbeat.Load()
		if now == seen {
			t.report(fmt.Errorf("hang: a call into the channel has not returned for %v", 2*patience))
			return t.result()
		}
		seen = now
	}
}

// trial is one run of a check.
type trial struct {
	newChannels Maker
	patience    time.Duration
	ends        []*end
	others      sync.WaitGroup

	fault     atomic.Pointer[error]
	progress  atomic.Uint64 // frames sent and received
	heartbeat atomic.Uint64 // turns of any wait
}

func (t *trial) report(err error) { t.fault.CompareAndSwap(nil, &err) }

func (t *trial) result() error {
	if err := t.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// errorf lets the caller go on, as one inside the channel must. The next wait ends the trial.
func (t *trial) errorf(format string, args ...any) { t.report(fmt.Errorf(format, args...)) }

// ended unwinds a goroutine whose trial has its result.
type ended struct{}

func (t *trial) fatalf(format string, args ...any) {
	t.errorf(format, args...)
	panic(ended{})
}

func (t *trial) skip(why Skip) {
	t.report(why)
	panic(ended{})
}

func (t *trial) guard(work func()) {
	defer func() {
		if cause := recover(); cause != nil && cause != (ended{}) {
			t.errorf("crash: %v", cause)
		}
	}()
	work()
}

// aside starts work that runs beside the caller, and returns a test for its end.
func (t *trial) aside(work func()) (finished func() bool) {
	var done atomic.Bool
	t.others.Go(func() {
		defer done.Store(true)
		t.guard(work)
	})
	return done.Load
}

func (t *trial) until(what string, done func() bool) {
	for since, seen := time.Now(), t.progress.Load(); ; runtime.Gosched() {
		finished := done()
		if t.heartbeat.Add(1); t.fault.Load() != nil {
			panic(ended{})
		}
		if finished {
			return
		}
		if now := t.progress.Load(); now != seen {
			since, seen = time.Now(), now
		} else if time.Since(since) > t.patience {
			t.fatalf("stuck for %v waiting for %s", t.patience, what)
		}
	}
}

// during repeats work for a while, which gives something that must not happen the time to.
func (t *trial) during(while time.Duration, work func()) {
	start := time.Now()
	t.until("time to pass", func() bool {
		work()
		t.progress.Add(1)
		return time.Since(start) > while
	})
}

// closeAll closes the ends side by side, since each may wait for another.
func (t *trial) closeAll() {
	var all sync.WaitGroup
	for _, e := range t.ends {
		e.leaving.Store(true)
	}
	for _, e := range t.ends {
		all.Go(func() { t.guard(e.close) })
	}
	all.Wait()
	t.ends = nil
}

// Package msglog makes a rank's run repeatable, for `mpiexec --recover` and `--record`.
//
// The rank works on a repeatable device (see ch3.Carrier), whose one channel is a
// Log. That writes down which frames each poll delivers. Replaying those settles
// every wildcard match, probe, test and wait as before, with no rule for any of
// them. Senders keep the frames, and a courier moves them over the real channels.
package msglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/control"
	"gompi/impl/protocol"
)

// Config is what a Log is made from. The settings in Device say what it is for.
type Config struct {
	// Device is how an ordinary device would be opened, but for its routes.
	Device ch3.Config
	Routes func() ([]ch3.Route, error)
	// Control is the link to mpiexec. Only recovery needs it.
	Control *control.Client
	// Environ is the process's environment, for a recording.
	Environ []string
	// Replay, if set, stands in for all other ranks.
	Replay *Recording
	// Flush writes the program's buffered output, so that its lines fall on the right side of a mark.
	Flush func()
	// Fail ends the job.
	Fail func(error)
}

func (c *Config) fail(cause error) {
	c.Fail(cause)
	panic(cause) // Fail returns only in tests
}

// warn keeps its line out of mpiexec's count, since another life need not print it.
func (c *Config) warn(text string) {
	if c.Device.Settings.Recover {
		if _, err := c.Control.Ask(control.Note{Topic: control.OutputAside, Data: "gompi: " + text + "\n"}); err == nil {
			return
		}
	}
	c.Device.Warn(text)
}

// Log is one rank's journal and streams. Its user holds the device's Owner.
type Log struct {
	config  Config
	file    *os.File
	journal *journal // nil in the replay of a recording
	courier *courier // likewise
	wire    wire

	polls uint64
	past  past
	marks marks
	clock clock
	lives int  // before this one
	ahead bool // of the earlier ones
}

// Wanted reports whether a device must be opened through this package.
func Wanted(c *Config) bool {
	return c.Replay != nil || c.Device.Settings.Recover || c.Device.Settings.Record != ""
}

// New prepares a log, which Open then starts.
func New(config Config) *Log { return &Log{config: config} }

// Protocol returns the log's place in the stack, which is at its bottom.
func (l *Log) Protocol() *protocol.Protocol {
	name := "--record"
	if l.config.Device.Settings.Recover {
		name = "--recover"
	}
	cannot := func(why string) string { return why + ", so it cannot be replayed; run without " + name }
	threads := cannot("the order of the threads' calls differs from run to run") + ", or ask for"
	if l.config.Replay != nil {
		threads = "set the job's variables for its replay too, or otherwise ask for"
	}
	return &protocol.Protocol{
		Name: name,
		Refuses: map[protocol.Feature]string{
			protocol.Threads:   threads + " MPI_THREAD_SERIALIZED (for mpi4py, set MPI4PY_RC_THREAD_LEVEL=serialized)",
			protocol.Windows:   cannot("a window changes without a message that could be logged"),
			protocol.Files:     cannot("a shared file is not as it was when a rank starts again"),
			protocol.OtherJobs: cannot("another job keeps no log"),
		},
		Sending: func(t protocol.Transfer) any {
			l.wire.lastSend = t.Key
			l.communicates()
			return nil
		},
		Posting: func(protocol.Transfer) any {
			l.communicates()
			return nil
		},
		Dump: l.dump,
	}
}

// Open returns the device that the rank is to use.
func (l *Log) Open(stack protocol.Stack) (*ch3.Device, error) {
	if err := l.openJournal(); err != nil {
		return nil, err
	}
	carrier := &ch3.Carrier{Rest: l.rest, Rouse: l.rouse}
	if l.config.Replay == nil {
		if err := l.startCourier(); err != nil {
			return nil, err
		}
	}
	carrier.Crowded = string(l.Decide(func() []byte { return fmt.Append(nil, l.courier.dev.Crowded()) })) == "true"
	config := l.config.Device
	l.wire.log = l
	config.Routes, config.Protocols, config.Carrier = []ch3.Route{{Name: "log", Channel: &l.wire}}, stack, carrier
	return ch3.Open(config)
}

func (l *Log) startCourier() error {
	l.courier = newCourier(&l.config)
	if l.config.Device.Settings.Recover {
		return followEpochs(l.courier, l.lives > 0)
	}
	return l.courier.open(l.config.Device)
}

// Leaving stands in for that of the device.
func (l *Log) Leaving() {
	if l.courier != nil && l.courier.dev != nil {
		l.courier.dev.Leaving()
	}
}

// Waits reports whether a thread has let go of the Owner to wait for the courier.
func (l *Log) Waits() bool { return l.courier != nil && l.courier.resting }

func (l *Log) rouse() {
	if l.Waits() {
		l.courier.dev.Rouse()
	}
}

func (l *Log) rest() {
	if l.courier != nil && !l.replaying() {
		l.courier.rest()
	}
}

// write adds a record to the journal, where there is one.
func (l *Log) write(k kind, peer int, data []byte) {
	if l.journal == nil {
		return
	}
	if err := l.journal.append(record{kind: k, poll: l.polls, peer: peer, data: data}); err != nil {
		l.config.fail(l.cannotWrite(err))
	}
	if k == sent || k == delivered {
		l.comesFurther()
	}
}

// comesFurther keeps mpiexec from counting this life among the futile ones.
func (l *Log) comesFurther() {
	if l.lives > 0 && !l.ahead {
		l.ahead = true
		_ = l.config.Control.Send(control.Note{Topic: control.Ahead}) // without mpiexec the rank ends anyway
	}
}

// Warn prints a warning, unless an earlier life has.
func (l *Log) Warn(text string) {
	if l.journal == nil || l.past.next == nil || l.marks.landing {
		l.config.warn(text)
	}
}

// Decide returns the result of outcome, or in a replay that of the first time.
func (l *Log) Decide(outcome func() []byte) []byte {
	if old := l.expect(decided, 0); old != nil {
		result := append([]byte(nil), old.data...)
		l.advance()
		return result
	}
	if l.journal == nil {
		l.endOfRecording()
	}
	result := outcome()
	l.write(decided, 0, result)
	return result
}

// clock is what a replay knows of the time.
type clock struct {
	last float64
	// strayedAt is when the program began to read it more often than the first time.
	strayedAt time.Time
}

// ReadClock returns now, or in a replay the reading of the first time. A program may read
// the clock more or less often then, as it does after a jump, and still not diverge.
func (l *Log) ReadClock(now float64) float64 {
	c, old := &l.clock, l.past.next
	switch {
	case old != nil && old.kind == clockRead && old.poll == l.polls:
		l.advance()
	case old != nil || l.journal == nil:
		if c.strayedAt.IsZero() {
			c.strayedAt = time.Now()
			return c.last
		}
		return c.last + time.Since(c.strayedAt).Seconds()
	default:
		var reading [8]byte
		binary.LittleEndian.PutUint64(reading[:], math.Float64bits(now))
		l.write(clockRead, 0, reading[:])
		c.last = now
	}
	return c.last
}

func (c *clock) take(reading []byte) {
	*c = clock{last: math.Float64frombits(binary.LittleEndian.Uint64(reading))}
}

func (l *Log) dump(w io.Writer) {
	if l.courier == nil {
		return
	}
	l.courier.dev.EachChannel(func(name string, t ch3.Traffic) {
		if t.MessagesSent != 0 {
			fmt.Fprintf(w, "the log travels over %s\n", name)
		}
	})
	s := &l.courier.store
	fmt.Fprintf(w, "log: %d bytes in memory, %d on disk, %d of journal; %d restarts\n",
		s.resident-len(s.spare)*hugeSegment, s.filed, l.journal.end()-l.marks.trimmed, l.lives)
}

func (l *Log) close() error {
	if l.past.next != nil {
		l.expect(described, 0) // diverges unless only readings of the clock are left
	}
	if l.courier == nil {
		return l.file.Close()
	}
	return errors.Join(l.courier.close(), l.journal.close())
}

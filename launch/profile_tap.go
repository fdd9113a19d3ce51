package launch

import (
	"os"
	"slices"
	"time"

	"gompi/impl/control"
	"gompi/impl/protocol/profile"
)

// Under --profile and --trace each host reads its ranks' ledgers, and sends what it finds to mpiexec.

const (
	tapEvery      = time.Second
	eventsPerNote = control.MaxData / profile.EventBytes
	// clockRounds is how many notes at either end of a life serve only to compare clocks.
	clockRounds = 8
)

// life names one process of a rank, which has several under --recover.
type life struct{ rank, restarts int }

// profiler is a supervisor's part in --profile and --trace.
type profiler struct {
	taps      map[life]*tap
	clock     profile.Clock
	clockName string     // empty until the clock is needed
	collector *collector // in mpiexec
}

// tap reads one ledger.
type tap struct {
	life
	ledger       *profile.Ledger
	nudge, taken chan struct{}
	death        chan int64
}

// clockReadings is the Data of control.ClockRead.
type clockReadings struct{ Mpiexec, Host int64 }

func (p *profiler) now() int64 {
	if p.clockName == "" {
		host, _ := os.Hostname() // any of the three may be missing
		boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
		namespace, _ := os.Readlink("/proc/self/ns/time")
		p.clock, p.clockName = profile.NewClock(), host+" "+string(boot)+namespace
	}
	return p.clock.Now()
}

func lifeOf(r *rank) life {
	if r.lives == nil {
		return life{rank: r.number}
	}
	return life{r.number, r.lives.earlier}
}

func poke(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// serveLedger acts on a rank's note, and reports whether it knows the topic.
func (s *supervisor) serveLedger(r *rank, n control.Note) bool {
	switch t := s.profiler.taps[lifeOf(r)]; {
	case n.Topic != control.Ledger && n.Topic != control.LedgerFilling:
		return false
	case r.exited:
	case n.Topic == control.Ledger && t == nil:
		r.outbox.add(control.Note{Topic: n.Topic, Data: s.openTap(r, n)})
	case t != nil:
		poke(t.nudge)
	}
	return true
}

func (s *supervisor) openTap(r *rank, n control.Note) (refusal string) {
	if n.Code != profile.Version || len(n.Descriptors) != 1 {
		return "the library and mpiexec keep their figures in different forms: use the mpiexec that came with the library"
	}
	ledger, err := profile.OpenLedger(n.Descriptors[0], s.plan.Size())
	if err != nil {
		return err.Error()
	}
	p := &s.profiler
	if p.now(); p.taps == nil {
		p.taps = map[life]*tap{}
	}
	t := &tap{lifeOf(r), ledger, make(chan struct{}, 1), make(chan struct{}, 1), make(chan int64, 1)}
	p.taps[t.life] = t
	go s.runTap(t, slices.Concat(
		profile.Named(profile.Event{Kind: profile.HostName}, s.plan.here.Name),
		profile.Named(profile.Event{Kind: profile.ClockName}, p.clockName)))
	return ""
}

// closeTap follows the end of a rank.
func (s *supervisor) closeTap(r *rank) {
	if t := s.profiler.taps[lifeOf(r)]; t != nil && !r.isJob {
		t.death <- s.profiler.now()
	}
}

func (s *supervisor) runTap(t *tap, greeting []profile.Event) {
	send := func(events []profile.Event) {
		n := control.Note{Topic: control.Events, Rank: t.rank, Code: t.restarts, Data: profile.Encode(events)}
		s.post(func() { s.tellRoot(n) })
		<-t.taken
	}
	compareClocks := func(rounds int) {
		for ; rounds > 0 && s.parent != nil && s.plan.profiling().Trace != ""; rounds-- {
			send(nil)
		}
	}
	send(greeting)
	compareClocks(clockRounds)
	ticker := time.NewTicker(tapEvery)
	defer ticker.Stop()
	var death int64
	for death == 0 {
		select {
		case death = <-t.death:
		case <-t.nudge:
		case <-ticker.C:
		}
		for events := t.ledger.Take(eventsPerNote); len(events) > 0; events = t.ledger.Take(eventsPerNote) {
			send(events)
		}
	}
	for events := range slices.Chunk(t.ledger.Summary(death), eventsPerNote) {
		send(events)
	}
	t.ledger.Close()
	compareClocks(clockRounds)
	s.post(func() { delete(s.profiler.taps, t.life) })
}

// serveTap takes a note from mpiexec, and reports whether it was for a tap of this host.
func (s *supervisor) serveTap(number int, n control.Note) bool {
	t := s.profiler.taps[life{number, n.Code}]
	if t == nil || n.Topic != control.EventsTaken {
		return false
	}
	if asked, err := control.Unpack[int64](n); err == nil && s.parent != nil {
		s.tellRoot(control.Note{Topic: control.ClockRead, Rank: number, Code: n.Code, Data: control.Pack(clockReadings{asked, s.profiler.now()})})
	}
	poke(t.taken)
	return true
}

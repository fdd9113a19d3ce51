package launch

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"gompi/launch/wire"
)

const (
	// dismissTime is how long agents have to exit once they are told to.
	dismissTime = time.Second
	// excuseTime is how long a starter has to say why its link has closed.
	excuseTime = 200 * time.Millisecond
)

// branch is the link to one agent, and what is known of the subtree that it leads.
type branch struct {
	sites   []site
	link    *wire.Link
	starter *starter
	hangUp  func() // closes the connection, or stops the attempt to make it

	connected, ready, fenced, done, gone bool
}

// grow starts the agents directly below this process.
func (s *supervisor) grow() error {
	for _, subtree := range s.plan.subtrees() {
		s.branches = append(s.branches, &branch{sites: subtree, link: wire.NewLink(s.plan.Launcher.silence()), hangUp: func() {}})
	}
	var listening []*branch
	for _, b := range s.branches {
		if s.plan.Launcher.Method == Srun && !b.sites[0].Local {
			listening = append(listening, b)
		} else if err := s.startPiped(b); err != nil {
			return err
		}
	}
	if len(listening) > 0 && s.parent == nil {
		return s.startStep(listening)
	}
	for _, b := range listening {
		s.dial(b)
	}
	return nil
}

// connect begins to use a branch whose agent is at the other end of r and w.
func (s *supervisor) connect(b *branch, r io.Reader, w io.Writer) {
	b.connected = true
	b.link.Send(wire.Message{Kind: wire.Plan, Data: s.plan.encodeFor(b.sites)})
	go b.link.Transmit(w)
	go func() {
		err := b.link.Receive(r, func(m wire.Message) { s.post(func() { s.fromBelow(b, m) }) })
		s.post(func() { s.linkEnded(b, err) })
	}()
}

func (s *supervisor) anyBranch(condition func(*branch) bool) bool {
	return slices.ContainsFunc(s.branches, condition)
}

func (s *supervisor) broadcast(m wire.Message) {
	for _, b := range s.branches {
		if b.connected {
			b.link.Send(m)
		}
	}
}

// route sends a message towards its Host. Once the tree has grown, any goroutine may call it.
func (s *supervisor) route(m wire.Message) {
	for _, b := range s.branches {
		if i := m.Host - b.sites[0].number; 0 <= i && i < len(b.sites) {
			b.link.Send(m)
		}
	}
}

// fromBelow handles a message from an agent. What only mpiexec acts on is passed up.
func (s *supervisor) fromBelow(b *branch, m wire.Message) {
	if b.gone {
		return
	}
	var err error
	switch m.Kind {
	case wire.Ready:
		b.ready = true
	case wire.Done:
		b.done = true
	case wire.Put:
		s.put(m.Text, m.Data)
	case wire.Get:
		s.get(m.Text, func(value string, found bool) { b.link.Send(valueMessage(m.Text, value, found)) })
	case wire.Name:
		err = s.nameFromBelow(b, m)
	case wire.Fence:
		b.fenced = true
		s.advanceFence()
	case wire.Departure:
		s.noteDeparture(m.Text)
	case wire.Note:
		err = s.noteFromBelow(m)
	case wire.Output, wire.Taken, wire.Verdict, wire.Notice:
		if s.parent != nil {
			s.parent.Send(m)
		} else {
			err = s.arrived(m)
		}
	default:
		err = wire.ErrDamaged
	}
	if err != nil {
		s.lose(b, err.Error())
	}
}

// arrived handles a message that has come all the way up.
func (s *supervisor) arrived(m wire.Message) error {
	switch m.Kind {
	case wire.Output:
		return s.outputs.receive(m)
	case wire.Taken:
		s.inputWindow.open()
	case wire.Verdict:
		return s.judge(verdict(m.Data), m.Code, m.Text)
	case wire.Notice:
		s.announce(m.Text)
	}
	return nil
}

func (s *supervisor) linkEnded(b *branch, err error) {
	switch {
	case b.gone:
	case s.dismissed:
		b.close()
	case errors.Is(err, wire.ErrSilent):
		text := fmt.Sprintf("%v (the limit comes from GOMPI_NET_TIMEOUT)", err)
		if s.ending && !s.hearsay { // ranks have noticed first, and the job has waited for this host since
			s.announce(s.describeLoss(b, text))
		}
		s.lose(b, text)
	case errors.Is(err, wire.ErrDamaged):
		s.lose(b, err.Error())
	default:
		s.afterExit(b.starter, func() { s.lose(b, "its agent is gone"+b.starter.lastWords()) })
	}
}

// lose gives up a branch, and with it the job.
func (s *supervisor) lose(b *branch, why string) {
	if b.gone {
		return
	}
	text := s.describeLoss(b, why)
	s.drop(b)
	if !s.dismissed {
		s.report(blamed, ExitFailure, text)
		s.report(endsNow, ExitFailure, text)
	}
}

func (s *supervisor) describeLoss(b *branch, why string) string {
	text := "lost host " + b.sites[0].Name
	if !b.connected {
		text = "cannot start on host " + b.sites[0].Name
	} else if address := b.sites[0].address; address != "" {
		places := slices.DeleteFunc(strings.Split(address, ","), func(part string) bool { return !strings.Contains(part, ":") })
		text += " (" + strings.Join(places, ", ") + ")"
	}
	if s.parent != nil {
		text += " from host " + s.plan.here.Name
	}
	return text + ": " + why
}

// drop cuts a branch off. Its agents see that, and clean up by themselves.
func (s *supervisor) drop(b *branch) {
	b.close()
	if b.starter != nil && b.starter != s.step {
		s.stopStarter(b.starter, unix.SIGKILL)
	}
}

func (b *branch) close() {
	b.gone, b.done = true, true
	b.link.Close()
	b.hangUp()
}

// dismiss lets the agents go, and waits a little so that none outlives this process.
func (s *supervisor) dismiss() {
	if len(s.branches) == 0 {
		return
	}
	s.dismissed, s.abandoned = true, false
	s.broadcast(wire.Message{Kind: wire.Dismiss})
	running := func() bool { return slices.ContainsFunc(s.starters, func(st *starter) bool { return !st.exited }) }
	s.serveFor(dismissTime, func() bool { return s.anyBranch(func(b *branch) bool { return !b.gone }) })
	s.endStepInput()
	patience := dismissTime
	if s.ending { // srun would wait for a lost host
		patience = excuseTime
	}
	s.serveFor(patience, running)
	for _, signal := range []unix.Signal{unix.SIGTERM, unix.SIGKILL} { // srun needs the first to cancel its step
		for _, st := range s.starters {
			s.stopStarter(st, signal)
		}
		s.serveFor(excuseTime, running)
	}
	if s.ending {
		s.family.kill()
	}
}

// serveFor is serveWhile with a bound.
func (s *supervisor) serveFor(limit time.Duration, condition func() bool) {
	late := false
	s.after(limit, func() { late = true })
	s.serveWhile(func() bool { return !late && condition() })
}

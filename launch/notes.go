package launch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"gompi/impl/control"
	"gompi/impl/pmi"
	"gompi/launch/wire"
)

// Notes from ranks go up to mpiexec, and its own come down to them, in order along each way.

// outbox holds the notes for a rank until it has opened its control link and reads them.
type outbox struct {
	mu      sync.Mutex
	link    *control.Link
	notes   []control.Note
	sending bool
}

func (o *outbox) add(notes ...control.Note) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.notes = append(o.notes, notes...); o.link != nil && !o.sending {
		o.sending = true
		go o.empty()
	}
}

func (o *outbox) empty() {
	for {
		o.mu.Lock()
		notes := o.notes
		o.notes, o.sending = nil, len(notes) > 0
		o.mu.Unlock()
		if len(notes) == 0 {
			return
		}
		for _, n := range notes {
			_ = o.link.Send(n) // the rank is gone, and its exit says more
		}
	}
}

func (s *supervisor) openControl(r *rank, request pmi.Message) error {
	if len(r.link.descriptors) != 1 || r.outbox.link != nil {
		return errors.New("it asks for a second control link, or brings none")
	}
	if version := request.Text("version"); version != strconv.Itoa(control.Version) {
		return r.link.reply(pmi.ControlReply, "rc", "1", "msg", pmi.Escape(fmt.Sprintf(
			"the library's control link has version %.20s and mpiexec's has %d: use the mpiexec that came with the library", version, control.Version)))
	}
	link := control.Adopt(r.link.descriptors[0])
	r.link.descriptors, r.outbox.link = nil, link
	r.outbox.add()
	go func() {
		defer link.Close()
		for n, err := link.Receive(); err == nil; n, err = link.Receive() {
			n.Rank = r.number
			s.post(func() { s.noteFromRank(r, n) })
		}
	}()
	return r.link.reply(pmi.ControlReply, "rc", "0")
}

func (s *supervisor) noteFromRank(r *rank, n control.Note) {
	if isSurvey(n) {
		s.passOnState(r, n)
	} else if !s.serveLedger(r, n) && !s.serveLife(r, &n) {
		s.tellRoot(n)
	}
	(&childDescriptors{fds: n.Descriptors}).close()
}

// tellRoot brings a note before mpiexec.
func (s *supervisor) tellRoot(n control.Note) {
	if s.parent != nil {
		s.parent.Send(wire.Message{Kind: wire.Note, Data: string(n.Encode())})
	} else if !s.serveSurveys(n) && !s.serveProfile(n) && !s.serveEpochs(n) && !s.serveSurvivor(n) {
		s.fail(ends, ExitFailure, fmt.Sprintf(
			"rank %d asks about %.40q, which this mpiexec does not know: use the mpiexec that came with the library", n.Rank, n.Topic))
	}
}

func (s *supervisor) noteFromBelow(m wire.Message) error {
	n, err := control.Decode([]byte(m.Data))
	if err == nil {
		s.tellRoot(n)
	}
	return err
}

func (s *supervisor) noteFromAbove(m wire.Message) error {
	n, err := control.Decode([]byte(m.Data))
	switch {
	case err != nil:
	case m.Code == 1:
		s.tellAll(n)
	default:
		s.tell(m.Rank, n)
	}
	return err
}

// tell sends a note to a rank here or below.
func (s *supervisor) tell(number int, n control.Note) {
	if s.serveTap(number, n) {
		return
	}
	for _, r := range s.ranks {
		if r.number == number && !r.exited {
			r.outbox.add(n)
			return
		}
	}
	for _, b := range s.branches {
		if b.connected && slices.ContainsFunc(b.sites, func(at site) bool { return slices.Contains(at.Ranks, number) }) {
			b.link.Send(wire.Message{Kind: wire.Note, Rank: number, Data: string(n.Encode())})
		}
	}
}

// tellAll sends a note to every rank here and below.
func (s *supervisor) tellAll(n control.Note) {
	s.broadcast(wire.Message{Kind: wire.Note, Code: 1, Data: string(n.Encode())})
	for _, r := range s.ranks {
		if !s.standIn(r, n) && !r.exited {
			r.outbox.add(n)
		}
	}
}

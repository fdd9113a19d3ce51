package launch

import (
	"sync"

	"gompi/impl/pmi"
	"gompi/launch/wire"
)

// names is one process's share of the published names. The outermost mpiexec
// holds them all, for its own job and those spawned from it, and nobody caches any.
type names struct {
	ports     map[string]string
	asked     map[int]answer // requests that wait for the parent
	requests  int
	outer     pmi.Host // the mpiexec or agent that started this one, if any
	outerBusy sync.Mutex
}

// serveName answers a rank, and notes what to withdraw when it exits.
func (s *supervisor) serveName(r *rank, op pmi.NameOp, request pmi.Message) {
	service := pmi.Unescape(request.Text("service"))
	s.askName(op, service, pmi.Unescape(request.Text("port")), func(port string, done bool) {
		if !done {
			s.refuse(r, r.link.reply(op.Reply(), "rc", "1"))
			return
		}
		switch op {
		case pmi.Publish:
			if r.published == nil {
				r.published = map[string]string{}
			}
			if r.published[service] = port; r.exited {
				s.withdrawNames(r)
			}
		case pmi.Unpublish:
			delete(r.published, service)
		case pmi.Lookup:
		}
		s.refuse(r, r.link.reply(op.Reply(), "rc", "0", "port", pmi.Escape(port)))
	})
}

func (s *supervisor) withdrawNames(r *rank) {
	for service, port := range r.published {
		s.askName(pmi.Unpublish, service, port, func(string, bool) {})
	}
	r.published = nil
}

// askName brings a request to whoever holds the names.
func (s *supervisor) askName(op pmi.NameOp, service, port string, reply answer) {
	n := &s.names
	switch held, found := n.ports[service]; {
	case s.parent != nil:
		n.requests++
		n.asked[n.requests] = reply
		s.parent.Send(wire.Message{Kind: wire.Name, Rank: n.requests, Code: int(op), Text: service, Data: s.seal(port)})
	case n.outer != nil:
		go func() {
			n.outerBusy.Lock()
			defer n.outerBusy.Unlock()
			port, done, _ := n.outer.Name(op, service, port) // if it is gone, this job is ending
			s.post(func() { reply(port, done) })
		}()
	case op == pmi.Publish && !found:
		n.ports[service] = port
		reply(port, true)
	case op == pmi.Unpublish && found && held == port:
		delete(n.ports, service)
		reply(port, true)
	default:
		reply(held, found && op == pmi.Lookup)
	}
}

func (s *supervisor) nameFromBelow(b *branch, m wire.Message) error {
	port, err := s.unseal(m.Data)
	if err != nil || m.Code > int(pmi.Lookup) {
		return wire.ErrDamaged
	}
	s.askName(pmi.NameOp(m.Code), m.Text, port, func(port string, done bool) {
		reply := valueMessage("", s.seal(port), done)
		reply.Kind, reply.Rank = wire.Named, m.Rank
		b.link.Send(reply)
	})
	return nil
}

func (s *supervisor) nameFromAbove(m wire.Message) error {
	reply := s.names.asked[m.Rank]
	port, err := s.unseal(m.Data)
	if err != nil || reply == nil {
		return wire.ErrDamaged
	}
	delete(s.names.asked, m.Rank)
	reply(port, m.Code == 1)
	return nil
}

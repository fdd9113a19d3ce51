package impl

import "gompi/impl/request"

// Staging is a copy of the program's data that a collective works on in its place.
type Staging interface {
	Load()  // fills the copy, before each start
	Store() // hands back what was received; it does nothing until the next Load
	Free()
}

// Stage ties a loaded copy to the request of a collective, which then stores it
// as soon as the program learns of the completion, in whatever language.
func (p *Process) Stage(id request.ID, s Staging) {
	if p.p2p.staged == nil {
		p.p2p.staged = map[request.ID][]Staging{}
	}
	p.p2p.staged[id] = append(p.p2p.staged[id], s)
}

// eachStaging costs a request without any one comparison.
func (p *Process) eachStaging(id request.ID, do func(Staging)) {
	if len(p.p2p.staged) > 0 {
		p.visitStagings(id, do)
	}
}

//go:noinline
func (p *Process) visitStagings(id request.ID, do func(Staging)) {
	for _, s := range p.p2p.staged[id] {
		do(s)
	}
}

// unstage frees the copies of a request that is about to be released.
func (p *Process) unstage(id request.ID) {
	if len(p.p2p.staged) > 0 {
		p.visitStagings(id, Staging.Free)
		delete(p.p2p.staged, id)
	}
}

package ch3

import (
	"slices"

	"gompi/impl/protocol"
	"gompi/impl/request"
)

// watchers are the protocols that see transfers, with what they keep on each.
type watchers struct {
	stack protocol.Stack
	kept  map[request.ID][]any // by place in the stack
}

// newWatchers returns nil, which the message path tests for, if no protocol watches.
func newWatchers(all protocol.Stack) *watchers {
	if stack := all.Watchers(); len(stack) > 0 {
		return &watchers{stack, map[request.ID][]any{}}
	}
	return nil
}

func (d *Device) showStart(id request.ID, r *request.Request, peer int) {
	transfer := protocol.Transfer{Request: id, Key: r.Key, Peer: peer, Data: d.buffer(r)}
	for i, p := range d.watchers.stack {
		see := p.Sending
		if r.Kind == request.Receive {
			see = p.Posting
		}
		if see == nil {
			continue
		}
		if kept := see(transfer); kept != nil {
			if d.watchers.kept[id] == nil {
				d.watchers.kept[id] = make([]any, len(d.watchers.stack))
			}
			d.watchers.kept[id][i] = kept
		}
	}
}

func (d *Device) showCompletion(id request.ID, r *request.Request) {
	if r.Kind != request.Send && r.Kind != request.Receive {
		return
	}
	all := d.watchers.kept[id]
	delete(d.watchers.kept, id)
	for i, p := range slices.Backward(d.watchers.stack) {
		var kept any
		if all != nil {
			kept = all[i]
		}
		if p.Completed != nil {
			p.Completed(id, d.Status(id), kept)
		}
	}
}

func (d *Device) showProbe(wanted request.Key, status request.Status, found bool) {
	var seen *request.Status
	if found {
		seen = &status
	}
	for _, p := range d.watchers.stack {
		if p.Probed != nil {
			p.Probed(wanted, seen)
		}
	}
}

package coll

import (
	"gompi/impl/ch3"
	"gompi/impl/request"
)

// A rank that misses a dead one's part breaks the operation, and all later ones
// of the team, on every rank. It sends nothing more, so no rank gets wrong data
// or passes a barrier early. Earlier operations still finish on slower ranks.

func (x *exec) breakLanes() {
	for _, l := range [...]lane{x.within, x.cross} {
		if l.ctx != nil {
			x.dev.Break(ch3.Break{Context: l.ctx.ID, From: int32(l.tag)})
		}
	}
}

// checkOpen fails an operation in a closed context, even if it has no transfers.
func (x *exec) checkOpen() {
	if err := x.dev.Closed(x.within.ctx, x.within.tag); err != nil {
		x.report(err)
	}
}

// BreakAll fails every operation of the intracommunicator with the given context id, on every rank.
func BreakAll(d *ch3.Device, id uint64) {
	d.Break(ch3.Break{Context: id | collectiveBit, From: request.AnyTag})
}

// Contexts returns all that the team's operations have used, the persistent ones included.
func (t *Team) Contexts() (ids []uint64) {
	for kept := range t.kept + 1 {
		ids = append(ids, t.ctx.ID+kept<<kindBits)
	}
	if t.local != nil {
		ids = append(ids, t.local.Contexts()...)
	}
	return ids
}

package channel

import "sync/atomic"

// Ticket implements Bulk's tickets in a word that both sides can reach.
type Ticket struct{ word atomic.Uint64 }

// Issue returns a ticket that was never valid before.
func (t *Ticket) Issue() uint64 { return t.word.Add(1) }

// Take succeeds once per ticket.
func (t *Ticket) Take(ticket uint64) bool { return t.word.CompareAndSwap(ticket, ticket+1) }

package mpiio

import (
	"cmp"
	"slices"
	"unsafe"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/request"
)

// Runs at least this long gain nothing from passing through another rank.
const coarseGrain = 256 << 10

// Party is the ranks that have a file open, with a context and a team of their own.
type Party struct {
	Device  *ch3.Device
	Context *ch3.Context
	Team    *coll.Team
	Disk    *Disk
	Hints   Hints

	spares coll.Spares
	queue  []*collective // they run one at a time, so that all ranks use the team in one order
}

func (p *Party) size() int { return p.Context.Peers.Size() }

// OnOneHost reports whether all the ranks are known to share a host.
func (p *Party) OnOneHost() bool {
	for rank := range p.size() {
		if same, _ := p.Device.Near(p.Context.Peers.Proc(rank)); !same {
			return false
		}
	}
	return true
}

func raw[T any](values []T) datatype.Buffer {
	var one T
	return datatype.Bytes(mem.AddrOf(values), len(values)*int(unsafe.Sizeof(one)))
}

// verdict is a failure's class above its rank, or zero.
type verdict [1]int

func (p *Party) verdictOn(err error) *verdict {
	if err == nil {
		return new(verdict)
	}
	return &verdict{int(errs.ClassOf(err))<<32 | p.Context.Rank}
}

func (p *Party) reduce(v *verdict) error {
	return p.Team.Allreduce(coll.InPlace, datatype.Buffer{Addr: mem.Of(v), Count: 1, Type: datatype.Int64}, op.Max)
}

// or prefers the rank's own failure, which has the details.
func (v *verdict) or(own error) error {
	if own != nil || v[0] == 0 {
		return own
	}
	return errs.New(errs.Class(v[0]>>32), "this collective call failed on rank %d of the file", int32(v[0]))
}

// Drain waits for the nonblocking collective accesses. It must come before any other use of the team.
func (p *Party) Drain() {
	var w ch3.Waiter
	for len(p.queue) > 0 {
		p.Device.Advance(&w)
	}
}

// Agree is a barrier that fails on every rank if any brings an error.
func (p *Party) Agree(own error) error {
	p.Drain()
	v := p.verdictOn(own)
	err := p.reduce(v)
	return cmp.Or(v.or(own), err)
}

// claim is what a rank tells the others about its access.
type claim struct {
	first, end, bytes int
	grain             int // 0 if it cannot be aggregated
	refusal           verdict
}

// collective is a collective access in progress. It never waits: each step
// starts some requests, and names the step that follows them.
type collective struct {
	*Party
	Access
	id      request.ID
	finish  func(moved int, err error) request.Status
	moved   int
	err     error
	severed bool // by a death, so what the other ranks seem to have said is not to be trusted
	waiting []awaited
	next    func()
	claims  []claim
	rounds
}

type awaited struct {
	id   request.ID
	then func(request.Status) // may be nil
}

// Start begins a collective access, in which a rank that has failed already
// takes part with that error. finish makes the status of the request.
func (p *Party) Start(a Access, failed error, finish func(moved int, err error) request.Status) request.ID {
	c := &collective{Party: p, Access: a, err: failed, finish: finish, id: p.Device.BeginCollective(p.Context.ID)}
	c.next = c.announce
	id := c.id
	if p.queue = append(p.queue, c); len(p.queue) == 1 {
		c.Resume()
	}
	return id
}

// Resume implements ch3.Task.
func (c *collective) Resume() {
	if c.Device.Borrowed() { // it can neither let go of the engine nor run a conversion
		c.Device.Defer(c)
		return
	}
	for c.next != nil {
		for ; len(c.waiting) > 0; c.waiting = c.waiting[1:] {
			w := c.waiting[0]
			if !c.Device.Done(w.id) {
				c.Device.Notify(w.id, c)
				return
			}
			status := c.Device.Wait(w.id)
			if c.fail(status.Err); w.then != nil {
				w.then(status)
			}
		}
		step := c.next
		c.next = nil
		step()
	}
}

func (c *collective) fail(err error) {
	if c.err = cmp.Or(c.err, err); errs.ClassOf(err) == errs.ProcFailed || errs.ClassOf(err) == errs.Revoked {
		// Other ranks may have got further, and must not wait for this one.
		c.severed = true
		c.Device.Break(ch3.Break{Context: c.Context.ID, From: request.AnyTag})
		coll.BreakAll(c.Device, c.Context.ID)
	}
}

// together starts one operation of the team, and goes on with next.
func (c *collective) together(operation func() error, next func()) {
	id, err := c.Team.Start(&c.spares, operation)
	if err != nil {
		c.fail(err)
		c.end()
		return
	}
	c.waiting, c.next = append(c.waiting, awaited{id: id}), next
}

func (c *collective) announce() {
	if c.size() == 1 {
		c.alone()
		c.end()
		return
	}
	c.claims = make([]claim, c.size())
	own := &c.claims[c.Context.Rank]
	own.refusal = *c.verdictOn(c.err)
	if c.err == nil {
		own.bytes = c.Data.Size()
	}
	if own.bytes > 0 && c.View.ordered(c.Position, own.bytes) {
		own.first, own.end = c.span()
		own.grain = min(c.View.grain, own.bytes)
	}
	c.together(func() error {
		return c.Team.Allgather(datatype.Bytes(coll.InPlace, 0), raw(c.claims[:1]))
	}, c.choose)
}

func (c *collective) alone() {
	if c.err == nil {
		c.moved, c.err = c.Disk.Transfer(c.Access, &c.Hints)
	}
}

func (c *collective) choose() {
	if c.severed {
		c.end()
		return
	}
	for _, other := range c.claims {
		if other.refusal[0] != 0 {
			c.err = other.refusal.or(c.err)
			c.end()
			return
		}
	}
	choice := c.Hints.gatherReads
	if c.Writes {
		choice = c.Hints.gatherWrites
	}
	claims := slices.DeleteFunc(c.claims, func(other claim) bool { return other.bytes == 0 })
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.first, b.first) })
	switch {
	case len(claims) == 0:
		c.end()
	case worthGathering(claims, choice):
		c.beginRounds(claims[0].first)
	default:
		c.alone()
		c.conclude()
	}
}

// worthGathering looks for small pieces of different ranks that interleave. The claims are sorted.
func worthGathering(claims []claim, choice Choice) bool {
	var end, bytes, pieces int
	interleaved := false
	for _, c := range claims {
		if c.grain == 0 {
			return false
		}
		interleaved = interleaved || c.first < end
		end, bytes, pieces = max(end, c.end), bytes+c.bytes, pieces+c.bytes/c.grain
	}
	// Where many ranks want the same bytes, an aggregator would hold a copy for each.
	repeated := bytes/2 > end-claims[0].first
	return choice == Enable || choice == Automatic && interleaved && !repeated && pieces > len(claims) && bytes/pieces < coarseGrain
}

func (c *collective) conclude() {
	v := c.verdictOn(c.err)
	c.together(func() error { return c.reduce(v) }, func() {
		if c.err = v.or(c.err); c.err != nil && c.chunk != 0 {
			c.moved = 0 // nobody knows which of this rank's bytes the aggregators moved
		}
		c.end()
	})
}

func (c *collective) end() {
	status := c.finish(c.moved, c.err)
	if c.queue = slices.Delete(c.queue, 0, 1); len(c.queue) > 0 {
		c.Device.Soon(c.queue[0])
	}
	c.Device.Finish(c.id, status)
}

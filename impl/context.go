package impl

import (
	"gompi/impl/ch3"
	"gompi/impl/errs"
)

// A context id is a hash of how its communicator was made, so the members
// arrive at the same id without a round of agreement. Ids are never reused and
// are the same from run to run. Their low bits are zero; collectives set them.
const contextKindBits = 3

// purpose keeps apart the ids that are derived from one parent.
type purpose uint64

const (
	forBuiltin         purpose = iota + 1
	forChild                   // a communicator made by all of the parent's members
	forMinted                  // an id that one process made up
	forPair                    // an intercommunicator, from its leaders' minted ids
	forCreateGroup             // the messages of MPI_Comm_create_group
	forIntercommCreate         // the messages between the leaders in MPI_Intercomm_create
	forFromGroup               // the messages of MPI_Comm_create_from_group
	forFromGroups              // those between the leaders in MPI_Intercomm_create_from_groups
	forDisconnect              // the messages of MPI_Comm_disconnect
	forAgreement               // one call of MPIX_Comm_agree or MPIX_Comm_shrink
)

func deriveContext(parent uint64, why purpose, a, b uint64) uint64 {
	return mix(mix(mix(mix(0, parent), uint64(why)), a), b) &^ contextKindBits
}

// mix folds word into hash with the finalizer of SplitMix64.
func mix(hash, word uint64) uint64 {
	z := (hash ^ word) + 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func hashText(text string) (hash uint64) {
	for _, b := range []byte(text) {
		hash = mix(hash, uint64(b))
	}
	return hash
}

// nextChild returns the id of the communicator that c's next collective
// creation makes; part tells apart the communicators of one call. Every member
// calls it once for each such call, even if it ends up in none of them.
func (c *Comm) nextChild(part int) uint64 {
	c.children++
	return deriveContext(c.ctx.ID, forChild, c.children, uint64(part))
}

// mintContext returns an id that no other call on any process of the job returns.
func (p *Process) mintContext() uint64 {
	p.contexts.minted++
	return deriveContext(0, forMinted, uint64(p.me()), p.contexts.minted)
}

// mintFor returns an id that is new to every process that ctx reaches.
func (p *Process) mintFor(ctx *ch3.Context) uint64 {
	if ctx.SpansJobs {
		return p.mintAcrossJobs()
	}
	return p.mintContext()
}

// mintAcrossJobs is mintContext for an id that other jobs use too. It differs from run to run.
func (p *Process) mintAcrossJobs() uint64 {
	return deriveContext(p.mintContext(), forMinted, p.dev.Member(0).Job, 0)
}

// contextTable finds communicators by id. A freed one stays until a sweep shows
// that no request uses it, since a request's failure goes to its error handler.
type contextTable struct {
	comms    map[uint64]*Comm
	retired  []*Comm
	survived int // how many of retired the last sweep kept
	minted   uint64
}

// sweepBatch is how many frees share the cost of one look at all requests.
const sweepBatch = 256

func (t *contextTable) add(c *Comm) error {
	if t.comms[c.ctx.ID] != nil {
		return errs.New(errs.Intern, "the new communicator's context id %#x is already in use: "+
			"duplicate the parent communicator and create the new one from the duplicate", c.ctx.ID)
	}
	if t.comms == nil {
		t.comms = make(map[uint64]*Comm)
	}
	t.comms[c.ctx.ID] = c
	return nil
}

// commOf returns the communicator whose traffic carries contextID: a live one,
// or a freed one with requests pending. Otherwise it may return nil.
func (p *Process) commOf(contextID uint64) *Comm {
	return p.contexts.comms[contextID&^contextKindBits]
}

// retire spares c from this sweep: the call that frees it may yet need its handler.
func (p *Process) retire(c *Comm) {
	t := &p.contexts
	if len(t.retired) >= 2*t.survived+sweepBatch {
		t.sweep(p.dev.ContextsInUse())
	}
	t.retired = append(t.retired, c)
}

func (t *contextTable) sweep(inUse map[uint64]bool) {
	var kept, gone []*Comm
	for _, old := range t.retired {
		if old.p2p.claimed > 0 || inUse[old.ctx.ID] {
			kept = append(kept, old)
			continue
		}
		delete(t.comms, old.ctx.ID)
		gone = append(gone, old)
	}
	t.retired, t.survived = kept, len(kept)
	// A handler's destructor is the program's code, and may free more communicators.
	for _, old := range gone {
		old.errhandler.Release()
	}
}

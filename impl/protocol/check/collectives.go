package check

import (
	"cmp"
	"fmt"
	"strings"

	"gompi/impl/datatype"
	"gompi/impl/request"
	"gompi/launch/wire"
)

// Each rank compares its call with that of its parent in a tree, or in an intercommunicator
// with those of the whole remote group. A blocking call does so before it passes its own
// on and begins, so the ranks that begin agree. Blocks that vary are compared pair by pair.

// Form is one of the three ways to call a collective.
type Form uint8

// The forms.
const (
	Blocking Form = iota
	Nonblocking
	Persistent
)

// NoRoot is the Root of a collective that has none.
const NoRoot = request.Undefined

// Block is what goes to or comes from one rank.
type Block struct {
	Rank int
	Data datatype.Buffer
}

// Collective is one rank's call.
type Collective struct {
	Name string // of the blocking form
	Form Form
	Root int
	Op   string
	// Same has the signature that all ranks must name, or a nil Type.
	Same datatype.Buffer
	// Counts must be equal on all ranks.
	Counts         []int
	Sends, Expects []Block
	Reads, Writes  []datatype.Buffer
}

func (call *Collective) name() string {
	switch rest := strings.TrimPrefix(call.Name, "MPI_"); {
	case call.Form == Persistent:
		return call.Name + "_init"
	case call.Form == Nonblocking && !strings.HasPrefix(rest, "Comm_"):
		return "MPI_I" + strings.ToLower(rest)
	}
	return call.Name
}

// wholeCall is the block number of a half that speaks for the call.
const wholeCall = -1

// edge names one comparison.
type edge struct {
	context             int64
	serial, block, from int
}

// half is one side of it.
type half struct {
	edge
	process, rank int
	site          Site
	name, op      string
	root          int
	data          data
	counts        int64 // their hash
	commName      string

	own *meeting // nil in another process's
}

func (h *half) layout(c *wire.Codec) {
	for _, n := range []*int{&h.serial, &h.block, &h.from, &h.rank, &h.root} {
		signed(c, n)
	}
	signed(c, &h.context)
	signed(c, &h.counts)
	h.site.layout(c)
	h.data.layout(c)
	for _, text := range []*string{&h.name, &h.op, &h.commName} {
		wire.String(c, text)
	}
}

// meeting is this rank's call, while it has comparisons to make.
type meeting struct {
	comm    *Comm
	missing int
}

// Collective compares a call with the other ranks', before it begins. Only a blocking one waits.
func (c *Comm) Collective(call *Collective) {
	if c.collectives++; c.revoked(c.context.ID) {
		return
	}
	m := &meeting{comm: c}
	whole := half{
		edge:    edge{int64(c.context.ID), c.collectives, wholeCall, c.config.Rank},
		process: c.config.Rank, rank: c.context.Rank, site: c.config.Here(), commName: c.parent.String(),
		name: call.name(), op: call.Op, root: call.Root, data: c.describe(call.Same), own: m,
	}
	for _, count := range call.Counts {
		whole.counts = whole.counts*0x100000001b3 + int64(count) + 1
	}
	agree := func() {
		if c.catchUp(); call.Form == Blocking {
			c.hold(&wait{site: whole.site}, func() bool { return m.missing == 0 || c.revoked(c.context.ID) })
			c.settle()
		}
	}
	const fan = 4
	rank, size := c.context.Rank, c.context.Peers.Size()
	if c.inter {
		for peer := range size {
			c.tell(c.process(peer), collectiveTag, whole.layout)
			c.expect(whole, peer)
		}
	} else {
		if rank > 0 {
			c.expect(whole, (rank-1)/fan)
			agree()
		}
		for child := fan*rank + 1; child <= fan*rank+fan && child < size; child++ {
			c.tell(c.process(child), collectiveTag, whole.layout)
		}
	}
	c.eachBlock(whole, call.Sends, func(h half, peer int) { c.tell(c.process(peer), collectiveTag, h.layout) })
	c.eachBlock(whole, call.Expects, c.expect)
	if call.Form == Blocking {
		o := &operation{comm: c, what: "call of " + whole.name, site: whole.site, writes: call.Writes}
		c.begin(o)
		c.release(o)
	}
	agree()
}

// eachBlock numbers the blocks of each peer, since a topology may repeat an edge.
func (c *Comm) eachBlock(h half, blocks []Block, visit func(h half, peer int)) {
	seen := map[int]int{}
	for _, b := range blocks {
		h.block, h.data = seen[b.Rank], c.describe(b.Data)
		seen[b.Rank]++
		visit(h, b.Rank)
	}
}

// Started takes the request of a nonblocking or persistent collective, which ends with Seen and Forget.
func (c *Comm) Started(id request.ID, call *Collective) {
	o := &operation{comm: c, what: "call of " + call.name(), site: c.config.Here(), reads: call.Reads, writes: call.Writes, collective: true}
	c.begin(o)
	c.operations.byRequest[id] = o
}

func (c *Comm) expect(h half, peer int) {
	h.from = c.process(peer)
	h.own.missing++
	c.meet(&h)
}

func (k *Checker) meet(h *half) {
	other := k.meetings[h.edge]
	if other == nil {
		k.meetings[h.edge] = h
		return
	}
	delete(k.meetings, h.edge)
	theirs, ours := h, other
	if h.own != nil {
		theirs, ours = other, h
	}
	if m := ours.own; m != nil {
		if m.missing--; !k.revoked(m.comm.context.ID) {
			m.comm.compare(theirs, ours)
		}
	}
}

func (c *Comm) compare(a, b *half) {
	f := finding{a: a.site, b: b.site, fatal: true}
	differ := func(kind, format string, ofA, ofB any, remedy string) {
		side := func(h *half, argument any, line string) string {
			return fmt.Sprintf("rank %d calls %s%s at %s", h.process, h.name, fmt.Sprintf(format, argument), line)
		}
		f.kind, f.remedy = "collectives differ in "+kind, remedy
		f.text = fmt.Sprintf("%s, and %s (collective %d on %s)", side(a, ofA, "{a}"), side(b, ofB, "{b}"), b.serial, b.commName)
		c.report(f)
	}
	sends, expects := "with ", "with "
	if b.block != wholeCall {
		sends, expects = fmt.Sprintf("sending rank %d ", b.process), "expecting "
	}
	switch sameCall := a.name == b.name && c.rootsAgree(a, b); {
	case !sameCall && b.block != wholeCall: // the halves of the whole call report it
	case a.name != b.name:
		differ("kind", "%s", "", "", "Make the same collective calls, in the same order, on all ranks of the communicator.")
	case !sameCall && c.inter:
		differ("root", " with root %s", rootName(a.root), rootName(b.root),
			"The root passes MPI_ROOT, the rest of its group MPI_PROC_NULL, and the other group the root's rank.")
	case !sameCall:
		differ("root", " with root %d", a.root, b.root, "Pass the same root on all ranks.")
	case a.data.element == "" || b.data.element == "":
	case a.data.bytes != b.data.bytes:
		f.fatal = c.parent.ErrorsEndJob()
		differ("size", " %s", sends+a.data.String(), expects+b.data.String(),
			"In a collective the amounts must be equal, and those of a gather, scatter or alltoall are per rank.")
	case a.counts != b.counts:
		f.fatal = c.parent.ErrorsEndJob()
		differ("size", " with %s recvcounts", "some", "other", "Pass the same array of counts on all ranks.")
	case !a.data.signature.Matches(b.data.signature):
		f.fatal = false
		differ("type", " %s", sends+a.data.String(), expects+b.data.String(), "Name the same sequence of basic types on both sides.")
	case a.op != b.op && b.block == wholeCall:
		f.fatal = strings.HasSuffix(a.op, NotCommutative) != strings.HasSuffix(b.op, NotCommutative) // the algorithms differ
		differ("operation", " with %s", a.op, b.op, "Pass the same operation on all ranks.")
	}
}

// NotCommutative ends the Op of a Collective whose operands must stay in order.
const NotCommutative = " that does not commute"

func (c *Comm) rootsAgree(a, b *half) bool {
	if !c.inter || a.root == NoRoot {
		return a.root == b.root
	}
	if a.root < 0 {
		a, b = b, a
	}
	return a.root >= 0 && b.root < 0 && (a.root == b.rank) == (b.root == request.Root)
}

func rootName(root int) string {
	return cmp.Or(map[int]string{request.Root: "MPI_ROOT", request.ProcNull: "MPI_PROC_NULL"}[root], fmt.Sprint(root))
}

// awaitExplanation delays an error that would end the job, while other ranks report its cause.
func (c *Comm) awaitExplanation() {
	if c.parent.ErrorsEndJob() {
		c.hold(&wait{}, func() bool { return false })
	}
}

// Package check is mpiexec --check: it finds errors that a program usually gets away with.
//
// The program's messages stay as they are. What a peer must know of a call travels
// beside them as a note, and is compared whenever both halves are at hand.
package check

import (
	"fmt"
	"hash/maphash"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/protocol"
	"gompi/impl/request"
)

// Site is where the program has made a call, in a form that any process of the job can resolve.
type Site string

// Config is what a Checker needs from the process.
type Config struct {
	Rank, Ranks int
	Context     uint64        // for the notes
	Patience    time.Duration // how long a call may be kept waiting that would not wait otherwise
	Here        func() Site
	Lines       func(a, b Site) (string, string) // it may be slow
	// Watched reports whether mpiexec would notice that the job is stuck, and call LetGo.
	Watched func() bool
	Print   func(string)
	EndJob  func()
}

// Checker checks one process. Its callers hold the device's lock.
type Checker struct {
	config Config
	dev    *ch3.Device
	notes  notes

	signatures datatype.Signatures
	seed       maphash.Seed
	messages   messages
	operations operations
	meetings   map[edge]*half
	holding    holding
	findings   findings
}

// New returns a checker, which starts with Open.
func New(config Config) *Checker {
	k := &Checker{config: config, seed: maphash.MakeSeed(), meetings: map[edge]*half{}}
	k.notes.context = ch3.Context{ID: config.Context, Rank: config.Rank, Peers: group.Range(0, config.Ranks)}
	k.notes.told = map[int]bool{}
	k.messages = messages{announced: map[envelope]*message{}, received: map[envelope]*receive{}, freed: map[*receive]bool{}}
	k.operations = operations{byRequest: map[request.ID]*operation{}, writing: map[*operation]bool{}, clashes: map[Site]int{}}
	k.holding = holding{copies: map[request.ID]bool{}, excused: map[Site]time.Time{}}
	k.findings = findings{known: map[findingKey]bool{}, printed: map[findingKey]bool{}, unanswered: map[int]*time.Timer{}}
	return k
}

// Protocol returns the checker's place in the stack, which also shuts the fast lane.
func (k *Checker) Protocol() *protocol.Protocol {
	return &protocol.Protocol{Name: "--check", Posting: k.posting, Completed: k.completed}
}

// Open begins to listen for notes.
func (k *Checker) Open(dev *ch3.Device) (err error) {
	k.dev = dev
	if k.notes.inbox, err = dev.Scratch().Get(noteBytes); err == nil {
		k.listen()
	}
	return err
}

// Parent is what the checker asks of a communicator.
type Parent interface {
	fmt.Stringer
	// ErrorsEndJob reports whether the program cannot handle an error.
	ErrorsEndJob() bool
}

// Comm checks the calls on one communicator, all of whose processes are of this job.
type Comm struct {
	*Checker
	parent      Parent
	context     *ch3.Context
	inter       bool
	collectives int // so far
}

// Comm returns the checker's view of a new communicator.
func (k *Checker) Comm(parent Parent, context *ch3.Context, inter bool) *Comm {
	return &Comm{Checker: k, parent: parent, context: context, inter: inter}
}

func (c *Comm) process(rank int) int { return int(c.context.Peers.Proc(rank)) }

// revoked contexts drop their traffic, so nothing in them has to match.
func (k *Checker) revoked(context uint64) bool {
	return k.dev.Closed(&ch3.Context{ID: context}, request.AnyTag) != nil
}

// records yields all of the device's that are in use.
func (k *Checker) records(yield func(request.ID, *request.Request) bool) {
	for id := request.ID(1); uint32(id) < k.dev.Engine().Records.Len; id++ {
		if r := k.dev.Request(id); r.Kind != request.Unused && !yield(id, r) {
			return
		}
	}
}

// data is a buffer as another process sees it.
type data struct {
	count, bytes int
	element      string // empty if there is no buffer
	signature    datatype.Signature
}

func (k *Checker) describe(buf datatype.Buffer) data {
	if buf.Type == nil {
		return data{}
	}
	return data{buf.Count, buf.Size(), k.signatures.Spell(buf.Type), k.signatures.Of(buf.Type, buf.Size())}
}

func (d data) String() string { return fmt.Sprintf("%d x %s", d.count, d.element) }

// task lets a function be one of the device's.
type task func()

func (t task) Resume() { t() }

// sendCopy sends size bytes from the pool, which fill provides, and calls then once they have gone.
func (k *Checker) sendCopy(size int, fill func([]byte), start func(datatype.Buffer) request.ID, then func()) (sent bool) {
	room, err := k.dev.Scratch().Get(max(size, 1))
	if err != nil {
		return false
	}
	fill(room.Bytes(size))
	id := start(datatype.Bytes(room, size))
	finish := func() {
		k.dev.Release(id)
		k.dev.Scratch().Put(room, max(size, 1))
		then()
	}
	if k.dev.Done(id) {
		finish()
	} else {
		k.dev.Notify(id, task(finish))
	}
	return true
}

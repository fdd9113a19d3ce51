package ckpt

import (
	"cmp"
	"hash/fnv"
	"maps"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/group"
	"gompi/impl/protocol"
)

// directory knows the program's communicators, so that a saved message finds its own after a restart.
//
// The set-up is what comes before MPIX_Checkpoint_restore. If it leaves the same
// communicators as in the run that saved, those are known by their context ids. Later
// ones have other ids after a restart, and are known by their members and their order.
type directory struct {
	live   map[uint64]*communicator
	hidden map[uint64]bool // of windows and files, freed or not
	made   int
	setUp  uint64 // a hash of the set-up's context ids

	sameSetUp bool       // as that of the run that saved
	unclaimed []*mailbox // their communicators have not been made again
}

type communicator struct {
	protocol.Comm
	serial   int
	early    bool
	members  uint64   // 0 until it is needed
	injected *address // where its saved messages were bound
	count    int      // of those
}

// address names a communicator across a restart.
type address struct {
	members, context uint64
	// ordinal counts the older live communicators with the same members. lateOrdinal
	// leaves out those of the set-up, and is -1 for one of them.
	ordinal, lateOrdinal int
}

func (c *communicator) hashMembers() uint64 {
	if c.members == 0 {
		var w writer
		for _, g := range []*group.Group{c.Local, cmp.Or(c.Remote, group.Empty())} {
			w.number(g.Size())
			for rank := range g.Size() {
				w.number(int(g.Proc(rank)))
			}
		}
		hash := fnv.New64a()
		hash.Write(w.out)
		c.members = hash.Sum64()
	}
	return c.members
}

func (d *directory) isLive(context uint64) bool { return d.live[context] != nil }

func (d *directory) endSetUp() {
	d.setUp = 0
	for context, c := range d.live {
		c.early, d.setUp = true, d.setUp+context
	}
}

// addresses returns that of every live communicator, the oldest first.
func (d *directory) addresses() (all []address) {
	older, olderLate := map[uint64]int{}, map[uint64]int{}
	for _, c := range slices.SortedFunc(maps.Values(d.live), func(a, b *communicator) int { return a.serial - b.serial }) {
		members := c.hashMembers()
		a := address{members, c.Context, older[members], -1}
		if older[members]++; !c.early {
			a.lateOrdinal = olderLate[members]
			olderLate[members]++
		}
		all = append(all, a)
	}
	return all
}

// essence keeps the part of an address that holds across this restart.
func (d *directory) essence(a address) address {
	switch {
	case !d.sameSetUp:
		return address{members: a.members, ordinal: a.ordinal}
	case a.lateOrdinal < 0:
		return address{members: a.members, context: a.context, lateOrdinal: -1}
	}
	return address{members: a.members, lateOrdinal: a.lateOrdinal}
}

// mailboxes sorts the messages that wait by communicator.
func (d *directory) mailboxes(dev *ch3.Device) (boxes []*mailbox) {
	waiting := map[uint64][]ch3.Arrival{}
	for _, a := range dev.Arrivals(d.isLive) {
		waiting[a.Key.Context] = append(waiting[a.Key.Context], a)
	}
	if len(waiting) == 0 {
		return nil
	}
	for _, a := range d.addresses() {
		if messages := waiting[a.context]; messages != nil {
			boxes = append(boxes, &mailbox{address: a, messages: messages})
		}
	}
	return boxes
}

// expect takes over the messages of an image that has been read.
func (d *directory) expect(dev *ch3.Device, saved *image) {
	for _, c := range d.live {
		c.injected = nil
	}
	d.sameSetUp, d.unclaimed = saved.setUp == d.setUp, saved.mailboxes
	d.deliver(dev)
}

// deliver injects the saved messages whose communicators exist.
func (d *directory) deliver(dev *ch3.Device) {
	if len(d.unclaimed) == 0 {
		return
	}
	contexts := map[address]uint64{}
	for _, a := range d.addresses() {
		contexts[d.essence(a)] = a.context
	}
	d.unclaimed = slices.DeleteFunc(d.unclaimed, func(box *mailbox) bool {
		c := d.live[contexts[d.essence(box.address)]]
		if c == nil || c.injected != nil {
			return false
		}
		dev.Inject(c.Context, box.messages)
		c.injected, c.count = new(box.address), len(box.messages)
		return true
	})
}

func (d *directory) add(dev *ch3.Device, c protocol.Comm) {
	d.made++
	d.live[c.Context] = &communicator{Comm: c, serial: d.made}
	d.deliver(dev)
}

// forget takes saved messages back from a communicator that has received none of
// them: it was a passing one, such as a window's, and theirs is still to come.
func (d *directory) forget(dev *ch3.Device, context uint64) {
	c := d.live[context]
	delete(d.live, context)
	if c != nil && c.injected != nil {
		left := dev.Arrivals(func(other uint64) bool { return other == context })
		if left = slices.DeleteFunc(left, func(a ch3.Arrival) bool { return !a.Restored }); len(left) == c.count {
			for i := range left {
				left[i].Data = slices.Clone(left[i].Data)
			}
			dev.DropArrivals(func(other uint64, restored bool) bool { return other == context && restored })
			d.unclaimed = append(d.unclaimed, &mailbox{address: *c.injected, messages: left})
		}
	}
	d.deliver(dev)
}

// Package rma is one-sided communication: windows, their epochs, and the
// operations on them.
//
// A window works in one of two ways. If all its memory lies in a segment that
// every rank has mapped, an origin does everything itself. Otherwise it sends
// batches of records (link.go), which the target carries out (server.go).
//
// The caller holds the device's Owner, which is let go inside waits.
package rma

import (
	"slices"
	"sync"
	"unsafe"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// Flavor says which call made a window.
type Flavor int

// The flavors, numbered as in mpi.h.
const (
	Created Flavor = iota + 1
	Allocated
	Dynamic
	Shared
)

// Config is one rank's part in a new window.
type Config struct {
	Device *ch3.Device
	// Context and Team are those of a communicator that only the window uses.
	Context *ch3.Context
	Team    *coll.Team
	Group   *group.Group

	Flavor     Flavor
	Base       mem.Addr // of a Created window
	Size, Unit int
	Alignment  int  // of memory that the window allocates: a power of two
	Apart      bool // the parts of a Shared window need not touch
}

// Window is one rank's view of a window.
type Window struct {
	dev    *ch3.Device
	ctx    *ch3.Context
	team   *coll.Team
	group  *group.Group
	flavor Flavor
	parts  []Part

	segment  *segment   // nil if the window works by messages
	private  mem.Region // of an Allocated window without a segment
	attached regions
	empties  []mem.Addr // attached with size zero, which overlaps nothing
	server   *server
	links    []*link // by rank, from the first use on
	busy     []*link // those that may have something to flush
	spares   []*batch
	surplus  *sync.Pool // of more spares, which the collector may take
	stage    []byte
	pairs    [2][4]uint64 // room for two of the largest pair type

	epochs
	hot    WindowShortcut
	closed bool
}

// offer is what each rank tells the others of its Config.
type offer struct {
	size, unit, alignment         int
	apart, sameHost, sharedMemory bool
}

// New makes a window. It is collective, and a lack of memory fails it on every rank.
func New(c Config) (*Window, error) {
	w := &Window{dev: c.Device, ctx: c.Context, team: c.Team, group: c.Group, flavor: c.Flavor}
	own := offer{size: c.Size, unit: c.Unit, alignment: c.Alignment, apart: c.Apart}
	own.sameHost, own.sharedMemory = w.dev.Near(w.ctx.Peers.Proc(0))
	offers, err := gather(w, own)
	if err != nil {
		return nil, w.noteFailure(err)
	}
	w.parts = make([]Part, len(offers))
	for rank, o := range offers {
		w.parts[rank] = Part{Size: o.size, Unit: o.unit}
	}
	w.parts[w.ctx.Rank].Base = c.Base
	if err = w.allocate(offers); err == nil && w.segment == nil {
		w.links = make([]*link, len(offers))
		w.surplus = &sync.Pool{New: func() any { return new(batch) }}
		w.server, err = newServer(w)
	}
	if w.noteFailure(err) != nil {
		w.Free()
		return nil, err
	}
	return w, nil
}

// gather returns every rank's value, which holds no pointers.
func gather[T any](w *Window, own T) ([]T, error) {
	size, bytes := w.ctx.Peers.Size(), int(unsafe.Sizeof(own))
	all := make([]T, size+1)
	all[size] = own
	err := w.team.Allgather(datatype.Bytes(mem.AddrOf(all[size:]), bytes), datatype.Bytes(mem.AddrOf(all), bytes))
	return all[:size], err
}

// agree returns an error on every rank if any has one.
func (w *Window) agree(own error) error {
	classes, err := gather(w, errs.ClassOf(own))
	switch rank := slices.IndexFunc(classes, func(c errs.Class) bool { return c != errs.Success }); {
	case own != nil:
		return own
	case err == nil && rank >= 0:
		return errs.New(classes[rank], "rank %d cannot get the window's memory", rank)
	}
	return err
}

func (w *Window) allocate(offers []offer) error {
	switch w.flavor {
	case Shared:
		if rank := slices.IndexFunc(offers, func(o offer) bool { return !o.sameHost }); rank >= 0 {
			return errs.New(errs.RMAShared, "ranks 0 and %d are on different hosts or in different jobs: "+
				"use a communicator from MPI_Comm_split_type with MPI_COMM_TYPE_SHARED", rank)
		}
		return w.share(offers)
	case Allocated:
		if !slices.ContainsFunc(offers, func(o offer) bool { return !o.sharedMemory }) && w.share(offers) == nil {
			return nil
		}
		return w.agree(w.allocatePrivately(offers[w.ctx.Rank]))
	}
	return nil
}

func (w *Window) allocatePrivately(own offer) (err error) {
	if own.size == 0 {
		return nil
	}
	if own.size > largestWindow || own.alignment > largestWindow {
		return tooLarge()
	}
	if w.private, err = mem.Map(own.size + own.alignment); err == nil {
		w.parts[w.ctx.Rank].Base = mem.Addr(roundUp(int(w.private.Addr()), own.alignment))
	}
	return err
}

// Close is the collective half of MPI_Win_free. After it, no rank touches the
// memory any more. Calling it again does nothing.
func (w *Window) Close() error {
	if w.closed {
		return nil
	}
	if err := w.requireNoEpoch(); err != nil {
		return err
	}
	if w.hot.Issued {
		return errUnfenced()
	}
	w.closed, w.hot.Fenced = true, false
	err := w.noteFailure(w.team.Barrier())
	if err != nil && w.server != nil {
		w.server.stop() // others may not be through with the memory
		w.server = nil
	}
	return err
}

// Free gives back all that a closed window holds.
func (w *Window) Free() {
	if w.server != nil {
		w.server.stop()
	}
	if w.segment != nil {
		w.segment.unmap()
	}
	w.private.Unmap()
	// A freed window stays reachable for a while, through its communicator.
	*w = Window{closed: true}
}

// Flavor returns which call made the window.
func (w *Window) Flavor() Flavor { return w.flavor }

// Base returns this rank's memory, which for a Dynamic window is MPI_BOTTOM.
func (w *Window) Base() mem.Addr { return w.parts[w.ctx.Rank].Base }

// SharedQuery is MPI_Win_shared_query. Memory that loads and stores cannot reach has size zero.
func (w *Window) SharedQuery(rank int) (size, unit int, base mem.Addr, err error) {
	if w.flavor == Dynamic {
		return 0, 0, 0, errs.New(errs.RMAFlavor, "argument win is a dynamic window, which has no memory to share")
	}
	if rank == request.ProcNull {
		rank = max(slices.IndexFunc(w.parts, func(p Part) bool { return p.Size > 0 }), 0)
	}
	if err = w.checkRank("rank", rank); err != nil {
		return 0, 0, 0, err
	}
	p := w.parts[rank]
	if !w.reaches(rank) {
		return 0, p.Unit, 0, nil
	}
	return p.Size, p.Unit, p.Base, nil
}

// reaches reports whether this process can load from and store to a rank's memory.
func (w *Window) reaches(rank int) bool { return w.segment != nil || rank == w.ctx.Rank }

func (w *Window) checkRank(argument string, rank int) error {
	if rank < 0 || rank >= len(w.parts) {
		return errs.Invalid(errs.Rank, argument, rank, "must be MPI_PROC_NULL, or at least 0 and below the window's size, %d", len(w.parts))
	}
	return nil
}

// breathe follows a call that a program may repeat until another rank has
// acted. That rank may need this one's progress, or its core.
func (w *Window) breathe() {
	if w.hot.Syncs++; w.hot.Syncs%SyncsPerYield == 0 {
		w.dev.Poll()
		w.dev.Idle()
	} else if w.segment == nil {
		w.dev.Poll()
	}
}

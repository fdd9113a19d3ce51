package rma

import (
	"unsafe"

	"gompi/impl/mem"
)

// WindowShortcut is the part of a window that the C fast lane works on. Its addresses
// are valid until the window is freed.
type WindowShortcut struct {
	Parts mem.Addr // a Part for each rank
	Holds mem.Addr // a hold for each rank, from the first MPI_Win_lock on
	// Guards is the first rank's guard. The others follow at GuardStride.
	Guards mem.Addr
	Ranks  int32  // 0 unless the window is direct
	Syncs  uint32 // counts the calls that a program may poll with

	LockedAll hold
	Fenced    bool // a fence may have opened an epoch
	Issued    bool // it has, since an operation followed
}

// Part is a rank's memory. Its base is an address here, or 0 if it is out of reach.
type Part struct {
	Base       mem.Addr
	Size, Unit int
}

// GuardStride is the distance between two ranks' guards.
const GuardStride = int(unsafe.Sizeof(control{}))

// SyncsPerYield is how often a call that a program may poll with lets others run.
const SyncsPerYield = 16

// Shortcut returns nil unless the window is direct.
func (w *Window) Shortcut() *WindowShortcut {
	if w.segment == nil {
		return nil
	}
	w.hot.Parts, w.hot.Guards, w.hot.Ranks = mem.AddrOf(w.parts), mem.Of(&w.segment.control(0).guard), int32(len(w.parts))
	return &w.hot
}

package impl

import (
	"cmp"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/rma"
)

// sharedState is a window on rank 0. It holds the shared pointer, and its
// exclusive lock makes accesses atomic. A file of one rank needs none.
type sharedState struct {
	window  *Win
	pointer int  // if there is no window
	busy    bool // one thread at a time may lock a window
}

// openShared is collective. Rank 0's pointer counts.
func (f *File) openShared(pointer int) (err error) {
	if f.comm.Size() > 1 {
		size := 0
		if f.comm.Rank() == 0 {
			size = datatype.Int64.Size()
		}
		if _, f.shared.window, err = f.comm.WinAllocate(size, 1, NewInfo()); err != nil {
			return err
		}
	}
	return f.byFirstRank(func() error { return f.storeShared(pointer) })
}

func (f *File) closeShared() error {
	if f.shared.window == nil {
		return nil
	}
	return f.shared.window.Free()
}

func (f *File) locked(lockType int, work func() error) error {
	s := &f.shared
	var w ch3.Waiter
	for turn := 0; s.busy; turn++ {
		f.party.Device.Linger(&w, turn)
	}
	s.busy = true
	defer func() { s.busy = false }()
	if s.window == nil {
		return work()
	}
	if err := s.window.Lock(lockType, 0, 0); err != nil {
		return err
	}
	return cmp.Or(work(), s.window.Unlock(0))
}

// exclusively runs work while no other thread or rank runs any.
func (f *File) exclusively(work func() error) error {
	return f.locked(rma.LockExclusive, func() error {
		if w := f.shared.window; w != nil {
			if err := w.Flush(0, true); err != nil { // until then the lock may be only asked for
				return err
			}
		}
		return work()
	})
}

// updateShared returns the pointer's old value.
func (f *File) updateShared(o *op.Op, operand int) (int, error) {
	s := &f.shared
	cells := &[2]int{operand}
	err := f.locked(rma.LockShared, func() error {
		if s.window != nil {
			return s.window.FetchAndOp(mem.Of(&cells[0]), mem.Of(&cells[1]), datatype.Int64, 0, 0, o)
		}
		if cells[1], s.pointer = s.pointer, operand; o == op.Sum {
			s.pointer += cells[1]
		}
		return nil
	})
	return cells[1], err
}

func (f *File) advanceShared(etypes int) (int, error) { return f.updateShared(op.Sum, etypes) }

func (f *File) storeShared(pointer int) error {
	_, err := f.updateShared(op.Replace, pointer)
	return err
}

package impl

import (
	"cmp"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mpiio"
	"gompi/impl/request"
)

// FileCall says which of the data access functions is meant: a sum of these constants.
type FileCall uint8

// Without AtOffset or SharedPointer a call uses the individual pointer.
// SharedPointer with AllRanks is an ordered access.
const (
	FileRead  FileCall = 0
	FileWrite FileCall = 1 << iota
	AtOffset
	SharedPointer
	AllRanks
)

// fileAccess is a read or write that has its place in the file.
type fileAccess struct {
	mpiio.Access
	staged        mpiio.Staged
	index, etypes int
}

// splitAccess is a split collective, which does its work when it begins.
type splitAccess struct {
	active bool
	call   FileCall
	status request.Status
}

// prepare checks an access, converts what it writes, and moves the pointer that it uses.
func (f *File) prepare(call FileCall, offset int, buf datatype.Buffer) (a fileAccess, err error) {
	view := f.view
	a.View, a.Writes = view.View, call&FileWrite != 0
	if err = f.checkDirection(a.Writes); err == nil && call&SharedPointer == 0 {
		err = f.checkSeekable()
	}
	if view.Empty() {
		buf.Count = 0 // as in MPICH; the status says so
	}
	a.staged.Stored = datatype.Bytes(0, 0)
	if err == nil {
		var staged mpiio.Staged
		if staged, err = view.representation.Stage(buf, a.Writes, f.party.Device.Scratch()); err == nil {
			a.staged = staged
		}
	}
	a.Data = a.staged.Stored
	if n := a.Data.Size(); n%view.Unit() != 0 {
		err = errs.New(errs.IO, "the data takes %d bytes in the file: it must be whole etypes, which take %d", n, view.Unit())
	} else {
		a.etypes = n / view.Unit()
	}
	var lost error
	switch {
	case call&AtOffset != 0:
		a.index = offset
	case call&SharedPointer == 0:
		a.index = f.pointer
	case call&AllRanks != 0:
		a.index, lost = f.takeTurn(a.etypes)
	case a.etypes > 0:
		a.index, lost = f.advanceShared(a.etypes)
	}
	if err = cmp.Or(err, lost); err == nil {
		a.Position, err = view.Position(a.index, a.Data.Size())
	}
	if call&(AtOffset|SharedPointer) == 0 && err == nil {
		f.pointer += a.etypes
	}
	return a, err
}

// takeTurn advances the shared pointer for all ranks, and returns this one's place in rank order.
func (f *File) takeTurn(etypes int) (int, error) {
	f.party.Drain()
	all, err := allgatherValue(f.comm.team, etypes, f.comm.Size())
	before, total := 0, 0
	for rank, n := range all {
		if total += n; rank < f.comm.Rank() {
			before += n
		}
	}
	start := []int{0}
	if err == nil && f.comm.Rank() == 0 {
		start[0], err = f.advanceShared(total)
	}
	err = cmp.Or(err, f.comm.team.Bcast(rawBuffer(start), 0))
	return start[0] + before, err
}

func (a *fileAccess) finish(moved int, err error) request.Status {
	status := request.EmptyStatus()
	status.Bytes, status.Err = a.staged.Finish(moved)
	status.Err = cmp.Or(err, status.Err)
	return status
}

// transfer makes an access by this rank alone.
func (f *File) transfer(a *fileAccess) (int, error) {
	disk := f.party.Disk
	if !f.atomic || a.etypes == 0 {
		return disk.Transfer(a.Access, &f.party.Hints)
	}
	var moved int
	err := f.exclusively(func() (err error) {
		if err = disk.Cohere(); err == nil {
			moved, err = disk.Transfer(a.Access, &f.party.Hints)
		}
		return cmp.Or(err, disk.Cohere())
	})
	return moved, err
}

func (f *File) startCollective(a *fileAccess, err error, finish func(int, error) request.Status) request.ID {
	if !f.atomic {
		return f.party.Start(a.Access, err, finish)
	}
	// Aggregation would mix the ranks' accesses, so they only share their failures.
	moved := 0
	if err == nil {
		moved, err = f.transfer(a)
	}
	return f.party.Start(mpiio.Access{View: a.View, Data: datatype.Bytes(0, 0)}, err,
		func(_ int, err error) request.Status { return finish(moved, err) })
}

// Access is MPI_File_read, MPI_File_write_at_all and the other blocking calls.
// offset counts only with AtOffset.
func (f *File) Access(call FileCall, offset int, buf datatype.Buffer) (status request.Status, err error) {
	a, err := f.prepare(call, offset, buf)
	finish := func(moved int, err error) request.Status {
		// As in MPICH, the pointer stops where the access did.
		if call&(AtOffset|SharedPointer) == 0 && f.pointer == a.index+a.etypes {
			f.pointer = a.index + (moved+a.View.Unit()-1)/a.View.Unit()
		}
		return a.finish(moved, err)
	}
	switch {
	case call&AllRanks != 0:
		status = f.party.Device.Wait(f.startCollective(&a, err, finish))
	case err != nil:
		status = a.finish(0, err)
	default:
		status = finish(f.transfer(&a))
	}
	return status, status.Err
}

// Start is MPI_File_iread and the other nonblocking calls. One that is not
// collective has done its work when it returns.
func (f *File) Start(call FileCall, offset int, buf datatype.Buffer) (request.ID, error) {
	a, err := f.prepare(call, offset, buf)
	switch {
	case call&AllRanks != 0:
		return f.startCollective(&a, err, a.finish), nil
	case err != nil:
		return request.Null, a.finish(0, err).Err
	}
	status := a.finish(f.transfer(&a))
	id := f.party.Device.Begin(f.comm.ctx.ID)
	f.party.Device.Finish(id, status)
	return id, nil
}

// Begin starts a split collective. One that fails is over.
func (f *File) Begin(call FileCall, offset int, buf datatype.Buffer) error {
	if f.split.active {
		return errs.New(errs.IO, "a split collective is active on this file: call its _end function first")
	}
	status, err := f.Access(call|AllRanks, offset, buf)
	f.split = splitAccess{err == nil, call, status}
	return err
}

// End ends a split collective.
func (f *File) End(call FileCall) (request.Status, error) {
	if !f.split.active || f.split.call != call {
		return request.EmptyStatus(), errs.New(errs.IO, "no such split collective is active on this file: call the matching _begin function first")
	}
	f.split.active = false
	return f.split.status, nil
}

package impl

import (
	"cmp"
	"math/bits"
	"strconv"

	"golang.org/x/sys/unix"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mpiio"
	"gompi/impl/protocol"
)

// The bits of an access mode, as in mpi.h.
const (
	modeCreate = 1 << iota
	modeReadOnly
	modeWriteOnly
	modeReadWrite
	modeDeleteOnClose
	modeUniqueOpen
	modeExclusive
	modeAppend
	modeSequential
	modeLimit
)

// File is an open file.
type File struct {
	// comm is private. It has the file's handle and error handler, so that failed requests find those.
	comm     *Comm
	party    mpiio.Party
	filename string
	doomed   string // what MPI_MODE_DELETE_ON_CLOSE deletes, wherever the program has moved by then
	amode    int
	atomic   bool
	view     fileView
	pointer  int // in etypes
	shared   sharedState
	split    splitAccess
}

// fileState is what a process keeps for all files.
type fileState struct {
	errhandler      *Errhandler // of MPI_FILE_NULL
	representations map[string]*mpiio.Representation
}

// FileErrhandler returns the handler of f, or of MPI_FILE_NULL if f is nil, without a new reference.
func (p *Process) FileErrhandler(f *File) *Errhandler { return *p.fileErrhandlerSlot(f) }

// FileSetErrhandler is MPI_File_set_errhandler. f is nil for MPI_FILE_NULL.
func (p *Process) FileSetErrhandler(f *File, h *Errhandler) error {
	return h.replace(p.fileErrhandlerSlot(f), FileObject)
}

func (p *Process) fileErrhandlerSlot(f *File) **Errhandler {
	if f != nil {
		return &f.comm.errhandler
	}
	if p.files.errhandler == nil {
		p.files.errhandler = p.PredefinedErrhandler(ErrorsReturn)
	}
	return &p.files.errhandler
}

func checkAmode(amode int) error {
	var rule string
	switch {
	case amode < 0 || amode >= modeLimit:
		rule = "must be a sum of the MPI_MODE_ constants for files"
	case bits.OnesCount(uint(amode&(modeReadOnly|modeWriteOnly|modeReadWrite))) != 1:
		rule = "must have exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR"
	case amode&modeReadOnly != 0 && amode&(modeCreate|modeExclusive) != 0:
		rule = "MPI_MODE_RDONLY does not go with MPI_MODE_CREATE or MPI_MODE_EXCL"
	case amode&modeReadWrite != 0 && amode&modeSequential != 0:
		rule = "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL"
	default:
		return nil
	}
	return errs.Invalid(errs.Amode, "amode", amode, "%s", rule)
}

// FileOpen is MPI_File_open.
func (c *Comm) FileOpen(filename string, amode int, info *Info) (*File, error) {
	if err := c.proc.protocols.Allow(protocol.Files); err != nil {
		return nil, err
	}
	if err := c.requireIntra("comm"); err != nil {
		return nil, err
	}
	c.checkKind("MPI_File_open")
	own, err := c.proc.newCommOver(c.bridge, c.nextChild(0), c.local, nil, c.proc.FileErrhandler(nil))
	if err != nil {
		return nil, err
	}
	c.proc.checkpoints.Hide(own.ctx.ID)
	own.session, own.handlerChosen = c.session, true
	f := &File{comm: own, filename: filename, amode: amode}
	f.party = mpiio.Party{Device: c.proc.dev, Context: &own.ctx, Team: own.team, Hints: mpiio.DefaultHints(c.Size())}
	defer c.build(own)()
	if err := f.open(info); err != nil {
		own.giveUpFile(err)
		if f.party.Disk != nil {
			_ = f.party.Disk.Close() // nothing was written
		}
		own.discard()
		return nil, err
	}
	return f, nil
}

func (f *File) open(info *Info) (err error) {
	if err := f.agreeOn("amode", f.amode, checkAmode(f.amode)); err != nil {
		return err
	}
	if f.amode&modeDeleteOnClose != 0 {
		f.doomed = mpiio.Absolute(mpiio.Path(f.filename))
	}
	flags := unix.O_RDWR
	if f.amode&modeReadOnly != 0 {
		flags = unix.O_RDONLY
	} else if f.amode&modeWriteOnly != 0 {
		flags = unix.O_WRONLY
	}
	open := func(flags int) (err error) {
		permissions, bad := strconv.ParseUint(hintsOf(info)("file_perm"), 8, 12)
		if bad != nil {
			permissions = 0o666
		}
		f.party.Disk, err = mpiio.Open(f.party.Device, mpiio.Path(f.filename), flags, uint32(permissions))
		return err
	}
	if f.amode&modeCreate != 0 {
		creating := flags | unix.O_CREAT
		if f.amode&modeExclusive != 0 {
			creating |= unix.O_EXCL
		}
		if err := f.byFirstRank(func() error { return open(creating) }); err != nil {
			return err
		}
	}
	if f.party.Disk == nil {
		// Without O_CREAT, a rank that does not share the folder fails instead of making a second file.
		err = open(flags)
	}
	if err == nil && f.amode&modeReadOnly == 0 && !f.party.OnOneHost() {
		err = f.party.Disk.Share()
	}
	if err == nil && f.amode&modeAppend != 0 {
		f.pointer, err = f.party.Disk.Size()
	}
	if err == nil {
		f.view, err = f.newView(0, datatype.Byte, datatype.Byte, "native")
	}
	if err := f.party.Agree(err); err != nil {
		return err
	}
	if err := f.SetInfo(info); err != nil {
		return err
	}
	return f.openShared(f.pointer)
}

func hintsOf(info *Info) func(key string) string { return cmp.Or(info, NewInfo()).value }

// byFirstRank runs work on one rank, and gives all its result.
func (f *File) byFirstRank(work func() error) (err error) {
	if f.comm.Rank() == 0 {
		err = work()
	}
	return f.party.Agree(err)
}

// agreeOn is a barrier. It fails on all ranks if one brings an error, or a value unlike the others'.
func (f *File) agreeOn(argument string, value int, own error) error {
	f.party.Drain()
	first := []int{value}
	if err := f.comm.team.Bcast(rawBuffer(first), 0); err != nil {
		return err
	}
	if own == nil && first[0] != value {
		own = errs.New(errs.NotSame, "argument %s differs from that of rank 0: all ranks must pass the same", argument)
	}
	return f.party.Agree(own)
}

// Comm returns what answers for the file's failures. Its Handle is the binding's to set.
func (f *File) Comm() *Comm { return f.comm }

// Close is MPI_File_close. The file is closed even if it fails.
func (f *File) Close() error {
	f.party.Drain()
	err := f.party.Agree(f.party.Disk.Close())
	err = cmp.Or(err, f.closeShared())
	if f.amode&modeDeleteOnClose != 0 {
		err = cmp.Or(err, f.byFirstRank(func() error { return mpiio.Delete(f.party.Device, f.doomed) }))
	}
	f.comm.discard()
	return cmp.Or(err, f.comm.closeIdleBridges())
}

// FileDelete is MPI_File_delete.
func (p *Process) FileDelete(filename string) error { return mpiio.Delete(p.dev, mpiio.Path(filename)) }

// Amode is MPI_File_get_amode.
func (f *File) Amode() int { return f.amode }

// SetInfo is MPI_File_set_info. Rank 0's hints hold for all.
func (f *File) SetInfo(info *Info) error {
	f.party.Drain()
	hints := []mpiio.Hints{f.party.Hints}
	hints[0].Update(hintsOf(info), f.comm.Size())
	err := f.comm.team.Bcast(rawBuffer(hints), 0)
	f.party.Hints = hints[0]
	return err
}

// GetInfo is MPI_File_get_info.
func (f *File) GetInfo() *Info {
	info := NewInfo()
	info.put("filename", f.filename)
	info.put(memoryKindsKey, f.comm.GetInfo().value(memoryKindsKey))
	f.party.Hints.Report(info.put)
	return info
}

// Size is MPI_File_get_size.
func (f *File) Size() (int, error) { return f.party.Disk.Size() }

// SetSize is MPI_File_set_size.
func (f *File) SetSize(size int) error { return f.resize(size, f.party.Disk.Resize) }

// Preallocate is MPI_File_preallocate.
func (f *File) Preallocate(size int) error { return f.resize(size, f.party.Disk.Preallocate) }

func (f *File) resize(size int, how func(int) error) error {
	err := cmp.Or(f.checkDirection(true), f.checkSeekable())
	if size < 0 {
		err = errs.Invalid(errs.Arg, "size", size, "must not be negative")
	}
	if err := f.agreeOn("size", size, cmp.Or(err, f.party.Disk.Cohere())); err != nil {
		return err
	}
	return f.byFirstRank(func() error { return how(size) })
}

// Sync is MPI_File_sync.
func (f *File) Sync() error {
	f.party.Drain()
	return f.party.Agree(f.party.Disk.Sync())
}

// Atomicity is MPI_File_get_atomicity.
func (f *File) Atomicity() bool { return f.atomic }

// SetAtomicity is MPI_File_set_atomicity.
func (f *File) SetAtomicity(atomic bool) error {
	flag := 0
	if atomic {
		flag = 1
	}
	err := f.agreeOn("flag", flag, nil)
	if err == nil {
		f.atomic = atomic
	}
	return err
}

func (f *File) checkDirection(writes bool) error {
	switch {
	case writes && f.amode&modeReadOnly != 0:
		return errs.New(errs.ReadOnly, "%q was opened with MPI_MODE_RDONLY: use MPI_MODE_RDWR to write it", f.filename)
	case !writes && f.amode&modeWriteOnly != 0:
		return errs.New(errs.Access, "%q was opened with MPI_MODE_WRONLY: use MPI_MODE_RDWR to read it", f.filename)
	}
	return nil
}

func (f *File) checkSeekable() error {
	if f.amode&modeSequential != 0 {
		return errs.New(errs.UnsupportedOperation, "%q was opened with MPI_MODE_SEQUENTIAL: only access by the shared pointer is allowed", f.filename)
	}
	return nil
}

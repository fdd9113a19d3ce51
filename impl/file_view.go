package impl

import (
	"cmp"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mpiio"
)

// As in mpi.h.
const (
	displacementCurrent = -54278278
	maxDatarepString    = 128

	seekSet     = 600
	seekCurrent = 602
	seekEnd     = 604
)

// fileView is the arguments of MPI_File_set_view, and what follows from them.
type fileView struct {
	*mpiio.View
	disp            int
	etype, filetype *datatype.Type
	datarep         string
	representation  *mpiio.Representation // nil if data is stored as in memory
}

func (p *Process) representation(datarep string) (r *mpiio.Representation, found bool) {
	switch datarep {
	case "native", "NATIVE", "internal", "INTERNAL":
		return nil, true
	case "external32", "EXTERNAL32":
		return mpiio.External32(), true
	}
	r, found = p.files.representations[datarep]
	return r, found
}

// RegisterDatarep is MPI_Register_datarep.
func (p *Process) RegisterDatarep(datarep string, r *mpiio.Representation) error {
	if datarep == "" || len(datarep) >= maxDatarepString {
		return errs.New(errs.Arg, "argument datarep has %d characters: it must have from 1 to %d", len(datarep), maxDatarepString-1)
	}
	if _, found := p.representation(datarep); found {
		return errs.New(errs.DupDatarep, "argument datarep is %q, which is defined already: choose another name", datarep)
	}
	if p.files.representations == nil {
		p.files.representations = map[string]*mpiio.Representation{}
	}
	p.files.representations[datarep] = r
	return nil
}

func (f *File) newView(disp int, etype, filetype *datatype.Type, datarep string) (v fileView, err error) {
	r, found := f.comm.proc.representation(datarep)
	switch {
	case !found:
		return v, errs.New(errs.UnsupportedDatarep,
			`argument datarep is %q: must be "native", "internal", "external32" or a name given to MPI_Register_datarep`, datarep)
	case !etype.Committed() || !filetype.Committed():
		return v, errs.New(errs.Type, "arguments etype and filetype must be committed with MPI_Type_commit first")
	}
	v = fileView{disp: disp, etype: etype, filetype: filetype, datarep: datarep, representation: r}
	if etype, err = r.Shape(etype); err != nil {
		return v, err
	}
	if filetype, err = r.Shape(filetype); err != nil {
		return v, err
	}
	v.View, err = mpiio.NewView(disp, etype, filetype, f.amode&modeReadOnly == 0)
	return v, err
}

// SetView is MPI_File_set_view.
func (f *File) SetView(disp int, etype, filetype *datatype.Type, datarep string, info *Info) error {
	var refusal error
	sequential := f.amode&modeSequential != 0
	if sequential != (disp == displacementCurrent) {
		refusal = errs.Invalid(errs.Arg, "disp", disp, "must be MPI_DISPLACEMENT_CURRENT if, and only if, the file was opened with MPI_MODE_SEQUENTIAL")
	}
	if sequential {
		// All ranks' shared accesses come first.
		err := f.party.Agree(nil)
		index, lost := f.advanceShared(0)
		at, outside := f.ByteOffset(index)
		disp, refusal = at, cmp.Or(refusal, err, lost, outside)
	}
	view, err := f.newView(disp, etype, filetype, datarep)
	if err := f.party.Agree(cmp.Or(refusal, err)); err != nil {
		return err
	}
	f.view, f.pointer = view, 0
	return cmp.Or(f.byFirstRank(func() error { return f.storeShared(0) }), f.SetInfo(info))
}

// GetView is MPI_File_get_view.
func (f *File) GetView() (disp int, etype, filetype *datatype.Type, datarep string) {
	return f.view.disp, f.view.etype.Alias(), f.view.filetype.Alias(), f.view.datarep
}

// TypeExtent is MPI_File_get_type_extent.
func (f *File) TypeExtent(t *datatype.Type) (int, error) {
	shape, err := f.view.representation.Shape(t)
	if err != nil {
		return 0, err
	}
	_, extent := shape.Extent()
	return extent, nil
}

// ByteOffset is MPI_File_get_byte_offset.
func (f *File) ByteOffset(offset int) (int, error) {
	position, err := f.view.Position(offset, 1)
	if err != nil {
		return 0, err
	}
	return f.view.Offset(position), nil
}

// Position is MPI_File_get_position.
func (f *File) Position() (int, error) { return f.pointer, f.checkSeekable() }

// SeekTo is MPI_File_seek.
func (f *File) SeekTo(offset, whence int) error {
	if err := f.checkSeekable(); err != nil {
		return err
	}
	target, err := f.seekTarget(f.pointer, offset, whence)
	if err == nil {
		f.pointer = target
	}
	return err
}

func (f *File) seekTarget(current, offset, whence int) (int, error) {
	switch whence {
	case seekSet:
		current = 0
	case seekCurrent:
	case seekEnd:
		size, err := f.Size()
		if err != nil {
			return 0, err
		}
		current = f.view.End(size)
	default:
		return 0, errs.Invalid(errs.Arg, "whence", whence, "must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END")
	}
	if current+offset < 0 {
		return 0, errs.Invalid(errs.Arg, "offset", offset, "counted from %d, that leads outside the view", current)
	}
	return current + offset, nil
}

// PositionShared is MPI_File_get_position_shared.
func (f *File) PositionShared() (int, error) { return f.advanceShared(0) }

// SeekShared is MPI_File_seek_shared.
func (f *File) SeekShared(offset, whence int) error {
	if err := cmp.Or(f.agreeOn("offset", offset, f.checkSeekable()), f.agreeOn("whence", whence, nil)); err != nil {
		return err
	}
	return f.byFirstRank(func() error {
		current, err := f.advanceShared(0)
		if err != nil {
			return err
		}
		target, err := f.seekTarget(current, offset, whence)
		if err != nil {
			return err
		}
		return f.storeShared(target)
	})
}

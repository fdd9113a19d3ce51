package impl

import (
	"cmp"

	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/protocol"
	"gompi/impl/rma"
)

// Win is a window. Its epochs and operations are those of the rma.Window.
type Win struct {
	*rma.Window
	Handle int32 // for the binding's use

	comm       *Comm // carries its traffic, and is known to nothing else
	name       string
	errhandler *Errhandler
	attrs      attributes
	described  [numPredefinedKeys - WinBase]attribute
	hints      map[string]string // those that the program has given
	freeing    bool

	handlerChosen bool
}

// unifiedModel is MPI_WIN_UNIFIED.
const unifiedModel = 2

// WinCreate is MPI_Win_create.
func (c *Comm) WinCreate(base mem.Addr, size, unit int, info *Info) (*Win, error) {
	if base == 0 && size > 0 {
		return nil, errs.Invalid(errs.Arg, "base", "NULL", "must be a valid address, since size is %d", size)
	}
	return c.newWin(rma.Config{Flavor: rma.Created, Base: base, Size: size, Unit: unit}, info)
}

// WinCreateDynamic is MPI_Win_create_dynamic.
func (c *Comm) WinCreateDynamic(info *Info) (*Win, error) {
	return c.newWin(rma.Config{Flavor: rma.Dynamic, Unit: 1}, info)
}

// WinAllocate is MPI_Win_allocate.
func (c *Comm) WinAllocate(size, unit int, info *Info) (mem.Addr, *Win, error) {
	return c.allocateWin(rma.Allocated, size, unit, info)
}

// WinAllocateShared is MPI_Win_allocate_shared.
func (c *Comm) WinAllocateShared(size, unit int, info *Info) (mem.Addr, *Win, error) {
	return c.allocateWin(rma.Shared, size, unit, info)
}

func (c *Comm) allocateWin(flavor rma.Flavor, size, unit int, info *Info) (mem.Addr, *Win, error) {
	alignment, err := alignmentOf(info)
	if err != nil {
		return 0, nil, err
	}
	apart := truthHint(info.value(apartKey)) == "true"
	w, err := c.newWin(rma.Config{Flavor: flavor, Size: size, Unit: unit, Alignment: alignment, Apart: apart}, info)
	if err != nil {
		return 0, nil, err
	}
	return w.Base(), w, nil
}

func (c *Comm) newWin(config rma.Config, info *Info) (*Win, error) {
	if err := c.proc.protocols.Allow(protocol.Windows); err != nil {
		return nil, err
	}
	switch {
	case config.Size < 0:
		return nil, errs.Invalid(errs.Size, "size", config.Size, "must not be negative")
	case config.Unit <= 0:
		return nil, errs.Invalid(errs.Disp, "disp_unit", config.Unit, "must be positive")
	case c.remote != nil:
		return nil, c.requireIntra("comm")
	}
	c.checkKind("a window's constructor")
	p := c.proc
	fatal := p.PredefinedErrhandler(ErrorsAreFatal)
	own, err := p.newCommOver(c.bridge, c.nextChild(0), c.local, nil, fatal)
	if err != nil {
		return nil, err
	}
	p.checkpoints.Hide(own.ctx.ID)
	own.session = c.session
	w := &Win{comm: own, errhandler: fatal}
	config.Device, config.Context, config.Team, config.Group = p.dev, &own.ctx, own.team, own.local
	defer c.build(own)()
	if w.Window, err = rma.New(config); err != nil {
		own.discard()
		return nil, err
	}
	own.window = w
	fatal.Retain()
	w.SetInfo(info)
	// Each language reads these as if they had been set this way.
	w.describe(WinBase, int(w.Base()), C)
	w.describe(WinSize, config.Size, FortranAddress)
	w.describe(WinDispUnit, config.Unit, FortranInteger)
	w.describe(WinCreateFlavor, int(config.Flavor), FortranInteger)
	w.describe(WinModel, unifiedModel, FortranInteger)
	return w, nil
}

func (w *Win) describe(key PredefinedKey, value int, origin Language) {
	w.described[key-WinBase] = attribute{key: w.comm.proc.PredefinedKeyval(key), value: attrValue{word: value, origin: origin}}
}

// Window returns the live window whose traffic c carries, or nil.
func (c *Comm) Window() *Win { return c.window }

// Free is MPI_Win_free. Delete callbacks run once no rank uses the memory any
// more, so they may free it. If one fails, the window can be freed again.
// A death or a revocation is reported, but does not keep the window.
func (w *Win) Free() error {
	if w.freeing {
		return errs.New(errs.Win, "argument win is being freed already")
	}
	p := w.comm.proc
	w.freeing = true
	closing := w.Close()
	err := closing
	if err == nil || isFailure(err) {
		err = w.attrs.deleteAll(p, w)
	}
	if w.freeing = err == nil; err != nil {
		return err
	}
	for i := range w.described {
		w.described[i].freeCell(p)
	}
	w.Window.Free()
	w.comm.window = nil
	w.comm.discard()
	w.errhandler.Release()
	return cmp.Or(closing, w.comm.closeIdleBridges())
}

// Freed reports whether Free has given the window up, so that Handle is out of date.
func (w *Win) Freed() bool { return w.comm.freed }

// Group is MPI_Win_get_group.
func (w *Win) Group() *group.Group { return w.comm.local }

// Session returns the session that w derives from, or nil in the World Model.
func (w *Win) Session() *Session { return w.comm.session }

// SetName is MPI_Win_set_name.
func (w *Win) SetName(name string) { w.name = objectName(name) }

// GetName is MPI_Win_get_name.
func (w *Win) GetName() string { return w.name }

// SetErrhandler is MPI_Win_set_errhandler.
func (w *Win) SetErrhandler(h *Errhandler) error {
	err := h.replace(&w.errhandler, WinObject)
	w.handlerChosen = w.handlerChosen || err == nil
	return err
}

// Answers reports whether the window's handler gets a failure of a call on it.
//
// Where the program has chosen no handler, MPICH treats every failure as one of
// no object. That is done here only for a bad key: the standard says that the
// errors of one-sided calls are fatal.
func (w *Win) Answers(err error) bool { return w.handlerChosen || errs.ClassOf(err) != errs.Keyval }

// Errhandler returns the handler to run for a failure, without a new reference.
func (w *Win) Errhandler() *Errhandler { return w.errhandler }

// SetAttr is MPI_Win_set_attr, called from the language writer.
func (w *Win) SetAttr(k *Keyval, value int, writer Language) error {
	if err := k.checkWritable(WinObject); err != nil {
		return err
	}
	return w.attrs.set(w.comm.proc, w, k, newAttrValue(value, writer))
}

// GetAttr is MPI_Win_get_attr. The value is what to store for the language reader.
func (w *Win) GetAttr(k *Keyval, reader Language) (value int, found bool, err error) {
	if err = k.checkReadable(WinObject); err != nil {
		return 0, false, err
	}
	for i := range w.described {
		if a := &w.described[i]; a.key == k {
			value, err = a.value.view(w.comm.proc, reader)
			return value, err == nil, err
		}
	}
	return w.attrs.get(w.comm.proc, k, reader)
}

// DeleteAttr is MPI_Win_delete_attr.
func (w *Win) DeleteAttr(k *Keyval) error {
	if err := k.checkWritable(WinObject); err != nil {
		return err
	}
	return w.attrs.delete(w.comm.proc, w, k)
}

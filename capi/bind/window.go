package bind

import (
	"errors"

	"gompi/capi/abi"
	"gompi/impl"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/rma"
)

type winValue = *impl.Win

var wins = table[impl.Win]{null: abi.MPI_WIN_NULL, nullName: "MPI_WIN_NULL", noun: "window", class: errs.Win}

// windowKeyvals are the predefined ones. They do not fit the table of keyvals,
// since their handles end in the same bytes as those of communicators.
var windowKeyvals = map[int32]*keyval{}

func registerWindowKeyvals() {
	for handle, key := range map[int32]impl.PredefinedKey{
		abi.MPI_WIN_BASE: impl.WinBase, abi.MPI_WIN_SIZE: impl.WinSize, abi.MPI_WIN_DISP_UNIT: impl.WinDispUnit,
		abi.MPI_WIN_CREATE_FLAVOR: impl.WinCreateFlavor, abi.MPI_WIN_MODEL: impl.WinModel,
	} {
		k := &keyval{Keyval: proc.PredefinedKeyval(key)}
		windowKeyvals[handle], windowKeyvals[handle+1] = k, k // the second is its value in mpif.h
	}
}

// win also makes the window the one to blame.
func (c *call) win(handle int32, name string) *impl.Win {
	if c.window = wins.check(c, handle, name); c.window != nil {
		c.within = c.window.Session()
	}
	return c.window
}

func (c *call) winOrNull(handle int32, name string) *impl.Win {
	if handle == abi.MPI_WIN_NULL {
		return nil
	}
	return c.win(handle, name)
}

func winHandle(w *impl.Win) int32 {
	if w == nil {
		return abi.MPI_WIN_NULL
	}
	fastLane.AddWindow(wins.share(w, &w.Handle), w.Window)
	return w.Handle
}

// blamedWindow returns the window of the call or of its failed request, or nil.
func (c *call) blamedWindow(err error) *impl.Win {
	if e, ok := errors.AsType[*impl.CommError](err); ok && e.Comm != nil && e.Comm.Window() != nil {
		return e.Comm.Window()
	}
	if c.window != nil && !c.window.Answers(err) {
		return nil
	}
	return c.window
}

// freeWin does not trust the handle at a afterwards: a delete callback may change it.
func freeWin(a mem.Addr, w *impl.Win) error {
	err := w.Free()
	if w.Freed() {
		*mem.At[int32](a) = w.Handle
		fastLane.RemoveWindow(w.Handle)
		wins.free(a)
	}
	return err
}

// forgetWorldWindows makes the windows that the program left open at MPI_Finalize invalid.
func forgetWorldWindows() {
	for i, s := range wins.slots {
		if s.object != nil && s.object.Session() == nil {
			fastLane.RemoveWindow(s.object.Handle)
			wins.slots[i].object = nil
		}
	}
}

func winName(w *impl.Win) string {
	if w == nil {
		return wins.nullName
	}
	return w.GetName()
}

func newWinErrhandler(function mem.Addr, how action, state, destructor mem.Addr) (*errhandler, error) {
	return newErrhandlerFor(impl.WinObject, "win_errhandler_fn", function, how, state, destructor)
}

func getWinErrhandler(w *impl.Win) *errhandler {
	w.Errhandler().Retain()
	return errhandlers.get(w.Errhandler().Handle)
}

func target(rank, disp, count int, t *datatype.Type) rma.Target {
	return rma.Target{Rank: rank, Disp: disp, Count: count, Type: t}
}

// getAccumulate reads the call's first three arguments, unless MPI_NO_OP makes them meaningless.
func (c *call) getAccumulate(w *impl.Win, result datatype.Buffer, t rma.Target, o *op.Op) error {
	origin := datatype.Bytes(0, 0)
	if o != op.NoOp {
		if origin = c.buffer(0, 1, 2, "origin_addr", "origin_count", "origin_datatype"); c.err != nil {
			return c.err
		}
	}
	return w.GetAccumulate(origin, result, t, o)
}

package ib

import (
	"errors"
	"slices"

	"gompi/impl/ch3/channel"
	"gompi/impl/ib/pin"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// maxWindows bounds the parts that a process exposes at once. More are copied.
const maxWindows = 128

// window is a memory window with its latest key.
type window struct {
	verbs.Window
	key uint32
}

type windows struct{ all, free []*window }

var errNoWindow = errors.New("all memory windows are in use")

func (w *windows) take(domain verbs.Domain) (*window, error) {
	if last := len(w.free) - 1; last >= 0 {
		taken := w.free[last]
		w.free = w.free[:last]
		return taken, nil
	}
	if len(w.all) == maxWindows {
		return nil, errNoWindow
	}
	made, err := domain.NewWindow()
	if err != nil {
		return nil, err
	}
	w.all = append(w.all, &window{made, made.Key()})
	return w.all[len(w.all)-1], nil
}

func (w *windows) give(returned *window) { w.free = append(w.free, returned) }

func (w *windows) close() (err error) {
	for _, each := range w.all {
		err = errors.Join(err, each.Close())
	}
	return err
}

// exposure is memory that the peer may write: through a window, or else through the whole region's key.
type exposure struct {
	pinned *pin.Entry
	window *window
}

func (l *link) Expose(at mem.Addr, n int) (key uint32, err error) {
	if !l.hasRoom() {
		return 0, channel.ErrFull
	}
	e, access := l.from, verbs.LocalWrite|verbs.RemoteWrite
	if e.hasWindows {
		access = verbs.LocalWrite | verbs.BindWindows
	}
	var x exposure
	if x.pinned, err = e.pins.Acquire(at, n, access); err != nil {
		e.noteRefusal(err)
		return 0, err
	}
	local, key := x.pinned.Region.Keys()
	if e.hasWindows {
		if x.window, err = e.windows.take(e.domain); err != nil {
			if e.pins.Release(x.pinned); !errors.Is(err, errNoWindow) {
				e.noteRefusal(err)
			}
			return 0, err
		}
		key = verbs.NextKey(x.window.key)
		x.window.key = key
		l.queue(verbs.Work{
			Operation: verbs.Bind, Window: x.window.Window, Region: x.pinned.Region, Access: verbs.RemoteWrite,
			Local: verbs.Span{At: at, N: n, Key: local}, RemoteKey: key,
		}, slot{buffer: noBuffer})
	}
	l.exposed = append(l.exposed, x)
	return key, nil
}

func (l *link) Revoke() {
	x := l.exposed[0]
	if l.exposed = slices.Delete(l.exposed, 0, 1); x.window == nil {
		l.from.pins.Release(x.pinned)
		return
	}
	l.queue(verbs.Work{Operation: verbs.Invalidate, RemoteKey: x.window.key}, slot{buffer: noBuffer, pinned: x.pinned, window: x.window})
}

func (l *link) Put(local, remote mem.Addr, key uint32, n int) (taken int) {
	if !l.hasRoom() {
		return 0
	}
	e, w := l.from, verbs.Work{Operation: verbs.Write, Remote: remote, RemoteKey: key}
	if l.mustSend = true; !l.copying {
		pinned, err := e.pins.Acquire(local, n, 0)
		if err == nil {
			localKey, _ := pinned.Region.Keys()
			w.Local = verbs.Span{At: local, N: n, Key: localKey}
			l.queue(w, slot{buffer: noBuffer, pinned: pinned, placed: true})
			e.counts.placed += n
			return n
		}
		e.noteRefusal(err)
	}
	for l.copying = true; l.copying; {
		index := l.takeBuffer()
		if index == noBuffer {
			break
		}
		w.Local = verbs.Span{At: e.outbound.at(index), N: min(n-taken, bufferBytes), Key: e.outbound.local}
		w.Remote = remote.Plus(taken)
		taken += copy(w.Local.At.Bytes(w.Local.N), local.Plus(taken).Bytes(w.Local.N))
		l.copying = taken < n
		l.queue(w, slot{buffer: index, placed: !l.copying})
	}
	e.counts.copied += taken
	return taken
}

// noteRefusal says once why large messages are slow.
func (e *endpoint) noteRefusal(cause error) {
	if e.counts.refusals++; e.counts.refusals == 1 && e.setup.Warn != nil {
		e.setup.Warn(Explain("register a message's buffer with "+e.adapter.Name+", so it is copied, which is slower", cause).Error())
	}
}

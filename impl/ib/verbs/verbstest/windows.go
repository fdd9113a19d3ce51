package verbstest

import (
	"golang.org/x/sys/unix"

	"gompi/impl/ib/verbs"
)

// view is a window of b, on a region that gives a no access of its own.
type view struct {
	a, b   *end
	window verbs.Window
	buffer // its remote key is the window's latest
}

const viewStart, viewSize = 100, 5000

func withView(check func(v *view)) func(a, b *end) {
	return func(a, b *end) {
		b.need("memory windows", b.device.Limits().Windows)
		v := &view{a: a, b: b, buffer: b.register(b.domain, verbs.LocalWrite|verbs.BindWindows)}
		connect(a, b)
		v.window = keep(b.domain.NewWindow())(b)
		v.remote = v.window.Key()
		check(v)
	}
}

func (v *view) binding() verbs.Work {
	v.remote = verbs.NextKey(v.remote)
	return verbs.Work{
		ID: 5, Operation: verbs.Bind, Signalled: true, Window: v.window, Region: v.Region,
		Local: v.span(viewStart, viewSize), RemoteKey: v.remote, Access: verbs.RemoteWrite,
	}
}

func (v *view) invalidation() verbs.Work {
	return verbs.Work{ID: 6, Operation: verbs.Invalidate, Signalled: true, RemoteKey: v.remote}
}

func (v *view) bind() {
	v.b.Helper()
	v.b.do(v.binding(), verbs.Success)
}

func (v *view) admits() {
	v.a.Helper()
	v.a.do(rdma(verbs.Write, v.a.memory.filled(0, viewSize), v.buffer, viewStart), verbs.Success)
	v.b.holds(v.buffer, viewStart, viewSize)
	clear(v.at.Bytes(bufferSize))
}

func (v *view) denies(operation verbs.Operation, offset int) {
	v.a.Helper()
	v.a.do(rdma(operation, v.a.memory.filled(0, 8), v.buffer, offset), verbs.RemoteAccess)
	v.b.untouched(v.buffer)
}

func windowChecks() checks {
	all := checks{}
	for name, check := range map[string]func(*view){
		"binds-again-and-again": func(v *view) {
			for range 3 {
				v.bind()
				v.admits()
				v.b.do(v.invalidation(), verbs.Success)
			}
		},
		"binds-twice-in-a-batch": func(v *view) {
			v.a.receive(1, verbs.Span{})
			work := []verbs.Work{v.binding(), v.invalidation(), v.binding(), {Operation: verbs.Send}}
			for i := range work {
				work[i].Signalled = false
			}
			v.b.post(work...)
			v.a.received(1, 0) // so the bind has taken effect
			v.admits()
			v.b.idle()
		},
		"not-yet-bound":         func(v *view) { v.denies(verbs.Write, viewStart) },
		"before-the-start":      func(v *view) { v.bind(); v.denies(verbs.Write, viewStart-1) },
		"one-byte-past-the-end": func(v *view) { v.bind(); v.denies(verbs.Write, viewStart+viewSize-7) },
		"without-the-access":    func(v *view) { v.bind(); v.denies(verbs.Read, viewStart) },
		"does-not-open-its-region": func(v *view) {
			v.bind()
			_, v.remote = v.Keys()
			v.denies(verbs.Write, viewStart)
		},
		"invalidated": func(v *view) {
			v.bind()
			v.admits()
			v.b.do(v.invalidation(), verbs.Success)
			v.denies(verbs.Write, viewStart)
		},
		"closed": func(v *view) {
			v.bind()
			v.b.close(v.window)
			v.denies(verbs.Write, viewStart)
		},
		"stale-key": func(v *view) {
			v.bind()
			stale := v.remote
			v.b.do(v.invalidation(), verbs.Success)
			v.bind()
			v.remote = stale
			v.denies(verbs.Write, viewStart)
		},
		"through-another-pair": func(v *view) {
			v.bind()
			connect(v.a, v.b)
			v.denies(verbs.Write, viewStart)
		},
		"moves-to-another-pair": func(v *view) {
			v.bind()
			v.b.do(v.invalidation(), verbs.Success)
			connect(v.a, v.b)
			v.bind()
			v.admits()
			v.b.close(v.window) // a device may not let a pair go while a window is bound to it
		},
		"bound-while-bound": func(v *view) { v.bind(); v.b.do(v.binding(), verbs.BindFailed) },
		"beyond-its-region": func(v *view) {
			work := v.binding()
			work.Local = v.span(bufferSize-8, 9)
			v.b.do(work, verbs.BindFailed)
		},
		"on-a-region-that-allows-none": func(v *view) {
			work := v.binding()
			work.Region, work.Local = v.b.memory.Region, v.b.memory.span(0, 8)
			v.b.do(work, verbs.BindFailed)
		},
		"keeps-its-region-busy": func(v *view) {
			v.bind()
			v.b.refused("closing a region with a window", v.Close(), unix.EBUSY, unix.EINVAL)
			v.admits()
			v.b.do(v.invalidation(), verbs.Success)
			v.b.close(v.Region)
		},
	} {
		all["window-"+name] = withView(check)
	}
	return all
}

// Package symbols finds the functions and source lines of a program's frames. It
// is too heavy for the library, whose ranks ask `gompi symbols` instead.
package symbols

import (
	"cmp"
	"fmt"
	"path/filepath"

	"gompi/impl/callstack"
)

// Site is a place in a program. What its files do not tell is empty.
type Site struct {
	// Call is the MPI function that is called there, as C spells it.
	Call           string
	Function, File string
	Line           int
	Module         string
	Offset         uint64
}

// String gives "solver.c:42 in exchange", "exchange (solver+0x1a2b)" or "solver+0x1a2b".
func (s Site) String() string {
	frame := callstack.Frame{Module: s.Module, Offset: s.Offset}
	switch {
	case s.Line > 0:
		return callstack.Printable(fmt.Sprintf("%s:%d in %s", filepath.Base(s.File), s.Line, cmp.Or(s.Function, frame.String())))
	case s.Function != "":
		return fmt.Sprintf("%s (%v)", callstack.Printable(s.Function), frame)
	case frame == callstack.Frame{}:
		return "an unknown place"
	}
	return frame.String()
}

// Resolver keeps the modules that it has read. Its zero value is ready, for one goroutine at a time.
type Resolver struct {
	// DebugRoot holds separate debugging information; by default it is /usr/lib/debug.
	DebugRoot string

	modules map[string]*module
}

func (r *Resolver) module(path string) *module {
	m := r.modules[path]
	if m == nil {
		if r.modules == nil {
			r.modules = map[string]*module{}
		}
		m = readModule(path, cmp.Or(r.DebugRoot, "/usr/lib/debug"))
		r.modules[path] = m
	}
	return m
}

// Site returns the program's innermost call of MPI.
func (r *Resolver) Site(frames []callstack.Frame) Site {
	call, inside := r.call(frames)
	if inside == len(frames) {
		return Site{Call: call}
	}
	site := r.module(frames[inside].Module).places(frames[inside].Offset)[0].Site
	site.Call = call
	return site
}

// call returns the MPI function that the first frames carry out, and how many they are.
// A profiler's wrapper of that function counts among them.
func (r *Resolver) call(frames []callstack.Frame) (call string, inside int) {
	for i, f := range frames {
		m := r.module(f.Module)
		name := mpiName(m.symbol(f.Offset))
		if !m.ours && (name == "" || name != call) {
			return call, i
		}
		call = cmp.Or(name, call)
	}
	return call, len(frames)
}

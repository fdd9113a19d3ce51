// Package bind turns C calls into calls of package impl: it checks arguments,
// translates handles, statuses and errors, and runs the program's callbacks.
// Its state is the process's, and the engine's lock guards all of it.
package bind

import (
	"runtime/debug"
	"time"

	"gompi/capi/lane"
	"gompi/impl"
	"gompi/impl/callstack"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/protocol/ckpt"
	"gompi/impl/tool"
)

// Host is what this package needs from the C side.
type Host struct {
	// Lane is the fast lane's memory; nil leaves the lane out.
	Lane *lane.State
	// Unweighted and WeightsEmpty are MPI_UNWEIGHTED and MPI_WEIGHTS_EMPTY.
	Unweighted, WeightsEmpty mem.Addr
	// StandardABI is the address of an int that libmpi_abi.so sets. It may be 0.
	StandardABI mem.Addr
	// CallUser calls a C function with the callbackWords integers at words.
	CallUser       func(function, words mem.Addr) int32
	Environ        func() []string
	UnbufferStdout func()
	// Joined gets the launcher's descriptor, which is good until Leaving. Both may be nil.
	Joined  func(rank, launcher int)
	Leaving func()
	// WorldChanged gets the answers of MPI_Initialized and MPI_Finalized. It may be nil.
	WorldChanged func(initialized, finalized bool)
	// WatchExit arranges for gompi_process_exits to be called. It may be nil.
	WatchExit func()
	// Checkpoints takes the signals that ask for one, and gives a process so long to live after SIGTERM. It may be nil.
	Checkpoints func(grace time.Duration) ckpt.Host
	// StartDetached is gompi_start_detached.
	StartDetached func(file, argument string, fd, fdThere int) error
	// CallStack is impl.Config.CallStack, and Resolve is gompi_resolve. Both may be nil.
	CallStack func() callstack.Stack
	Resolve   func(gompi, option, request string, room int, timeout time.Duration) string
	// Backtraces may be nil.
	Backtraces Backtraces
}

type function struct {
	run     func(*call) error
	name    string
	anyTime bool
}

var (
	host      Host
	proc      *impl.Process
	fastLane  *lane.State
	idleCalls *call // a stack, since calls nest and interleave
)

// Start must run once, before Dispatch.
func Start(h Host) {
	host = h
	if fastLane = h.Lane; fastLane == nil {
		fastLane = new(lane.State)
	}
	proc = newProcess()
	tools = tool.New(proc, h.Environ)
	registerPredefined()
}

// Dispatch runs a function of native/functions.h on the arguments at words. If
// the function fails, it fills in the struct gompi_reaction and returns true.
func Dispatch(number int, words, reactionAt mem.Addr) (failed bool) {
	proc.Enter()
	c := idleCalls
	if c == nil {
		c = new(call)
	}
	idleCalls = c.next
	c.function, c.twin, c.words = &functions[number>>1], number&1, words

	returned := false
	defer func() {
		if !returned {
			c.react(errs.New(errs.Intern, "%v\n%s", recover(), debug.Stack()), mem.At[reaction](reactionAt))
			proc.Leave()
			failed = true
		}
	}()

	var err error
	if proc.Active() || c.function.anyTime {
		err = c.function.run(c)
	} else {
		err = proc.CheckActive()
	}
	if err != nil {
		c.react(err, mem.At[reaction](reactionAt))
	}
	c.reset()
	c.next, idleCalls = idleCalls, c
	returned = true
	proc.Leave()
	return err != nil
}

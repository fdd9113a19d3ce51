package bind

import "gompi/impl/mem"

// callbackWords is GOMPI_CALLBACK_WORDS of native/crossing.h.
const callbackWords = 8

// frame holds a callback's arguments, and the values that it gets by address.
// It lives on the heap, because a goroutine's stack may move during the callback.
type frame struct {
	words [callbackWords]int
	cells [callbackWords]int
	used  int
	next  *frame
}

var idleFrames *frame

func newFrame() *frame {
	f := idleFrames
	if f == nil {
		return new(frame)
	}
	idleFrames, f.used = f.next, 0
	return f
}

func (f *frame) release() { f.next, idleFrames = idleFrames, f }

// ref returns the address of a copy of value. The processors are little-endian,
// so it serves for 4-byte integers too.
func (f *frame) ref(value int) int {
	cell := &f.cells[f.used]
	f.used++
	*cell = value
	return int(mem.Of(cell))
}

// wide and narrow read back what ref has passed.
func (*frame) wide(ref int) int     { return *mem.At[int](mem.Addr(ref)) }
func (*frame) narrow(ref int) int32 { return *mem.At[int32](mem.Addr(ref)) }

// call runs the program's function without the engine's lock, so that it may call MPI.
func (f *frame) call(function mem.Addr, arguments ...int) int32 {
	copy(f.words[:], arguments)
	proc.Leave()
	result := host.CallUser(function, mem.Of(&f.words))
	proc.Enter()
	return result
}

// destroy runs the destructor, if any, of an MPIX_ function's extra state.
func destroy(destructor, state mem.Addr) {
	if destructor != 0 {
		f := newFrame()
		f.call(destructor, int(state))
		f.release()
	}
}

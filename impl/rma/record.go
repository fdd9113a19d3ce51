package rma

import (
	"bytes"
	"unsafe"

	"gompi/impl/datatype"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// The tags of a window's messages.
const (
	tagBatch = iota
	tagReply
	tagPost
	tagComplete
	// Transfers take the tags from here on: even ones to the target, odd ones from it.
	tagTransfers
)

const (
	// batchBytes bounds a batch, and the reply to it.
	batchBytes = 32 << 10
	// pieceBytes bounds the data of one record. Longer runs of a put or get are
	// messages of their own, which need no copy.
	pieceBytes = 8 << 10
)

// A batch is a row of records, each followed by its data and padded to 8 bytes.
// The reply to it starts with a verdict on all records since the last reply.
// Then, for each record that fetches, comes its own verdict and its data.
type record struct {
	kind      kind
	op, basic uint8 // index operators and basics
	tag       int32 // of a transfer
	stripe    datatype.Stripe
}

const recordBytes = int(unsafe.Sizeof(record{}))

// The verdicts.
const (
	accepted = iota
	refused
	// writerStarves may be added to a reply's first verdict: see Window.standBack.
	writerStarves
)

type kind uint8

const (
	put kind = iota
	get
	accumulate
	getAccumulate
	compareAndSwap // its data is the new value, then the expected one
	probe          // asks only whether the stripe is in the window
	putTransfer
	getTransfer

	lockShared
	lockExclusive
	unlock // these two wait for the transfers before them
	settle
	reply // ends a batch that wants one
)

// The tables that a record's indices refer to.
var (
	operators = op.Predefined()
	basics    = datatype.Predefined()
)

func (k kind) fetches() bool {
	return k == get || k == getAccumulate || k == compareAndSwap || k == probe
}

// carried returns how much data follows a record that accesses n bytes.
func (k kind) carried(n int, o *op.Op) int {
	switch {
	case k == compareAndSwap:
		return 2 * n
	case k == put, (k == accumulate || k == getAccumulate) && o != op.NoOp:
		return n
	}
	return 0
}

// fetched returns how much data the reply holds for a record that accesses n bytes.
func (k kind) fetched(n int) int {
	if !k.fetches() || k == probe {
		return 0
	}
	return n
}

// reach returns how many bytes of memory a run of the stripe extends over. A
// pair with a hole in it has a run to itself, whose Size leaves the hole out.
func reach(s datatype.Stripe, basic *datatype.Type) int {
	if basic.Dense() {
		return s.Size
	}
	_, extent := basic.TrueExtent()
	return extent
}

// apply carries out an access to a stripe of this process's address space. The
// operand and the result are packed.
func (w *Window) apply(k kind, s datatype.Stripe, o *op.Op, basic *datatype.Type, operand, result mem.Addr) {
	switch {
	case k == put:
		s.Unpack(operand)
	case k == get:
		s.Pack(result)
	case k == compareAndSwap:
		target := s.Addr.Bytes(s.Size)
		if copy(result.Bytes(s.Size), target); bytes.Equal(target, operand.Plus(s.Size).Bytes(s.Size)) {
			copy(target, operand.Bytes(s.Size))
		}
	case !basic.Dense():
		w.applyToPairs(k, s, o, basic, operand, result)
	default:
		if k == getAccumulate {
			s.Pack(result)
		}
		if o == op.Replace {
			s.Unpack(operand)
		} else if o != op.NoOp {
			for i := range s.Count {
				o.Apply(operand.Plus(i*s.Size), s.Addr.Plus(i*s.Stride), s.Size/basic.Size(), basic)
			}
		}
	}
}

// applyToPairs works on copies, so that it writes no padding.
func (w *Window) applyToPairs(k kind, s datatype.Stripe, o *op.Op, pair *datatype.Type, operand, result mem.Addr) {
	in := datatype.Buffer{Addr: mem.Of(&w.pairs[0]), Count: 1, Type: pair}
	inout := datatype.Buffer{Addr: mem.Of(&w.pairs[1]), Count: 1, Type: pair}
	for i := range s.Count {
		target := datatype.Buffer{Addr: s.Addr.Plus(i * s.Stride), Count: 1, Type: pair}
		if k == getAccumulate {
			target.Pack(result.Plus(i*s.Size).Bytes(s.Size), 0)
		}
		if o != op.NoOp {
			in.Unpack(operand.Plus(i*s.Size).Bytes(s.Size), 0)
			datatype.Copy(inout, target)
			o.Apply(in.Addr, inout.Addr, 1, pair)
			datatype.Copy(target, inout)
		}
	}
}

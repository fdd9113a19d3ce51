package impl

import (
	"math"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// A partitioned send makes up a context of its own and tells the receiver in a
// greeting. Only greetings match by the program's tag, in the order of the _init
// calls and apart from all other traffic.
//
// A round is then a series of bundles in that context. A bundle is a word that
// says whether it is the round's last, followed by pieces. A piece is its offset
// and its length in the packed data, so the two sides need agree on neither
// partitions nor datatypes. A short piece's data follows in the bundle; a long
// one's is a message of its own, which the receiver takes straight into place.
const (
	partitionedTraffic = 3 // the low bits of both kinds of context

	bundleTag = 0
	pieceTag  = 1

	wordBytes        = 8
	pieceHeaderBytes = 2 * wordBytes
	bundleBytes      = ch3.WholeLimit
	longestInline    = bundleBytes - wordBytes - pieceHeaderBytes
)

// partitioned is what the two sides have in common.
type partitioned struct {
	dev        *ch3.Device
	comm       *Comm
	buf        datatype.Buffer // all the partitions
	partitions int
	peer       int
	private    ch3.Context

	round    request.ID // Null once it has finished
	inFlight int        // transfers that the round waits for
	closed   bool       // no more of them will start
	status   request.Status
}

func (c *Comm) newPartitioned(partition datatype.Buffer, partitions, peer int) (partitioned, error) {
	if partitions < 1 {
		return partitioned{}, errs.Invalid(errs.Arg, "partitions", partitions, "must be at least 1")
	}
	if max(partition.Size(), partition.Count) > math.MaxInt/partitions {
		return partitioned{}, errs.Invalid(errs.Count, "count", partition.Count, "the size of all partitions must fit in 63 bits")
	}
	partition.Count *= partitions
	return partitioned{dev: c.proc.dev, comm: c, buf: partition, partitions: partitions, peer: peer, private: c.ctx}, nil
}

func (t *partitioned) greetings() *ch3.Context {
	ctx := t.comm.ctx
	ctx.ID |= partitionedTraffic
	return &ctx
}

func (t *partitioned) partitionBytes() int { return t.buf.Size() / t.partitions }

func (t *partitioned) begin(status request.Status) request.ID {
	t.round, t.closed, t.status = t.dev.Begin(t.comm.ctx.ID), false, status
	return t.round
}

func (t *partitioned) note(err error) {
	if t.status.Err == nil {
		t.status.Err = err
	}
}

// track makes the round wait for a transfer, and calls then when that is done.
func (t *partitioned) track(id request.ID, then func()) {
	t.inFlight++
	whenDone(t.dev, id, func(status request.Status) {
		t.inFlight--
		t.note(status.Err)
		then()
		t.settle()
	})
}

func (t *partitioned) close() {
	t.closed = true
	t.settle()
}

func (t *partitioned) settle() {
	if t.closed && t.inFlight == 0 && t.round != request.Null {
		t.dev.Finish(t.round, t.status)
		t.round = request.Null
	}
}

func (t *partitioned) checkPartition(name string, partition int) error {
	if uint(partition) >= uint(t.partitions) {
		return t.blame(errs.Invalid(errs.Arg, name, partition, "must be from 0 to %d", t.partitions-1))
	}
	return nil
}

func (t *partitioned) blame(err error) error { return &CommError{t.comm, err} }

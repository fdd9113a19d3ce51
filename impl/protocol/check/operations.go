package check

import (
	"fmt"
	"hash/maphash"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// operation lasts until the program learns that it is complete, which may be long after it is.
type operation struct {
	comm          *Comm
	what          string // "send", "receive" or the name of a collective
	site          Site
	serial        int
	reads, writes []datatype.Buffer
	sum           uint64 // of reads

	receive    *receive
	held       *heldSend
	collective bool
}

type operations struct {
	byRequest map[request.ID]*operation
	begun     int
	written   footprint
	writing   map[*operation]bool // those in written
	clashes   map[Site]int
	stage     [32 << 10]byte
}

func (k *Checker) begin(o *operation) {
	k.operations.begun++
	o.serial, o.sum = k.operations.begun, k.checksum(o.reads)
	if len(o.writes) == 0 {
		return
	}
	if clash, free := k.operations.written.add(o.writes); free {
		k.operations.writing[o] = true
	} else {
		k.reportOverlap(o, clash)
	}
}

// release gives the buffers back to the program.
func (k *Checker) release(o *operation) {
	if k.operations.writing[o] {
		delete(k.operations.writing, o)
		k.operations.written.remove(o.writes)
	}
	o.reads, o.writes = nil, nil
}

func (k *Checker) reportOverlap(o *operation, at mem.Addr) {
	// Finding the other takes a search, which a line is worth only so often.
	const searches = 64
	if k.operations.clashes[o.site]++; k.operations.clashes[o.site] > searches {
		return
	}
	f := finding{
		kind: "receives overlap", a: o.site, b: o.site,
		text:   fmt.Sprintf("rank %d starts a %s at {a} that would write some bytes twice", k.config.Rank, o.what),
		remedy: "Give each element a place of its own: check the displacements, and the datatype's extent.",
	}
	for other := range k.operations.writing {
		if covers(other.writes, at) {
			f.b, f.remedy = other.site, "Give each a buffer of its own, or complete the first before starting the second."
			f.text = fmt.Sprintf("rank %d starts a %s at {a} into memory that its %s from {b} may still write", k.config.Rank, o.what, other.what)
			break
		}
	}
	k.report(f)
}

func (k *Checker) checksum(buffers []datatype.Buffer) uint64 {
	var sum maphash.Hash
	sum.SetSeed(k.seed)
	for _, buf := range buffers {
		for offset, stage := 0, k.operations.stage[:]; offset < buf.Size(); offset += len(stage) {
			piece := stage[:min(len(stage), buf.Size()-offset)]
			buf.Pack(piece, offset)
			_, _ = sum.Write(piece) // it cannot fail
		}
	}
	return sum.Sum64()
}

// unmapped recognises a buffer that the program has given back to the system.
func unmapped(buf datatype.Buffer) bool {
	lb, bytes := buf.Type.Span(buf.Count)
	return bytes > 0 && slices.ContainsFunc([]int{lb, lb + bytes - 1}, func(offset int) bool {
		page := buf.Addr.Plus(offset) &^ mem.Addr(os.Getpagesize()-1)
		_, _, errno := unix.RawSyscall(unix.SYS_MSYNC, uintptr(page), 1, unix.MS_ASYNC)
		return errno == unix.ENOMEM
	})
}

// Seen is for when the program learns that a request is complete. It may wait.
func (k *Checker) Seen(id request.ID) {
	o := k.operations.byRequest[id]
	if o == nil {
		return
	}
	if len(o.reads) > 0 && (slices.ContainsFunc(o.reads, unmapped) || k.checksum(o.reads) != o.sum) {
		k.report(finding{
			kind: "send buffer changed", a: o.site, b: k.config.Here(),
			text:   fmt.Sprintf("rank %d starts a %s at {a}, and has changed or freed its data by the time it completes it at {b}", k.config.Rank, o.what),
			remedy: "Leave the buffer alone until a wait or test has completed the request, or send a copy.",
		})
	}
	k.release(o)
	if o.collective && errs.ClassOf(k.dev.Status(id).Err) == errs.Truncate {
		o.comm.awaitExplanation()
	}
	k.settle()
}

// Forget is for when the program gives a request up, complete or not.
func (k *Checker) Forget(id request.ID) {
	o := k.operations.byRequest[id]
	if o == nil {
		return
	}
	delete(k.operations.byRequest, id)
	if k.release(o); o.receive != nil && !o.receive.done {
		k.messages.freed[o.receive] = true
	}
}

// Join makes whole stand for a receive, and for the send of sent to dest.
func (c *Comm) Join(whole, receive request.ID, sent datatype.Buffer, dest int) {
	o := c.operations.byRequest[receive]
	delete(c.operations.byRequest, receive)
	if c.operations.byRequest[whole], o.what = o, "send and receive"; dest != request.ProcNull {
		o.reads = []datatype.Buffer{sent}
		o.sum = c.checksum(o.reads)
	}
}

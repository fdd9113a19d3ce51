package rma

import (
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/mem"
	"gompi/impl/op"
	"gompi/impl/request"
)

// Target is the memory that an operation names. Type may be nil if Count is zero.
type Target struct {
	Rank, Disp, Count int
	Type              *datatype.Type
}

// access is one operation.
type access struct {
	kind    kind
	op      *op.Op
	basic   *datatype.Type  // what it must not cut in two
	operand datatype.Buffer // goes to the target
	result  datatype.Buffer // comes from it
	compare mem.Addr

	rank   int
	target datatype.Buffer // its address is an offset into the rank's memory
	bytes  int
}

// Put is MPI_Put.
func (w *Window) Put(origin datatype.Buffer, t Target) error {
	return w.issue(&access{kind: put, op: op.Replace, operand: origin}, t)
}

// Get is MPI_Get.
func (w *Window) Get(origin datatype.Buffer, t Target) error {
	return w.issue(&access{kind: get, op: op.NoOp, result: origin}, t)
}

// Accumulate is MPI_Accumulate.
func (w *Window) Accumulate(origin datatype.Buffer, t Target, o *op.Op) error {
	if o == op.NoOp {
		return errs.Invalid(errs.Op, "op", o.Name(), "only the calls that fetch a result may use it")
	}
	return w.issue(&access{kind: accumulate, op: o, operand: origin}, t)
}

// GetAccumulate is MPI_Get_accumulate. With op.NoOp it ignores origin.
func (w *Window) GetAccumulate(origin, result datatype.Buffer, t Target, o *op.Op) error {
	return w.issue(&access{kind: getAccumulate, op: o, operand: origin, result: result}, t)
}

// FetchAndOp is MPI_Fetch_and_op.
func (w *Window) FetchAndOp(origin, result mem.Addr, t *datatype.Type, rank, disp int, o *op.Op) error {
	switch {
	case !t.IsPredefined():
		return errs.Invalid(errs.Type, "datatype", t, "must be predefined; MPI_Get_accumulate takes any")
	case origin == 0 && o != op.NoOp && rank != request.ProcNull:
		return nullBuffer("origin_addr")
	case result == 0 && rank != request.ProcNull:
		return nullBuffer("result_addr")
	}
	return w.GetAccumulate(one(origin, t), one(result, t), Target{rank, disp, 1, t}, o)
}

// CompareAndSwap is MPI_Compare_and_swap.
func (w *Window) CompareAndSwap(origin, compare, result mem.Addr, t *datatype.Type, rank, disp int) error {
	const comparable = datatype.FamilyCInteger | datatype.FamilyFortranInteger | datatype.FamilyLogical |
		datatype.FamilyByte | datatype.FamilyMultiLanguage
	switch {
	case !t.IsPredefined() || t.Family()&comparable == 0:
		return errs.Invalid(errs.Type, "datatype", t, "must be a predefined integer or logical type, or MPI_BYTE")
	case rank == request.ProcNull:
	case origin == 0:
		return nullBuffer("origin_addr")
	case compare == 0:
		return nullBuffer("compare_addr")
	case result == 0:
		return nullBuffer("result_addr")
	}
	a := access{kind: compareAndSwap, op: op.Replace, operand: one(origin, t), result: one(result, t), compare: compare}
	return w.issue(&a, Target{rank, disp, 1, t})
}

// Request returns a request for the operation just issued to a rank, unless that failed.
func (w *Window) Request(rank int, failure error) (request.ID, error) {
	if failure != nil {
		return request.Null, failure
	}
	id := w.dev.Begin(w.ctx.ID)
	if rank == request.ProcNull || w.reaches(rank) || w.links[rank] == nil {
		w.dev.Finish(id, request.EmptyStatus())
		w.breathe()
	} else {
		w.links[rank].finishLater(id)
	}
	return id, nil
}

func one(at mem.Addr, t *datatype.Type) datatype.Buffer {
	return datatype.Buffer{Addr: at, Count: 1, Type: t}
}

func nullBuffer(argument string) error {
	return errs.Invalid(errs.Arg, argument, "NULL", "must be a valid address")
}

func (w *Window) issue(a *access, t Target) error {
	if err := a.describe(t); err != nil || t.Rank == request.ProcNull {
		return err
	}
	if err := w.checkRank("target_rank", t.Rank); err != nil {
		return err
	}
	if err := a.checkSizes(); err != nil {
		return err
	}
	if err := w.requireAccess(t.Rank); err != nil || a.bytes == 0 {
		return err
	}
	if err := w.locate(a, t.Disp); err != nil {
		return err
	}
	if w.flavor == Dynamic && !w.probe(a) {
		return errs.New(errs.RMARange, "the access at address %#x of rank %d touches memory that is not attached to the window", t.Disp, t.Rank)
	}
	w.hot.Issued = w.hot.Fenced
	if a.fetchesMore() { // read it all, then fetch the operand's part again while changing it
		read := *a
		read.op, a.bytes = op.NoOp, a.operand.Size()
		if w.carryOut(&read); a.bytes == 0 {
			return nil
		}
	}
	w.carryOut(a)
	return nil
}

func (w *Window) carryOut(a *access) {
	if w.reaches(a.rank) {
		w.perform(a)
	} else {
		w.linkTo(a.rank).send(a)
	}
}

// fetchesMore reports whether the operand covers only the start of what is fetched.
func (a *access) fetchesMore() bool {
	return a.kind == getAccumulate && a.op != op.NoOp && a.operand.Size() < a.bytes
}

// describe checks the target's datatype, and the operator against it.
func (a *access) describe(t Target) error {
	a.rank, a.target, a.basic = t.Rank, datatype.Buffer{Count: t.Count, Type: t.Type}, datatype.Byte
	switch {
	case !a.op.IsPredefined():
		return errs.New(errs.Op, "argument op is from MPI_Op_create: one-sided calls take only predefined operations")
	case t.Count < 0:
		return errs.Invalid(errs.Count, "target_count", t.Count, "must not be negative")
	case t.Count == 0:
		a.target = nothing()
		return nil
	case t.Type == nil:
		return errs.Invalid(errs.Type, "target_datatype", "MPI_DATATYPE_NULL", "must be a valid datatype")
	case !t.Type.Committed():
		return errs.Invalid(errs.Type, "target_datatype", t.Type, "must be committed with MPI_Type_commit first")
	}
	size, fits := product(t.Count, t.Type.Size())
	switch {
	case !fits:
		return errs.Invalid(errs.Count, "target_count", t.Count, "the size in bytes must fit in 63 bits")
	case a.kind == put || a.kind == get || size == 0:
		return nil
	}
	if a.basic = t.Type.Basic(); a.basic == nil {
		return errs.New(errs.Type, "argument target_datatype mixes predefined types: to accumulate, build it from just one")
	}
	if a.op == op.Replace || a.op == op.NoOp {
		return nil
	}
	if err := a.op.Check(a.basic); err != nil || a.operand.Size() == 0 {
		return err
	}
	if own := a.operand.Type.Basic(); own == nil || own.Format() != a.basic.Format() {
		return errs.New(errs.Type, "argument origin_datatype must be built from %v, as target_datatype is", a.basic)
	}
	return nil
}

// checkSizes lets data go to a larger buffer, as a message may.
func (a *access) checkSizes() error {
	room, sent := a.target.Size(), 0
	if a.op != op.NoOp {
		sent = a.operand.Size()
	}
	if a.bytes = sent; a.kind.fetches() {
		a.bytes = room
	}
	switch {
	case sent > room:
		return errs.New(errs.Type, "the origin has %d bytes of data, but target_count and target_datatype describe only %d", sent, room)
	case a.kind.fetches() && a.bytes > a.result.Size():
		return errs.New(errs.Type, "the target has %d bytes of data, but the buffer for them holds only %d", a.bytes, a.result.Size())
	case a.basic != datatype.Byte && sent != room && sent%a.basic.Size() != 0:
		return errs.New(errs.Type, "the origin's %d bytes of data end inside an element of %v", sent, a.basic)
	}
	return nil
}

// locate sets the target's offset, and checks it as far as this rank can.
func (w *Window) locate(a *access, disp int) error {
	p, t := w.parts[a.rank], a.target.Type
	lb, trueExtent := t.TrueExtent()
	_, extent := t.Extent()
	offset, ok1 := product(disp, p.Unit)
	first, ok2 := sum(offset, lb)
	s, ok3 := hull(first, a.target.Count, extent, trueExtent)
	switch a.target.Addr = mem.Addr(offset); {
	case disp < 0 && w.flavor != Dynamic:
		return errs.Invalid(errs.Disp, "target_disp", disp, "must not be negative")
	case !ok1 || !ok2 || !ok3:
		return errs.Invalid(errs.RMARange, "target_disp", disp, "with target_count %d, the access lies beyond any address", a.target.Count)
	case w.flavor != Dynamic && (s.low < 0 || s.high > p.Size):
		return errs.Invalid(errs.RMARange, "target_disp", disp,
			"the access covers bytes %d to %d, but rank %d has %d bytes in the window", s.low, s.high-1, a.rank, p.Size)
	}
	return nil
}

// probe reports whether an access to a dynamic window may go ahead. A target
// refuses one record as a whole, so only an access of several must ask first.
func (w *Window) probe(a *access) bool {
	if a.rank == w.ctx.Rank {
		inside := true
		a.stripes(func(s datatype.Stripe, _ int) { inside = inside && w.contains(s, reach(s, a.basic)) })
		return inside
	}
	return a.isOneRecord() || w.linkTo(a.rank).probe(a)
}

func (a *access) isOneRecord() bool {
	_, contiguous := a.target.Contiguous()
	return contiguous && (a.transfers() || a.basic.Dense() && a.bytes <= pieceBytes && !a.fetchesMore())
}

func (a *access) transfers() bool { return a.kind == put || a.kind == get }

// perform carries out an access to memory that this process reaches.
func (w *Window) perform(a *access) {
	a.target.Addr += w.parts[a.rank].Base
	switch a.kind {
	case put:
		datatype.Copy(a.target, a.operand)
	case get:
		datatype.Copy(a.result, a.target)
	default:
		a.stripes(func(whole datatype.Stripe, offset int) {
			cut(whole, offset, func(s datatype.Stripe, offset int) { w.performAtomically(a, s, offset) })
		})
	}
}

// performAtomically packs and unpacks the origin's data outside the guard.
func (w *Window) performAtomically(a *access, s datatype.Stripe, offset int) {
	n := s.Bytes()
	carried := a.kind.carried(n, a.op)
	if len(w.stage) < carried+n {
		w.stage = make([]byte, 2*(carried+n))
	}
	operand, result := mem.AddrOf(w.stage), mem.AddrOf(w.stage[carried:])
	inPlace := false
	if a.kind == accumulate {
		if at, contiguous := a.operand.Contiguous(); contiguous {
			operand, inPlace = at.Plus(offset), true
		}
	}
	if !inPlace {
		a.pack(w.stage[:carried], offset)
	}
	if w.segment == nil { // the Owner keeps the server out
		w.apply(a.kind, s, a.op, a.basic, operand, result)
	} else {
		guard := w.segment.control(a.rank)
		guard.enter(w.dev)
		w.apply(a.kind, s, a.op, a.basic, operand, result)
		guard.leave()
	}
	if a.kind.fetches() {
		a.result.Unpack(result.Bytes(n), offset)
	}
}

// pack fills data with what a record carries.
func (a *access) pack(data []byte, offset int) {
	if len(data) == 0 {
		return
	}
	if a.operand.Pack(data, offset); a.kind == compareAndSwap {
		copy(data[a.bytes:], a.compare.Bytes(a.bytes))
	}
}

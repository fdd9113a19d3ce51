package impl

import (
	"cmp"
	"encoding/binary"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// partitionedSend sends partitions as they become ready. Less than a bundle's
// worth waits for company, but only until the next progress, which the progress
// thread makes if the program does not.
type partitionedSend struct {
	partitioned
	ready     []bool
	unready   int
	held      []run // ready, and not yet sent
	heldBytes int
	scheduled bool
}

// run is a series of consecutive partitions.
type run struct{ first, count int }

// PsendInit is MPI_Psend_init. The buffer describes the first partition.
func (c *Comm) PsendInit(partition datatype.Buffer, partitions, dest, tag int) (request.ID, error) {
	if err := c.checkSend(dest, tag, "tag"); err != nil {
		return request.Null, err
	}
	shared, err := c.newPartitioned(partition, partitions, dest)
	if err != nil {
		return request.Null, err
	}
	s := &partitionedSend{partitioned: shared, ready: make([]bool, partitions)}
	s.private.ID = c.proc.mintFor(&c.ctx) | partitionedTraffic
	c.revokeAlso(s.private.ID)
	greeting, err := takeBlock(s.dev, wordBytes)
	if err != nil {
		return request.Null, err
	}
	binary.LittleEndian.PutUint64(greeting.bytes(), s.private.ID)
	// If the receiver cannot be reached, each round says so.
	whenDone(s.dev, s.dev.Isend(s.greetings(), greeting.buffer(), dest, tag, ch3.Standard),
		func(request.Status) { greeting.release(s.dev) })
	return c.register(&persistent{start: s.start, sending: s}), nil
}

func (s *partitionedSend) start() (request.ID, error) {
	clear(s.ready)
	s.unready = s.partitions
	id := s.begin(request.EmptyStatus())
	if s.peer == request.ProcNull {
		s.close()
	}
	return id, nil
}

// activeSend returns the started partitioned send that a request stands for.
func (p *Process) activeSend(id request.ID) (*partitionedSend, error) {
	if id == request.Null {
		return nil, nullRequest()
	}
	switch operation := p.persistentOf(id); {
	case operation == nil || operation.sending == nil:
		return nil, p.misuse(id, "is no partitioned send: pass one from MPI_Psend_init")
	case operation.active == request.Null:
		return nil, p.misuse(id, "is not active: start it before marking partitions ready")
	case operation.sending.comm.disconnected:
		return nil, p.misuse(id, "belongs to a communicator that has been disconnected")
	default:
		return operation.sending, nil
	}
}

// Pready is MPI_Pready.
func (p *Process) Pready(partition int, id request.ID) error {
	return p.markReady("partition", []int{partition}, id)
}

// PreadyList is MPI_Pready_list.
func (p *Process) PreadyList(partitions []int, id request.ID) error {
	return p.markReady("array_of_partitions", partitions, id)
}

// markReady marks all the partitions, or none if one is wrong.
func (p *Process) markReady(name string, partitions []int, id request.ID) error {
	s, err := p.activeSend(id)
	if err != nil {
		return err
	}
	for i, partition := range partitions {
		if err := s.checkUnready(name, partition); err != nil {
			for _, marked := range partitions[:i] {
				s.ready[marked] = false
			}
			return err
		}
		s.ready[partition] = true
	}
	for _, partition := range partitions {
		s.hold(run{partition, 1})
	}
	s.dispatch()
	return nil
}

// PreadyRange is MPI_Pready_range.
func (p *Process) PreadyRange(low, high int, id request.ID) error {
	s, err := p.activeSend(id)
	if err != nil {
		return err
	}
	if err := cmp.Or(s.checkPartition("partition_low", low), s.checkPartition("partition_high", high)); err != nil {
		return err
	}
	if high < low {
		return s.blame(errs.Invalid(errs.Arg, "partition_high", high, "must not be below partition_low, which is %d", low))
	}
	if i := slices.Index(s.ready[low:high+1], true); i >= 0 {
		return s.checkUnready("partition", low+i)
	}
	for i := low; i <= high; i++ {
		s.ready[i] = true
	}
	s.hold(run{low, high + 1 - low})
	s.dispatch()
	return nil
}

func (s *partitionedSend) checkUnready(name string, partition int) error {
	if err := s.checkPartition(name, partition); err != nil {
		return err
	}
	if s.ready[partition] {
		return s.blame(errs.New(errs.Arg, "partition %d is ready already: mark each once after each start", partition))
	}
	return nil
}

func (s *partitionedSend) hold(r run) {
	s.unready -= r.count
	if s.peer != request.ProcNull {
		s.held = appendRun(s.held, r)
		s.heldBytes += r.count * s.partitionBytes()
	}
}

func appendRun(runs []run, r run) []run {
	if last := len(runs) - 1; last >= 0 && runs[last].first+runs[last].count == r.first {
		runs[last].count += r.count
		return runs
	}
	return append(runs, r)
}

func (s *partitionedSend) dispatch() {
	switch {
	case len(s.held) == 0:
	case s.unready == 0 || s.heldBytes >= longestInline:
		s.sendHeld()
	case !s.scheduled:
		s.scheduled = true
		s.dev.Soon(s)
	}
}

// Resume sends what has found no company.
func (s *partitionedSend) Resume() {
	if s.scheduled = false; len(s.held) > 0 {
		s.sendHeld()
	}
}

func (s *partitionedSend) sendHeld() {
	slices.SortFunc(s.held, func(a, b run) int { return a.first - b.first })
	runs := s.held[:0]
	for _, r := range s.held {
		runs = appendRun(runs, r)
	}
	s.held, s.heldBytes = s.held[:0], 0
	for len(runs) > 0 {
		runs = s.sendBundle(runs)
	}
	if s.unready == 0 {
		s.close()
	}
}

// sendBundle sends as many runs as one bundle takes, and returns the rest.
func (s *partitionedSend) sendBundle(runs []run) []run {
	room, err := takeBlock(s.dev, bundleBytes)
	if err != nil {
		s.note(err)
		return nil
	}
	bundle, taken := room.bytes()[:wordBytes], 0
	for _, r := range runs {
		piece := s.piece(r)
		inline := inlineBytes(piece.Size())
		if len(bundle)+pieceHeaderBytes+inline > bundleBytes {
			break
		}
		bundle = binary.LittleEndian.AppendUint64(bundle, uint64(r.first*s.partitionBytes()))
		bundle = binary.LittleEndian.AppendUint64(bundle, uint64(piece.Size()))
		piece.Pack(bundle[len(bundle):len(bundle)+inline], 0)
		bundle, taken = bundle[:len(bundle)+inline], taken+1
	}
	var last uint64
	if s.unready == 0 && taken == len(runs) {
		last = 1
	}
	binary.LittleEndian.PutUint64(bundle, last)
	s.track(s.dev.Isend(&s.private, datatype.Bytes(room.addr, len(bundle)), s.peer, bundleTag, ch3.Standard),
		func() { room.release(s.dev) })
	for _, r := range runs[:taken] {
		if piece := s.piece(r); piece.Size() > longestInline {
			s.track(s.dev.Isend(&s.private, piece, s.peer, pieceTag, ch3.Standard), func() {})
		}
	}
	return runs[taken:]
}

func (s *partitionedSend) piece(r run) datatype.Buffer {
	count := s.buf.Count / s.partitions
	return s.buf.Slice(r.first*count, r.count*count)
}

// inlineBytes is how much of a piece of this length is in its bundle.
func inlineBytes(length int) int {
	if length > longestInline {
		return 0
	}
	return length
}

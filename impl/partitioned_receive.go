package impl

import (
	"encoding/binary"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/request"
)

// partitionedReceive takes one message at a time: first the greeting, and then
// the bundles of each round. Those of a later round wait until that is started.
type partitionedReceive struct {
	partitioned
	tag      int
	arrived  []int // bytes, by partition
	greeted  bool
	failure  error      // of the greeting, which no later round gets over
	incoming request.ID // the receive into inbox, or Null
	inbox    block
}

// PrecvInit is MPI_Precv_init. The buffer describes the first partition. As in
// MPICH, wildcards are accepted; the first send that they match stays the partner.
func (c *Comm) PrecvInit(partition datatype.Buffer, partitions, source, tag int) (request.ID, error) {
	if err := c.checkReceive(source, tag, "tag"); err != nil {
		return request.Null, err
	}
	shared, err := c.newPartitioned(partition, partitions, source)
	if err != nil {
		return request.Null, err
	}
	r := &partitionedReceive{partitioned: shared, tag: tag, arrived: make([]int, partitions)}
	if r.inbox, err = takeBlock(r.dev, bundleBytes); err != nil {
		return request.Null, err
	}
	r.incoming = r.dev.Irecv(r.greetings(), r.inbox.buffer(), source, tag)
	return c.register(&persistent{start: r.start, release: r.release, receiving: r}), nil
}

// release still takes a greeting that is due, or the next receive would get it.
func (r *partitionedReceive) release() {
	if r.incoming == request.Null {
		r.inbox.release(r.dev)
		return
	}
	whenDone(r.dev, r.incoming, func(request.Status) { r.inbox.release(r.dev) })
}

func (r *partitionedReceive) start() (request.ID, error) {
	if r.failure != nil {
		return request.Null, r.failure
	}
	if r.peer == request.ProcNull {
		id := r.begin(request.NullStatus())
		r.close()
		return id, nil
	}
	clear(r.arrived)
	id := r.begin(request.Status{Source: r.peer, Tag: r.tag, ClearsError: true})
	r.Resume()
	return id, nil
}

// Resume takes all the messages that there are for the round.
func (r *partitionedReceive) Resume() {
	for {
		if r.incoming == request.Null {
			r.incoming = r.dev.Irecv(&r.private, r.inbox.buffer(), r.peer, bundleTag)
		}
		if !r.dev.Done(r.incoming) {
			r.dev.Notify(r.incoming, r)
			return
		}
		status := r.dev.Wait(r.incoming)
		r.incoming = request.Null
		switch {
		case status.Err != nil:
			r.failure = status.Err
			r.note(status.Err)
			r.close()
			return
		case !r.greeted:
			r.greeted, r.private.ID = true, binary.LittleEndian.Uint64(r.inbox.bytes())
			r.comm.revokeAlso(r.private.ID)
			r.peer, r.tag = status.Source, status.Tag
			r.status.Source, r.status.Tag = r.peer, r.tag
		case r.unbundle(r.inbox.bytes()[:status.Bytes]):
			r.close()
			return
		}
	}
}

func (r *partitionedReceive) unbundle(bundle []byte) (last bool) {
	for rest := bundle[wordBytes:]; len(rest) > 0; {
		offset, length := int(binary.LittleEndian.Uint64(rest)), int(binary.LittleEndian.Uint64(rest[wordBytes:]))
		data := rest[pieceHeaderBytes:][:inlineBytes(length)]
		rest = rest[pieceHeaderBytes+len(data):]
		fit := max(0, min(length, r.buf.Size()-offset))
		if fit < length {
			r.note(errs.New(errs.Truncate, "the partitions from rank %d with tag %d have more than the %d bytes "+
				"that the receive buffer holds: give both sides the same total size", r.peer, r.tag, r.buf.Size()))
		}
		if length > longestInline {
			r.receivePiece(offset, fit)
		} else {
			r.buf.Unpack(data, offset)
			r.count(offset, fit)
		}
	}
	return binary.LittleEndian.Uint64(bundle) != 0
}

// receivePiece stages a piece only if it cuts through elements that have gaps.
func (r *partitionedReceive) receivePiece(offset, length int) {
	var stage block
	var target datatype.Buffer
	element := r.buf.Type.Size()
	if addr, contiguous := r.buf.Contiguous(); contiguous || length == 0 {
		target = datatype.Bytes(addr.Plus(offset), length)
	} else if offset%element == 0 && length%element == 0 {
		target = r.buf.Slice(offset/element, length/element)
	} else {
		var err error
		if stage, err = takeBlock(r.dev, length); err != nil {
			r.note(err)
			stage, length = block{}, 0
		}
		target = stage.buffer()
	}
	r.track(r.dev.Irecv(&r.private, target, r.peer, pieceTag), func() {
		if stage.addr != 0 {
			r.buf.Unpack(stage.bytes(), offset)
			stage.release(r.dev)
		}
		r.count(offset, length)
	})
}

// count credits a piece to the partitions that it overlaps.
func (r *partitionedReceive) count(offset, length int) {
	r.status.Bytes += length
	for size, end := r.partitionBytes(), offset+length; offset < end; {
		n := min(end-offset, size-offset%size)
		r.arrived[offset/size] += n
		offset += n
	}
}

// Parrived is MPI_Parrived.
func (p *Process) Parrived(id request.ID, partition int) (bool, error) {
	if id == request.Null {
		return true, nil
	}
	operation := p.persistentOf(id)
	if operation == nil || operation.receiving == nil {
		return false, p.misuse(id, "is no partitioned receive: pass one from MPI_Precv_init")
	}
	r := operation.receiving
	if err := r.checkPartition("partition", partition); err != nil {
		return false, err
	}
	size := r.partitionBytes()
	arrived := p.test(func() bool { return r.round == request.Null || size > 0 && r.arrived[partition] == size })
	if r.failure != nil {
		return arrived, r.blame(r.failure)
	}
	return arrived, nil
}

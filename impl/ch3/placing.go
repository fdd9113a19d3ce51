package ch3

import (
	"errors"
	"slices"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// placeFrom is the size from which registering memory beats copying it.
const placeFrom = 16 << 10

// placing is the rendezvous over an adapter that writes to memory. The receiver
// exposes its buffer a part at a time and grants each; the sender puts the part
// and says so. Both register the next part while the last is on its way, and
// only for a message that has matched. Grants are used in order.
type placing struct {
	link channel.Placement

	receives queue   // matched, and not yet granted in full
	granted  int     // how far the first of them is
	refused  bool    // the rest of that one must be streamed
	exposed  []part  // oldest first
	unsent   *Packet // the grant for the newest, if it found no room
	grant    Packet

	writes    []write // oldest first
	announced int     // how many of them are put, with the receiver told
}

type part struct {
	id   request.ID
	size int
}

type write struct {
	id            request.ID
	local, remote mem.Addr
	rest          int
	key           uint32
	last          bool
}

// hasWork reports whether anything waits only for room in the link.
func (s *placing) hasWork() bool {
	return s.unsent != nil || s.mayGrant() || s.announced < len(s.writes)
}

func (s *placing) mayGrant() bool {
	if s.refused {
		return len(s.exposed) == 0
	}
	return s.receives.head != request.Null && len(s.exposed) < channel.MaxExposed
}

func (d *Device) grantRoom(from *peer) (moved bool) {
	for s := from.placing; ; moved = true {
		if s.unsent != nil {
			if !put(from, s.unsent) {
				return moved
			}
			s.unsent = nil
			from.flushLink() // the sender starts while the next part is registered
			d.expect(from)
		} else if !s.mayGrant() || !d.exposeNext(from, s) {
			return moved
		}
	}
}

func (d *Device) exposeNext(from *peer, s *placing) bool {
	id := s.receives.head
	r := d.Request(id)
	if s.refused {
		d.pop(&s.receives)
		r.Flags |= request.Streaming
		s.grant = Packet{Header: Header{Kind: clearToSend, Request: r.RemoteID}, Reply: id, Offset: r.Moved, Size: wanted(r)}
		s.refused, s.granted, s.unsent = false, 0, &s.grant
		return true
	}
	at, size := r.Addr.Plus(s.granted), min(wanted(r)-s.granted, channel.PlacementBytes)
	key, err := s.link.Expose(at, size)
	if err != nil {
		s.refused = !errors.Is(err, channel.ErrFull)
		return s.refused
	}
	s.exposed = append(s.exposed, part{id, size})
	s.grant = Packet{Header: Header{Kind: grant, Request: r.RemoteID}, Addr: at, Offset: s.granted, Size: size}
	*s.grant.ticket(), s.unsent = uint64(key), &s.grant
	if s.granted += size; s.granted == wanted(r) {
		s.grant.Reply, s.granted = d.pop(&s.receives), 0
	}
	return true
}

func (d *Device) arrivePlaced(from *peer) {
	s := from.placing
	done := s.exposed[0]
	s.exposed = slices.Delete(s.exposed, 0, 1)
	r := d.Request(done.id)
	r.Moved += done.size
	s.link.Revoke()
	if d.flush(from); r.Moved == wanted(r) {
		d.complete(done.id, r)
	}
}

func (d *Device) arriveGrant(to *peer, p *Packet) {
	to.placing.writes = append(to.placing.writes, write{
		id: p.Request, local: d.Request(p.Request).Addr.Plus(p.Offset), remote: p.Addr,
		rest: p.Size, key: uint32(*p.ticket()), last: p.Reply != request.Null,
	})
	d.flush(to)
}

func (d *Device) placeData(to *peer) (moved bool) {
	for s := to.placing; s.announced < len(s.writes); s.announced++ {
		w := &s.writes[s.announced]
		if w.rest != 0 {
			taken := s.link.Put(w.local, w.remote, w.key, w.rest)
			w.local, w.remote, w.rest, moved = w.local.Plus(taken), w.remote.Plus(taken), w.rest-taken, moved || taken != 0
		}
		if w.rest != 0 || !put(to, &Packet{Header: Header{Kind: placed}}) {
			return moved
		}
		to.flushLink()
		moved = true
	}
	return moved
}

// Placed may come before the receiver has been told, if that found no room.
func (s *sink) Placed(id channel.Peer) {
	d := (*Device)(s)
	d.helper.served = true
	to := d.peer(id)
	if to.placing == nil {
		return // it has failed
	}
	writes := to.placing
	done := writes.writes[0]
	if writes.writes = slices.Delete(writes.writes, 0, 1); writes.announced != 0 {
		writes.announced--
	} else {
		d.tell(to, Packet{Header: Header{Kind: placed}})
	}
	if done.last {
		d.complete(done.id, d.Request(done.id))
	}
}

// writeState is what a send's writes are at.
type writeState struct{ underWay, unannounced, last bool }

func (s *placing) writesFor(id request.ID) (state writeState) {
	for i := 0; s != nil && i < len(s.writes); i++ {
		if w := s.writes[i]; w.id == id {
			state = writeState{true, i >= s.announced, state.last || w.last}
		}
	}
	return state
}

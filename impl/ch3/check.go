package ch3

import (
	"fmt"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
	"gompi/impl/request"
)

// checkedSink stands before the sink of a channel that reaches beyond shared
// memory. It trusts no length, offset or request that a frame names.
type checkedSink struct{ *sink }

func (s checkedSink) Deliver(id channel.Peer, frame mem.Addr, length int) bool {
	d := (*Device)(s.sink)
	from := d.peer(id)
	if length >= headerBytes && mem.At[Header](frame).Kind == Whole {
		if validKey(mem.At[Header](frame).Key) {
			return s.sink.Deliver(id, frame, length)
		}
	} else if length >= packetBytes && (from.failure != nil || d.inOrder(from, mem.At[Packet](frame), length-packetBytes)) {
		return s.sink.Deliver(id, frame, length)
	}
	d.lose(from, outOfOrder(fmt.Sprintf("a frame of %d bytes, which starts with %x", length, frame.Bytes(min(length, packetBytes)))))
	return true
}

func (s checkedSink) Fill(id channel.Peer, data mem.Addr, n int) {
	d := (*Device)(s.sink)
	from := d.peer(id)
	if from.streamed != request.Null && n <= d.awaited(from.streamed) || from.streamed == request.Null && d.continues(from, n) {
		s.sink.Fill(id, data, n)
		return
	}
	d.lose(from, outOfOrder(fmt.Sprintf("%d bytes too many", n)))
}

func outOfOrder(what string) error {
	return fmt.Errorf("it broke the protocol with %s; all ranks must run one version of gompi, with the same settings", what)
}

func validKey(key request.Key) bool { return key.Source >= 0 && key.Tag >= 0 }

// inOrder reports whether a packet, with n bytes after it, fits what has gone before.
func (d *Device) inOrder(from *peer, p *Packet, n int) bool {
	switch p.Kind {
	case First:
		longest := max(d.engine.EagerLimit, int(d.config.Settings.EagerBudget))
		return validKey(p.Key) && from.Inbound == request.Null && p.Size > request.InlineBytes && n <= p.Size && p.Size <= longest
	case More:
		return d.continues(from, n)
	case offer:
		return validKey(p.Key) && p.Size >= 0
	case credit:
		return p.Size >= 0 && p.Size <= from.Spent
	case recall:
		return validKey(p.Key)
	case revoke:
		return true
	case placed:
		return from.placing != nil && len(from.placing.exposed) != 0
	case data, helped:
		return d.fitsReceive(from, p, n)
	default:
		return d.fitsSend(from, p)
	}
}

func (d *Device) continues(from *peer, n int) bool {
	if from.Inbound == request.Null {
		return false
	}
	r := d.Request(from.Inbound)
	return n <= r.Total-r.Moved
}

// awaited is how many bytes a receive still expects of its stream.
func (d *Device) awaited(id request.ID) int {
	r := d.Request(id)
	return wanted(r) - r.Moved
}

// underWay returns the request that a peer names, if it is of that kind and that peer's to name.
func (d *Device) underWay(from *peer, id request.ID, kind request.Kind) *request.Request {
	if id == request.Null || uint32(id) >= d.engine.Records.Len {
		return nil
	}
	if r := d.Request(id); r.Kind == kind && r.Peer == from.id && r.State == request.Moving {
		return r
	}
	return nil
}

func (d *Device) fitsReceive(from *peer, p *Packet, n int) bool {
	r := d.underWay(from, p.Request, request.Receive)
	if r == nil {
		return false
	}
	if p.Kind == data {
		return r.Flags&request.Streaming != 0 && n <= d.awaited(p.Request)
	}
	for id := d.pulls.head; id != request.Null; id = request.ID(d.Request(id).Links[0].Next) {
		if id == p.Request {
			return false
		}
	}
	return from.bulk != nil && r.Flags&request.Streaming == 0 && p.Request != from.Inbound
}

func (d *Device) fitsSend(from *peer, p *Packet) bool {
	r := d.underWay(from, p.Request, request.Send)
	if r == nil {
		return false
	}
	onOffer := r.Flags&(request.Offered|request.Streaming|request.Transferred) == request.Offered
	writes := from.placing.writesFor(p.Request)
	inside := p.Offset >= 0 && p.Size >= 0 && p.Offset <= r.Total && p.Size <= r.Total-p.Offset
	switch p.Kind {
	case grant:
		return onOffer && !writes.last && r.Extra == 0 && inside && p.Size > 0 && p.Size <= channel.PlacementBytes &&
			from.placing != nil && len(from.placing.writes)-from.placing.announced < channel.MaxExposed
	case taken:
		return onOffer && !writes.underWay || r.Flags&(request.Offered|request.Unconfirmed) == request.Unconfirmed ||
			isLent(r) && r.Flags&request.Transferred == 0 && r.Moved == r.Total
	case clearToSend:
		return onOffer && !writes.last && !writes.unannounced && p.Offset >= 0 && p.Offset < p.Size && p.Size <= r.Total
	case help:
		return onOffer && r.Extra == 0 && inside
	case recalled:
		return r.Flags&request.Recalled != 0
	}
	return false
}

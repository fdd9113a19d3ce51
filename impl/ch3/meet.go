package ch3

import (
	"cmp"

	"gompi/impl/datatype"
	"gompi/impl/group"
	"gompi/impl/request"
)

// farewellContext has both class bits set, which no communicator's traffic has.
const farewellContext = 3

// Meet waits for all processes of the job, and for the receives that they have freed.
// It reports whether any of them wants to stay.
func (d *Device) Meet(stay bool) (anyStays bool, failure error) {
	const stays, receives = 1, 2
	d.awaitRevocations()
	news := 0
	if stay {
		news |= stays
	}
	if d.requestsWhere(isFreedReceive) != nil {
		news |= receives
	}
	if news, failure = d.pool(news); news&receives != 0 {
		d.finishFreedReceives()
		_, err := d.pool(0)
		failure = cmp.Or(failure, err)
	}
	return news&stays != 0, failure
}

// pool is a barrier that returns the union of all processes' bits. Its tree needs few
// connections. It is made of messages, since peers may need our progress until they arrive.
func (d *Device) pool(bits int) (all int, failure error) {
	if survival := d.config.Survival; survival != nil {
		return survival.Pool(bits), nil
	}
	const fan = 4
	rank, nothing := int(d.self), datatype.Bytes(0, 0)
	c := &Context{ID: farewellContext, Rank: rank, Peers: group.Range(0, d.size)}
	firstChild, end := fan*rank+1, min(fan*rank+fan+1, d.size)
	hear := func(from int) {
		status := d.Recv(c, nothing, from, request.AnyTag)
		bits, failure = bits|max(status.Tag, 0), cmp.Or(failure, status.Err)
	}
	tell := func(to int) { failure = cmp.Or(failure, d.Send(c, nothing, to, bits, Standard)) }
	for child := firstChild; child < end; child++ {
		hear(child)
	}
	if rank > 0 {
		tell((rank - 1) / fan)
		hear((rank - 1) / fan)
	}
	for child := firstChild; child < end; child++ {
		tell(child)
	}
	return bits, failure
}

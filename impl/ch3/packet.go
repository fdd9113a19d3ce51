package ch3

import (
	"unsafe"

	"gompi/impl/mem"
	"gompi/impl/request"
)

// PacketKind says what a frame is.
type PacketKind uint32

// The first three kinds are envelopes: they are matched, in the order sent.
const (
	// Whole is a Header and all of a message.
	Whole PacketKind = iota + 1
	// First begins an eager message of Size bytes; More frames follow it.
	First
	// offer announces a message of Size bytes, at Addr if it is contiguous.
	offer

	// More continues the sender's latest eager message.
	More
	// taken tells the send Request that it is over, or has matched if it was eager.
	taken
	// clearToSend asks the send Request to stream its bytes from Offset up to Size to the receive Reply.
	// If Addr is not 0, it may lend them, and taken will follow.
	clearToSend
	// data is the next part of that stream, for the receive Request.
	data
	// help invites the send Request to write Size bytes from Offset on to Addr.
	help
	// helped tells the receive Request that they are written, if Size is not 0.
	helped
	// credit gives back Size bytes of credit.
	credit
	// recall asks to drop the unmatched message with Key and the sequence number in Offset.
	recall
	// recalled tells the send Request that it was dropped, if Size is not 0.
	recalled
	// grant lets the send Request write Size bytes from Offset on to Addr. Reply is not 0 for the last.
	grant
	// placed says that the oldest grant has been used.
	placed
	// revoke says that the communicator with the context in Key is revoked.
	revoke
)

// Header starts every frame. With a ring's prefix it fills half a cache line,
// which leaves 32 bytes for a message to travel in that same line.
type Header struct {
	Kind PacketKind
	// Request, in an envelope, is the send that wants to hear of the match, if any.
	Request request.ID
	Key     request.Key
}

// Packet starts every frame but a Whole one. Payload after it is line-aligned.
type Packet struct {
	Header
	Size   int
	Addr   mem.Addr
	Offset int
	Reply  request.ID
	_      uint32
}

// ticket is where a help packet, which has no Key, keeps its ticket, and a grant its memory key.
func (p *Packet) ticket() *uint64 { return &p.Key.Context }

const (
	headerBytes = int(unsafe.Sizeof(Header{}))
	packetBytes = int(unsafe.Sizeof(Packet{}))
)

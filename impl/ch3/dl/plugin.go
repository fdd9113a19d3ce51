package dl

/*
#include <stdlib.h>
#include "host.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"gompi/impl/ch3/channel"
	"gompi/impl/mem"
)

// The bounds and the default of max_frame, as the header states them.
const leastMaxFrame, usualMaxFrame, mostMaxFrame = 64, 8192, 1 << 30

// plugin is a loaded channel.
type plugin struct {
	name    string
	table   table
	timeout time.Duration

	host     *C.struct_dl_host
	setup    channel.Setup
	maxFrame int
	links    []*link
	failed   []bool
	broken   error     // why the whole channel has failed
	untold   []failure // only Poll may call the sink
}

type failure struct {
	peer  channel.Peer
	cause error
}

// event is struct gompi_channel_event, with an address that the garbage collector ignores.
type event struct {
	kind   int32
	peer   channel.Peer
	data   mem.Addr
	length uintptr
}

var _ [C.sizeof_struct_gompi_channel_event]byte = [unsafe.Sizeof(event{})]byte{}

func (p *plugin) errorf(format string, args ...any) error {
	return fmt.Errorf("channel %s: %s", p.name, fmt.Sprintf(format, args...))
}

// complaint returns what the entry that just failed had to say.
func (p *plugin) complaint() error { return p.errorf("%s", takeText(&p.host.error)) }

func (p *plugin) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	h := (*C.struct_dl_host)(C.calloc(1, C.sizeof_struct_dl_host))
	if h == nil {
		return "", channel.Capabilities{}, p.errorf("out of memory")
	}
	p.host, p.setup = h, setup
	p.links, p.failed = make([]*link, setup.Size), make([]bool, setup.Size)
	h.table = p.table
	h.setup.size, h.setup.rank, h.setup.ranks = C.sizeof_struct_gompi_channel_setup, C.int32_t(setup.Self), C.int32_t(setup.Size)
	h.setup.timeout_ms = C.uint32_t(min(p.timeout.Milliseconds(), math.MaxInt32))
	for i, b := range setup.Secret {
		h.setup.secret[i] = C.uint8_t(b)
	}
	h.offer.size, h.offer.max_frame, h.offer.descriptor = C.sizeof_struct_gompi_channel_offer, usualMaxFrame, -1
	if C.dl_open(h); h.channel == nil {
		defer p.free()
		return "", channel.Capabilities{}, p.complaint()
	}
	card, offers, err := p.readOffer()
	if err != nil {
		_ = p.Close() // the first error says more
	}
	return card, offers, err
}

func (p *plugin) readOffer() (card string, offers channel.Capabilities, err error) {
	offer := &p.host.offer
	descriptor := int(offer.descriptor)
	card, _, ended := strings.Cut(string(textBytes(&offer.card)), "\x00")
	if !ended || !printable(card) {
		return "", offers, p.errorf("its card must be printable ASCII that ends in a NUL within %d bytes", len(offer.card))
	}
	if p.maxFrame = int(offer.max_frame); p.maxFrame < leastMaxFrame || p.maxFrame > mostMaxFrame {
		return "", offers, p.errorf("its max_frame is %d, but must be from %d to %d", p.maxFrame, leastMaxFrame, mostMaxFrame)
	}
	if descriptor != -1 {
		if _, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0); err != nil {
			return "", offers, p.errorf("its descriptor %d is not open", descriptor)
		}
		offers.Descriptor = descriptor // 0, in a process without stdin, means napping
	}
	return card, offers, nil
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

func (p *plugin) Connect(peer channel.Peer) (channel.Link, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	card, err := p.setup.Card(peer)
	if err != nil {
		return nil, err
	}
	if len(card) >= C.GOMPI_CHANNEL_TEXT || !printable(card) {
		return nil, p.errorf("the card of rank %d is damaged", peer)
	}
	cCard := C.CString(card)
	defer C.free(unsafe.Pointer(cCard))
	if C.dl_connect(p.host, C.int32_t(peer), cCard) != 0 {
		return nil, p.complaint()
	}
	p.links[peer] = &link{plugin: p, peer: peer}
	return p.links[peer], nil
}

// Poll delivers a whole batch even if the sink has had enough: frames kept
// here would not show in the descriptor, and could be slept over.
func (p *plugin) Poll() (moved bool) {
	if p.broken == nil {
		switch n := int(C.dl_poll(p.host)); {
		case n == -1:
			p.failAll(p.complaint())
		case n < 0 || n > C.DL_BATCH:
			p.failAll(p.errorf("poll returned %d, with room for %d events", n, C.DL_BATCH))
		default:
			events := mem.Slice[event](mem.Of(&p.host.events), n)
			for i := 0; i < n && p.broken == nil; i++ {
				p.handle(events[i])
			}
			moved = n > 0
		}
	}
	for ; len(p.untold) > 0; p.untold = p.untold[1:] {
		p.setup.Sink.Failed(p.untold[0].peer, p.untold[0].cause)
		moved = true
	}
	return moved
}

func (p *plugin) handle(e event) {
	switch {
	case e.peer < 0 || int(e.peer) >= p.setup.Size || e.peer == p.setup.Self:
		p.failAll(p.errorf("poll gave an event from %d, which is no peer of rank %d in a job of %d", e.peer, p.setup.Self, p.setup.Size))
	case e.kind == C.GOMPI_CHANNEL_FAILED:
		var text []byte
		if e.data != 0 {
			text = e.data.Bytes(int(min(e.length, C.GOMPI_CHANNEL_TEXT)))
		}
		p.fail(e.peer, p.errorf("%s", oneLine(text)))
	case e.kind != C.GOMPI_CHANNEL_FRAME:
		p.failAll(p.errorf("poll gave an event of unknown kind %d", e.kind))
	case p.failed[e.peer]:
	case e.length == 0 || e.length > uintptr(p.maxFrame):
		p.fail(e.peer, p.errorf("poll gave a frame of %d bytes, but frames have 1 to %d", e.length, p.maxFrame))
	case e.data == 0 || e.data%C.GOMPI_CHANNEL_ALIGN != 0:
		p.fail(e.peer, p.errorf("poll gave a frame at %#x, which is null or not aligned to %d bytes", e.data, C.GOMPI_CHANNEL_ALIGN))
	default:
		p.setup.Sink.Deliver(e.peer, e.data, int(e.length))
	}
}

func (p *plugin) fail(peer channel.Peer, cause error) {
	if p.failed[peer] {
		return
	}
	p.failed[peer] = true
	p.untold = append(p.untold, failure{peer, cause})
	if l := p.links[peer]; l != nil {
		l.next = 0
	}
}

func (p *plugin) failAll(cause error) {
	p.broken = cause
	for peer := range channel.Peer(p.setup.Size) {
		if peer != p.setup.Self {
			p.fail(peer, cause)
		}
	}
}

func (p *plugin) Arm() {
	if p.table.arm != nil && p.broken == nil {
		C.dl_arm(p.host)
	}
}

func (p *plugin) Close() error {
	if p.host == nil {
		return errors.New("the channel is not open")
	}
	defer p.free()
	if C.dl_close(p.host) != 0 {
		return p.complaint()
	}
	return nil
}

func (p *plugin) free() {
	// Without a close, nothing has told the plug-in to stop reading its setup.
	if p.host.channel == nil || p.table.close != nil {
		C.free(unsafe.Pointer(p.host))
	}
	p.host = nil
}

// link sends a frame with one call into C, if commit returns the next room.
type link struct {
	plugin *plugin
	peer   channel.Peer
	next   mem.Addr
}

func (l *link) MaxFrame() int { return l.plugin.maxFrame }

func (l *link) Reserve(length int) mem.Addr {
	if l.next != 0 || l.plugin.failed[l.peer] {
		return l.next
	}
	return l.checked("reserve", C.dl_reserve(l.plugin.host, C.int32_t(l.peer), C.size_t(length)))
}

func (l *link) Commit(length int) {
	l.next = l.checked("commit", C.dl_commit(l.plugin.host, C.int32_t(l.peer), C.size_t(length)))
}

func (l *link) checked(entry string, room C.uintptr_t) mem.Addr {
	if room%C.GOMPI_CHANNEL_ALIGN != 0 {
		l.plugin.fail(l.peer, l.plugin.errorf("%s gave room at %#x, which is not aligned to %d bytes", entry, room, C.GOMPI_CHANNEL_ALIGN))
		return 0
	}
	return mem.Addr(room)
}

func (*link) Nudge()                         {}
func (*link) Bulk() channel.Bulk             { return nil }
func (*link) Stream() channel.Stream         { return nil }
func (l *link) Placement() channel.Placement { return nil }
func (*link) Outlet() mem.Addr               { return 0 }

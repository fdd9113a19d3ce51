package shm

import (
	"strings"
	"testing"
	"unsafe"

	"gompi/impl/ch3/channel"
	"gompi/impl/ch3/channel/channeltest"
	"gompi/impl/param"
)

// Each rank has rings of another size than the one before.
func TestConformance(t *testing.T) {
	channeltest.Run(t, func(n int) (channels []channel.Channel) {
		for i := range n {
			settings := param.Defaults()
			settings.RingSize = mostRing >> (i % 4)
			channels = append(channels, New(settings))
		}
		return channels
	})
}

// elsewhere looks to its peers like a process of another process id namespace.
type elsewhere struct{ channel.Channel }

func (e elsewhere) Open(setup channel.Setup) (string, channel.Capabilities, error) {
	text, offers, err := e.Channel.Open(setup)
	if err != nil {
		return "", offers, err
	}
	c, err := parseCard(text)
	c.pid = 1<<31 - 1
	return c.String(), offers, err
}

func TestConformanceThroughTheSocket(t *testing.T) {
	channeltest.Run(t, func(n int) (channels []channel.Channel) {
		for range n {
			channels = append(channels, elsewhere{New(param.Defaults())})
		}
		return channels
	})
}

func TestPartsFitTheirPlaces(t *testing.T) {
	if unsafe.Sizeof(header{}) > headerBytes ||
		int(slotRingOffset)+smallShape.Footprint() > slotBytes || slotRingOffset%64 != 0 {
		t.Error("the segment's parts overlap or are misaligned")
	}
}

func TestLargeRingsFitTheirRoom(t *testing.T) {
	for _, c := range []struct {
		asked, senders int
		amd            bool
		bytes, count   int
	}{
		{0, 1, false, 256 << 10, 16},
		{0, -1, true, 2 << 20, 2},
		{0, 1, true, 2 << 20, 2},
		{0, 2, true, 1 << 20, 4},
		{0, 3, true, 512 << 10, 8},
		{0, 4, true, 512 << 10, 8},
		{0, 5, true, 256 << 10, 16},
		{0, 1000, true, 256 << 10, 16},
		{1, 1, true, 256 << 10, 16},
		{1<<20 - 1, 1000, false, 512 << 10, 8},
	} {
		r := chooseRings(c.asked, c.senders, c.amd)
		if r.shape().Bytes != c.bytes || r.count() != c.count {
			t.Errorf("%+v gives %d rings of %d bytes", c, r.count(), r.shape().Bytes)
		}
		if r.shape().Footprint() > r.stride() || r.offset(uint32(r.count())) > slotsOffset {
			t.Errorf("rings of %d bytes overlap what follows them", r)
		}
	}
}

func TestUnreachablePeersAreExplained(t *testing.T) {
	gone := New(param.Defaults())
	goneCard, _, err := gone.Open(channel.Setup{})
	if err != nil {
		t.Fatal(err)
	}
	if err = gone.Close(); err != nil {
		t.Fatal(err)
	}
	for card, want := range map[string]string{goneCard: "it has ended", "shm0:1": "one version of gompi"} {
		c := New(param.Defaults())
		if _, _, err = c.Open(channel.Setup{Card: func(channel.Peer) (string, error) { return card, nil }}); err != nil {
			t.Fatal(err)
		}
		if _, err = c.Connect(1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("connecting to %q: %v, want %q", card, err, want)
		}
		if err = c.Close(); err != nil {
			t.Error(err)
		}
	}
}

package ib

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"net/netip"
	"testing"

	"gompi/impl/gate"
	"gompi/impl/ib/verbs"
	"gompi/impl/mem"
)

// reposts is a pair that only counts its receives.
type reposts struct {
	verbs.Pair
	count int
}

func (r *reposts) PostReceives(all []verbs.Receive) (int, error) {
	r.count += len(all)
	return len(all), nil
}

func TestOnlyDatagramsWithTheJobsSealAreHeard(t *testing.T) {
	room, pair := make([]byte, datagramRoom), new(reposts)
	member := func() *multicast {
		return &multicast{
			from: new(endpoint), pair: pair, buffers: pool{base: mem.AddrOf(room), size: datagramRoom},
			mac: hmac.New(sha256.New, derive(gate.NewSecret(), "multicast seal")),
		}
	}
	ours, theirs, text := member(), member(), []byte("some data")
	var heard []string
	ours.Listen(func(at mem.Addr, n int) { heard = append(heard, string(at.Bytes(n))) })
	arrive := func(packet []byte, length int) {
		copy(room[verbs.DatagramPrefix:], packet)
		ours.complete(verbs.Completion{ID: datagramFlag, Bytes: uint32(verbs.DatagramPrefix + length)})
	}
	sound := append(bytes.Clone(text), ours.seal(text)...)
	arrive(append(bytes.Clone(text), theirs.seal(text)...), len(sound))
	for i := range sound {
		altered := bytes.Clone(sound)
		altered[i] ^= 1
		arrive(altered, len(sound))
		arrive(sound, i)
	}
	for _, length := range []int{-verbs.DatagramPrefix, len(sound) + 1, datagramRoom, 1 << 31} {
		arrive(sound, length)
	}
	arrive(sound, len(sound))
	if len(heard) != 1 || heard[0] != string(text) || ours.rejected != 2*len(sound)+5 || pair.count != ours.rejected+1 {
		t.Errorf("heard %q, rejected %d and posted %d buffers again", heard, ours.rejected, pair.count)
	}
	if ours.complete(verbs.Completion{ID: datagramFlag, Status: verbs.Flushed}); ours.Reserve() != 0 || len(heard) != 1 {
		t.Error("a pair that has failed is still in use")
	}
}

func TestTheGroupIsOfThePortsFamily(t *testing.T) {
	for own, want := range map[string]string{"10.2.0.1": "239.192.0.0/14", "fd00::1": "ff15::/16", "fe80::1": "ff15::/16"} {
		groups := map[verbs.GID]bool{}
		for seed := range byte(16) {
			group, key := groupOf(gate.Secret{seed}, netip.MustParseAddr(own).As16())
			if groups[group] = true; !netip.MustParsePrefix(want).Contains(netip.AddrFrom16(group).Unmap()) || key>>31 != 0 {
				t.Errorf("%s gets the group %s and the key %#x", own, group, key)
			}
		}
		if len(groups) != 16 {
			t.Errorf("16 jobs get %d groups", len(groups))
		}
	}
}

func TestInterfaceOfAnAddress(t *testing.T) {
	const table = "00000000000000000000000000000001 01 80 10 80       lo\nfd000000000000000000000000000001 1a 40 00 80    roce0\n"
	if index, err := interfaceOf(netip.MustParseAddr("fd00::1"), table); index != 26 || err != nil {
		t.Errorf("got %d, %v", index, err)
	}
	if _, err := interfaceOf(netip.MustParseAddr("fd00::2"), table); err == nil {
		t.Error("found an address that is not there")
	}
}

package ch3

import (
	"slices"
	"testing"

	"gompi/impl/ch3/channel"
	"gompi/impl/datatype"
	"gompi/impl/mem"
)

// air holds the last datagram, for a test to deliver as it likes.
type air struct {
	channel.Multicast
	room   [16]uint64
	length int
}

func (a *air) Listen(func(mem.Addr, int)) {}
func (a *air) Reserve() mem.Addr          { return mem.AddrOf(a.room[:]) }
func (a *air) Commit(length int)          { a.length = length }

// onAir returns two ranks, and a way for the first to get a datagram to the second.
func onAir(t *testing.T, env ...string) (ranks []rank, cast func(Broadcast, string)) {
	ranks, a := startJob(t, 2, jobOptions{env: env}), new(air)
	for _, r := range ranks {
		r.useMulticast(r.routes[0], a)
	}
	return ranks, func(b Broadcast, text string) {
		ranks[0].Multicast(b, lasting(t, []byte(text)))
		ranks[1].overhear(a.Reserve(), a.length)
	}
}

func lasting(t *testing.T, data []byte) datatype.Buffer {
	t.Cleanup(func() { clear(data) })
	return datatype.Bytes(mem.AddrOf(data), len(data))
}

func TestAnOvertakenMessageIsMatchedButLeavesTheBufferAlone(t *testing.T) {
	for _, limit := range []string{"GOMPI_EAGER_LIMIT=64K", "GOMPI_EAGER_LIMIT=0"} {
		ranks, cast := onAir(t, limit)
		root, leaf, got := ranks[0], ranks[1], make([]byte, 3)
		cast(Broadcast{4, 2, 0}, "two")
		cast(Broadcast{4, 1, 0}, "one")
		cast(Broadcast{4, 2, 0}, "two")
		for i, want := range []string{"one", "two"} {
			status := leaf.RecvBroadcast(Broadcast{4, uint64(i + 1), 0}, leaf.world, lasting(t, got), 0, i)
			if string(got) != want || status.Bytes != 3 || status.Err != nil {
				t.Errorf("got %q with %+v, want %q", got, status, want)
			}
		}
		copy(got, "own")
		runJob(t, ranks, func(i int, _ rank) {
			if i == 0 {
				for tag, text := range []string{"one", "two"} {
					if err := root.Send(root.world, lasting(t, []byte(text)), 1, tag, Standard); err != nil {
						t.Error(err)
					}
				}
				return
			}
			leaf.Settle(func(uint64) bool { return true }, 0, func() { t.Error("the program is blamed for a late message") })
			if c := leaf.Counters(); string(got) != "own" || c.Posted+c.Unexpected != 0 || leaf.ContextsInUse()[4] {
				t.Errorf("%s: the buffer holds %q, and the device %+v", limit, got, c)
			}
		})
	}
}

func TestOnlyItsOwnRecentDatagramEndsABroadcast(t *testing.T) {
	ranks, cast := onAir(t)
	wanted, got := Broadcast{4, 1, 0}, make([]byte, 3)
	cast(wanted, "old")
	for range keptDatagrams {
		cast(Broadcast{4, 1<<32 + 1, 0}, "bad")
	}
	cast(Broadcast{8, 1, 0}, "bad")
	cast(Broadcast{4, 1, 2}, "bad")
	cast(wanted, "long")
	cast(wanted, "no")
	for length := range broadcastBytes + 1 {
		ranks[1].overhear(lasting(t, slices.Repeat([]byte{0}, broadcastBytes)).Addr, length)
	}
	runJob(t, ranks, func(i int, r rank) {
		if i == 0 {
			if err := r.Send(r.world, lasting(t, []byte("new")), 1, 0, Standard); err != nil {
				t.Error(err)
			}
		} else if status := r.RecvBroadcast(wanted, r.world, lasting(t, got), 0, 0); string(got) != "new" || status.Err != nil {
			t.Errorf("got %q with %+v", got, status)
		}
	})
}

package ch3

import (
	"testing"

	"gompi/impl/request"
)

// Of three equal messages the middle one is cancelled, before or after it has matched.
func TestCancelledSendIsReceivedOrNotAtAll(t *testing.T) {
	ranks := startJob(t, 2, jobOptions{})
	sender := ranks[0]
	for dest, receiver := range ranks {
		for _, size := range []int{0, 8, 100, 40_000, 100_000} {
			for variant := range 4 {
				mode, matched := Mode(variant&1), variant&2 != 0
				var sends, receives []request.ID
				var outs, ins []*testData
				receive := func() {
					ins = append(ins, layOut(t, "contiguous", size))
					receives = append(receives, receiver.Irecv(receiver.world, ins[len(ins)-1].Buffer, 0, 1))
				}
				want := []int{0, 2}
				if matched {
					want = []int{0, 1, 2}
					receive()
					receive()
				}
				for key := range 3 {
					outs = append(outs, layOut(t, "strided", size).fill(key))
					sends = append(sends, sender.Isend(sender.world, outs[key].Buffer, dest, 1, mode))
				}
				sender.Cancel(sends[1])
				sender.Cancel(sends[1])
				settle(ranks)
				if status := sender.collect(t, sends[1]); status.Cancelled == matched || status.Err != nil {
					t.Fatalf("to rank %d, %d bytes, variant %d: status %+v", dest, size, variant, status)
				}
				for len(receives) < len(want) {
					receive()
				}
				settle(ranks)
				for i, key := range want {
					if receiver.collect(t, receives[i]); !ins[i].holds(key, size) {
						t.Fatalf("to rank %d, %d bytes, variant %d: receive %d did not get message %d", dest, size, variant, i, key)
					}
				}
				sender.collect(t, sends[0])
				sender.collect(t, sends[2])
			}
		}
	}
	for _, r := range ranks {
		r.eachRecord(func(_ request.ID, left *request.Request) { t.Errorf("a record is left: %+v", *left) })
	}
	endJob(t, ranks)
}

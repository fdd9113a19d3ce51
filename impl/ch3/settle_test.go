package ch3

import "testing"

func TestSettleReportsAFreedReceiveOnce(t *testing.T) {
	runJob(t, startJob(t, 2, jobOptions{}), func(i int, r rank) {
		data, nothing := layOut(t, "contiguous", 100_000), layOut(t, "contiguous", 0)
		if i == 1 {
			r.Recv(r.world, nothing.Buffer, 0, 0)
			if err := r.Send(r.world, data.fill(7).Buffer, 0, 1, Standard); err != nil {
				t.Error(err)
			}
			return
		}
		r.Release(r.Irecv(r.world, data.Buffer, 1, 1))
		reports := 0
		r.Settle(func(uint64) bool { return true }, 0, func() {
			reports++
			r.Release(r.Isend(r.world, nothing.Buffer, 1, 0, Standard))
		})
		if reports != 1 || !data.holds(7, 100_000) {
			t.Errorf("%d reports; the data has arrived: %v", reports, data.holds(7, 100_000))
		}
	})
}

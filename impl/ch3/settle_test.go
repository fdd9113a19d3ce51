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

func TestMeetFinishesFreedReceivesThatHaveAMessage(t *testing.T) {
	const size = 5 << 20
	for _, hosts := range [][]int{{0, 0, 0}, {0, 1, 2}} {
		runJob(t, startJob(t, 3, jobOptions{hosts: hosts}), func(i int, r rank) {
			in, out, previous := layOut(t, "contiguous", size), layOut(t, "contiguous", size), (i+2)%3
			r.Release(r.Irecv(r.world, in.Buffer, previous, 1))
			r.Release(r.Isend(r.world, out.fill(i).Buffer, (i+1)%3, 1, Standard))
			if stays, err := r.Meet(false); stays || err != nil || !in.holds(previous, size) {
				t.Errorf("stays: %v, error: %v; the data has arrived: %v", stays, err, in.holds(previous, size))
			}
		})
	}
}

func TestMeetLeavesAFreedReceiveThatHasNoMessage(t *testing.T) {
	runJob(t, startJob(t, 2, jobOptions{}), func(i int, r rank) {
		id := r.Irecv(r.world, layOut(t, "contiguous", 8).Buffer, 1-i, 1)
		r.Release(id)
		if stays, err := r.Meet(i == 1); !stays || err != nil {
			t.Errorf("stays: %v, error: %v", stays, err)
		}
		r.Cancel(id)
	})
}

package cluster

import "gompi/tests/rig"

// In each of its 8 rounds, the program ends only if a datagram brings rank 3 the data.
// In the first four, the root is on the other guest.
func datagramsOvertakeTheTree(g guests) {
	result := rig.Run(g.t, g.spread(rig.Job{
		Ranks: 4, Program: rig.CompileC(g.t, "../c/small_broadcasts.c", "-pthread"), Args: []string{"overtake"},
		Env: []string{forced, "GOMPI_IB_MULTICAST=1", "GOMPI_BCAST=binomial", "GOMPI_STATS=1"},
	}))
	if result.Code != 0 || total(result.Stderr, "broadcasts-by-datagram") < 8 || total(result.Stderr, "datagrams-rejected") != 0 {
		g.t.Errorf("want datagrams to have completed 8 broadcasts or more: %v", result)
	}
}

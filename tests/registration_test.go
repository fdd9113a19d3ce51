package tests

import (
	"strings"
	"testing"

	"gompi/tests/rig"
)

func TestStaticBufferRegistersOnce(t *testing.T) {
	if rig.IsPeer(t) {
		t.Skip("channels are gompi's")
	}
	result := rig.Run(t, rig.Job{Ranks: 2, Program: rig.CompileC(t, "testdata/static_buffer.c"), Env: []string{
		"GOMPI_CHANNEL=ib", "GOMPI_IB_PROVIDER=soft", "GOMPI_IB_SOFT_FAULTS=no-odp", "GOMPI_STATS=1",
	}})
	if strings.Contains(result.Stderr, " cache=off") {
		t.Skip("no userfaultfd")
	}
	if result.Code != 0 || strings.Count(result.Stderr, " registrations=1 ") != 2 {
		t.Errorf("want one registration on each rank: %v", result)
	}
}

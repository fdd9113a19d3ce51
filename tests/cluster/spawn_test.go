package cluster

import (
	"slices"
	"strings"
	"testing"

	"gompi/tests/rig"
)

// The last rank is the root, so that an agent starts the further mpiexec.
func TestSpawnReachesOtherHosts(t *testing.T) {
	c, program := newCluster(t, "-slurm"), rig.CompileC(t, "testdata/spawn.c")
	for name, run := range map[string]struct {
		job   *rig.Running
		hosts string
	}{
		"alone":      {c.start("login", nil, program, "node3,node4"), "node3 node4"},
		"next slots": {c.start("login", nil, mpiexec(t), "-hosts", strings.Join(nodes, ","), "-n", "2", program), "node3 node4"},
		"salloc":     {c.launch(inAllocation, 2, nil, program), "node1 node2"},
	} {
		got := run.job.Wait()
		if hosts := slices.Sorted(strings.FieldsSeq(got.Stdout)); got.Code != 0 || strings.Join(hosts, " ") != run.hosts {
			t.Errorf("%s: want children on %s: %v", name, run.hosts, got)
		}
	}
}

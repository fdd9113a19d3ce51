package impl_test

import (
	"strings"
	"testing"

	"gompi/impl"
	"gompi/impl/mpitest"
)

// All these ranks have the same host name and the same cores.
func TestSplitsByHardwareFollowTheLaunchersHosts(t *testing.T) {
	hosts := []int{0, 1, 0, 2, 1, 0}
	sizes, ranks := []int{3, 2, 3, 1, 2, 3}, []int{0, 0, 1, 0, 1, 2}
	mpitest.Run(t, len(hosts), mpitest.Options{Hosts: hosts}, func(p *impl.Process) {
		me := p.World().Rank()
		for _, c := range []struct {
			kind       impl.SplitKind
			key, value string
		}{
			{impl.SplitShared, "unused", "x"},
			{impl.SplitHardwareGuided, "mpi_hw_resource_type", "mpi_shared_memory"},
			{impl.SplitResourceGuided, "mpi_hw_resource_type", "hwloc://Machine"},
			{impl.SplitHardwareUnguided, "unused", "x"},
			{impl.SplitNeighborhood, "nbhd_common_dirname", "/"},
		} {
			info := impl.NewInfo()
			mpitest.Check(t, info.Set(c.key, c.value))
			part, err := p.World().SplitType(c.kind, 0, info)
			if err != nil || part == nil {
				t.Fatalf("%v: rank %d got no communicator: %v", c, me, err)
			}
			if part.Size() != sizes[me] || part.Rank() != ranks[me] {
				t.Errorf("%v: rank %d is %d of %d, want %d of %d", c, me, part.Rank(), part.Size(), ranks[me], sizes[me])
			}
		}
	})
}

func TestMaxprocsIsNeverGuessed(t *testing.T) {
	for variable, want := range map[string]string{
		"OTHER=1": "1", "PMI_RANK=0 PMI_SIZE=7": "7", "PMIX_RANK=0 PMIX_NAMESPACE=job": "", "PMI_PORT=host:1": "",
		"PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.1.0 SLURM_STEP_NUM_TASKS=5": "5",
	} {
		mpitest.Launch(t, 2, mpitest.Options{Env: strings.Fields(variable)}, func(p *impl.Process) {
			check := func(when, want string) {
				if got, _, _ := p.InfoCreateEnv(nil).Get("maxprocs", 100); got != want {
					t.Errorf("with %s, maxprocs is %q %s Init, want %q", variable, got, when, want)
				}
			}
			check("before", want)
			_, err := p.Init(impl.ThreadSingle)
			mpitest.Check(t, err)
			check("after", "2")
			mpitest.Check(t, p.Finalize())
		})
	}
}

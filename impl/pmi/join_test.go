package pmi

import (
	"strconv"
	"strings"
	"testing"
)

func TestOneOfManyStops(t *testing.T) {
	for _, c := range []struct {
		variables, want string
		rank            int
	}{
		{"SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2", "--mpi=pmi2", 0},
		{"SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_PTY_PORT=1", "srun", 1},
		{"OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=2 SLURM_PROCID=0", "Open MPI", 0},
		{"PMIX_RANK=3 PMIX_NAMESPACE=n", "libpmix", 3},
		{"PMIX_RANK=0 PMIX_NAMESPACE=n PMI_FD=9999 PMI_RANK=5 PMI_SIZE=1", "libpmix", 0},
		{"PMIX_RANK=3", "PMIX_ variables", 3},
		{"PMI_RANK=0 PMI_SIZE=2", "PMI_FD", 0},
		{"PMI_FD=9999 PMI_RANK=1 PMI_SIZE=2", "leave it open", 1},
		{"PALS_RANKID=1", "PALS", 1},
		{"ALPS_APP_PE=0 PMI_SIZE=2", "ALPS", 0},
		{"JSM_NAMESPACE_RANK=0 JSM_NAMESPACE_SIZE=2", "jsrun", 0},
		{"FLUX_TASK_RANK=0 FLUX_JOB_SIZE=2", "Flux", 0},
		{"MV2_COMM_WORLD_RANK=0 MV2_COMM_WORLD_SIZE=2", "MVAPICH", 0},
		{"MPIRUN_RANK=0 MPIRUN_NPROCS=2", "mpirun_rsh", 0},
		{"MP_CHILD=0 MP_PROCS=2", "POE", 0},
		{"PBS_VNODENUM=1 PBS_NODENUM=0", "pbsdsh", 1},
	} {
		getenv := environment(strings.Fields(c.variables)...)
		if _, err := Connect(getenv); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "GOMPI_SINGLETON=1") {
			t.Errorf("%s: got %v, want %s", c.variables, err, c.want)
		}
		if got := Announced(getenv).Rank; got != c.rank {
			t.Errorf("%s: announced as rank %d", c.variables, got)
		}
		if client, err := Join(Options{Getenv: getenv, Alone: true}); err != nil || client.Job().Size != 1 {
			t.Errorf("%s, alone on purpose: %v", c.variables, err)
		}
	}
}

func TestOnlyTaskRunsAlone(t *testing.T) {
	spent, link := pair(t)
	_ = link.Close()
	defer func() { _ = socket(spent).Close() }()
	for name, variables := range map[string]string{
		"sbatch script":       "SLURM_JOB_ID=1 SLURM_PROCID=0 SLURM_NTASKS=8",
		"salloc shell":        "SLURM_JOB_ID=1 SLURM_NTASKS=8",
		"interactive step":    "SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8",
		"srun --pty":          "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=8 SLURM_PTY_PORT=1",
		"one task":            "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=1",
		"one task, PMIx":      "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.1.0 SLURM_STEP_NUM_TASKS=1",
		"its second program":  "PMI_RANK=0 PMI_SIZE=1 PMI_FD=" + strconv.Itoa(spent),
		"PBS script":          "PBS_NODENUM=0 PBS_VNODENUM=0 PBS_NP=8",
		"a size without task": "MP_PROCS=8",
	} {
		if c, err := Connect(environment(strings.Fields(variables)...)); err != nil || c.Job().Size != 1 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestImpossiblePlace(t *testing.T) {
	for _, place := range []string{"PMI_RANK=2 PMI_SIZE=2", "PMI_RANK=0 PMI_SIZE=0", "PMI_RANK=0 PMI_SIZE=2000000000"} {
		fd, _ := pair(t)
		if _, err := Connect(environment(strings.Fields(place + " PMI_FD=" + strconv.Itoa(fd))...)); err == nil || !strings.Contains(err.Error(), "of a job of") {
			t.Errorf("%s: got %v", place, err)
		}
		_ = socket(fd).Close()
	}
}

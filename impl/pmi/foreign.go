package pmi

import (
	"fmt"
	"strconv"
	"strings"
)

// launcher is how one launcher tells a task its place.
type launcher struct {
	name       string
	rank, size string // variables; some launchers have none for the size
	remedy     string
}

const (
	useOwn  = "use gompi's mpiexec"
	usePMIx = "turn on its PMIx support, or use gompi's mpiexec"
)

// launchers has those that run inside a scheduler's job before the schedulers.
var launchers = []launcher{
	{"Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "let its PMIX_ variables reach the program, or use gompi's mpiexec"},
	{"MVAPICH's launcher", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", useOwn},
	{"mpirun_rsh", "MPIRUN_RANK", "MPIRUN_NPROCS", useOwn},
	{"Cray PALS", "PALS_RANKID", "PMI_SIZE", usePMIx},
	{"Cray ALPS", "ALPS_APP_PE", "PMI_SIZE", useOwn},
	{"jsrun", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", usePMIx},
	{"IBM POE", "MP_CHILD", "MP_PROCS", useOwn},
	{"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "use `flux run -o pmi=simple`"},
	{"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "use `srun --mpi=pmi2`, `srun --mpi=pmix` or gompi's mpiexec"},
	{"a PMI launcher", "PMI_RANK", "PMI_SIZE", "let PMI_FD or PMI_PORT reach the program, or use gompi's mpiexec"},
	{"a PMIx launcher", "PMIX_RANK", "", "let all its PMIX_ variables reach the program, or use gompi's mpiexec"},
	{"pbsdsh", "PBS_VNODENUM", "", useOwn},
	{"pbsdsh", "PBS_NODENUM", "", useOwn},
}

// Place is what the environment says of a task. Rank is -1, and Size 0, where it does not say.
type Place struct{ Rank, Size int }

func placeIn(getenv func(string) string, rankVariable, sizeVariable string) Place {
	rank, err := environmentNumber(getenv, rankVariable)
	if err != nil {
		return Place{Rank: -1}
	}
	size, _ := environmentNumber(getenv, sizeVariable) // 0 if unset
	return Place{rank, size}
}

func (l launcher) place(getenv func(string) string) Place {
	p := placeIn(getenv, l.rank, l.size)
	if l.name == "srun" && p.Rank == 0 && inSlurmShell(getenv) {
		p.Size = 1
	}
	return p
}

// inSlurmShell is true in salloc's shell and under `srun --pty`, which are
// steps, but ones in which a user types commands.
func inSlurmShell(getenv func(string) string) bool {
	const firstSpecialStep = 0xfffffff0
	step, _ := strconv.ParseInt(getenv("SLURM_STEP_ID"), 10, 64)
	return step < 0 || step >= firstSpecialStep || getenv("SLURM_PTY_PORT") != ""
}

func servedBySlurm(getenv func(string) string) bool {
	return strings.HasPrefix(getenv("PMIX_NAMESPACE"), "slurm.pmix.")
}

// refuseForeign fails for one of many tasks. Where a launcher gives no size,
// its first task cannot tell, but all the others stop.
func refuseForeign(getenv func(string) string) error {
	for _, l := range launchers {
		if p := l.place(getenv); p.Rank > 0 || p.Size > 1 {
			evidence := l.rank
			if p.Size > 1 {
				evidence = l.size
			}
			return fmt.Errorf("%s started this process as one of many tasks (%s=%s), with no link that gompi can use: %s; %s",
				l.name, evidence, getenv(evidence), l.remedy, aloneHint)
		}
	}
	return nil
}

// Announced returns the place that the launcher's variables give, for use before joining.
func Announced(getenv func(string) string) Place {
	switch {
	case getenv("PMI_PORT") != "":
		return placeIn(getenv, "PMI_ID", "") // which Hydra sets to the rank
	case getenv("PMI_FD") != "" && (!offersPMIx(getenv) || isSocket(getenv)):
		return placeIn(getenv, "PMI_RANK", "PMI_SIZE")
	case servedBySlurm(getenv):
		return placeIn(getenv, "PMIX_RANK", "SLURM_STEP_NUM_TASKS")
	case offersPMIx(getenv):
		return placeIn(getenv, "PMIX_RANK", "OMPI_COMM_WORLD_SIZE")
	}
	for _, l := range launchers {
		if p := l.place(getenv); p.Rank > 0 || p.Size > 1 {
			return p
		}
	}
	return Place{Rank: -1, Size: 1}
}

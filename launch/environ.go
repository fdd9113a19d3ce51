package launch

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"gompi/impl/pmi"
)

// Getenv looks a name up in a list of NAME=value entries.
func Getenv(env []string, name string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv returns a copy of env in which the NAME=value entries replace any of the same names.
func Setenv(env []string, entries ...string) []string {
	env = slices.Clone(env)
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		env = append(unsetenv(env, name), entry)
	}
	return env
}

func unsetenv(env []string, name string) []string {
	prefix := name + "="
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
}

func startsWithAny(entry string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

// ofOuterTask recognises what a launcher that started mpiexec or an agent has told
// it about its own place. That would draw a rank into the wrong job.
func ofOuterTask(entry string) bool {
	return startsWithAny(entry, "PMI_FD=", "PMI_PORT=", "PMI_ID=", "PMI_RANK=", "PMI_SIZE=", "PMI_SPAWNED=", "PMI_JOBID=",
		"PMIX_", "OMPI_COMM_WORLD_", "SLURM_PROCID=", "SLURM_LOCALID=", "SLURM_GTIDS=", "SLURM_TASK_PID=", "SLURM_STEPID=",
		"SLURM_STEP_", "SLURM_SRUN_COMM_", "SLURM_CPU_BIND", "SLURM_PMI") && !strings.HasPrefix(entry, "PMIX_MCA_")
}

// ofHost recognises variables that are true only of the host or the login that they were set for.
func ofHost(entry string, method Method) bool {
	return startsWithAny(entry, "HOSTNAME=", "HOST=", "DISPLAY=", "XAUTHORITY=", "SSH_", "XDG_RUNTIME_DIR=", "XDG_SESSION_",
		"DBUS_SESSION_BUS_ADDRESS=", "KRB5CCNAME=", "SLURMD_", "SLURM_NODEID=", "SLURM_CPUS_ON_NODE=", "SLURM_GPUS_ON_NODE=", "SLURM_TOPOLOGY_") ||
		method == Srun && startsWithAny(entry, "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "GPU_DEVICE_ORDINAL=", "ZE_AFFINITY_MASK=")
}

// environHere returns a program's environment as it must be on this host.
func (p *plan) environHere(program Program) []string {
	replaced := func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !p.here.Local && ofHost(entry, p.Launcher.Method) && !slices.Contains(program.Pinned, name)
	}
	env := slices.DeleteFunc(slices.Clone(program.Env), func(entry string) bool { return ofOuterTask(entry) || replaced(entry) })
	if p.here.Local {
		return env
	}
	for _, entry := range os.Environ() {
		if replaced(entry) && !program.Filtered {
			env = append(env, entry)
		}
	}
	// Shells set these for themselves, and srun copies them from mpiexec.
	own, _ := os.Hostname() // "" if the host has no name
	for _, name := range []string{"HOSTNAME", "HOST"} {
		if replaced(name+"=") && Getenv(program.Env, name) != "" {
			env = Setenv(env, name+"="+own)
		}
	}
	return env
}

// rankEnviron adds to a program's environment what tells a rank its place.
func (p *plan) rankEnviron(env []string, r *rank, hostCores, pmiFD, lifelineFD int) []string {
	number := func(name string, value int) string { return name + "=" + strconv.Itoa(value) }
	env = Setenv(env,
		number("PMI_FD", pmiFD), number("PMI_RANK", r.number), number("PMI_SIZE", p.Size()),
		number("MPI_LOCALNRANKS", len(p.here.Ranks)), number("MPI_LOCALRANKID", r.local),
		number(pmi.LifelineVariable, lifelineFD))
	if env = unsetenv(env, "GOMPI_KEEP_SURVIVORS"); p.KeepSurvivors {
		env = append(env, "GOMPI_KEEP_SURVIVORS=1")
	}
	if given, _ := strconv.Atoi(Getenv(env, "GOMPI_HOST_CORES")); given == 0 {
		env = Setenv(env, number("GOMPI_HOST_CORES", hostCores))
	}
	return env
}

// threadsPerRank is the most threads that OMP_NUM_THREADS asks of any rank. A
// list there gives the threads at each level of nesting.
func (j *Job) threadsPerRank() int {
	const plenty = 1 << 20
	most := 1
	for _, program := range j.Programs {
		threads := 1
		for level := range strings.SplitSeq(Getenv(program.Env, "OMP_NUM_THREADS"), ",") {
			n, _ := strconv.Atoi(strings.TrimSpace(level))
			threads = min(threads*min(max(n, 1), plenty), plenty)
		}
		most = max(most, threads)
	}
	return most
}

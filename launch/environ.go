package launch

import (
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

// rankEnviron adds to a program's environment what tells a rank its place.
func rankEnviron(env []string, rank, size, hostCores, pmiFD, lifelineFD int) []string {
	number := func(name string, value int) string { return name + "=" + strconv.Itoa(value) }
	env = Setenv(env,
		number("PMI_FD", pmiFD), number("PMI_RANK", rank), number("PMI_SIZE", size),
		number("MPI_LOCALNRANKS", size), number("MPI_LOCALRANKID", rank),
		number(pmi.LifelineVariable, lifelineFD))
	// These are from a launcher that started mpiexec, and would draw the rank into that job.
	for _, name := range []string{"PMI_PORT", "PMI_ID", "PMI_SPAWNED", "PMI_JOBID", "PMIX_RANK", "PMIX_NAMESPACE"} {
		env = unsetenv(env, name)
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

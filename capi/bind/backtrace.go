package bind

import (
	"os"
	"strconv"
	"sync"

	"gompi/impl/param"
	"gompi/impl/pmi"
)

// Backtraces is the C side of a failing rank's report: see native/report.h.
type Backtraces interface {
	Enable(resolver, prefix, job string, rank int, settings param.Backtraces)
	// Report is for the MPI call that the calling thread is in.
	Report(reason string, status int32) bool
}

var backtracesChosen sync.Once

func enableBacktraces(job string, rank int) {
	backtracesChosen.Do(func() {
		settings, _, _ := param.Load(tools.Environ()) // opening the device reports a bad one
		if settings.Backtrace && host.Backtraces != nil {
			host.Backtraces.Enable(resolverPath(), "gompi: "+rankPrefix(), job, rank, settings.Backtraces)
		}
	})
}

// connectWithBacktraces turns them on as soon as the rank is known.
func connectWithBacktraces() (pmi.Client, error) {
	client, err := connect()
	if err == nil {
		job := client.Job()
		if job.Size == 1 { // without a launcher, its name may be that of others
			job.Name = strconv.Itoa(os.Getpid())
		}
		enableBacktraces(job.Name, job.Rank)
	}
	return client, err
}

// reportWithBacktrace returns false if it has printed nothing.
func reportWithBacktrace(reason string, status int32) bool {
	// Before MPI_Init, the ranks of a launcher are known by their common parent.
	place, family := pmi.Announced(proc.Getenv), os.Getppid()
	if place.Rank < 0 {
		family = os.Getpid()
	}
	enableBacktraces(strconv.Itoa(family), place.Rank)
	return host.Backtraces != nil && host.Backtraces.Report(reason, status)
}

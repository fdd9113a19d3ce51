// Package pmi is a rank's link to whatever started it. Through it a rank
// learns its place in the job and trades small values with the others before
// any channel exists.
package pmi

import (
	"fmt"
	"strconv"
)

// Job is a rank's place in its job.
type Job struct {
	// Name is the same on every rank, and differs between jobs that run at once.
	Name       string
	Rank, Size int
	// LocalSize counts the job's ranks on this host.
	LocalSize int
	// AppNum says which of the job's programs this rank runs.
	AppNum int
	// UniverseSize is 0 where the launcher does not say.
	UniverseSize int
}

// Client is one rank's connection. Only Abort may run alongside another method.
type Client interface {
	Job() Job
	// Put publishes any text under any key, for all ranks to see after the next Fence.
	Put(key, value string) error
	// Fence returns once every rank of the job has called it.
	Fence() error
	Get(key string) (string, error)
	// Abort asks the launcher to end the job. The caller then exits.
	Abort(code int, reason string)
	// Descriptor is the socket to the launcher, or -1 if there is none or it is
	// closed. Code that cannot call Go aborts the job with a single write of
	// "cmd=abort exitcode=N\n" to it, at any time.
	Descriptor() int
	// Close tells the launcher that this rank's exit is no longer a failure.
	Close() error
	// Rejoin undoes Close, where the launcher allows that.
	Rejoin() error
}

// Connect joins the job that the environment describes with PMI_FD or
// PMI_PORT. With neither, the process is a job of one rank.
func Connect(getenv func(string) string) (Client, error) {
	switch {
	case getenv("PMI_FD") != "":
		return connectInherited(getenv)
	case getenv("PMI_PORT") != "":
		return connectPort(getenv)
	}
	return InProcess(1)[0], nil
}

func environmentNumber(getenv func(string) string, name string) (int, error) {
	n, err := strconv.Atoi(getenv(name))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is %q: the launcher must set it to a number", name, getenv(name))
	}
	return n, nil
}

func errNoKey(key string) error {
	return fmt.Errorf("no rank of the job has published %q", key)
}

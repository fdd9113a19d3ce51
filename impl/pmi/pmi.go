// Package pmi is a rank's link to whatever started it. Through it a rank
// learns its place in the job and trades small values with the others before
// any channel exists.
package pmi

import (
	"errors"
	"fmt"
	"strconv"

	"gompi/impl/gate"
)

// Job is a rank's place in its job.
type Job struct {
	// Name is the same on every rank, and differs between jobs that run at once.
	Name       string
	Rank, Size int
	// LocalSize counts the job's ranks on this host.
	LocalSize int
	// Hosts is the same on every rank.
	Hosts Hosts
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
	// GetFrom returns what the given rank has put.
	GetFrom(rank int, key string) (string, error)
	// Secret returns the job's secret, the same each time. Every rank calls it, or none.
	Secret() (gate.Secret, error)
	// Abort asks the launcher to end the job. The caller then exits.
	Abort(code int, reason string)
	// Descriptor is the socket to the launcher, or -1 if there is none or it is
	// closed. Code that cannot call Go aborts the job with a single write of
	// "cmd=abort exitcode=N\n" to it, at any time. If it is a SOCK_SEQPACKET,
	// the request is passed on by this process, which must live until the other end shuts down.
	Descriptor() int
	// Close tells the launcher that this rank's exit is no longer a failure.
	Close() error
	// Rejoin undoes Close, where the launcher allows that.
	Rejoin() error
}

// MaxRanks bounds the size that a launcher may claim for a job.
const MaxRanks = 1 << 24

// Check refuses a rank and size that cannot be right.
func (j *Job) Check() error {
	if j.Rank < 0 || j.Rank >= j.Size || j.Size > MaxRanks {
		return fmt.Errorf("the launcher made this process rank %d of a job of %d", j.Rank, j.Size)
	}
	return nil
}

// ErrNoRejoin is Rejoin's answer under other launchers than gompi's own.
var ErrNoRejoin = errors.New("this launcher takes no rank back after MPI_Finalize: " +
	"start a session before MPI_Finalize, or use gompi's mpiexec")

func environmentNumber(getenv func(string) string, name string) (int, error) {
	n, err := strconv.ParseUint(getenv(name), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s is %q: the launcher must set it to a number", name, getenv(name))
	}
	return int(n), nil
}

func errNoKey(key string) error {
	return fmt.Errorf("no rank of the job has published %q", key)
}

// WithKeyPrefix keeps the keys of one use of a launcher apart from those of the ones before.
func WithKeyPrefix(c Client, prefix string) Client { return prefixed{c, prefix} }

type prefixed struct {
	Client
	prefix string
}

func (p prefixed) Put(key, value string) error { return p.Client.Put(p.prefix+key, value) }

func (p prefixed) GetFrom(rank int, key string) (string, error) {
	return p.Client.GetFrom(rank, p.prefix+key)
}

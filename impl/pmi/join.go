package pmi

import (
	"errors"
	"fmt"
)

const aloneHint = "to run each process as a job of one rank on purpose, set GOMPI_SINGLETON=1"

// Options says how a process may join its job.
type Options struct {
	Getenv func(string) string
	// Alone makes the process a job of one rank, whatever started it.
	Alone bool
	// PMIx connects to a PMIx launcher, and learns no more than it can without
	// the other ranks. It is nil in a program that cannot load libpmix.
	PMIx func() (Unplaced, error)
}

// Unplaced is a client that does not yet know the job's hosts.
type Unplaced interface {
	Client
	// LearnHosts completes Job. Every rank calls it.
	LearnHosts() error
}

// Connect is Join without PMIx.
func Connect(getenv func(string) string) (Client, error) { return Join(Options{Getenv: getenv}) }

// Join joins the job that the environment describes. A process that no launcher
// started is a job of one rank, as is one that a rank started. One of many tasks
// that cannot reach its launcher gets an error.
func Join(o Options) (Client, error) {
	if o.Alone {
		return alone(), nil
	}
	c, err := o.reachLauncher()
	if err != nil {
		if announced := Announced(o.Getenv); announced.Size != 1 || announced.Rank > 0 {
			return nil, err
		}
		c = nil // the only task needs no launcher; Slurm's, for one, serves just the first program of a script
	}
	if c == nil {
		return alone(), nil
	}
	markAsRank()
	return c, nil
}

func alone() Client { return unlaunched{InProcess(1)[0]} }

// reachLauncher gives no client to a process that is rightly alone.
//
// Launchers start their daemons with srun, so an outer launcher's variables
// reach the ranks of an inner one. Hydra leaves Slurm's PMI_FD open and its
// PMIX_RANK set; Open MPI leaves PMI_FD set, but closed. Hence the order.
func (o Options) reachLauncher() (Client, error) {
	port := o.Getenv("PMI_PORT") != ""
	var closed error
	if !port && o.Getenv("PMI_FD") != "" {
		var s socket
		if s, closed = adoptSocket(o.Getenv); closed == nil {
			return connectInherited(s, o.Getenv)
		}
	}
	foreign := refuseForeign(o.Getenv)
	switch {
	case !port && !offersPMIx(o.Getenv) && closed == nil && foreign == nil, startedByRank(o.Getenv):
		return nil, nil
	case port:
		return connectPort(o.Getenv)
	case offersPMIx(o.Getenv):
		return o.connectPMIx()
	case closed != nil:
		return nil, closed
	}
	return nil, foreign
}

// Foresee says which protocol Join would speak, or "" for none, and fails where it
// would before it connects. loadPMIx stands in for Options.PMIx.
func Foresee(getenv func(string) string, loadPMIx func() error) (protocol string, err error) {
	switch {
	case getenv("PMI_PORT") != "" || isSocket(getenv):
		return "PMI-1", nil
	case startedByRank(getenv):
	case offersPMIx(getenv):
		if err = loadPMIx(); err == nil {
			return "PMIx", nil
		}
		_, err = Options{Getenv: getenv, PMIx: func() (Unplaced, error) { return nil, err }}.connectPMIx()
	default:
		_, err = Options{Getenv: getenv}.reachLauncher()
	}
	if announced := Announced(getenv); announced.Size == 1 && announced.Rank <= 0 {
		return "", nil
	}
	return "", err
}

func offersPMIx(getenv func(string) string) bool {
	return getenv("PMIX_RANK") != "" && getenv("PMIX_NAMESPACE") != ""
}

func (o Options) connectPMIx() (Client, error) {
	var c Unplaced
	err := errors.New("this program was built without cgo, and cannot load libpmix")
	if o.PMIx != nil {
		c, err = o.PMIx()
	}
	if err != nil {
		return nil, fmt.Errorf("the launcher speaks PMIx (PMIX_RANK=%s), but %w; or use `srun --mpi=pmi2` or gompi's mpiexec; %s",
			o.Getenv("PMIX_RANK"), err, aloneHint)
	}
	return c, c.LearnHosts()
}

// AbortUnjoined ends the job of a task that fails before it has joined. Hydra
// and Slurm would let the other ranks wait for it for ever.
func AbortUnjoined(o Options, code int) {
	if o.Alone || Announced(o.Getenv).Size == 1 {
		return
	}
	var c *wireClient
	switch port := o.Getenv("PMI_PORT") != ""; {
	case !port && isSocket(o.Getenv):
		if s, err := adoptSocket(o.Getenv); err == nil && !holdLifeline(o.Getenv) { // gompi's mpiexec sees the exit
			c = newWireClient(s)
		}
	case startedByRank(o.Getenv):
	case port:
		c, _ = dialPort(o.Getenv) // without a connection, exiting is all that is left
	case servedBySlurm(o.Getenv) && o.PMIx != nil:
		if c, err := o.PMIx(); err == nil {
			c.Abort(code, "")
		}
	}
	if c != nil && c.init() == nil {
		c.Abort(code, "")
	}
}

package impl

import (
	"cmp"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// Opening and closing the device takes the whole job, so it is done as seldom
// as possible. It opens with a process's first session or MPI_Init. If no rank
// has had a session by then, it closes in MPI_Finalize, and otherwise at exit.
// Only a first session that comes after MPI_Finalize opens it a second time.

// deviceLife is what decides when the device opens and closes.
type deviceLife struct {
	hadSessions bool
	closing     bool // the ranks are deciding whether to close
	openings    int
	left        pmi.Client // the launcher, once it has been told that this rank is done
	aborted     atomic.Bool
}

// useDevice opens the device unless it is open.
func (p *Process) useDevice(level ThreadLevel) error {
	for p.life.closing {
		p.owner.Unlock()
		time.Sleep(time.Millisecond)
		p.owner.Lock()
	}
	if p.dev == nil {
		return p.openDevice(level)
	}
	// Sessions are independent, so two threads may each use one, whatever their levels.
	if level == ThreadMultiple || p.Active() {
		p.dev.AllowThreads()
	}
	return nil
}

func (p *Process) openDevice(level ThreadLevel) error {
	launcher, err := p.connect()
	if err != nil {
		return err
	}
	settings, warnings, err := param.Load(p.config.Environ())
	if p.job.Rank == 0 && p.life.openings == 0 {
		for _, warning := range warnings {
			p.warn(warning)
		}
	}
	if err != nil {
		return err
	}
	if p.life.openings > 0 {
		launcher = freshKeys{launcher, strconv.Itoa(p.life.openings) + "-"}
	}
	p.life.openings++
	p.settings = settings
	p.predefined.describe(p.job)
	p.dev, err = ch3.Open(ch3.Config{
		Settings: settings,
		Owner:    p.owner,
		PMI:      launcher,
		Channel:  p.config.Channel(settings),
		Threads:  level == ThreadMultiple,
	})
	return err
}

func (p *Process) warn(text string) {
	if p.config.Stderr != nil {
		_, _ = fmt.Fprintf(p.config.Stderr, "gompi: %s\n", text) // a closed stderr must not stop the job
	}
}

// freshKeys keeps a device's keys apart from those of the one before.
type freshKeys struct {
	pmi.Client
	prefix string
}

func (f freshKeys) Put(key, value string) error    { return f.Client.Put(f.prefix+key, value) }
func (f freshKeys) Get(key string) (string, error) { return f.Client.Get(f.prefix + key) }

// connect keeps the link when a later step of Init fails, so that Abort can
// still tell the launcher why.
func (p *Process) connect() (launcher pmi.Client, err error) {
	if connected := p.launcher.Load(); connected != nil {
		return *connected, nil
	}
	if launcher = p.life.left; launcher != nil {
		err = launcher.Rejoin()
	} else {
		launcher, err = p.config.Connect()
	}
	if err != nil {
		return nil, errs.New(errs.Other, "cannot join the job: %v", err)
	}
	p.job = launcher.Job()
	p.launcher.Store(&launcher)
	return launcher, nil
}

// offerToClose waits for all ranks, and closes the device unless one wants to keep it.
func (p *Process) offerToClose(keep bool) error {
	p.life.closing = !keep
	defer func() { p.life.closing = false }()
	kept, meetErr := p.dev.Meet(keep)
	if keep || kept && meetErr == nil {
		return meetErr
	}
	p.pastTraffic = p.Counters()
	deviceErr := p.dev.Shut()
	p.dev, p.p2p, p.contexts = nil, p2pState{}, contextTable{minted: p.contexts.minted}
	p.life.left = *p.launcher.Swap(nil)
	return cmp.Or(meetErr, deviceErr, p.life.left.Close())
}

// Exit closes a device that sessions have left open. It is for a process that
// is about to end with success, and waits for the other ranks, which may need
// this one's memory. While MPI is in use it does nothing.
func (p *Process) Exit() (err error) {
	for err == nil && p.dev != nil && !p.Active() && p.phase.Load() != phaseClosing &&
		!p.life.closing && !p.life.aborted.Load() {
		err = p.offerToClose(false)
	}
	return err
}

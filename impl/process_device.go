package impl

import (
	"cmp"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"gompi/impl/ch3"
	"gompi/impl/control"
	"gompi/impl/errs"
	"gompi/impl/param"
	"gompi/impl/pmi"
	"gompi/impl/protocol"
)

// Opening and closing the device takes the whole job, so it is done as seldom
// as possible. It opens with a process's first session or MPI_Init. If no rank
// has had a session by then, it closes in MPI_Finalize, and otherwise at exit.
// Only a first session that comes after MPI_Finalize opens it a second time.

// deviceLife is what decides when the device opens and closes.
type deviceLife struct {
	hadSessions bool
	exiting     bool // Exit waits for the other ranks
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
	if level == ThreadMultiple {
		if err := p.protocols.Allow(protocol.Threads); err != nil {
			return err
		}
	}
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
		launcher = pmi.WithKeyPrefix(launcher, strconv.Itoa(p.life.openings)+"-")
	}
	p.life.openings++
	if p.logging.replay != nil {
		settings = p.logging.replay.Settings(settings)
	}
	p.settings = settings
	p.predefined.describe(p.job)
	config := ch3.Config{
		Settings: settings,
		Owner:    p.owner,
		PMI:      launcher,
		Warn:     p.warn,
		Lost:     p.config.Lost,
		Threads:  level == ThreadMultiple,
	}
	p.protocols = nil
	if err = cmp.Or(p.chooseChecking(), p.chooseProfiling(), p.chooseCheckpoints(), p.expectFailures(&config), p.watchStalls(&config)); err != nil {
		return err
	}
	if err = p.chooseLog(config); err != nil {
		return err
	}
	if config.Protocols = p.protocols; config.Threads {
		if err = p.protocols.Allow(protocol.Threads); err != nil {
			return err
		}
	}
	if p.logging.log != nil {
		p.dev, err = p.logging.log.Open(p.protocols)
	} else if config.Routes, err = p.config.Routes(settings, p.job); err == nil {
		p.dev, err = ch3.Open(config)
	}
	if err != nil {
		p.logging.log = nil
		return err
	}
	return cmp.Or(p.startChecking(), p.watchFailures())
}

// controlLink returns the link to gompi's mpiexec, which it opens on first use. Under any other launcher it is nil.
func (p *Process) controlLink() (*control.Client, error) {
	host := pmi.HostOf(*p.launcher.Load())
	if p.control != nil || host == nil {
		return p.control, nil
	}
	link, err := host.OpenControl()
	if err != nil {
		return nil, errs.New(errs.Other, "%v", err)
	}
	p.control = control.NewClient(link, func(err error) { p.endJob(1, err.Error()) })
	return p.control, nil
}

// endJob is for any goroutine.
func (p *Process) endJob(code int, reason string) {
	if p.config.EndJob != nil {
		p.config.EndJob(code, reason)
	} else {
		p.Abort(code, reason)
	}
}

func (p *Process) warn(text string) {
	if p.config.Stderr != nil {
		_, _ = fmt.Fprintf(p.config.Stderr, "gompi: %s\n", text) // a closed stderr must not stop the job
	}
}

// connect keeps the link when a later step of Init fails, so that Abort can
// still tell the launcher why.
func (p *Process) connect() (launcher pmi.Client, err error) {
	if connected := p.launcher.Load(); connected != nil {
		return *connected, nil
	}
	if launcher = p.life.left; launcher != nil {
		err = launcher.Rejoin()
	} else {
		launcher, err = p.join()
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
	p.leaveOtherJobs(keep)
	kept, meetErr := p.meetAtEnd(keep)
	if keep || kept && meetErr == nil {
		return meetErr
	}
	p.unpublishAll()
	for _, job := range p.spawned {
		job.release()
	}
	p.pastTraffic = p.Counters()
	p.printTraffic()
	deviceErr := p.dev.Shut()
	p.dev, p.p2p, p.contexts = nil, p2pState{}, contextTable{minted: p.contexts.minted}
	p.logging.log = nil
	p.life.left = *p.launcher.Swap(nil)
	return cmp.Or(meetErr, deviceErr, p.life.left.Close())
}

// Exit closes a device that sessions have left open. It is for a process that
// is about to end with success, and waits for the other ranks, which may need
// this one's memory. While MPI is in use it does nothing.
func (p *Process) Exit() (err error) {
	p.life.exiting = true
	defer func() { p.life.exiting = false }()
	for err == nil && p.dev != nil && !p.Active() && p.phase.Load() != phaseClosing &&
		!p.life.closing && !p.life.aborted.Load() {
		err = p.offerToClose(false)
	}
	return err
}

package impl

import (
	"cmp"
	"fmt"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// session is one user of the device. The device opens with a process's first
// session and closes with its last. MPI_Init is a session with two ready-made
// communicators.
type session struct {
	proc *Process
}

func (p *Process) openSession(level ThreadLevel) (*session, error) {
	if p.sessions == 0 {
		if err := p.openDevice(level); err != nil {
			return nil, err
		}
	}
	p.sessions++
	return &session{proc: p}, nil
}

func (s *session) close() error {
	s.proc.sessions--
	if s.proc.sessions > 0 {
		return nil
	}
	return s.proc.closeDevice()
}

// builtinComm makes a communicator that has no parent and cannot be freed.
func (s *session) builtinComm(name string, members *group.Group) (*Comm, error) {
	p := s.proc
	id := deriveContext(0, forBuiltin, hashText(name), uint64(members.Proc(0)))
	c, err := p.newComm(id, members, nil, p.PredefinedErrhandler(ErrorsAreFatal))
	if err != nil {
		return nil, err
	}
	c.name, c.builtin = name, true
	return c, nil
}

func (p *Process) openDevice(level ThreadLevel) error {
	launcher, err := p.connect()
	if err != nil {
		return err
	}
	settings, warnings, err := param.Load(p.config.Environ())
	if p.job.Rank == 0 && p.config.Stderr != nil {
		for _, warning := range warnings {
			_, _ = fmt.Fprintf(p.config.Stderr, "gompi: %s\n", warning) // a closed stderr must not stop the job
		}
	}
	if err != nil {
		return err
	}
	p.settings = settings
	p.dev, err = ch3.Open(ch3.Config{
		Settings: settings,
		Owner:    p.owner,
		PMI:      launcher,
		Channel:  p.config.Channel(settings),
		Threads:  level == ThreadMultiple,
	})
	return err
}

// connect keeps the link when a later step of Init fails, so that Abort can
// still tell the launcher why.
func (p *Process) connect() (pmi.Client, error) {
	if launcher := p.launcher.Load(); launcher != nil {
		return *launcher, nil
	}
	launcher, err := p.config.Connect()
	if err != nil {
		return nil, errs.New(errs.Other, "cannot join the job: %v", err)
	}
	p.job = launcher.Job()
	p.launcher.Store(&launcher)
	return launcher, nil
}

func (p *Process) closeDevice() error {
	deviceErr := p.dev.Close()
	p.dev, p.p2p = nil, p2pState{}
	launcher := *p.launcher.Swap(nil)
	return cmp.Or(deviceErr, launcher.Close())
}

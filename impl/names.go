package impl

import (
	"errors"

	"gompi/impl/errs"
	"gompi/impl/pmi"
	"gompi/impl/pmi/hostnames"
	"gompi/impl/protocol"
)

// A name is published twice: to the user's processes on this host, and through
// gompi's mpiexec to the job's ranks on all hosts.

// The longest names that can be published. Both fit in one line of PMI.
const (
	maxServiceName   = 1024
	maxPublishedPort = 255
)

// publication is a name that this process has published.
type publication struct {
	port string
	here hostnames.Name
}

func checkService(service string, class errs.Class) error {
	if service == "" || len(service) > maxServiceName {
		return errs.New(class, "argument service_name has %d characters: it must have from 1 to %d", len(service), maxServiceName)
	}
	return nil
}

// host returns nil unless gompi's mpiexec has started the process.
func (p *Process) host() pmi.Host { return pmi.HostOf(*p.launcher.Load()) }

// PublishName is MPI_Publish_name.
func (p *Process) PublishName(service, port string) error {
	if err := p.protocols.Allow(protocol.OtherJobs); err != nil {
		return err
	}
	if err := checkService(service, errs.Service); err != nil {
		return err
	}
	if port == "" || len(port) > maxPublishedPort {
		return errs.New(errs.Port, "argument port_name has %d characters: it must have from 1 to %d", len(port), maxPublishedPort)
	}
	here, err := hostnames.Publish(service, port)
	if host := p.host(); err == nil && host != nil {
		var done bool
		if _, done, err = host.Name(pmi.Publish, service, port); !done {
			here.Withdraw()
			if err == nil {
				err = hostnames.ErrTaken
			}
		}
	}
	switch {
	case errors.Is(err, hostnames.ErrTaken):
		return errs.New(errs.Service, "argument service_name is %q, which is published already, "+
			"in this job or by this user on this host: unpublish it, or choose another", service)
	case err != nil:
		return errs.New(errs.Other, "cannot publish %q: %v", service, err)
	}
	if p.published == nil {
		p.published = map[string]publication{}
	}
	p.published[service] = publication{port, here}
	return nil
}

// UnpublishName is MPI_Unpublish_name.
func (p *Process) UnpublishName(service, port string) error {
	name, found := p.published[service]
	if !found {
		return errs.New(errs.Service, "argument service_name is %.80q, which this process has not published, or has unpublished", service)
	}
	if name.port != port {
		return errs.New(errs.Service, "argument port_name is not the port that was published as %.80q", service)
	}
	delete(p.published, service)
	name.here.Withdraw()
	if host := p.host(); host != nil {
		if _, _, err := host.Name(pmi.Unpublish, service, port); err != nil {
			return errs.New(errs.Other, "cannot unpublish %q: %v", service, err)
		}
	}
	return nil
}

// unpublishAll is for a process that leaves its job.
func (p *Process) unpublishAll() {
	for service, name := range p.published {
		_ = p.UnpublishName(service, name.port) // a launcher that is gone has forgotten it
	}
}

// LookupName is MPI_Lookup_name.
func (p *Process) LookupName(service string) (port string, err error) {
	if err := p.protocols.Allow(protocol.OtherJobs); err != nil {
		return "", err
	}
	if err := checkService(service, errs.Name); err != nil {
		return "", err
	}
	found := false
	if host := p.host(); host != nil {
		port, found, err = host.Name(pmi.Lookup, service, "")
	}
	if !found && err == nil {
		patience := p.settings.NetTimeout
		p.unlocked(func() { port, found, err = hostnames.Lookup(service, patience) })
	}
	switch {
	case err != nil:
		return "", errs.New(errs.Name, "cannot look %q up: %v", service, err)
	case !found:
		return "", errs.New(errs.Name, "argument service_name is %q, which is not published, in this job or by this user on this host", service)
	}
	return port, nil
}

// unlocked runs a wait that is not for the device without the lock, and makes progress meanwhile.
func (p *Process) unlocked(wait func()) { p.dev.Outside(wait, func() {}) }

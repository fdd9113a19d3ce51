// Package protocol is the seam for what rides on the message path, such as
// checkpoints and message logging. Protocols are chosen when the device opens.
package protocol

import (
	"io"
	"slices"

	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/request"
)

// Feature is a part of MPI that a protocol may be unable to serve.
type Feature string

// The features, as errors name them.
const (
	Threads   Feature = "MPI_THREAD_MULTIPLE"
	Windows   Feature = "one-sided communication"
	Files     Feature = "MPI files"
	OtherJobs Feature = "connections to other jobs"
)

// Transfer is a send or receive, the program's own or a collective's.
type Transfer struct {
	Request request.ID
	Key     request.Key
	Peer    int // the process in the job, or a negative number for any
	Data    datatype.Buffer
}

// Comm is what a protocol learns of a communicator.
type Comm struct {
	Context       uint64
	Local, Remote *group.Group // Remote is nil in an intracommunicator
}

// Protocol is one layer of a Stack. All but Name may be left out. Its functions
// run with the device's lock held, and must not call the device.
type Protocol struct {
	Name string // as the user asks for it
	// Refuses gives the reason for each feature that the protocol cannot serve.
	Refuses map[Feature]string

	// Sending and Posting see a transfer start. What they return is kept on its
	// request, and comes back in Completed.
	Sending, Posting func(Transfer) (kept any)
	Completed        func(id request.ID, status request.Status, kept any)
	// Probed sees each look for a message. status is nil if there was none.
	Probed func(wanted request.Key, status *request.Status)

	CommMade, CommFreed func(Comm)
	// Dump describes the protocol's state in lines of text.
	Dump func(io.Writer)
}

// Stack is the protocols of a process, the one nearest to the program first.
type Stack []*Protocol

// Allow returns the refusal of the first protocol that cannot serve a feature.
func (s Stack) Allow(f Feature) error {
	for _, p := range s {
		if reason, refused := p.Refuses[f]; refused {
			return errs.New(errs.UnsupportedOperation, "%s cannot be used with %s: %s", f, p.Name, reason)
		}
	}
	return nil
}

// Watchers returns the protocols that see transfers. With any, the fast lane stays shut.
func (s Stack) Watchers() Stack {
	return slices.DeleteFunc(slices.Clone(s), func(p *Protocol) bool {
		return p.Sending == nil && p.Posting == nil && p.Completed == nil && p.Probed == nil
	})
}

// CommMade tells all protocols of a new communicator.
func (s Stack) CommMade(c Comm) {
	for _, p := range s {
		if p.CommMade != nil {
			p.CommMade(c)
		}
	}
}

// CommFreed tells all protocols that a communicator has been freed.
func (s Stack) CommFreed(c Comm) {
	for _, p := range slices.Backward(s) {
		if p.CommFreed != nil {
			p.CommFreed(c)
		}
	}
}

// Dump writes the state of all protocols.
func (s Stack) Dump(w io.Writer) {
	for _, p := range s {
		if p.Dump != nil {
			p.Dump(w)
		}
	}
}

package impl

import (
	"errors"

	"golang.org/x/sys/unix"

	"gompi/impl/control"
	"gompi/impl/errs"
	"gompi/impl/protocol/profile"
	"gompi/impl/request"
)

// profiling is the state of mpiexec --profile and --trace.
type profiling struct {
	recorder *profile.Recorder // nil without them; it outlives the device
}

// Recorder returns what measures the process's calls, or nil.
func (p *Process) Recorder() *profile.Recorder { return p.profiling.recorder }

// ContextID tells the communicator from all others, and is the same for its members.
func (c *Comm) ContextID() uint64 { return c.ctx.ID }

// chooseProfiling adds its protocol, if the settings ask for it, before the device opens.
func (p *Process) chooseProfiling() error {
	wanted := p.settings.Profile || p.settings.Trace != ""
	if wanted && p.profiling.recorder == nil && p.logging.replay == nil {
		if err := p.startRecorder(); err != nil {
			return errs.New(errs.Other, "cannot start --profile or --trace: %v", err)
		}
	}
	if r := p.profiling.recorder; r != nil {
		p.protocols = append(p.protocols, r.Protocol())
	}
	return nil
}

func (p *Process) startRecorder() error {
	link, err := p.controlLink()
	if link == nil {
		if err == nil && p.job.Rank == 0 {
			p.warn("GOMPI_PROFILE and GOMPI_TRACE are ignored, since only gompi's mpiexec collects the results: start the job with that")
		}
		return err
	}
	ledger, fd, err := profile.NewLedger(p.job.Size)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }() // the mapping keeps the memory
	recorder := profile.NewRecorder(ledger, profiled{p}, p.job.Rank, p.settings.Trace != "")
	answer, err := link.Ask(control.Note{Topic: control.Ledger, Code: profile.Version, Descriptors: []int{fd}})
	if err == nil && answer.Data != "" {
		err = errors.New(answer.Data)
	}
	if err != nil {
		ledger.Close()
		return err
	}
	p.profiling.recorder = recorder
	return nil
}

// profiled is the process as its recorder sees it.
type profiled struct{ *Process }

func (p profiled) Request(id request.ID) *request.Request {
	if p.dev == nil {
		return nil
	}
	return p.dev.Request(id)
}

func (p profiled) Member(context uint64, rank int) int {
	if c := p.commOf(context); c != nil && 0 <= rank && rank < c.ctx.Peers.Size() {
		return int(c.ctx.Peers.Proc(rank))
	}
	return -1
}

func (p profiled) CommOf(context uint64) (id uint64, name string) {
	if c := p.commOf(context); c != nil {
		return c.ctx.ID, c.name
	}
	return 0, ""
}

func (p profiled) Threads() bool { return p.dev != nil && p.dev.Threads() }

func (p profiled) Nudge() {
	_ = p.control.Send(control.Note{Topic: control.LedgerFilling}) // the launcher also looks by itself
}

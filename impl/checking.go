package impl

import (
	"cmp"
	"fmt"
	"strings"

	"gompi/impl/callstack"
	"gompi/impl/errs"
	"gompi/impl/protocol/check"
)

// checking is the state of mpiexec --check.
type checking struct {
	*check.Checker      // nil unless the open device has one
	printed        bool // findings, under devices that have closed
	sites          map[string]check.Site
}

// chooseChecking adds its protocol, if the settings ask for it, before the device opens.
func (p *Process) chooseChecking() error {
	s := p.settings
	switch p.checking.Checker = nil; {
	case !s.Check:
		return nil
	case s.Recover || s.Record != "" || s.Replay != "" || s.CheckpointDir != "" || s.KeepSurvivors:
		return errs.New(errs.UnsupportedOperation, "--check cannot be used with --checkpoint-dir, --recover, --record or "+
			"-disable-auto-cleanup, since its state is not saved and needs all ranks: check the program in a run of its own")
	}
	p.checking.sites = map[string]check.Site{}
	p.checking.Checker = check.New(check.Config{
		Rank: p.job.Rank, Ranks: p.job.Size, Context: checkingContext(),
		Patience: s.CheckWait, Here: p.callSite, Lines: p.sourceLines, Watched: p.stallsAreWatched,
		Print:  func(text string) { p.warn("check: " + text) },
		EndJob: func() { p.endJob(1, "the job cannot go on after what --check has found") },
	})
	p.protocols = append(p.protocols, p.checking.Protocol())
	return nil
}

func checkingContext() uint64 { return deriveContext(0, forBuiltin, hashText("checking"), 0) }

// startChecking follows the opening of the device.
func (p *Process) startChecking() error {
	if p.checking.Checker == nil {
		return nil
	}
	return p.checking.Open(p.dev)
}

// meetAtEnd is the device's Meet, after which nothing may be left over unless a rank stays.
func (p *Process) meetAtEnd(stay bool) (anyStays bool, err error) {
	k := p.checking.Checker
	if k == nil {
		return p.dev.Meet(stay)
	}
	k.Flush()
	if anyStays, err = p.dev.Meet(stay); anyStays || err != nil {
		return anyStays, err
	}
	var end check.Site
	if p.phase.Load() == phaseClosing {
		end = p.callSite()
	}
	k.ReportLeftovers(end)
	_, err = p.dev.Meet(false) // rank 0 prints for the others until they are through
	k.Close()
	p.checking.Checker, p.checking.printed = nil, p.HasFindings()
	return false, err
}

// HasFindings reports whether --check has printed any in this process, which must then not end with success.
func (p *Process) HasFindings() bool {
	return p.checking.printed || p.checking.Checker != nil && p.checking.Printed()
}

func (p *Process) callSite() check.Site {
	const deepest = 8 // enough to get out of the bindings
	if p.config.CallStack == nil {
		return ""
	}
	stack := p.config.CallStack()
	stack = stack[:min(len(stack), deepest)]
	site, known := p.checking.sites[string(rawBytes(stack))]
	if !known {
		text := callstack.Encode(stack.Frames())
		if len(text) > check.LongestSite {
			text = text[:max(strings.LastIndexByte(text[:check.LongestSite], ' '), 0)]
		}
		site = check.Site(text)
		p.checking.sites[string(rawBytes(stack))] = site
	}
	return site
}

func (p *Process) sourceLines(a, b check.Site) (ofA, ofB string) {
	const unknown = "an unknown line"
	if p.config.Sites == nil {
		return unknown, unknown
	}
	lines := p.config.Sites(callstack.Decode(string(a)), callstack.Decode(string(b)))
	return cmp.Or(lines[0], unknown), cmp.Or(lines[1], unknown)
}

// commChecks is what --check keeps per communicator.
type commChecks struct {
	*check.Comm
	form check.Form        // of the collective that is being called
	call *check.Collective // the last one that was not blocking
}

// checks returns nil unless the communicator's calls are checked.
func (c *Comm) checks() *commChecks {
	if c.proc.checking.Checker == nil {
		return nil
	}
	return c.ownChecks()
}

// ownChecks leaves out other jobs, which may not be checking.
func (c *Comm) ownChecks() *commChecks {
	if c.p2p.checks == nil && c.bridge == nil {
		c.p2p.checks = &commChecks{Comm: c.proc.checking.Comm(checkedComm{c}, &c.ctx, c.remote != nil)}
	}
	return c.p2p.checks
}

// checkedComm is a communicator as the checker sees it.
type checkedComm struct{ *Comm }

func (c checkedComm) String() string {
	switch {
	case c.name != "":
		return callstack.Printable(c.name)
	case c.remote != nil:
		return "an intercommunicator"
	}
	return fmt.Sprintf("a communicator of size %d", c.Size())
}

func (c checkedComm) ErrorsEndJob() bool {
	kind := c.proc.Answerable(c.Comm).errhandler.Kind
	return kind == ErrorsAreFatal || kind == ErrorsAbort
}

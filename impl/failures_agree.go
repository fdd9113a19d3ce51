package impl

import (
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/coll"
	"gompi/impl/control"
	"gompi/impl/datatype"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/mem"
	"gompi/impl/op"
)

// putToVote has mpiexec settle an agreement among the living members of some groups.
func (p *Process) putToVote(vote control.Vote, groups ...*group.Group) control.Decision {
	var w ch3.Waiter
	for ; ; p.dev.Advance(&w) {
		if decision, found := p.failures.decisions[vote.Agreement]; found {
			delete(p.failures.decisions, vote.Agreement)
			return decision
		}
		if deaths := p.dev.Deaths(); !vote.Repeated || int(vote.Deaths) != len(deaths) {
			vote.Deaths, vote.Living = int32(len(deaths)), int32(countLiving(groups, deaths))
			p.tellMpiexec(control.Agree, vote)
			vote.Repeated = true
		}
	}
}

func countLiving(groups []*group.Group, deaths []group.Proc) (living int) {
	for _, g := range groups {
		living += g.Size()
		for _, dead := range deaths {
			if g.Contains(dead) {
				living--
			}
		}
	}
	return living
}

func (p *Process) poolAmongLiving(bits int) int {
	p.failures.meetings++
	vote := control.Vote{Agreement: deriveContext(0, forAgreement, p.failures.meetings, 0), Flags: [2]int32{^int32(bits)}}
	return int(^p.putToVote(vote, group.Range(0, p.job.Size)).Flags[0])
}

// agree returns in Flags[0] what MPIX_Comm_agree does. Its Agreement can serve as a context id.
// It has a count of its own, since ranks may differ in how many other calls they have made.
func (c *Comm) agree(flag int32) (control.Decision, error) {
	c.failures.agreements++
	name := deriveContext(c.ctx.ID, forAgreement, c.failures.agreements, 0)
	if !c.outlivesMembers() {
		return c.agreeByMessages(name, flag)
	}
	vote := control.Vote{Agreement: name, Acknowledged: int32(c.failures.acknowledged), Flags: [2]int32{flag, ^0}}
	if c.remote == nil {
		return c.proc.putToVote(vote, c.local), nil
	}
	// Each group votes in one of the flags, and gets the other.
	if c.local.Proc(0) < c.remote.Proc(0) {
		slices.Reverse(vote.Flags[:])
		return c.proc.putToVote(vote, c.local, c.remote), nil
	}
	decision := c.proc.putToVote(vote, c.local, c.remote)
	slices.Reverse(decision.Flags[:])
	return decision, nil
}

// agreeByMessages is for members that cannot outlive each other. No revocation reaches its team.
func (c *Comm) agreeByMessages(name uint64, flag int32) (control.Decision, error) {
	p := c.proc
	near, far := p.peersOver(c.bridge, c.local), p.peersOver(c.bridge, c.remote)
	team := coll.NewTeam(p.dev, p.settings, &p.placements, deriveContext(name, forAgreement, 0, 0), c.ctx.Rank, near, far)
	if c.bridge != nil {
		team.SpanJobs(p.others.defaults)
	}
	flags := &[2]int32{1: flag}
	err := team.Allreduce(mem.Of(&flags[1]), datatype.Buffer{Addr: mem.Of(&flags[0]), Count: 1, Type: datatype.Int32}, op.Band)
	return control.Decision{Agreement: name, Flags: *flags}, err
}

// Agree is MPIX_Comm_agree. The flag is valid with MPIX_ERR_PROC_FAILED too.
func (c *Comm) Agree(flag int32) (int32, error) {
	decision, err := c.agree(flag)
	if err != nil {
		return flag, err
	}
	unacknowledged := c.proc.dev.Deaths()[decision.Acknowledged:decision.Deaths]
	if i := slices.IndexFunc(unacknowledged, c.hasMember); i >= 0 {
		err = errs.New(errs.ProcFailed, "rank %d of the job has died, and not all others have acknowledged that: "+
			"call MPIX_Comm_failure_ack or MPIX_Comm_shrink", unacknowledged[i])
	}
	return decision.Flags[0], err
}

// Shrink is MPIX_Comm_shrink. Like MPI_Comm_split, it returns nil if no remote member is left.
func (c *Comm) Shrink() (*Comm, error) {
	decision, err := c.agree(0)
	if err != nil {
		return nil, err
	}
	dead := group.Of(slices.Clone(c.proc.dev.Deaths()[:decision.Deaths]))
	var remote *group.Group
	if c.remote != nil {
		if remote = c.remote.Difference(dead); remote.Size() == 0 {
			return nil, nil
		}
	}
	local := c.local.Difference(dead)
	return c.bequeath(c.bridgeFor(local, remote), decision.Agreement, local, remote)
}

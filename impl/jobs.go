package impl

import (
	"cmp"
	"math"
	"slices"

	"gompi/impl/ch3"
	"gompi/impl/errs"
	"gompi/impl/group"
	"gompi/impl/param"
	"gompi/impl/pmi"
)

// jobTable numbers the processes of other jobs, after those of this one. A job
// keeps its numbers for good, because a group may outlive every connection.
// They are names only: a communicator's bridge says which peer each one is.
type jobTable struct {
	jobs     []otherJob // in the order of their numbers
	index    map[ch3.Member]int32
	defaults *param.Collectives // the only settings that all jobs agree on
	partings int
}

type otherJob struct {
	leader ch3.Member // its rank 0
	first  group.Proc
}

func (p *Process) inJob(proc group.Proc) bool { return int(proc) < p.job.Size }

// withinJob reports whether no group has a process of another job. A group may be nil.
func (p *Process) withinJob(groups ...*group.Group) bool {
	for _, g := range groups {
		for rank := 0; g != nil && p.others.jobs != nil && rank < g.Size(); rank++ {
			if !p.inJob(g.Proc(rank)) {
				return false
			}
		}
	}
	return true
}

// memberOf returns what every job calls a process.
func (p *Process) memberOf(proc group.Proc) ch3.Member {
	if p.inJob(proc) {
		return p.dev.Member(int(proc))
	}
	i, found := slices.BinarySearchFunc(p.others.jobs, proc, func(j otherJob, proc group.Proc) int { return cmp.Compare(j.first, proc) })
	if !found {
		i--
	}
	m := p.others.jobs[i].leader
	m.Rank = int32(proc - p.others.jobs[i].first)
	return m
}

func (p *Process) membersOf(g *group.Group) []ch3.Member {
	members := make([]ch3.Member, g.Size())
	for rank := range members {
		members[rank] = p.memberOf(g.Proc(rank))
	}
	return members
}

// plausible reports whether members, which another job may have sent, can be a group.
func (p *Process) plausible(members []ch3.Member) bool {
	own, sorted := p.dev.Member(0), slices.SortedFunc(slices.Values(members), ch3.Member.Compare)
	for i, m := range sorted {
		if m.Rank < 0 || m.Rank >= m.JobSize || m.JobSize > pmi.MaxRanks || m.Job == own.Job && m.JobSize != own.JobSize || i > 0 && m == sorted[i-1] {
			return false
		}
	}
	return true
}

// groupOf undoes membersOf, and numbers the jobs that are new.
func (p *Process) groupOf(members []ch3.Member) (*group.Group, error) {
	t, procs := &p.others, make([]group.Proc, len(members))
	for rank, m := range members {
		leader := m
		leader.Rank, procs[rank] = 0, group.Proc(m.Rank)
		if leader == p.dev.Member(0) {
			continue
		}
		if _, known := t.index[leader]; !known {
			if err := t.add(leader, p.job.Size); err != nil {
				return nil, err
			}
		}
		procs[rank] += t.jobs[t.index[leader]].first
	}
	return group.Of(procs), nil
}

func (t *jobTable) add(leader ch3.Member, ownSize int) error {
	first := ownSize
	if t.jobs == nil {
		t.index, t.defaults = map[ch3.Member]int32{}, &param.Defaults().Collectives
	} else {
		last := t.jobs[len(t.jobs)-1]
		first = int(last.first) + int(last.leader.JobSize)
	}
	if first+int(leader.JobSize) > math.MaxInt32 {
		return errs.New(errs.Other, "the jobs that this process has met have over %d processes in all, which is the limit", math.MaxInt32)
	}
	t.index[leader] = int32(len(t.jobs))
	t.jobs = append(t.jobs, otherJob{leader, group.Proc(first)})
	return nil
}

// jobNumber keeps apart what two jobs each number from 0, such as their hosts.
func (p *Process) jobNumber() uint64 {
	if p.dev == nil {
		return 0
	}
	return p.dev.Member(0).Job
}
